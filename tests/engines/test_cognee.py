"""Cognee in a worker process. The chat model is scripted."""

import asyncio
import json
import os
import shutil
import signal
import sqlite3
import threading
from contextlib import closing, contextmanager
from hashlib import md5
from http import HTTPStatus
from pathlib import Path
from subprocess import PIPE, Popen
from uuid import uuid4

import numpy as np
import pytest

import infra
from helixmemory.backends.base import Candidate, Query
from helixmemory.backends.cognee import CogneeBackend, supervisor
from helixmemory.errors import BackendRejectedError, BackendUnavailableError, SettingsError
from helixmemory.inference.embedder import Embedding
from helixmemory.inference.embeddings_api import Refusal
from helixmemory.inference.endpoint_server import EmbeddingsServer
from helixmemory.settings.endpoint import Endpoint
from helixmemory.testing import BackendConformance, StandaloneStore, make_memory
from helixmemory.testing.driver import Driver
from tests.engines.cognee_support import (
    UNEXTRACTABLE,
    edited,
    eventually,
    extract_graph,
    files_holding,
    ids,
)
from tests.engines.scripted_chat import ScriptedChat

pytestmark = pytest.mark.integration

_READ_CHUNKS = """
import json, sys, lance
for path in sys.stdin:
    rows = lance.dataset(path.strip()).to_table(columns=["payload"]).to_pylist()
    print(json.dumps(sorted(row["payload"]["text"] for row in rows)), flush=True)
"""


def make_backend(**options):
    return CogneeBackend(python=infra.service("cognee").python(), **options)


@pytest.fixture(scope="module")
def chat():
    with ScriptedChat(extract_graph) as chat:
        yield chat


@pytest.fixture(scope="module")
def cognee(tmp_path_factory, chat):
    """One worker, whose host has the settings of another Cognee, which it must not heed."""
    home = tmp_path_factory.mktemp("cognee")
    (home / ".env").write_text(f"SYSTEM_ROOT_DIRECTORY={home / 'theirs'}\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VECTOR_DB_PROVIDER", "theirs")
        with (
            StandaloneStore(home / "ours", llm=chat.endpoint) as store,
            closing(Driver(make_backend, store)) as driver,
        ):
            yield driver


@pytest.fixture(scope="module")
def chunks_in_lancedb():
    """What Cognee's own databases hold, read with none of our code."""

    def read(cognee, user):
        database = cognee.store.context.folder / "system" / "databases" / "cognee_db"
        with closing(sqlite3.connect(database)) as connection:
            [(path,)] = connection.execute(
                "SELECT vector_database_url FROM dataset_database "
                "JOIN datasets ON datasets.id = dataset_id WHERE datasets.name = ?",
                [cognee.run(lambda: cognee.store.namespace(user))],
            )
        print(Path(path) / "DocumentChunk_text.lance", file=reader.stdin, flush=True)
        return json.loads(reader.stdout.readline())

    command = [infra.service("cognee").python(), "-c", _READ_CHUNKS]
    with Popen(command, stdin=PIPE, stdout=PIPE, text=True) as reader:
        yield read


@pytest.fixture
def user():
    return uuid4().hex


def put(cognee, user, *texts):
    memories = [make_memory(text, user_id=user) for text in texts]
    cognee.put(*memories)
    return memories


def consolidate(cognee, user):
    return cognee.run(lambda: cognee.backend.consolidate(user))


class TestConformance(BackendConformance):
    _engine = None

    @pytest.fixture(autouse=True)
    def _share_the_worker(self, cognee, chunks_in_lancedb, user):
        self._engine, self._chunks, self._user = cognee, chunks_in_lancedb, user

    @contextmanager
    def outage(self):
        """The worker is killed in the middle of a write."""
        cognee, user = self._engine, self._user
        self._batch = [make_memory(f"Crate {number}", user_id=user) for number in range(64)]

        async def kill_midway():
            writing = asyncio.create_task(cognee.backend.put(self._batch))
            while len([held async for held in cognee.backend.scan(user)]) == 1:
                pass
            os.kill(cognee.backend.pid, signal.SIGKILL)
            await writing

        with pytest.raises(BackendUnavailableError, match="stopped"):
            cognee.run(kill_midway)
        yield

    def test_an_outage_is_reported_and_survived(self):
        cognee, user = self._engine, self._user
        [kept] = put(cognee, user, "Ola owns Heron")
        consolidate(cognee, user)
        [text] = (cognee.store.context.folder / "data").rglob(
            f"*{md5(b'Ola owns Heron').hexdigest()}*"
        )
        (stray := text.with_name("text_saved_just_before_the_crash.txt")).touch()
        super().test_an_outage_is_reported_and_survived()
        eventually(lambda: not stray.exists())
        cognee.put(*self._batch)
        assert self._chunks(cognee, user) == sorted(each.content for each in [kept, *self._batch])
        assert cognee.search("Ola", user)[0] == Candidate(kept.id, 1, "It is Ola who owns Heron.")


def test_the_worker_has_no_children_and_heeds_no_other_cognees_settings(cognee, user):
    put(cognee, user, "Ola owns Heron")
    consolidate(cognee, user)
    children = list(Path(f"/proc/{cognee.backend.pid}").glob("task/*/children"))
    assert children and not any(path.read_text() for path in children)
    assert not (cognee.store.context.folder.parent / "theirs").exists()


def test_text_is_stored_as_it_is_and_never_followed(
    cognee, chunks_in_lancedb, chat, user, tmp_path
):
    (file := tmp_path / "note.txt").write_text("The contents of a private file")
    texts = [str(file), file.as_uri(), f"{chat.url}/models", "%PDF-1.4 is a header", "a\x00b"]
    asked = len(chat.requests)
    put(cognee, user, *texts)
    assert chunks_in_lancedb(cognee, user) == sorted(texts)
    assert len(chat.requests) == asked


def test_text_that_breaks_cognees_tokenizer_is_found(cognee, user):
    for memory in put(cognee, user, "The stop token is <|endoftext|>", "Half an emoji \ud83d"):
        query = Query(memory.content, user, limit=1)
        assert ids(cognee.run(lambda query=query: cognee.backend.search(query))) == [memory.id]


def test_a_long_memory_is_found_by_its_end_and_hides_no_other(cognee, user):
    filler = "The ground was level and dry. " * 400 + "x" * 3000
    long, short, _ = put(
        cognee, user, f"{filler}.\nThe walrus took our lantern.", "The ground is wet", "A seal"
    )
    assert ids(cognee.search("walrus took the lantern", user))[0] == long.id
    assert ids(cognee.search("The ground was level and dry", user, limit=2)) == [long.id, short.id]


def test_a_cancelled_put_is_replaced_by_the_next_version(cognee, chunks_in_lancedb, user):
    first = make_memory("Standup is at nine", user_id=user)

    async def give_up_then_edit():
        abandoned = asyncio.create_task(cognee.backend.put([first]))
        await asyncio.sleep(0.01)
        abandoned.cancel()
        await cognee.backend.put([edited(first, "Standup is at ten")])

    cognee.run(give_up_then_edit)
    assert chunks_in_lancedb(cognee, user) == ["Standup is at ten"]
    assert cognee.scan(user) == [Candidate(first.id, 2)]


def test_cancelled_searches_leave_the_worker_in_step(cognee, user):
    bees, canoe = put(cognee, user, "Bees live on the roof", "The canoe leaks")
    pid = cognee.backend.pid

    async def give_up_often():
        for pause in range(10):
            search = asyncio.create_task(cognee.backend.search(Query(bees.content, user, limit=1)))
            await asyncio.sleep(pause / 1000)
            search.cancel()
        return await cognee.backend.search(Query(canoe.content, user, limit=1))

    assert ids(cognee.run(give_up_often)) == [canoe.id]
    assert cognee.backend.pid == pid


def test_the_graph_leads_to_a_memory_that_the_words_do_not(cognee, chat, user):
    crowd = [f"Ines likes {thing}" for thing in ("tea", "work", "offices", "meetings", "desks")]
    *_, far = put(cognee, user, *crowd, "Ines manages Norva", "Norva supplies Tarn with gravel")
    assert far.id not in ids(cognee.search("Where does Ines work?", user, limit=6))
    consolidate(cognee, user)
    assert far.id in ids(cognee.search("Where does Ines work?", user, limit=6))
    asked = len(chat.requests)
    consolidate(cognee, user)
    assert len(chat.requests) == asked


def test_a_derived_fact_comes_from_its_own_memory_alone(cognee, user):
    secret, plain = put(cognee, user, "Ines manages Norva. Ines owns Quillon", "Ines manages Norva")
    consolidate(cognee, user)
    facts = {found.memory_id: found.text for found in cognee.search("Ines", user)}
    assert facts == {
        secret.id: "It is Ines who manages Norva. It is Ines who owns Quillon.",
        plain.id: "It is Ines who manages Norva.",
    }
    cognee.remove(user, secret.id)
    assert cognee.search("Quillon", user) == [Candidate(plain.id, 1, facts[plain.id])]
    left = files_holding(cognee.store.context.folder, "Quillon")
    assert all(".lbug" in path.name for path in left)
    cognee.erase(user)


def test_an_edit_during_extraction_neither_waits_nor_is_undone(cognee, chat, user, monkeypatch):
    [old] = put(cognee, user, "Omar mentors Lena")
    asked, answer = threading.Event(), threading.Event()

    def think(request):
        asked.set()
        answer.wait(120)
        return extract_graph(request)

    async def edit_meanwhile():
        building = asyncio.create_task(cognee.backend.consolidate(user))
        await asyncio.to_thread(asked.wait, 120)
        await cognee.backend.put([edited(old, "Omar has retired")])
        assert not building.done()
        answer.set()
        await building

    monkeypatch.setattr(chat, "script", think)
    cognee.run(edit_meanwhile)
    assert cognee.search(old.content, user) == [Candidate(old.id, 2)]


def test_a_failed_extraction_is_reported_and_holds_up_no_other(cognee, user):
    bad, good = put(cognee, user, f"{UNEXTRACTABLE} about Zanzibar", "Mira owns Pelican")
    with pytest.raises(BackendUnavailableError, match=r"not in its graph yet: 1 \(") as failure:
        consolidate(cognee, user)
    assert "Zanzibar" not in str(failure.value)
    assert cognee.search("Mira", user) == [
        Candidate(good.id, 1, "It is Mira who owns Pelican."),
        Candidate(bad.id, 1),
    ]


def test_a_removal_leaves_no_bytes_where_there_is_no_graph(cognee, user):
    gone, old, *_ = put(cognee, user, "Dr Vasterby", "Dr Wexcombe", *map(str, range(30)))
    folder = cognee.store.context.folder
    assert files_holding(folder, "Vasterby")
    cognee.remove(user, gone.id)
    cognee.put(edited(old, "Dr Who"))
    assert files_holding(folder, "Vasterby") == files_holding(folder, "Wexcombe") == []


def test_an_erasure_leaves_no_bytes(cognee, user):
    [secret] = put(cognee, user, "Thessaly mentors Brannock")
    consolidate(cognee, user)
    cognee.search("Is Marrowby asking?", user, with_vector=False)
    folder = cognee.store.context.folder
    assert any(".lbug" in path.name for path in files_holding(folder, "Thessaly"))
    assert cognee.erase(user) is None
    for trace in ("Thessaly", "Brannock", "Marrowby", secret.id):
        assert files_holding(folder, trace) == []


def test_adoption_needs_to_be_told_where_to_look(cognee):
    with pytest.raises(SettingsError, match="adopt_from"):
        cognee.backend.originals(None)


class Narrower:
    """The real embedder, cut to half its width."""

    name = "narrower"

    def __init__(self, embedder):
        self._embedder = embedder

    def embed(self, texts, role="document"):
        halves = [each.vector[:192] for each in self._embedder.embed(texts, role)]
        return [Embedding(half / np.linalg.norm(half)) for half in halves]


@pytest.fixture(scope="class")
def narrower(cognee):
    return Narrower(cognee.store.context.embedder)


@pytest.fixture(scope="class")
def copy(cognee, narrower, tmp_path_factory):
    """A second worker, on a copy of the first one's folder, with an embedder of its own."""
    put(cognee, "copied", "Bees live on the roof", "The canoe leaks")
    folder = tmp_path_factory.mktemp("copy") / "cognee"
    shutil.copytree(cognee.store.context.folder, folder)
    with (
        pytest.MonkeyPatch.context() as patch,
        closing(EmbeddingsServer(narrower, port=0, token="token")) as server,
        StandaloneStore(folder) as store,
    ):
        patch.setattr(supervisor, "_PING_SECONDS", 0.1)
        server.start()
        store.namespace = cognee.store.namespace
        own = Endpoint(url=server.url, model=narrower.name)
        with closing(Driver(lambda: make_backend(embedder=own), store)) as driver:
            yield driver


class TestACopyWithAnotherEmbedder:
    def test_it_is_indexed_again_in_its_own_folder(self, cognee, copy, chunks_in_lancedb):
        bees, _ = eventually(lambda: copy.search("honey bees", "copied"))
        copy.remove("copied", bees.memory_id)
        put(copy, "copied", "The piano is out of tune")
        assert chunks_in_lancedb(copy, "copied") == ["The canoe leaks", "The piano is out of tune"]
        assert chunks_in_lancedb(cognee, "copied") == ["Bees live on the roof", "The canoe leaks"]

    @pytest.mark.parametrize(
        ("status", "error"),
        [
            (HTTPStatus.SERVICE_UNAVAILABLE, BackendUnavailableError),
            (HTTPStatus.BAD_REQUEST, BackendRejectedError),
        ],
    )
    def test_the_embedders_failure_is_told_apart(self, copy, narrower, user, status, error):
        memory = make_memory("A note on Zanzibar", user_id=user)

        def refuse(texts):
            raise Refusal(status, texts[0])

        with pytest.MonkeyPatch.context() as patch, pytest.raises(error) as failure:
            patch.setattr(narrower, "embed", refuse)
            copy.put(memory)
        assert "Zanzibar" not in str(failure.value)
        assert copy.scan(user) == [Candidate(memory.id, version=None)]
        copy.put(memory)
        assert copy.scan(user) == [Candidate(memory.id, 1)]

    def test_a_worker_that_hangs_is_replaced(self, copy, monkeypatch):
        hung = copy.backend.pid
        monkeypatch.setattr(supervisor, "_SILENCE_SECONDS", 2)
        copy.run(copy.backend.health)  # outlasts any ping that was sent with the old patience
        os.kill(hung, signal.SIGSTOP)
        eventually(lambda: copy.backend.pid not in (None, hung), seconds=180)

"""The real mem0ai on embedded Qdrant."""

import asyncio
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import anyio
import pytest

from helixmemory.backends.base import Candidate
from helixmemory.backends.mem0 import Mem0Backend, embedded, library, rows
from helixmemory.errors import (
    BackendUnavailableError,
    InvalidInputError,
    MissingExtraError,
    ModelUnavailableError,
)
from helixmemory.inference.endpoint_server import EmbeddingsServer
from helixmemory.settings.endpoint import Endpoint
from helixmemory.testing import BackendConformance, make_memory, samples
from tests.engines.mem0_support import (
    WordEmbedder,
    check_adopted,
    files_with,
    fill_as_a_mem0_user_would,
    ids,
    originals,
    running,
)


class TestEmbedded(BackendConformance):
    """With the real default embedder."""

    long_content = 5000
    many = 70
    test_an_outage_is_reported_and_survived = None  # there is no server to lose

    def make_backend(self):
        return Mem0Backend()


@pytest.fixture
def mem0(tmp_path):
    with running(tmp_path) as driver:
        yield driver


@pytest.fixture
def careless_sqlite(monkeypatch):
    """Some builds of SQLite overwrite deleted content by default, which would hide a fault."""
    connect = sqlite3.connect

    def careless(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA secure_delete = OFF")
        return connection

    monkeypatch.setattr(sqlite3, "connect", careless)


def test_removed_and_replaced_text_is_in_no_file(careless_sqlite, mem0, tmp_path):
    chance = random.Random(1)
    names = [f"Quillon{number:03}" for number in range(40)]
    notes = [make_memory(f"{name} " * chance.randint(1, 120), id=name[-3:]) for name in names]
    mem0.put(*notes)
    mem0.reopen()
    mem0.remove("ana", *(note.id for note in notes[::2]))
    mem0.put(*(note.model_copy(update={"content": "tea", "version": 2}) for note in notes[1::4]))
    assert [name for name in names if files_with(tmp_path, name)] == names[3::4]


def test_an_erased_user_is_in_no_file(mem0, tmp_path):
    mem0.put(make_memory("Therapist is Dr Quillon"))
    assert files_with(tmp_path, "Quillon")
    assert mem0.erase("ana") is None
    assert not files_with(tmp_path, "Quillon")


def test_a_query_that_brings_its_vector_is_not_embedded_again(mem0):
    mem0.put(make_memory("green tea"))
    seen = mem0.store.context.embedder.seen
    seen.clear()
    assert mem0.search("tea", "ana")
    assert seen == ["tea"]


def test_an_embedder_of_its_own_is_used_for_queries_too(tmp_path):
    own = WordEmbedder(name="own")
    own.embed = lambda texts, role="document": WordEmbedder().embed([t[::-1] for t in texts])
    with closing(EmbeddingsServer(own, port=0, token="t")) as server:
        server.start()
        with running(tmp_path, embedder=Endpoint(url=server.url, model="own")) as mem0:
            mem0.put(make_memory("green tea", id="tea"), make_memory("aet", id="reversed"))
            assert ids(mem0.search("tea", "ana")) == ["tea"]


@pytest.mark.parametrize("other", [WordEmbedder(name="other"), WordEmbedder(width=64)])
def test_another_embedder_starts_afresh(mem0, tmp_path, other, caplog):
    note = make_memory("Therapist is Dr Quillon")
    mem0.put(note)
    mem0.store.context = replace(mem0.store.context, embedder=other)
    mem0.reopen()
    assert mem0.scan("ana") == []
    assert not files_with(tmp_path, "Quillon")
    assert "helixmemory sync" in caplog.text
    mem0.put(note)
    assert ids(mem0.search("therapist", "ana")) == [note.id]


def test_a_long_memory_is_found_by_its_end_and_crowds_nothing_out(mem0, monkeypatch):
    monkeypatch.setattr(rows, "MAX_PASSAGES", 12)
    long = make_memory(samples.long_text("Survey", 12_000) + " Zanzibar" * 30)
    short = make_memory("The survey is late")
    mem0.put(long, short)
    assert ids(mem0.search("Zanzibar", "ana")) == [long.id]
    assert ids(mem0.search("The survey went on past marker", "ana", limit=2)) == [long.id, short.id]


def test_the_longest_content_is_stored_whole_in_a_bounded_number_of_rows():
    content = samples.long_text("Survey", 1_000_000)
    laid_out = rows.rows_for(make_memory(content), None)
    assert len(laid_out) <= rows.MAX_PASSAGES
    assert "".join(row.text for row in laid_out) == content


class GatedEmbedder(WordEmbedder):
    def __init__(self):
        super().__init__()
        self.reached, self.gate = threading.Event(), threading.Event()

    def embed(self, texts, role="document"):
        if texts == ["slow"]:
            self.reached.set()
            self.gate.wait()
        return super().embed(texts, role)


@pytest.mark.parametrize(("then", "held"), [("put", [Candidate("a", 1)]), ("remove", [])])
def test_a_cancelled_put_cannot_land_after_the_next_write(tmp_path, then, held):
    embedder, note = GatedEmbedder(), make_memory("slow", id="a")

    async def cancel_and_go_on(backend):
        putting = asyncio.create_task(backend.put([note]))
        await anyio.to_thread.run_sync(embedder.reached.wait)
        putting.cancel()
        threading.Timer(0.1, embedder.gate.set).start()
        await (backend.put([note]) if then == "put" else backend.remove("ana", ["a"]))
        await anyio.sleep(0.2)

    with running(tmp_path, store_embedder=embedder) as mem0:
        mem0.run(lambda: cancel_and_go_on(mem0.backend))
        assert mem0.scan("ana") == held


def test_closing_waits_for_no_write_and_none_lands_afterwards(tmp_path):
    embedder = GatedEmbedder()

    async def abandon_a_put(backend):
        with anyio.move_on_after(0.05):
            await backend.put([make_memory("slow")])
        await anyio.to_thread.run_sync(embedder.reached.wait)
        await backend.aclose()
        embedder.gate.set()
        await anyio.sleep(0.1)

    with running(tmp_path, store_embedder=embedder) as mem0:
        mem0.run(lambda: abandon_a_put(mem0.backend))
    assert not files_with(tmp_path, "slow")


def test_a_half_written_memory_shows_in_a_scan_and_is_repaired(mem0, monkeypatch):
    note = make_memory(samples.long_text("Survey", 2000) + " The end.")

    def embed(texts, role):
        if "The end" in texts[0]:
            raise ModelUnavailableError("the model is gone")
        return WordEmbedder().embed(texts)

    with monkeypatch.context() as patch, pytest.raises(BackendUnavailableError, match="is gone"):
        patch.setattr(mem0.store.context.embedder, "embed", embed)
        mem0.put(note)
    assert mem0.scan("ana") == [Candidate(note.id, 0)]
    mem0.put(note)
    assert mem0.scan("ana") == [Candidate(note.id, 1)]


def test_new_text_under_an_old_id_and_version_replaces_the_old(mem0):
    """As when a memory is deleted and added again before the removal was delivered."""
    mem0.put(make_memory("green tea", id="a"))
    mem0.put(make_memory("plum jam", id="a"))
    assert (ids(mem0.search("jam", "ana")), mem0.search("tea", "ana")) == (["a"], [])


@pytest.mark.parametrize("file", ["meta.json", "storage.sqlite"])
def test_a_damaged_database_is_replaced_by_an_empty_one(mem0, tmp_path, file, caplog):
    note = make_memory("green tea")
    mem0.put(note)
    mem0.reopen()
    [damaged] = tmp_path.rglob(file)
    damaged.write_text("{ cut off" * 20)
    assert mem0.scan("ana") == []
    assert "helixmemory sync" in caplog.text
    mem0.put(note)
    assert ids(mem0.search("tea", "ana")) == [note.id]


def test_only_recent_users_hold_files_open(mem0, tmp_path, monkeypatch):
    from qdrant_client import QdrantClient

    def is_locked(folder):
        try:
            QdrantClient(path=str(folder)).close()
        except RuntimeError:
            return True
        return False

    monkeypatch.setattr("helixmemory.backends.user_databases.OPEN_USERS", 2)
    for user in "abcd":
        mem0.put(make_memory("tea", user_id=user, id=user))
    assert [ids(mem0.search("tea", user)) for user in "abcde"] == [["a"], ["b"], ["c"], ["d"], []]
    folders = list(tmp_path.glob("qdrant/*/*"))
    assert sorted(map(is_locked, folders)) == [False, False, True, True]
    mem0.run(mem0.backend.aclose)
    assert not any(map(is_locked, folders))


def test_files_that_are_deleted_while_open_are_written_again(mem0, tmp_path):
    memory = make_memory("tea")
    mem0.put(memory)
    [folder] = tmp_path.glob("qdrant/*/*")
    shutil.rmtree(folder)

    mem0.put(memory)

    assert files_with(folder, "tea")


def test_an_original_says_when_it_was_edited():
    times = {"created_at": "2024-01-01T00:00:00Z", "updated_at": "2024-02-01T00:00:00Z"}
    original = rows.original_of(rows.item_of("id", {"data": "tea", **times}))
    assert original.metadata == {"updated_at": times["updated_at"]}


def test_adoption_reads_a_mem0_that_is_in_use_and_changes_nothing(mem0, tmp_path, monkeypatch):
    theirs = tmp_path / "their #1 store"
    store = library.load("mem0.vector_stores.qdrant").Qdrant("mem0", 4, path=str(theirs))
    store._bm25_encoder = False  # it would download a model
    monkeypatch.setattr(embedded, "_PAGE", 3)
    with closing(store.client):
        fill_as_a_mem0_user_would(store)
        before = {path: path.read_bytes() for path in theirs.rglob("*") if path.is_file()}
        check_adopted(originals(mem0, str(theirs)))
        check_adopted(originals(mem0, str(theirs / "collection" / "mem0")))
        assert before == {path: path.read_bytes() for path in theirs.rglob("*") if path.is_file()}


def test_adoption_never_yields_our_own_and_names_a_bad_source(mem0, tmp_path):
    mem0.put(make_memory("green tea"))
    [ours] = tmp_path.glob("qdrant/*/*")
    assert originals(mem0, str(ours)) == []
    for source in (None, str(tmp_path / "nowhere")):
        with pytest.raises(InvalidInputError, match="Qdrant"):
            originals(mem0, source)


def test_without_mem0_opening_names_the_extra(tmp_path, monkeypatch):
    library.load("mem0.memory.main")
    monkeypatch.delitem(sys.modules, "helixmemory_mem0.memory.main")
    monkeypatch.setitem(sys.modules, "mem0", None)
    with pytest.raises(MissingExtraError, match="mem0"), running(tmp_path):
        pass


WATCHED = """
import io, logging, os, sys
from pathlib import Path
from tests.engines.mem0_support import running
from helixmemory.testing import make_memory

assert not {"mem0", "qdrant_client"} & set(sys.modules)
log = io.StringIO()
logging.basicConfig(level=logging.DEBUG, stream=log)
environment, calls = dict(os.environ), []

def watch(event, _):
    if event in ("socket.connect", "socket.getaddrinfo", "subprocess.Popen"):
        calls.append(event)
        raise PermissionError(event)

sys.addaudithook(watch)
with running(Path("store")) as mem0:
    mem0.put(make_memory("Dr Quillon", id="a"))
    assert mem0.search("Quillon yesterday", "ana", limit=1000)
    mem0.remove("ana", "a")
assert not calls, calls
assert "Quillon" not in log.getvalue()
assert os.environ == environment
assert os.listdir() == ["store"], os.listdir()
assert not {"mem0", "posthog"} & set(sys.modules)
assert logging.getLogger("urllib3").level == logging.NOTSET
"""


def test_the_process_is_left_as_it_was(tmp_path):
    """Nothing is printed, logged, sent or written elsewhere, and `mem0` is still unimported."""
    inherited = {name: value for name, value in os.environ.items() if "MEM0" not in name}
    places = {"HOME": tmp_path, "TMPDIR": tmp_path, "PYTHONPATH": Path(__file__).parents[2]}
    command = [sys.executable, "-c", WATCHED]
    done = subprocess.run(command, env=inherited | places, cwd=tmp_path, capture_output=True)
    assert (done.stdout + done.stderr, done.returncode) == (b"", 0)


def test_a_turn_is_found_by_its_speaker(tmp_path):
    turns = [make_memory("I took up rowing", speaker=name) for name in ("Ines", "Marek")]
    with running(tmp_path) as mem0:
        mem0.put(*turns)
        for turn in turns:
            assert ids(mem0.search(f"What did {turn.speaker} take up?", "ana"))[0] == turn.id

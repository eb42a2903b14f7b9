"""The real qdrant-client: in local mode, and over HTTP to a stand-in for a server."""

import dataclasses
import importlib.util
import shutil
from contextlib import ExitStack

import pytest

from helixmemory.backends import Candidate
from helixmemory.backends.qdrant import QdrantBackend, index
from helixmemory.errors import (
    BackendRejectedError,
    BackendUnavailableError,
    MissingExtraError,
    ModelUnavailableError,
    SettingsError,
)
from helixmemory.inference import load_embedder
from helixmemory.testing import BackendConformance, StandaloneStore, make_memory
from helixmemory.testing.driver import Driver
from tests.engines.qdrant_standin import API_KEY, QdrantStandIn

pytestmark = pytest.mark.filterwarnings("ignore:Api key is used with an insecure connection")

LONG = " ".join(f"Entry {n} of the harbour log says that the tide was calm." for n in range(60))


class OtherModel:
    name = "other"
    is_down = False

    def embed(self, texts, role="document"):
        if self.is_down:
            raise ModelUnavailableError("the model is down")
        embeddings = load_embedder("default").embed(texts, role)
        return [dataclasses.replace(each, vector=each.vector[:64]) for each in embeddings]


class TestLocalMode(BackendConformance):
    many = 70
    long_content = 6000

    def make_backend(self):
        return QdrantBackend()


class TestOverHttp(TestLocalMode):
    @pytest.fixture(autouse=True, scope="class")
    @classmethod
    def serve(cls):
        with QdrantStandIn() as cls.server:
            yield

    def make_backend(self):
        return QdrantBackend(url=self.server.url, api_key=API_KEY)

    def outage(self):
        return self.server.failing(503)


@pytest.fixture
def server():
    with QdrantStandIn() as server:
        yield server


@pytest.fixture
def drive(tmp_path):
    with ExitStack() as stack:

        def drive(embedder=None, **options):
            store = stack.enter_context(StandaloneStore(tmp_path, embedder=embedder))
            driver = Driver(lambda: QdrantBackend(**options), store)
            stack.callback(driver.close)
            return driver

        yield drive


@pytest.fixture
def local(drive):
    return drive()


@pytest.fixture
def remote(drive, server):
    return drive(url=server.url, api_key=API_KEY)


@pytest.fixture(params=["local", "remote"])
def either(request):
    return request.getfixturevalue(request.param)


def put(driver, *texts, **fields):
    memories = [make_memory(text, **fields) for text in texts]
    driver.put(*memories)
    return memories


def found(driver, text, **options):
    return [candidate.memory_id for candidate in driver.search(text, "ana", **options)]


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_it_finds_by_meaning_and_by_exact_term(local):
    pet, *codes = put(local, "Our puppy chews shoes", *(f"ERR-40{n} was seen" for n in (12, 21)))
    assert found(local, "dog")[0] == pet.id
    assert [found(local, code)[0] for code in ("4012", "4021")] == [each.id for each in codes]


def test_a_script_that_the_model_cannot_read_is_matched_by_its_terms_alone(local):
    _, cat, _ = put(local, "ฉันชอบกินมะม่วง", "แมวนอนบนโซฟา", "The cat sleeps")
    assert found(local, "แมว") == [cat.id]
    assert found(local, "ปลาวาฬ") == []


def test_a_long_memory_is_found_by_its_end_and_shrinks_with_an_edit(either):
    [log] = put(either, LONG + " ในที่สุดก็เจอแมว")
    assert found(either, "แมว") == [log.id]
    either.put(log.model_copy(update={"content": "A short log", "version": 2}))
    assert found(either, "แมว") == []
    assert either.scan("ana") == [Candidate(log.id, 2)]


def test_one_long_memory_does_not_crowd_out_the_rest(local, monkeypatch):
    monkeypatch.setattr(index, "_FEWEST_TO_FUSE", 1)
    log, other = put(local, LONG, "Lunch is at noon")
    assert found(local, "entry of the harbour log, calm tide", limit=2) == [log.id, other.id]


def test_scan_pages_and_marks_a_half_written_memory(remote, server, monkeypatch):
    monkeypatch.setattr(index, "_PAGE", 2)
    [log] = put(remote, LONG)
    assert remote.scan("ana") == [Candidate(log.id, 1)]
    [collection] = server.collections()
    server.client.delete(collection, [server.client.scroll(collection)[0][0].id])
    assert remote.scan("ana") == [Candidate(log.id, 0)]


def test_no_text_reaches_the_files_and_a_removal_takes_the_vectors(local, tmp_path):
    gone, kept = put(local, "Therapist is Dr Quillon", "The ferry leaves at six")
    stored = on_disk(tmp_path)
    assert b"quillon" not in stored.lower() and gone.id.encode() in stored
    local.remove("ana", gone.id)
    assert gone.id.encode() not in on_disk(tmp_path) and kept.id.encode() in on_disk(tmp_path)
    assert local.erase("ana") is None
    assert on_disk(tmp_path) == b""


def test_no_text_reaches_a_server_and_erase_names_the_traces(remote, server):
    [note] = put(remote, "Therapist is Dr Quillon", speaker="Thessaly", tags=["Quillon"])
    assert found(remote, "Quillon") == [note.id]
    sent = b"".join(server.bodies).lower()
    assert b"quillon" not in sent and b"thessaly" not in sent and b'"ana"' not in sent
    assert "snapshots" in remote.erase("ana")


def test_another_embedder_starts_empty_and_the_old_vectors_go(either, request, tmp_path):
    [note] = put(either, "The ferry leaves at six")
    either.store.context = dataclasses.replace(either.store.context, embedder=OtherModel())
    either.reopen()
    assert either.scan("ana") == [] and note.id.encode() not in on_disk(tmp_path)
    if not either.backend.exclusive:
        assert len(request.getfixturevalue("server").collections()) == 1
    either.put(note)
    assert found(either, "boat") == [note.id]


def test_other_collections_are_left_alone(server, drive):
    for name in ("products", "helixmemory_hx0_other"):
        server.client.create_collection(name, {})
    drive(url=server.url, api_key=API_KEY)
    assert len(server.collections()) == 3


def test_without_its_model_it_takes_nothing_but_still_removes(drive):
    driver = drive(embedder := OtherModel())
    [note] = put(driver, "The ferry leaves at six")
    embedder.is_down = True
    for call in (lambda: put(driver, "Later"), lambda: driver.run(driver.backend.health)):
        with pytest.raises(BackendUnavailableError, match="the model is down"):
            call()
    driver.remove("ana", note.id)
    assert driver.scan("ana") == []


def test_an_emptied_server_is_filled_again(remote, server):
    [note] = put(remote, "The ferry leaves at six")
    server.client.delete_collection(*server.collections())
    assert remote.scan("ana") == []
    remote.put(note)
    assert found(remote, "ferry") == [note.id]


def test_an_emptied_folder_is_filled_again(local, tmp_path):
    [note] = put(local, "The ferry leaves at six")
    shutil.rmtree(tmp_path / "spaces")
    assert local.scan("ana") == []
    local.put(note)
    local.reopen()
    assert found(local, "ferry") == [note.id]


@pytest.mark.parametrize("file", ["storage.sqlite", "meta.json"])
def test_a_damaged_database_starts_empty(local, tmp_path, file, caplog):
    [note] = put(local, "The ferry leaves at six")
    local.reopen()
    next(tmp_path.rglob(file)).write_bytes(b"not what it was" * 99)
    assert local.scan("ana") == [] and "helixmemory sync" in caplog.text
    local.put(note)
    assert found(local, "ferry") == [note.id]


def test_users_are_unloaded_and_come_back(local, monkeypatch):
    monkeypatch.setattr("helixmemory.backends.user_databases.OPEN_USERS", 1)
    notes = {user: put(local, "I like tea", user_id=user)[0] for user in ("ana", "bo")}
    for user, note in notes.items():
        assert local.scan(user) == [Candidate(note.id, 1)]


@pytest.mark.parametrize(
    ("status", "error", "says"),
    [
        (400, BackendRejectedError, "as the test asked"),
        (403, BackendUnavailableError, "api_key"),
        (404, BackendUnavailableError, "404"),
        (429, BackendUnavailableError, "429"),
    ],
)
def test_a_refusal_is_told_from_an_outage(remote, server, status, error, says):
    with server.failing(status), pytest.raises(error, match=says):
        put(remote, "The ferry leaves at six")


def test_a_server_that_has_gone_is_an_outage(remote, server):
    server.__exit__()
    with pytest.raises(BackendUnavailableError, match="ConnectError"):
        remote.run(remote.backend.health)


@pytest.mark.parametrize(
    "options",
    [
        {"url": "localhost:6333"},
        {"url": "http://localhost:port"},
        {"api_key": "hunter2"},
        {"url": "http://localhost", "api_key": "hunter2\n\u200b"},
    ],
)
def test_bad_options_are_refused_without_quoting_them(options):
    with pytest.raises(SettingsError) as refusal:
        QdrantBackend(**options)
    assert "hunter2" not in str(refusal.value)


def test_a_missing_client_names_the_extra(drive, monkeypatch):
    load_embedder("default")
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(MissingExtraError, match=r"\[qdrant\]"):
        drive()


@pytest.mark.anyio
async def test_behind_the_store_it_is_refilled_after_a_change_of_embedder(open_memory):
    memory = await open_memory(backends=["qdrant"])
    note = await memory.add("Ana is allergic to mango")
    await memory.flush(timeout=60)
    await memory.aclose()
    memory = await open_memory(backends=["qdrant"], embedder=OtherModel())
    await memory.flush(timeout=60)
    [hit] = (await memory.search("mango", timeout=60)).hits
    assert (hit.memory.id, set(hit.found_by)) == (note.id, {"local", "qdrant"})
    assert (await memory.erase("default"))["qdrant"].status == "verified"

"""The backend against a real Letta server, which is asked directly. The chat model is scripted."""

import logging
import re
import threading
import time
import uuid
from datetime import UTC, datetime

import pytest
from pydantic import SecretStr

import infra
from helixmemory.backends.base import Candidate, Edit
from helixmemory.backends.letta import LettaBackend
from helixmemory.errors import BackendRejectedError, BackendUnavailableError, SettingsError
from helixmemory.inference import load_embedder
from helixmemory.settings.endpoint import Endpoint
from helixmemory.testing import StandaloneStore, make_memory
from helixmemory.testing.driver import Driver
from tests.engines.scripted_chat import Failure, ScriptedChat, ToolCall, prompt_of

pytestmark = pytest.mark.integration

LONG_AGO = datetime(2020, 1, 2, 3, 4, 5, tzinfo=UTC)


class Bench:
    """A backend with one user, and Letta's own view of what it wrote."""

    def __init__(self, service, letta, store):
        self.letta, self.store = letta, store
        self.options = {"url": service.url, "api_key": SecretStr(service.api_key)}
        self.driver = Driver(lambda: LettaBackend(**self.options), store)
        self.namespace = self.driver.run(lambda: store.namespace("ana"))
        self.put = self.driver.put

    def reopen(self, **options):
        self.options |= options
        self.driver.reopen()

    def consolidate(self):
        return list(self.driver.run(lambda: self.driver.backend.consolidate("ana")))

    def originals(self, source):
        async def collect():
            return [each async for each in self.driver.backend.originals(source)]

        return self.driver.run(collect)

    def archives(self):
        return self.letta.archives.list(name=f"helixmemory-{self.namespace}", order="asc").items

    def passages(self):
        found = (self.letta.passages.search(archive_id=each.id) for each in self.archives())
        return [hit.passage for hits in found for hit in hits]

    def texts(self):
        return sorted(passage.text for passage in self.passages())

    def blocks(self):
        return self.letta.blocks.list(tags=[self.namespace]).items

    def sleep_leftovers(self):
        tags = [f"sleep-{self.namespace}"]
        return self.letta.agents.list(tags=tags).items + self.letta.blocks.list(tags=tags).items

    def insert_again(self, passage):
        """What a request that timed out, and landed afterwards, leaves behind."""
        self.letta.archives.passages.create(
            passage.archive_id,
            text=passage.text,
            metadata=passage.metadata,
            created_at=passage.created_at.isoformat(),
        )


class GatedEmbedder:
    def __init__(self):
        self._real = load_embedder("default")
        self.name = self._real.name
        self.gate = threading.Event()
        self.gate.set()

    def embed(self, texts, role="document"):
        self.gate.wait(60)
        return self._real.embed(texts, role)


@pytest.fixture(scope="module")
def service():
    return infra.require("letta")


@pytest.fixture(scope="module")
def letta(service):
    from letta_client import Letta

    with Letta(base_url=service.url, api_key=service.api_key, max_retries=0) as client:
        yield client


@pytest.fixture
def chat():
    with ScriptedChat(rethinking({})) as chat:
        yield chat


@pytest.fixture
def bench(service, letta, tmp_path):
    with StandaloneStore(tmp_path) as store:
        bench = Bench(service, letta, store)
        yield bench
        bench.driver.close()


def core(text, key="human", **fields):
    return make_memory(text, kind="core", key=key, **fields)


def changed(memory, **fields):
    return memory.model_copy(update={"version": memory.version + 1, **fields})


def rethinking(new_values):
    def script(request):
        done = sum(message["role"] == "tool" for message in request["messages"])
        for label, value in list(new_values.items())[done:]:
            return ToolCall("memory_rethink", {"label": label, "new_memory": value})
        return ToolCall("memory_finish_edits", {})

    return script


def test_a_passage_keeps_its_speaker_and_time_and_stays_out_of_logs(bench, caplog):
    with caplog.at_level(logging.DEBUG):
        bench.put(make_memory("I sold my bike", speaker="Ana", occurred_at=LONG_AGO))
    [passage] = bench.passages()
    assert passage.text == "Ana: I sold my bike"
    assert passage.created_at.replace(microsecond=0) == LONG_AGO
    assert caplog.text
    assert "bike" not in caplog.text


def test_a_write_that_lands_late_is_repaired_and_removed(bench):
    memory = make_memory("Locker 14\0 sticks")
    bench.put(memory)
    [passage] = bench.passages()
    bench.insert_again(passage)
    assert bench.driver.scan("ana") == [Candidate(memory.id, 0)]
    bench.put(memory)
    assert bench.texts() == ["Locker 14 sticks"]

    bench.driver.remove("ana", memory.id)
    bench.insert_again(passage)
    bench.driver.remove("ana", memory.id)
    assert bench.texts() == []


def test_a_put_that_timed_out_and_then_landed_is_stored_once(service, letta, tmp_path):
    embedder, memory = GatedEmbedder(), make_memory("The canoe leaks")
    with StandaloneStore(tmp_path, embedder=embedder) as store:
        bench = Bench(service, letta, store)
        bench.put(make_memory("Tea at four"))
        bench.reopen(timeout=1)
        embedder.gate.clear()
        with pytest.raises(BackendUnavailableError, match="in time"):
            bench.put(memory)
        embedder.gate.set()
        while len(bench.texts()) < 2:
            time.sleep(0.05)
        bench.reopen(timeout=60)
        bench.put(memory)
        bench.driver.close()
    assert bench.texts() == ["Tea at four", "The canoe leaks"]


def test_a_moved_date_leaves_no_old_passage(bench):
    memory = make_memory("Standup at nine")
    bench.put(memory)
    bench.put(changed(memory, content="Standup at ten", occurred_at=LONG_AGO))
    assert bench.texts() == ["Standup at ten"]


def test_an_archive_deleted_in_letta_is_made_again(bench):
    memory = make_memory("The piano was tuned")
    bench.put(memory)
    assert bench.driver.search("piano", "ana")
    bench.letta.archives.delete(bench.archives()[0].id)
    assert bench.driver.scan("ana") == []
    bench.put(memory)
    assert bench.driver.search("piano", "ana") == [Candidate(memory.id, 1)]


def test_a_new_embedder_is_noticed_and_memories_move_to_it(bench):
    kept, gone = make_memory("Bees on the roof"), make_memory("Gate code 7731")
    bench.put(kept, gone)
    ours = bench.driver.run(bench.store.embeddings_endpoint)
    bench.reopen(embedder=Endpoint(url=ours.url, model="another"))
    with pytest.raises(BackendRejectedError, match="helixmemory sync"):
        bench.driver.search("bees", "ana")
    assert {each.version for each in bench.driver.scan("ana")} == {0}
    bench.put(kept)
    bench.driver.remove("ana", gone.id)
    assert bench.driver.search("bees", "ana") == [Candidate(kept.id, 1)]
    assert [passage.archive_id for passage in bench.passages()] == [bench.archives()[1].id]


def test_health_proves_the_key(bench, service, monkeypatch):
    monkeypatch.setenv("LETTA_API_KEY", service.api_key)
    for key in (SecretStr("wrong"), None):
        bench.reopen(api_key=key)
        with pytest.raises(BackendUnavailableError, match="api_key"):
            bench.driver.run(bench.driver.backend.health)


def test_a_key_has_a_block_in_each_project_and_visibility(bench):
    bench.put(
        core("Use pnpm", project="web"),
        core("Use npm", project="api"),
        core("Use yarn", project="api", agent_id="coach", private=True),
        core("叫我小满", key="称呼 <b>"),
        core("Unkeyed", key=None),
        make_memory("Not core", key="human"),
    )
    labels = {block.value: block.label for block in bench.blocks()}
    assert labels.pop("叫我小满").startswith("b-")
    assert labels == {"Use pnpm": "human", "Use npm": "human", "Use yarn": "human"}


def test_a_block_passes_to_the_next_holder_and_goes_with_the_last(bench):
    old, new = core("Lives in Porto"), core("Lives in Ghent")
    bench.put(old)
    [before] = bench.blocks()
    bench.store.record([new])
    bench.put(old.model_copy(update={"superseded_at": new.created_at, "superseded_by": new.id}))
    assert [(block.id, block.value) for block in bench.blocks()] == [(before.id, new.content)]
    bench.put(new)
    assert bench.driver.search("Porto", "ana")[0].memory_id == old.id
    bench.driver.remove("ana", old.id)
    assert [block.id for block in bench.blocks()] == [before.id]
    bench.driver.remove("ana", new.id)
    assert bench.blocks() == []


def test_an_edit_made_in_letta_comes_back_unless_the_ledger_moved_on(bench):
    memory = core("Likes tea")
    bench.put(memory)
    assert bench.consolidate() == []
    bench.letta.blocks.update(bench.blocks()[0].id, value="Likes green tea")
    bench.put(memory)
    assert bench.consolidate() == [Edit(memory.id, 1, "Likes green tea")]

    newer = changed(memory, content="Likes coffee")
    bench.store.record([newer])
    assert bench.consolidate() == []
    bench.put(newer)
    [block] = bench.blocks()
    assert block.value == "Likes coffee"
    bench.letta.blocks.delete(block.id)
    assert bench.driver.scan("ana") == [Candidate(memory.id, 0)]


def test_the_sleep_time_agent_edits_a_block_from_what_is_new(bench, chat):
    human = core("Lives in Porto")
    bench.put(human, make_memory("I moved to Ghent", speaker="Ana"))
    bench.reopen(llm=Endpoint(url=chat.url, model="scripted", api_key=SecretStr("sk-ours")))
    chat.script = lambda request: Failure(400)
    with pytest.raises((BackendUnavailableError, BackendRejectedError)):
        bench.consolidate()
    assert bench.sleep_leftovers() == []

    chat.script = rethinking({"human": "Lives in Ghent"})
    assert bench.consolidate() == [Edit(human.id, 1, "Lives in Ghent")]
    assert "Lives in Porto" in prompt_of(chat.requests[-1], "system")
    assert "I moved to Ghent" in prompt_of(chat.requests[-1], "user")
    assert bench.sleep_leftovers() == []

    chat.requests.clear()
    assert bench.consolidate() == []
    assert chat.requests == []
    assert "traces" in bench.driver.erase("ana")


def test_the_agent_can_be_kept_from_the_llm(bench, chat):
    bench.put(core("Lives in Porto"), make_memory("I moved to Ghent", speaker="Ana"))
    bench.reopen(llm=chat.endpoint, use_llm=False)
    assert (bench.consolidate(), chat.requests) == ([], [])


def test_a_block_learns_only_what_all_its_readers_may_see(bench, chat):
    private = {"project": "api", "agent_id": "coach", "private": True}
    bench.put(
        core("BLOCK-ALL"),
        core("BLOCK-COACH", **private),
        make_memory("NEWS-ALL"),
        make_memory("NEWS-API", project="api"),
        make_memory("NEWS-COACH", **private),
        make_memory("NEWS-WEB", project="web"),
        make_memory("NEWS-TUTOR", agent_id="tutor", private=True),
        make_memory("NEWS-BRIEF", expires_at=datetime(2999, 1, 1, tzinfo=UTC)),
    )
    bench.reopen(llm=chat.endpoint)
    assert bench.consolidate() == []
    seen = {frozenset(re.findall(r"(?:BLOCK|NEWS)-\w+", prompt_of(r))) for r in chat.requests}
    assert seen == {
        frozenset({"BLOCK-ALL", "NEWS-ALL"}),
        frozenset({"BLOCK-COACH", "NEWS-ALL", "NEWS-API", "NEWS-COACH"}),
    }


def test_a_memory_deleted_during_the_run_reaches_no_block(bench, chat):
    secret = make_memory("Therapist is Dr Quillon")
    bench.put(core("Lives in Porto"), secret)
    bench.reopen(llm=chat.endpoint)

    def script(request):
        bench.store.forget("ana", [secret.id])
        return rethinking({"human": "Sees Dr Quillon"})(request)

    chat.script = script
    assert bench.consolidate() == []
    assert len(chat.requests) == 2
    assert [block.value for block in bench.blocks()] == ["Lives in Porto"]


def test_erase_takes_all_of_ours_and_nothing_else(bench):
    bench.put(core("Therapist is Dr Quillon"))
    [archive] = bench.archives()
    theirs = bench.letta.archives.passages.create(archive.id, text="Written by an agent")
    assert archive.name in bench.driver.erase("ana")
    assert (bench.texts(), bench.blocks()) == (["Written by an agent"], [])
    bench.letta.archives.passages.delete(theirs.id, archive_id=archive.id)
    assert archive.name not in bench.driver.erase("ana")
    assert bench.archives() == []


def test_adoption_reads_theirs_and_not_ours(bench, chat):
    bench.put(core("Ours", key="persona"))
    letta, name = bench.letta, f"theirs-{uuid.uuid4().hex}"
    config = bench.archives()[0].embedding_config.model_dump()
    llm = {"model_endpoint_type": "openai", "model_endpoint": chat.url}
    agent = letta.agents.create(
        name=name,
        llm_config={**llm, "model": "scripted", "context_window": 32_000},
        embedding_config=config,
        memory_blocks=[{"label": "human", "value": "Name: Bo"}],
        block_ids=[bench.blocks()[0].id],
    )
    archive = letta.archives.create(name=f"{name}-notes", embedding_config=config)
    letta.agents.archives.attach(archive.id, agent_id=agent.id)
    more_than_a_page_at_one_instant = [
        {"text": f"Note {n}", "created_at": LONG_AGO.isoformat(), "metadata": {"n": n}}
        for n in range(101)
    ]
    letta.archives.passages.create_many(archive.id, passages=more_than_a_page_at_one_instant)

    block, *notes = bench.originals(name)
    assert (block.key, block.content) == ("human", "Name: Bo")
    assert sorted(note.metadata["n"] for note in notes) == list(range(101))
    assert {note.occurred_at for note in notes} == {LONG_AGO}
    assert [
        each.id for each in letta.agents.list(tags=["helixmemory"], name="helixmemory-reader")
    ] == []

    letta.archives.delete(archive.id)
    everything = {each.id: each for each in bench.originals(None)}
    assert everything[block.id].key == f"human/{block.id}"
    assert "Ours" not in {each.content for each in everything.values()}
    with pytest.raises(SettingsError, match="no agent or archive"):
        bench.originals(archive.id)
    letta.agents.delete(agent.id)
    letta.blocks.delete(block.id)

"""The real embedded Mem0 behind `HelixMemory`. The chat model, where there is one, is scripted."""

import logging

import anyio
import pytest

from helixmemory import HelixMemory, NewMemory, SettingsError
from helixmemory.testing import samples
from tests.engines.mem0_standin import API_KEY, Refusal, SelfHostedStandIn
from tests.engines.mem0_support import WordEmbedder, files_with, restating
from tests.engines.scripted_chat import ScriptedChat

pytestmark = pytest.mark.anyio


@pytest.fixture
def chat():
    with ScriptedChat(restating) as chat:
        yield chat


@pytest.fixture
async def memory(open_memory):
    return await open_memory(backends=["mem0"])


@pytest.fixture
async def with_llm(chat, open_memory):
    return await open_memory(backends=["mem0"], llm=chat.endpoint)


async def from_mem0(memory, query, **scope):
    await memory.flush(timeout=60)
    result = await memory.search(query, backends=["mem0"], timeout=60, **scope)
    assert result.backends["mem0"].status == "ok"
    return result.hits


def contents(hits):
    return [hit.memory.content for hit in hits]


@pytest.mark.parametrize("anyio_backend", ["asyncio", "trio"])
async def test_both_backends_find_a_memory_with_no_key_or_server(memory):
    await memory.add("Ana is allergic to mango")
    await memory.flush(timeout=60)
    [hit] = (await memory.search("which fruit gives her a rash?", timeout=60)).hits
    assert sorted(hit.found_by) == ["local", "mem0"]


@pytest.mark.parametrize("reply", ["", {"facts": ["It sticks"]}])
async def test_a_failed_extraction_loses_nothing_and_is_visible(with_llm, chat, reply):
    chat.script = lambda request: reply
    note = await with_llm.add("Locker 14 sticks.")
    assert contents(await from_mem0(with_llm, "locker")) == [note.content]
    [problem] = await with_llm.engines.problems()
    assert problem.memory_id == note.id
    assert "without facts" in problem.detail
    chat.script = restating
    await with_llm.engines.retry()
    [hit] = await from_mem0(with_llm, "locker")
    assert hit.evidence and not await with_llm.engines.problems()


async def test_a_fact_leads_to_its_memory_as_evidence(with_llm, chat):
    chat.script = lambda request: {"memory": [{"text": "User owns a pet cat"}]}
    await with_llm.add("Biscuit knocked the vase over again")
    [hit] = await from_mem0(with_llm, "does the user own a pet cat?")
    assert [(each.backend, each.text) for each in hit.evidence] == [("mem0", "User owns a pet cat")]


async def test_an_edit_leaves_no_old_text_in_mem0(with_llm, tmp_path):
    note = await with_llm.add("Standup at nine")
    await with_llm.flush(timeout=60)
    [folder] = tmp_path.rglob("qdrant")
    assert files_with(folder, "at nine")
    await with_llm.update(note.id, content="Standup at ten")
    [hit] = await from_mem0(with_llm, "Standup at nine")
    assert [each.text for each in hit.evidence] == ["Noted: Standup at ten"]
    assert not files_with(folder, "at nine")


async def test_concurrent_writers_with_awkward_ids_each_see_their_own(memory):
    async def add(user_id, number):
        await memory.add(f"Tea note {number}", user_id=user_id)

    users = samples.AWKWARD_USERS
    async with anyio.create_task_group() as tasks:
        for number in range(3 * len(users)):
            tasks.start_soon(add, users[number % len(users)], number)
    for first, user_id in enumerate(users):
        own = {f"Tea note {number}" for number in range(first, 3 * len(users), len(users))}
        result = await from_mem0(memory, "tea note", user_id=user_id)
        assert set(contents(result)) == own


async def test_deleting_one_note_on_oslo_leaves_the_other(with_llm):
    gone = await with_llm.add("Marta flew to Oslo")
    kept = await with_llm.add("Jonas lives in Oslo")
    await with_llm.flush(timeout=60)
    await with_llm.delete(gone.id)
    assert contents(await from_mem0(with_llm, "Oslo")) == [kept.content]


async def test_an_erased_name_is_in_no_file_or_log(with_llm, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    await with_llm.add("Therapist is Dr Quillon", user_id="ana")
    assert await from_mem0(with_llm, "therapist", user_id="ana")
    report = await with_llm.erase(user_id="ana")
    assert report["mem0"].status == "verified"
    assert not files_with(tmp_path, "Quillon")
    assert "Quillon" not in caplog.text


async def test_mem0_is_refilled_after_a_change_of_embedder(tmp_path):
    async with HelixMemory(tmp_path, backends=["mem0"]) as memory:
        await memory.add("Ana keeps bees")
        assert await from_mem0(memory, "bees")
    async with HelixMemory(tmp_path, backends=["mem0"], embedder=WordEmbedder(64)) as memory:
        assert contents(await from_mem0(memory, "bees")) == ["Ana keeps bees"]


async def test_a_server_named_in_settings_ends_with_exactly_ten(tmp_path):
    failures = [Refusal(500)]

    def fail_once_on_the_sixth(method, path, body):
        if "Note 5" in str(body) and failures:
            raise failures.pop()

    notes = [f"Note {number}" for number in range(10)]
    with SelfHostedStandIn() as server:
        server.before = fail_once_on_the_sixth
        options = {"mem0": {"url": server.url, "api_key": API_KEY, "timeout": "30"}}
        async with HelixMemory(tmp_path, backends=["mem0"], engines=options) as memory:
            await memory.add_many([NewMemory(content=note) for note in notes])
            await memory.flush(timeout=60)
    assert (failures, server.texts()) == ([], notes)
    assert not files_with(tmp_path, API_KEY)


async def test_a_misspelt_option_suggests_the_right_one(open_memory):
    with pytest.raises(SettingsError, match=r"engines\.mem0\.api_key"):
        await open_memory(backends=["mem0"], engines={"mem0": {"apikey": "k"}})


async def test_adopting_twice_brings_each_original_in_once(open_memory):
    with SelfHostedStandIn() as server:
        server.store([{"content": "Likes figs"}], user_id="ana", infer=False)
        options = {"mem0": {"url": server.url, "api_key": API_KEY}}
        memory = await open_memory(backends=["mem0"], engines=options)
        for added in (1, 0):
            assert (await memory.engines.adopt("mem0")).added == added
            assert contents(await from_mem0(memory, "figs", user_id="ana")) == ["Likes figs"]
        await memory.erase(user_id="ana")
        assert server.texts() == ["Likes figs"]

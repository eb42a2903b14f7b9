import agents
import pytest
from agents import Agent, RunConfig, Runner, Session, SQLiteSession
from openai import AsyncOpenAI

from helixmemory.integrations.openai_agents import HelixSession

pytestmark = pytest.mark.anyio

QUESTION = "Can I have a mango smoothie?"


@pytest.fixture(autouse=True)
def _scripted(model):
    agents.set_tracing_disabled(True)
    agents.set_default_openai_api("chat_completions")
    agents.set_default_openai_client(AsyncOpenAI(), use_for_tracing=False)


async def chat(session, text, config=None):
    agent = Agent("Assistant", tools=session.tools())
    return await Runner.run(agent, text, session=session, run_config=session.run_config(config))


def said(memory, user_id="default"):
    return [(m.source, m.content) for m in reversed(memory.list(user_id=user_id).items)]


async def test_a_later_conversation_of_the_same_user_recalls(memory, model):
    await chat(HelixSession("monday", memory, user_id="ana"), "I am allergic to mango.")
    assert said(memory, "ana") == [("user", "I am allergic to mango."), ("agent", "Noted.")]

    tuesday = HelixSession("tuesday", memory, user_id="ana")
    for _ in range(2):
        await chat(tuesday, QUESTION)
        assert model.sent("user").count("allergic to mango") == 1
        assert model.sent("user").endswith(QUESTION)
    assert "allergic" not in str(await tuesday.get_items())

    await chat(HelixSession("tuesday", memory, user_id="bo"), QUESTION)
    assert "allergic" not in model.sent()


async def test_the_transcript_is_what_the_sdks_own_session_keeps(memory, model):
    ours, theirs = HelixSession("chat", memory), SQLiteSession("chat")
    memory.add("I am allergic to mango")
    for text in (QUESTION, "And a lemonade?"):
        await chat(ours, text)
        await Runner.run(Agent("Assistant"), text, session=theirs)

    assert isinstance(ours, Session)
    assert await ours.get_items() == await theirs.get_items()
    assert await ours.get_items(limit=1) == await theirs.get_items(limit=1)


async def test_popping_retracts_and_clearing_does_not(memory, model):
    session = HelixSession("chat", memory)
    await chat(session, "I keep two ferrets")
    await chat(session, "I keep three ferrets")

    await session.pop_item()
    assert (await session.pop_item())["content"] == "I keep three ferrets"
    await session.clear_session()

    assert await session.get_items() == []
    assert await session.pop_item() is None
    assert said(memory) == [("user", "I keep two ferrets"), ("agent", "Noted.")]


async def test_tools_work_and_recall_lasts_through_them(memory, model):
    memory.add("The locker code is 4417", user_id="ana")
    model.replies += [("memory_remember", {"content": "Swims on Fridays"})]
    model.replies += [("memory_search", {"query": "swimming"})]

    await chat(HelixSession("chat", memory, user_id="ana"), "What is the locker code?")

    assert "Swims on Fridays" in model.requests[-1]["messages"][-1]["content"]
    assert [model.sent("user", request=n).count("4417") for n in range(3)] == [1, 1, 1]
    assert len(said(memory, "ana")) == 4


async def test_a_streamed_run_keeps_the_callers_own_filter(memory, model):
    def signed(call):
        call.model_data.instructions = f"{len(call.model_data.input)} items"
        return call.model_data

    memory.add("I am allergic to mango")
    session = HelixSession("chat", memory)
    config = session.run_config(RunConfig(call_model_input_filter=signed))
    result = Runner.run_streamed(Agent("Assistant"), QUESTION, session=session, run_config=config)
    async for _ in result.stream_events():
        pass

    assert model.sent("system") == "2 items"
    assert said(memory)[1:] == [("user", QUESTION), ("agent", "Noted.")]


def test_the_example(example, model):
    example("openai_agents_session.py")

    assert "allergic to mango" in model.sent()


def test_nothing_public_is_removed_or_changed_incompatibly(breaches):
    assert breaches("openai_agents") == []

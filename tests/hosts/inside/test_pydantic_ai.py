import pytest
from pydantic_ai import Agent

from helixmemory import HelixMemory, InvalidInputError, StoreUnavailableError
from helixmemory.integrations.pydantic_ai import HelixCapability

QUESTION = "Can I have a mango smoothie?"


@pytest.fixture
def agent(memory, model):
    def agent(**options):
        return Agent("openai-chat:scripted", capabilities=[HelixCapability(memory, **options)])

    return agent


def said(memory, user_id):
    return [(m.source, m.content) for m in reversed(memory.list(user_id=user_id).items)]


def test_a_later_conversation_of_the_same_user_recalls(agent, memory, model):
    agent = agent()
    agent.run_sync("I am allergic to mango.", user_id="ana")
    assert said(memory, "ana") == [("user", "I am allergic to mango."), ("agent", "Noted.")]

    result = agent.run_sync(QUESTION, user_id="ana")
    assert model.sent("user").count("allergic to mango") == 1
    assert model.sent("user").endswith(QUESTION)
    assert "allergic" not in str(result.all_messages())

    agent.run_sync(QUESTION, user_id="bo")
    assert "allergic" not in model.sent()


def test_every_run_of_a_conversation_has_the_blocks_and_stores_only_its_own_turn(
    agent, memory, model
):
    memory.blocks.set("user", "Goes by Nana", user_id="ana")
    agent, history = agent(user_id="ana"), None
    for text in ("Good morning", "Is it raining?"):
        model.replies.append(f"Heard: {text}")
        history = agent.run_sync(text, message_history=history).all_messages()
        assert model.sent().count("Goes by Nana") == 1

    assert len(memory.list(user_id="ana", kinds=["episode"]).items) == 4


def test_tools_are_bound_to_the_runs_user_and_recall_lasts_through_them(agent, memory, model):
    memory.add("The locker code is 4417", user_id="ana")
    model.replies += [("memory_remember", {"content": "Swims on Fridays"})]
    model.replies += [("memory_search", {"query": "swimming", "user_id": "bo"})]

    agent(user_id=lambda ctx: ctx.deps).run_sync("What is the locker code?", deps="ana")

    assert ("agent", "Swims on Fridays") in said(memory, "ana")
    assert "There is no argument" in model.sent("tool")
    assert [model.sent("user", request=n).count("4417") for n in range(3)] == [1, 1, 1]


@pytest.mark.anyio
async def test_a_streamed_run_with_several_parts_is_captured(agent, memory):
    async with agent().run_stream(["Look:", "my new kayak"], user_id="ana") as stream:
        await stream.get_output()

    assert said(memory, "ana") == [("user", "Look:\nmy new kayak"), ("agent", "Noted.")]


def test_recalled_text_that_the_model_repeats_is_not_stored(agent, memory, model):
    memory.add("I am allergic to mango")
    model.replies.append(memory.recall(QUESTION).text)

    agent().run_sync(QUESTION)

    assert said(memory, "default") == [("user", "I am allergic to mango"), ("user", QUESTION)]


def test_read_only(agent, memory, model):
    agent(read_only=True).run_sync("I am allergic to mango.")

    assert model.offered() == {"memory_search", "memory_read"}
    assert said(memory, "default") == []


def test_an_outage_is_logged_and_the_user_gets_an_answer(agent, monkeypatch, caplog):
    async def away(*_, **__):
        raise StoreUnavailableError("the database is away")

    for call in ("wake", "recall", "add_many"):
        monkeypatch.setattr(HelixMemory, call, away)

    assert agent().run_sync(QUESTION).output == "Noted."
    assert "without capture: the database is away" in caplog.text


def test_a_failed_look_up_of_the_user_is_an_error(agent, model):
    with pytest.raises(InvalidInputError, match="user_id"):
        agent(user_id=lambda ctx: None).run_sync(QUESTION)

    assert model.requests == []


def test_the_example(example, model):
    example("pydantic_ai_agent.py")

    assert "allergic to mango" in model.sent()


def test_nothing_public_is_removed_or_changed_incompatibly(breaches):
    assert breaches("pydantic_ai") == []

"""What the client and the model each see. Only the model is scripted."""

import json
import threading
from functools import partial

import pytest

from helixmemory.server.proxy.remembering import Turn
from tests.proxy.upstream import Says
from tests.support import eventually
from tests.test_docs import examples

pytestmark = pytest.mark.anyio

FACT, QUESTION = "The staging database is called Heron", "What is the staging database called?"
REMEMBER = ("memory_remember", {"content": "Ana moved to Ghent"})
WEATHER = ("weather", {"city": "Ghent"})


def offered(request):
    return [tool.get("function", tool)["name"] for tool in request.get("tools", [])]


def times_told(request, text):
    return json.dumps(request["messages"]).count(text)


async def facts(served, user):
    return [
        (m.content, m.source)
        for m in (await served.memory.list(user_id=user)).items
        if not m.speaker
    ]


async def turns(served, user, count):
    async def stored():
        items = (await served.memory.list(user_id=user, kinds=["episode"])).items
        return items[::-1] if len(items) >= count else None

    return await eventually(stored)


async def test_recall_is_injected_and_the_rest_is_left_alone(chat, model, served, user):
    await served.memory.add(FACT, user_id=user)
    await served.memory.add("The staging database is called Osprey", user_id="someone else")
    model.script = [Says("Heron,\u2028名前です")]

    heard = chat.ask(QUESTION, tools=["weather"], extra_body={"mystery": {"a": [1.5, None]}})

    (request,) = model.asked
    assert heard[:4] == ("Heron,\u2028名前です", [], chat.ends, 12)
    assert request["messages"][0]["content"].startswith(f"{QUESTION}\n\n<memory")
    assert (times_told(request, FACT), times_told(request, "Osprey")) == (1, 0)
    assert request["mystery"] == {"a": [1.5, None]}
    assert request["tools"][0] == chat.tool("weather")
    assert offered(request) == ["weather", "memory_remember", "memory_update", "memory_search"]


async def test_a_follow_up_keeps_what_was_recalled_until_that_is_deleted(chat, model, served, user):
    fact = await served.memory.add(FACT, user_id=user)
    history = [QUESTION, chat.ask(QUESTION).message, "Spell that backwards"]
    await turns(served, user, 2)
    history += [chat.ask(*history).message, QUESTION]
    await served.memory.delete(fact.id, user_id=user)
    chat.ask(*history)

    assert [times_told(request, FACT) for request in model.asked] == [1, 1, 0]
    assert model.asked[1]["messages"][0]["content"] == QUESTION
    assert times_told(model.asked[2], "<memory") == 0  # nor the turns that it still holds


@pytest.mark.parametrize("change", ["none", "delete", "invalidate", "reword", "hide"])
async def test_what_was_checked_between_turns_is_checked_again_after_a_change(
    model, served, user, monkeypatch, change
):
    memory, token, checked = served.memory, served.token(user), threading.Event()
    id, look = (await memory.add(FACT, user_id=user, agent_id="a")).id, Turn._look_ahead
    monkeypatch.setattr(Turn, "_look_ahead", lambda *given: look(*given) or checked.set())
    changes = {
        "none": memory.get,
        "delete": memory.delete,
        "invalidate": memory.lifecycle.invalidate,
        "reword": partial(memory.update, content="Lunch is at noon"),
        "hide": partial(memory.update, private=True, agent_id="a"),
    }

    def ask(*texts):
        messages = [{"role": "user", "content": text} for text in texts]
        served.call(token, "chat/completions", model="m", messages=messages)

    ask(QUESTION)
    assert checked.wait(30)
    await changes[change](id, user_id=user)
    ask(QUESTION, "Spell that backwards")

    assert [times_told(request, FACT) for request in model.asked] == [1, change == "none"]


async def test_our_tools_are_run_out_of_the_clients_sight(chat, model, served, user):
    model.script = [Says("One moment.", [REMEMBER], thinking="Worth keeping"), Says("Noted!")]

    heard = chat.ask("I moved to Ghent")

    assert heard[:4] == ("One moment.\n\nNoted!", [], chat.ends, 24)
    assert await facts(served, user) == [("Ana moved to Ghent", "agent")]
    _, call, result = map(json.dumps, model.asked[1]["messages"])
    assert all(part in call for part in ("call10", "Ana moved to Ghent", "Worth keeping"))
    assert "call10" in result and "stored" in result


async def test_a_memory_is_found_and_updated_after_a_mistake(chat, model, served, user):
    fact = await served.memory.add(FACT, user_id=user, source="agent")
    model.script = [
        Says(calls=[("memory_update", {"id": "a guess", "content": "It is Egret"})]),
        Says(calls=[("memory_search", {"query": "staging"})]),
        Says(calls=[("memory_update", {"id": fact.id, "content": "It is Egret"})]),
        Says(calls=[WEATHER]),
    ]

    heard = chat.ask("We renamed it", tools=["weather"])

    assert heard[:4] == ("", [WEATHER], chat.calls_tools, 48)
    assert times_told(model.asked[1], "Take the id from search") == 1
    assert times_told(model.asked[2], fact.id) == 1
    assert await facts(served, user) == [("It is Egret", "agent")]


async def test_mixed_calls_are_shared_out_and_the_turn_is_captured_once(chat, model, served, user):
    await served.memory.add(FACT, user_id=user)
    await served.memory.sticky.set("Mention the umbrella", user_id=user)
    other = ("memory_", {})
    model.script = [Says("Looking.", [REMEMBER, WEATHER, REMEMBER, other]), Says("Heron. Rainy.")]

    heard = chat.ask(QUESTION, tools=["weather", "memory_"])
    assert heard[:3] == ("Looking.", [WEATHER, other], chat.calls_tools)
    assert ("Ana moved to Ghent", "agent") in await facts(served, user)
    await turns(served, user, 2)
    chat.ask(QUESTION, heard.message, chat.result(heard, "rain"), tools=["weather", "memory_"])

    first, second = model.asked
    assert times_told(first, "umbrella") == times_told(first, FACT) == 1
    assert second["messages"][0] == first["messages"][0]
    assert second["messages"][2] == chat.result(heard, "rain")
    stored = await turns(served, user, 3)
    assert [(m.speaker, m.source, m.content) for m in stored] == [
        ("user", "user", QUESTION),
        ("assistant", "agent", "Looking."),
        ("assistant", "agent", "Heron. Rainy."),
    ]
    assert len({m.session_id for m in stored}) == 1


async def test_a_retry_stores_the_question_once_under_the_named_session(chat, model, served, user):
    named = {"X-HelixMemory-Session": "s1", "X-HelixMemory-Project": "caf%C3%A9"}
    model.script = [Says("First try"), Says("Second try")]
    picture = {"type": "image_url", "image_url": {"url": "data:,"}}
    asked = {"role": "user", "content": [picture, {"type": "text", "text": "What bird is this?"}]}

    for count in (2, 3):
        chat.ask(asked, extra_headers=named)
        stored = await turns(served, user, count)

    assert [m.content for m in stored] == ["What bird is this?", "First try", "Second try"]
    assert {(m.session_id, m.project) for m in stored} == {("s1", "café")}
    assert model.asked[1]["messages"][0]["content"][:2] == asked["content"]


async def test_an_answer_that_the_client_began_is_recalled_for_and_captured(
    chat, model, served, user
):
    await served.memory.add(FACT, user_id=user)
    model.script = [Says("Heron")]

    chat.ask(QUESTION, {"role": "assistant", "content": "It is called"})

    assert (times_told(model.asked[0], FACT), offered(model.asked[0])) == (1, [])
    assert [m.content for m in await turns(served, user, 2)] == [QUESTION, "Heron"]


async def test_a_copy_of_the_recall_that_was_cut_off_is_not_stored(chat, model, served, user):
    await served.memory.add(FACT, user_id=user)
    block = (await served.memory.recall(QUESTION, user_id=user)).text
    model.script = [Says(f"I was told:\n{block[: block.index('Heron') + 3]}", is_cut_short=True)]

    chat.ask(QUESTION)

    assert [m.content for m in await turns(served, user, 2)] == [QUESTION, "I was told:"]


async def test_a_model_that_never_stops_calling_is_stopped(chat, model):
    model.script = [Says(calls=[REMEMBER])] * 9

    heard = chat.ask("I moved to Ghent")

    assert (heard.calls, heard.stop, len(model.asked)) == ([], chat.ends, 5)
    assert "none" in json.dumps(model.asked[-1]["tool_choice"])


async def test_a_call_that_was_cut_short_is_not_run(chat, model, served, user):
    model.script = [Says("Well", [REMEMBER], is_cut_short=True)]

    heard = chat.ask("I moved to Ghent")

    assert (heard.calls, heard.stop in ("length", "max_tokens")) == ([], True)
    assert await facts(served, user) == []


async def test_the_clients_own_choices_come_first(chat, model, served, user):
    model.script = [Says(calls=[REMEMBER])]

    heard = chat.ask("I moved to Ghent", tools=["memory_remember"])
    chat.ask("Will it rain?", tools=["weather"], tool_choice=chat.insisting)

    assert heard.calls == [REMEMBER] and await facts(served, user) == []
    assert offered(model.asked[0]).count("memory_remember") == 1
    assert offered(model.asked[1]) == ["weather"]


async def test_a_read_only_token_recalls_and_stores_nothing(chat, model, served, user):
    await served.memory.add(FACT, user_id=user)
    await served.memory.sticky.set("Mention the umbrella", user_id=user)
    before = (await served.memory.list(user_id=user)).items
    writer, chat.token = chat.token, served.token(user, may_write=False)

    chat.ask(QUESTION)
    assert (await served.memory.list(user_id=user)).items == before
    chat.token = writer
    chat.ask("A later turn")

    assert (times_told(model.asked[0], FACT), offered(model.asked[0])) == (1, ["memory_search"])
    assert [m.content for m in await turns(served, user, 2)] == ["A later turn", "Fine."]


async def test_an_agents_token_cannot_speak_for_the_user(chat, served, user):
    chat.token = served.token(user, agent_id="bot")

    chat.ask("I moved to Ghent")

    assert {(m.source, m.agent_id) for m in await turns(served, user, 2)} == {("agent", "bot")}


def test_the_examples_run(served, model, monkeypatch):
    monkeypatch.setenv("MEMORY_TOKEN", served.token("reader of the docs"))
    for variable in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(variable, "sk-example")
    monkeypatch.setenv("no_proxy", "*")

    for example in examples("docs/proxy.md"):
        assert "http://127.0.0.1:8765" in example
        exec(example.replace("http://127.0.0.1:8765", served.url), {})

    assert [request.url.path for request in model.requests] == [
        "/v1/chat/completions",
        "/v1/messages",
    ]

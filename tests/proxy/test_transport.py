"""Headers, failures, and upstreams that bend the protocol."""

import json
import socket
import threading

import anyio
import pytest
from starlette.responses import JSONResponse, Response, StreamingResponse

from helixmemory import HelixMemory, SettingsError, StoreUnavailableError
from helixmemory.server.proxy.errands import errands
from helixmemory.server.proxy.events import events
from helixmemory.server.tokens import Tokens
from tests.proxy.clients import KEY
from tests.proxy.upstream import Says, chunks, completion, event_stream, sse
from tests.server.running import serving
from tests.support import eventually, files_holding

pytestmark = pytest.mark.anyio

OVERLOADED = b'{"type": "error",  "error": {"type": "overloaded_error", "message": "Busy"}}'
REMEMBER = ("memory_remember", {"content": "Ana moved to Ghent"})
HELLO = {"model": "m", "messages": [{"role": "user", "content": "Hello there"}]}
PATH = "/v1/chat/completions"


@pytest.fixture
def post(served, user, model):
    def post(**details):
        return served.request(served.token(user), "POST", PATH, **details)

    return post


def sent_headers(model):
    return str([request.headers.raw for request in model.requests])


def test_the_key_goes_upstream_and_nothing_of_ours_does(chat, model, served):
    spare = served.token("someone else")
    extra = {"Cookie": "a=b", "X-HelixMemory-Project": "p", "X-Beta": "on", "X-Spare": spare}
    model.script = [Says(calls=[REMEMBER])]

    chat.ask("I moved", extra_headers=extra, extra_query={"api-version": "1 2", "key": chat.token})

    assert len(model.requests) == 2
    for request in model.requests:
        assert KEY in request.headers.get("authorization", request.headers.get("x-api-key"))
        assert request.headers["x-beta"] == "on"
        assert dict(request.query_params) == {"api-version": "1 2"}
    assert not any(s in sent_headers(model) for s in (chat.token, spare, "helixmemory", "a=b"))


def test_the_key_is_never_stored(served, post, model):
    headers = {"x-api-key": KEY}
    assert post(json=HELLO, headers=headers).is_success and KEY in sent_headers(model)

    assert files_holding(served.home, KEY) == []


def test_an_upstream_that_needs_no_key_gets_none(post, model):
    assert post(json=HELLO).is_success
    assert "authorization" not in sent_headers(model)


def test_without_our_token_nothing_goes_upstream(served, model):
    assert served.request(KEY, "POST", PATH, json=HELLO).status_code == 401
    assert model.requests == []


def test_neither_a_redirect_nor_a_cookie_is_passed_on(post, model):
    model.script = [Response(None, 307, {"location": model.url, "set-cookie": "who=ana"})]

    answer = post(json=HELLO)
    post(json=HELLO)

    assert (answer.status_code, len(model.requests)) == (307, 2)
    assert "who=ana" not in sent_headers(model)
    assert not {"location", "set-cookie"} & set(answer.headers)


async def test_an_upstream_error_passes_through_unchanged(chat, model, served, user):
    model.script = [Response(OVERLOADED, 429, {"retry-after": "7"}, "application/json")]

    with pytest.raises(chat.sdk.RateLimitError) as raised:
        chat.ask("This one fails")
    chat.ask("This one works")

    response = raised.value.response
    assert (response.content, response.headers["retry-after"]) == (OVERLOADED, "7")

    async def stored():
        return {m.content for m in (await served.memory.list(user_id=user)).items}

    assert await eventually(stored) == {"This one works", "Fine."}


@pytest.mark.parametrize("theirs", [{}, {"tools": [{"function": {"name": "weather"}}]}])
async def test_a_model_that_refuses_our_tools_is_asked_without_them(
    post, model, served, user, theirs
):
    await served.memory.sticky.set("Buy milk", user_id=user)
    refusal = JSONResponse({"error": {"message": "m does not support Tools"}}, 400)
    model.script = [refusal, Says("Hi"), refusal, refusal]

    assert "Hi" in post(json=HELLO | theirs).text
    assert model.asked[1] == HELLO | theirs | {"messages": model.asked[0]["messages"]}
    assert "Buy milk" in model.asked[1]["messages"][0]["content"]
    assert (post(json=HELLO | theirs).content, len(model.asked)) == (refusal.body, 4)


def test_an_error_in_a_later_round_reaches_the_client(chat, model):
    model.script = [Says("Well", [REMEMBER]), Response(OVERLOADED, 529, None, "application/json")]

    with pytest.raises(chat.sdk.APIError, match="Busy"):
        chat.ask("I moved")


def test_a_stream_that_breaks_off_does_not_look_whole(post, model):
    async def breaking():
        yield next(chunks(completion(Says("Hello"), 1)))
        raise ConnectionError

    model.script = [StreamingResponse(breaking(), media_type="text/event-stream")]

    assert "no complete answer" in post(json=HELLO | {"stream": True}).text


def test_an_answer_without_our_tools_is_passed_on_byte_for_byte(post, model):
    whole = completion(Says("Héllo", [("weather", {"city": "Ghent"})]), 1)
    nulls = sse({"choices": [{"delta": {"content": None, "tool_calls": None}}]})
    stream = [": keep-alive\n\n", nulls, *(event.replace("\n", "\r\n") for event in chunks(whole))]
    model.script = [event_stream(stream), Response(json.dumps(whole, indent=1))]

    assert post(json=HELLO | {"stream": True}).text == "".join(stream)
    assert post(json=HELLO).text == json.dumps(whole, indent=1)


def test_text_streams_as_it_comes_and_hanging_up_stops_the_model(served, user, model):
    stopped = threading.Event()

    async def endless():
        try:
            yield sse({"choices": [{"delta": {"content": "Once"}}]})
            await anyio.sleep_forever()
        finally:
            stopped.set()

    model.script = [StreamingResponse(endless(), media_type="text/event-stream")]
    headers = {"x-helixmemory-token": served.token(user)}

    with served.client.stream("POST", PATH, json=HELLO, headers=headers) as answer:
        assert "Once" in next(answer.iter_lines())

    assert stopped.wait(30)


WHOLE_CALL = {"id": "c", "function": {"name": REMEMBER[0], "arguments": json.dumps(REMEMBER[1])}}
SPLIT_NAME = [
    {"index": 0, "id": "c", "function": {"name": "memory_"}},
    {"index": 0, "function": WHOLE_CALL["function"] | {"name": "remember"}},
]


@pytest.mark.parametrize(
    "choices",
    [
        [{"delta": {"tool_calls": [WHOLE_CALL]}, "finish_reason": "stop"}],
        [{"delta": {"tool_calls": [WHOLE_CALL]}}],
        [*({"delta": {"tool_calls": [p]}} for p in SPLIT_NAME), {"finish_reason": "tool_calls"}],
    ],
    ids=["in one chunk", "no finish reason", "a split name"],
)
async def test_calls_are_understood_as_other_servers_stream_them(
    post, model, served, user, choices
):
    stream = [*(sse({"id": "a", "choices": [choice]}) for choice in choices), "data: [DONE]\n\n"]
    model.script = [event_stream(stream)]

    text = post(json=HELLO | {"stream": True}).text

    assert ("memory_" in text, text.count("[DONE]"), text.count('"stop"')) == (False, 1, 1)
    assert (await served.memory.search("Ghent", user_id=user)).hits


@pytest.mark.parametrize(
    "body", [b"not json", b"[]", b'{"messages": 5}', b'{"messages": [{}]}', b'{"messages": []}']
)
def test_a_request_that_we_cannot_read_is_the_upstreams_to_judge(post, model, body):
    model.script = [Response("No", 400)]

    assert post(content=body).text == "No"
    assert model.bodies == [body]


@pytest.mark.parametrize(
    "body", ["<html>", '{"choices": []}', '{"choices": [{"message": {"tool_calls": [1]}}]}']
)
def test_an_answer_that_we_cannot_read_is_the_clients_to_judge(post, model, body):
    model.script = [Response(body)]

    assert post(json=HELLO).text == body


def test_half_an_emoji_goes_through(post, model):
    post(content=rb'{"messages": [{"role": "user", "content": "cut \ud83d"}]}')

    assert model.asked[0]["messages"][0]["content"] == "cut \ud83d"
    assert model.asked[0]["tools"]


def test_models_and_token_counts_are_passed_on(served, user, model):
    model.script = [JSONResponse({"data": []}), JSONResponse({"input_tokens": 3})]
    token = served.token(user)

    assert served.request(token, "GET", "/v1/models").json() == {"data": []}
    counted = served.request(token, "POST", "/v1/messages/count_tokens", json=HELLO)
    assert (counted.json(), json.loads(model.bodies[1])) == ({"input_tokens": 3}, HELLO)


def test_a_memory_that_fails_does_not_fail_the_request(chat, model, served, monkeypatch, caplog):
    async def broken(*arguments, **_):
        raise RuntimeError(arguments)

    monkeypatch.setattr(served.memory, "recall", broken)
    monkeypatch.setattr(served.memory, "add_many", broken)
    model.script = [Says(calls=[REMEMBER]), Says("Hello")]

    assert chat.ask("A private matter").text == "Hello"
    assert "Go on without it" in json.dumps(model.asked[1])
    assert "without its recall" in caplog.text and "private matter" not in caplog.text


def test_while_the_ledger_is_away_a_token_in_use_gets_the_model_and_nothing_else(
    served, user, model, monkeypatch
):
    def away(*_):
        raise StoreUnavailableError("Away")

    monkeypatch.setattr("helixmemory.server.keyring.TRUSTED_SECONDS", 0)
    used, unused = served.token(user), served.token(user)
    served.call(used, "sticky/set", content="Buy milk")
    monkeypatch.setattr(Tokens, "find", away)

    assert served.request(used, "POST", PATH, json=HELLO).status_code == 200
    assert served.request(unused, "POST", PATH, json=HELLO).status_code == 503
    assert served.post(used, "list").status_code == 503
    assert model.asked == [HELLO] and used not in sent_headers(model)


async def test_storing_turns_gives_way_to_a_recall_and_keeps_its_order(monkeypatch):
    monkeypatch.setattr("helixmemory.server.proxy.errands._LONGEST_PAUSE", 60)
    done = []

    async def errand(name, seconds=0):
        await anyio.sleep(seconds)
        done.append(name)

    async with errands(120) as running:
        running.start_when_quiet("capture", lambda: errand("first"))
        running.start_when_quiet("capture", lambda: errand("second"))
        await running.result("recall", lambda: errand("recall", 0.1))

    assert done == ["recall", "first", "second"]


def test_a_stalled_memory_and_missing_upstreams(tmp_path, model, registry, monkeypatch):
    monkeypatch.setattr("helixmemory.server.keyring.TRUSTED_SECONDS", 0)
    server = {"token": "correct-horse-16"}
    proxy = {"openai_url": model.url, "memory_timeout": 0.05, "capture": False, "tools": False}
    memory, released = (
        HelixMemory(tmp_path, embedder="none", proxy=proxy, server=server, registry=registry),
        threading.Event(),
    )

    async def stalled(*_, **__):
        await anyio.to_thread.run_sync(released.wait)

    with serving(memory) as served:
        monkeypatch.setattr(memory, "recall", stalled)
        served.call(token := served.token(), "list")
        monkeypatch.setattr(Tokens, "find", lambda *_: released.wait())
        signed = {"x-helixmemory-token": token}
        try:
            answer = served.request(served.owner, "POST", PATH, json=HELLO)
            unconfirmed = served.request(served.owner, "POST", PATH, signed, json=HELLO)
        finally:
            released.set()
        unset = served.request(served.owner, "POST", "/v1/messages", json=HELLO)

    assert (answer.status_code, unconfirmed.status_code, model.asked) == (200, 200, [HELLO] * 2)
    assert served.owner not in sent_headers(model)
    assert unset.status_code == 404 and "proxy.anthropic_url" in unset.text


def test_an_upstream_that_is_down_is_a_502(tmp_path, registry):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy = {"openai_url": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        with serving(
            HelixMemory(tmp_path, embedder="none", proxy=proxy, registry=registry)
        ) as served:
            answer = served.request(served.owner, "POST", PATH, json=HELLO)

    assert answer.status_code == 502 and "upstream" in answer.json()["error"]["message"]


@pytest.mark.parametrize(
    "url", ["127.0.0.1", "http://a:s3cret@127.0.0.1", "http://127.0.0.1?k=s3cret"]
)
def test_the_settings_take_no_key(tmp_path, url):
    with pytest.raises(SettingsError, match="openai_url") as raised:
        HelixMemory(tmp_path, proxy={"openai_url": url})

    assert "s3cret" not in str(raised.value)


async def test_events_are_found_however_the_bytes_are_cut():
    stream = 'data: {"a":\r\ndata: "é\u2028"}\r\n\r\n: comment\n\ndata: {"b": 1}'.encode()

    async def one_by_one():
        for byte in stream:
            yield bytes([byte])

    assert [event.data async for event in events(one_by_one())] == [{"a": "é\u2028"}, {}, {"b": 1}]

"""Both HTTP APIs, against a scripted server that the makers' own SDKs also talk to."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from helixmemory import Endpoint, HelixMemory, SettingsError
from helixmemory.inference.chat import Rejected, Unavailable, chat_model
from helixmemory.inference.chat_wire import Prompt
from helixmemory.testing import FakeBackend
from tests.engines.scripted_chat import Failure, ScriptedChat, prompt_of
from tests.enrichment.scripts import Model, derived_facts, talk, task_of

pytestmark = pytest.mark.anyio

PROMPT = Prompt("rules", "数据", {"type": "object"})
FACTS = json.dumps({"facts": [{"text": "Ana lives in Porto.", "sources": [1]}]})
REPLIES = {
    "/v1/chat/completions": {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 0,
        "model": "m",
        "choices": [
            {
                "index": 0,
                "finish_reason": "stop",
                "message": {"role": "assistant", "content": FACTS},
            }
        ],
        "usage": {"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10},
    },
    "/v1/messages": {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "content": [
            {"type": "thinking", "thinking": '{"facts": []}', "signature": "x"},
            {"type": "text", "text": FACTS},
        ],
        "stop_reason": "end_turn",
        "usage": {"input_tokens": 7, "output_tokens": 3},
    },
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = [
            self.headers[name] for name in ("Authorization", "X-Api-Key", "anthropic-version")
        ]
        self.server.seen.append((self.path, headers, body))
        status, reply = self.server.answer or (200, json.dumps(REPLIES[self.path]))
        if self.server.to_a_schema and "response_format" in body:
            status, reply = self.server.to_a_schema
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(reply.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.answer, server.to_a_schema = [], None, None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def endpoint(server, api="openai", path="/v1"):
    return Endpoint(url=server.url + path, model="m", api_key="secret", api=api)


async def test_the_request_is_what_openais_sdk_sends(server):
    openai = pytest.importorskip("openai")
    messages = [{"role": "system", "content": "rules"}, {"role": "user", "content": "数据"}]
    form = {"type": "json_schema", "json_schema": {"name": "reply", "schema": PROMPT.schema}}
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key="secret") as client:
        theirs = client.chat.completions.create(model="m", messages=messages, response_format=form)

    ours = await chat_model(endpoint(server), 0).complete(PROMPT, 30)

    assert server.seen[0] == server.seen[1]
    openai.types.chat.ChatCompletion.model_validate(REPLIES["/v1/chat/completions"])
    assert ours == (theirs.choices[0].message.content, theirs.usage.prompt_tokens, 3)


@pytest.mark.parametrize("path", ["", "/v1"])
async def test_the_request_is_what_anthropics_sdk_sends(server, path):
    anthropic = pytest.importorskip("anthropic")
    messages = [{"role": "user", "content": "数据"}]
    with anthropic.Anthropic(base_url=server.url, api_key="secret") as client:
        theirs = client.messages.create(
            model="m", max_tokens=8192, system="rules", messages=messages
        )

    ours = await chat_model(endpoint(server, "anthropic", path), 0).complete(PROMPT, 30)

    assert server.seen[0] == server.seen[1]
    anthropic.types.Message.model_validate(REPLIES["/v1/messages"])
    assert ours == (theirs.content[1].text, theirs.usage.input_tokens, 3)


@pytest.mark.parametrize(
    ("answer", "kind", "words"),
    [
        ((401, "secret is wrong"), Unavailable, "API key"),
        ((429, ""), Unavailable, "rate limit"),
        ((400, "secret has no credit"), Unavailable, "400"),
        ((400, "prompt is too long"), Rejected, "refused this prompt"),
        ((200, "<html>"), Unavailable, "llm.api"),
        ((200, '{"choices": []}'), Unavailable, "llm.api"),
        ((200, " " * 1_000_001), Rejected, "larger than"),
    ],
    ids=lambda value: str(value)[:20],
)
async def test_a_failure_names_its_cause_but_not_in_the_servers_words(server, answer, kind, words):
    server.answer = answer

    with pytest.raises(kind) as failure:
        await chat_model(endpoint(server), 0).complete(PROMPT, 30)

    assert words in str(failure.value.message)
    assert "secret" not in str(failure.value.message)


@pytest.mark.parametrize("refusal", [(400, "bad"), (422, "bad"), (500, "no such response_format")])
async def test_a_server_that_refuses_a_schema_is_asked_without_one_from_then_on(server, refusal):
    server.to_a_schema = refusal
    model = chat_model(endpoint(server), 0)

    assert [(await model.complete(PROMPT, 30)).text for _ in range(2)] == [FACTS, FACTS]
    assert ["response_format" in body for *_, body in server.seen] == [True, False, False]


async def test_a_refusal_of_something_else_does_not_cost_the_schema(server):
    server.answer = (400, "no credit")
    model = chat_model(endpoint(server), 0)
    with pytest.raises(Unavailable):
        await model.complete(PROMPT, 30)

    server.answer = None
    await model.complete(PROMPT, 30)

    assert "response_format" in server.seen[-1][2]


@pytest.mark.parametrize("anyio_backend", ["asyncio", "trio"])
async def test_a_list_falls_back_from_one_api_to_the_other(
    server, tmp_path, registry, anyio_backend
):
    with ScriptedChat(lambda _: Failure(503)) as down:
        llm = [down.endpoint, endpoint(server, "anthropic")]
        options = {"embedder": "none", "registry": registry, "enrichment": {"wiki": False}}
        async with HelixMemory(tmp_path, llm=llm, **options) as memory:
            await talk(memory, "s", "I live in Porto")

            report = (await memory.consolidate()).enrichment

            assert await derived_facts(memory) == ["Ana lives in Porto."]
    assert (report.calls, len(report.problems)) == (2, 1)
    assert registry.get_sample_value("helixmemory_llm_tokens_total", {"direction": "input"}) == 7


async def test_each_tasks_schema_admits_a_good_reply_and_not_the_input(open_memory):
    jsonschema = pytest.importorskip("jsonschema")
    model, verdicts = Model({"Ana lives in Porto.": ["live in"]}, topics=["Porto"]), {}

    def script(request):
        data = json.loads(prompt_of(request, "user"))
        form = jsonschema.Draft202012Validator(request["response_format"]["json_schema"]["schema"])
        reply = model.answer(data)
        for verdict in reply.get("verdicts", ()):
            verdict.setdefault("outdated", "")
        verdicts[task_of(data)] = form.is_valid(reply), form.is_valid(data)
        return reply

    with ScriptedChat(script) as chat:
        options = {"enrichment": {"notes_per_topic": 1}, "tide": {"messages": 1}}
        memory = await open_memory(llm=chat.endpoint, **options)
        await memory.add("Ana wants to leave Porto")
        await talk(memory, "s", "I live in Porto", "> Lovely")
        await memory.consolidate()
        await memory.tide.roll("s")

    tasks = ("facts", "verdicts", "topics", "wiki", "digest")
    assert verdicts == dict.fromkeys(tasks, (True, False))


async def test_engines_are_lent_the_first_model_that_they_can_use(server, open_memory):
    class Borrower(FakeBackend):
        async def open(self, context):
            self.llm = context.llm

    engine, usable = Borrower(), endpoint(server)
    llm = [print, endpoint(server, "anthropic"), usable]

    await open_memory(backends=[engine], llm=llm, embedder="none")

    assert engine.llm == usable


async def test_a_file_may_list_models(server, tmp_path):
    table = f'[[llm]]\nurl = "{server.url}/v1"\nmodel = "m"\n'
    (tmp_path / "helixmemory.toml").write_text(f'{table}api = "anthropic"\n{table}')
    async with HelixMemory(tmp_path, embedder="none", enrichment={"wiki": False}) as memory:
        await talk(memory, "s", "I live in Porto")
        await memory.consolidate()

    assert [path for path, *_ in server.seen] == ["/v1/messages"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"llm": [{"url": "http://127.0.0.1"}]}, "llm.0.model"),
        ({"llm": {"url": "http://127.0.0.1", "model": "m", "api": "other"}}, "llm.api"),
        ({"llm": "a-model"}, "llm"),
        ({"embedder": {"url": "http://127.0.0.1", "model": "m", "api": "anthropic"}}, "can embed"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, settings, words):
    with pytest.raises(SettingsError, match=words):
        HelixMemory(tmp_path, **settings)

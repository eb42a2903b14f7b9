import json
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import anyio
import pytest

from helixmemory import (
    AccessDeniedError,
    ConflictError,
    FlushTimeoutError,
    HelixMemoryError,
    InvalidInputError,
    Kind,
    MemoryStore,
    NewMemory,
    SettingsError,
    StoreError,
    StoreUnavailableError,
    connect,
)
from tests.support import Bare, run_python

pytestmark = pytest.mark.anyio


@contextmanager
def answering(status, body=None):
    """A stand-in for another program, or for a later release, which takes one request."""

    class Other(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response(status)
            self.send_header("location", "/elsewhere")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode() if body else b"")

    with HTTPServer(("127.0.0.1", 0), Other) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"


@pytest.mark.parametrize("anyio_backend", ["asyncio", "trio"])
async def test_any_id_survives_the_trip(served, anyio_backend):
    async with connect(served.url + "/", token=served.token(anyio_backend) + "\n") as memory:
        assert isinstance(memory, MemoryStore)
        for id in [".", "..", "a/../b", "/", "%2F", "a?b#c", " ", "a\0\nb", "小满"]:
            added = await memory.add("Draft", id=id)
            assert await memory.get(id) == added
            assert (await memory.update(id, content="Final")).id == id
            await memory.delete(id)
        assert (await memory.list()).items == []


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_one_client_serves_one_event_loop_after_another(served):
    memory = connect(served.url, token=served.token("loops"))

    added = anyio.run(memory.add, "Likes tea")

    assert [anyio.run(memory.get, added.id, backend=b) for b in ("asyncio", "trio")] == [added] * 2
    anyio.run(memory.aclose)


async def test_no_proxy_is_shown_the_token(served, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        for name in ("http_proxy", "https_proxy", "all_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{mute.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        async with connect(served.url, token=served.token("direct"), timeout=20) as memory:
            assert await memory.get("nothing") is None


async def test_a_refusal_is_an_error_of_its_own(served):
    for token, scope in [("wrong", {}), (served.token("ana"), {"user_id": "bob"})]:
        async with connect(served.url, token=token, **scope) as memory:
            with pytest.raises(AccessDeniedError, match="token"):
                await memory.list()


async def test_limits_and_a_late_engine_raise_what_the_sdk_would(serve):
    class Slow(Bare):
        async def put(self, memories):
            await anyio.sleep(1)

    served = serve(backends=[Slow()], server={"max_body_megabytes": 1, "requests_per_minute": 3})
    async with connect(served.url, token=served.owner) as memory:
        await memory.add("Likes tea")
        with pytest.raises(FlushTimeoutError) as late:
            await memory.flush(0)
        with pytest.raises(InvalidInputError, match="1 MB"):
            await memory.add_many([NewMemory(content="x" * 900_000)] * 9)
        with pytest.raises(StoreUnavailableError, match="3 requests a minute"):
            await memory.list()

    assert late.value.pending == {"bare": 1}


async def test_a_server_that_never_answers_is_an_outage():
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"http://127.0.0.1:{mute.getsockname()[1]}"
        async with connect(url, token="secret", timeout=0.05) as memory:
            with pytest.raises(StoreUnavailableError, match=f"{url} cannot be reached"):
                await memory.list()


@pytest.mark.parametrize(
    ("status", "error"), [(200, StoreError), (307, StoreError), (502, StoreUnavailableError)]
)
async def test_another_programs_answer_is_named_and_no_redirect_followed(status, error):
    with answering(status) as url:
        async with connect(url, token="secret") as memory:
            with pytest.raises(error, match=f"status {status}"):
                await memory.delete("id")


async def test_a_later_servers_new_fields_and_choices_are_read(served):
    token = served.token("later")
    served.call(token, "add", content="Likes tea")
    answer = served.call(token, "search", query="tea") | {"took": 1}
    answer["hits"][0]["memory"] |= {"kind": "dream", "source": "sensor", "form": "map", "mood": 1}
    answer["backends"]["local"]["status"] = "napping"

    with answering(200, answer) as url:
        async with connect(url, token="secret") as memory:
            result = await memory.search("tea")

    found = result.hits[0].memory
    assert (found.content, found.source, found.form.value) == ("Likes tea", "sensor", "map")
    assert isinstance(found.kind, Kind) and found.kind not in list(Kind)
    assert (result.backends["local"].status, result.degraded) == ("napping", True)
    assert json.loads(result.model_dump_json())["hits"][0]["memory"]["kind"] == "dream"


@pytest.mark.parametrize(
    ("status", "error"),
    [(409, ConflictError), (503, StoreUnavailableError), (507, HelixMemoryError)],
)
async def test_a_later_servers_new_error_is_the_nearest_known_one(status, error):
    with answering(status, {"error": {"type": "NewError", "message": "No", "more": 1}}) as url:
        async with connect(url, token="secret") as memory:
            with pytest.raises(HelixMemoryError, match=r"^No$") as raised:
                await memory.list()

    assert type(raised.value) is error


@pytest.mark.parametrize(
    ("url", "token"),
    [("localhost:8765", "t"), ("http://u:hunter2@localhost", "t"), (None, "t")]
    + [("http://localhost", token) for token in ("", "hunter2 é", None)],
)
def test_a_bad_url_or_token_is_refused_unquoted(url, token):
    with pytest.raises(SettingsError) as raised:
        connect(url, token=token)

    assert "hunter2" not in str(raised.value)


def test_it_loads_no_server_and_no_store():
    script = """
        import sys, helixmemory
        helixmemory.connect("http://localhost", token="t")
        print(*{"fastapi", "starlette", "mcp", "numpy", "sqlalchemy"} & sys.modules.keys())
    """

    assert run_python(script).strip() == ""

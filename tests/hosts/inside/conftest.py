import importlib
import json
import os
import re
import runpy
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from helixmemory import SyncHelixMemory

ROOT = Path(__file__).parents[3]

if os.environ.get("MEM0_TELEMETRY") != "False":
    raise pytest.UsageError("Run `python -m tests.hosts`, which switches telemetry off first")


def _stay_on_loopback(event, arguments):
    """Some hosts fetch model lists and prices, and have no switch for it."""
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in ("127.0.0.1", b"127.0.0.1"):
        raise socket.gaierror(f"the tests are offline: {host}")


sys.addaudithook(_stay_on_loopback)


def pytest_addoption(parser):
    parser.addoption("--record-surface", action="store_true", help="pin what was added")


@pytest.fixture
def breaches(request):
    """Compares an adapter's exports and signatures with surface/HOST.json."""
    surface = runpy.run_path(str(ROOT / "tests/reliability/surface.py"))

    def breaches(host):
        module, current = importlib.import_module(f"helixmemory.integrations.{host}"), {}
        for name in module.__all__:
            current |= surface["describe"](name, getattr(module, name))
        pin = ROOT / f"tests/hosts/surface/{host}.json"
        found = surface["breaches"](json.loads(pin.read_text("utf-8")), current)
        if request.config.getoption("--record-surface") and not found:
            lines = (f"{json.dumps(name)}: {json.dumps(shape)}" for name, shape in current.items())
            pin.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
        return found

    return breaches


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def location(tmp_path, monkeypatch):
    """The default location, so that an integration built with no arguments uses it."""
    monkeypatch.setenv("HELIXMEMORY_HOME", str(tmp_path / "memory"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "memory"


@pytest.fixture
def memory(location):
    with SyncHelixMemory(location) as memory:
        yield memory


@pytest.fixture
def example():
    return lambda name: runpy.run_path(str(ROOT / "examples/hosts" / name), run_name="__main__")


@pytest.fixture
def blocks():
    """The code blocks of a page, as (language, code)."""
    return lambda page: re.findall(
        r"```(\w+)\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL
    )


class ScriptedModel(ThreadingHTTPServer):
    """OpenAI's chat completions. A reply is a text or (tool, arguments); then it says "Noted."."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies = []
        self.requests = []

    def sent(self, *roles, request=-1):
        """The text of one request's messages in these roles, or in all."""
        messages = self.requests[request]["messages"]
        chosen = [m.get("content") or "" for m in messages if not roles or m["role"] in roles]
        return "\n".join(c if isinstance(c, str) else json.dumps(c) for c in chosen)

    def offered(self):
        return {tool["function"]["name"] for tool in self.requests[-1].get("tools", [])}

    def answer(self, request):
        self.requests.append(request)
        reply = self.replies.pop(0) if self.replies else "Noted."
        if isinstance(reply, str):
            return {"role": "assistant", "content": reply}, "stop"
        function = {"name": reply[0], "arguments": json.dumps(reply[1])}
        call = {
            "index": 0,
            "id": f"c{len(self.requests)}",
            "type": "function",
            "function": function,
        }
        return {"role": "assistant", "content": None, "tool_calls": [call]}, "tool_calls"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.path.endswith("/chat/completions"):
            return self.send_error(404)
        message, reason = self.server.answer(request)
        streams = request.get("stream")
        choice = {"index": 0, "delta" if streams else "message": message, "finish_reason": reason}
        kind = "chat.completion.chunk" if streams else "chat.completion"
        body = json.dumps(
            {"id": "1", "object": kind, "created": 1, "model": "m", "choices": [choice]}
        )
        data = (f"data: {body}\n\ndata: [DONE]\n\n" if streams else body).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        return self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def model(monkeypatch):
    with ScriptedModel() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        yield server
        server.shutdown()

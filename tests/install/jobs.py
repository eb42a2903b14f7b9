"""What a user does first with each extra: `python jobs.py EXTRA`, in an empty folder.

It runs in the environment under test, so it imports only the standard library and the package.
"""

import importlib
import json
import os
import pkgutil
import runpy
import socket
import subprocess
import sys
import uuid
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx

import helixmemory
from helixmemory import SyncHelixMemory

ROOT = Path(__file__).parents[2]
COMMAND = Path(sys.executable).with_name("helixmemory")
FACT, QUESTION = "Ana is allergic to mango", "can she have a fruit smoothie?"
SERVICES = json.loads(os.environ["SERVICES"])


def command(*arguments):
    return subprocess.run(
        [COMMAND, *arguments], stdout=subprocess.PIPE, text=True, check=True
    ).stdout


@contextmanager
def started(*arguments):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([COMMAND, *arguments], text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.terminate()


def remember(location="memory", found_by="local", **settings):
    user = uuid.uuid4().hex
    with SyncHelixMemory(location, user_id=user, startup_timeout=120, **settings) as memory:
        memory.add(FACT)
        memory.add("The staging deploy failed because the disk was full")
        memory.flush(120)
        best = memory.search(QUESTION, timeout=60).hits[0]
        assert best.memory.content == FACT and found_by in best.found_by, best
        memory.erase(user, timeout=120)


def core():
    remember()
    assert command("--version").split() == ["helixmemory", os.environ["VERSION"]]
    command("add", FACT)
    assert FACT in command("search", QUESTION)
    command("export", "all.jsonl")
    command("--home", "copy", "import", "all.jsonl")
    assert FACT in command("--home", "copy", "recall", "Can Ana have a mango smoothie?")


def mem0():
    remember(backends=["mem0"], found_by="mem0")
    runpy.run_path(str(ROOT / "examples/quickstart.py"))


def mcp():
    with started("mcp") as server:

        def send(method, params, **more):
            message = {"jsonrpc": "2.0", "method": method, "params": params, **more}
            print(json.dumps(message), file=server.stdin, flush=True)

        def ask(method, **params):
            send(method, params, id=1)
            return json.loads(server.stdout.readline())["result"]

        client = {"name": "test", "version": "1"}
        hello = ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        assert hello["serverInfo"]["version"] == os.environ["VERSION"]
        send("notifications/initialized", {})
        ask("tools/call", name="remember", arguments={"content": FACT})
        assert FACT in str(ask("tools/call", name="search", arguments={"query": QUESTION}))


def server():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with started("--home", "served", "serve", "--port", str(port), "--hide-token") as process:
        assert any(f":{port}" in line for line in process.stdout)
        headers = {"Authorization": f"Bearer {Path('served/token').read_text().strip()}"}
        url = f"http://127.0.0.1:{port}"
        with httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as web:
            web.post("/v1/add", json={"content": FACT}).raise_for_status()
            assert FACT in web.post("/v1/search", json={"query": QUESTION}).text
            for path in ("/openapi.json", "/ui/", "/ui/main.js"):
                web.get(path).raise_for_status()


def postgres():
    remember(f"{SERVICES['postgres']['url']}?schema=install_{uuid.uuid4().hex}")


def redis():
    remember(redis_url=SERVICES["redis"]["url"])


def engine(name):
    remember(backends=[name], engines={name: SERVICES.get(name, {})}, found_by=name)


def host(name):
    """`make test-hosts` does the rest."""
    package = importlib.import_module(f"helixmemory.integrations.{name.replace('-', '_')}")
    for module in pkgutil.iter_modules(getattr(package, "__path__", []), f"{package.__name__}."):
        importlib.import_module(module.name)


JOBS = {job.__name__: job for job in (core, mem0, mcp, server, postgres, redis)}
JOBS |= {name: partial(engine, name) for name in ("cognee", "graphiti", "letta", "qdrant")}
JOBS |= {
    name: partial(host, name) for name in ("hermes", "langgraph", "openai-agents", "pydantic-ai")
}

assert Path(helixmemory.__file__).is_relative_to(sys.prefix), "this is not the installed package"
JOBS[sys.argv[1]]()

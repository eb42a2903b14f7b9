import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import mcp
import pytest

from helixmemory.server.mcp_workplace import workplace
from tests.support import python_command

pytestmark = pytest.mark.anyio

HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


def repository(folder):
    (folder / ".git").mkdir(parents=True)
    return folder


def client(folder, store, *options, **details):
    arguments = ["-m", "helixmemory", "mcp", "--home", str(store), *options]
    env = {"HELIXMEMORY_EMBEDDER": "none"}
    launch = mcp.StdioServerParameters(command=sys.executable, args=arguments, cwd=folder, env=env)
    return mcp.Client(launch, **details)


async def listed(session):
    memories = (await session.call_tool("list", {})).structured_content["memories"]
    return {item["content"]: item.get("project") for item in memories}


class Raw:
    """Speaks to a server line by line, to see every byte that it writes."""

    def __init__(self, process):
        self.process = process

    def ask(self, method, **params):
        self.tell(method, id=1, params=params)
        return json.loads(self.process.stdout.readline())["result"]

    def tell(self, method, **more):
        line = json.dumps({"jsonrpc": "2.0", "method": method} | more, ensure_ascii=False)
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()

    def greet(self):
        self.ask("initialize", **HELLO)
        self.tell("notifications/initialized")


def started(command, **env):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"} | env
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen(command, env=env, **pipes)


async def test_two_servers_of_both_protocol_versions_share_one_store(tmp_path):
    shop, store = repository(tmp_path / "shop"), tmp_path / "store"
    (shop / "src").mkdir()
    (shop / "src/helixmemory.toml").write_text('user_id = "stranger"')
    opened = [shop]

    async def roots(_):
        return mcp.types.ListRootsResult(roots=[mcp.types.Root(uri=opened[0].as_uri())])

    async with (
        client(shop / "src", store, "--no-local-settings") as modern,
        client(os.sep, store, mode="legacy", list_roots_callback=roots) as legacy,
    ):
        assert (modern.protocol_version, legacy.protocol_version) == ("2026-07-28", "2025-11-25")
        for session in (modern, legacy):
            hints = {tool.name: tool.annotations for tool in (await session.list_tools()).tools}
            assert hints["search"].read_only_hint and hints["forget"].destructive_hint
            assert (hints["remember"].read_only_hint, hints["remember"].destructive_hint) == (
                False,
                False,
            )
        stored = await modern.call_tool("remember", {"content": "Deploy with make ship"})
        await legacy.call_tool("remember", {"content": "Ana likes tea", "everywhere": True})

        both = {"Deploy with make ship": "shop", "Ana likes tea": None}
        assert await listed(modern) == await listed(legacy) == both
        opened[0] = repository(tmp_path / "my blog")
        assert await listed(legacy) == {"Ana likes tea": None}
        opened[0] = shop

        guess = await legacy.call_tool("forget", {"id": "the deploy one"})
        assert guess.is_error and "search or list" in guess.content[0].text
        await legacy.call_tool("forget", {"id": stored.structured_content["id"]})
        assert await listed(modern) == {"Ana likes tea": None}


@pytest.mark.integration
def test_neither_a_code_page_nor_a_printing_library_spoils_the_wire(tmp_path):
    script = """
        import atexit, os, sys
        from helixmemory import HelixMemory
        from helixmemory.cli import main

        async def chatty(*arguments, _add=HelixMemory.add, **options):
            print("buffered noise")
            os.write(1, b"raw noise")
            return await _add(*arguments, **options)

        HelixMemory.add = chatty
        atexit.register(print, "parting noise")
        main(["mcp", "--home", sys.argv[1]])
    """
    command = python_command(script, tmp_path)
    with started(command, PYTHONIOENCODING="cp1252", HELIXMEMORY_EMBEDDER="none") as process:
        server = Raw(process)
        server.greet()
        server.ask("tools/call", name="remember", arguments={"content": "Живу в Казани"})
        found = server.ask("tools/call", name="search", arguments={"query": "Казани"})
        rest, log = process.communicate(timeout=60)

    assert found["structuredContent"]["memories"][0]["content"] == "Живу в Казани"
    assert json.loads(found["content"][0]["text"]) == found["structuredContent"]
    assert (rest, process.returncode) == (b"", 0)
    assert b"raw noise" in log


@pytest.mark.integration
@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_closes_the_store_and_the_log_quotes_nothing(tmp_path, stop):
    script = """
        import logging, sys
        from helixmemory import HelixMemory
        from helixmemory.cli import main

        async def crash(_, query, **__):
            logging.getLogger("a_library").error(query)
            raise ValueError(query)

        HelixMemory.recall = crash
        main(["mcp", "--home", sys.argv[1]])
    """
    with started(python_command(script, tmp_path), HELIXMEMORY_EMBEDDER="none") as process:
        server = Raw(process)
        server.greet()
        server.ask("tools/call", name="remember", arguments={"content": "Sees Dr Quillon"})
        failed = server.ask("tools/call", name="recall", arguments={"message": "Quillon"})
        assert list(tmp_path.glob("*-wal"))
        process.send_signal(stop)
        status, log = process.wait(60), process.stderr.read().decode()

    assert (status, failed["isError"], list(tmp_path.glob("*-wal"))) == (0, True, [])
    assert "ValueError" in log and "a_library" in log and "Quillon" not in f"{log} {failed}"


@pytest.mark.integration
def test_it_answers_and_exits_while_the_model_downloads(tmp_path):
    command = [sys.executable, "-m", "helixmemory", "mcp", "--home", tmp_path, "--read-only"]
    with socket.create_server(("127.0.0.1", 0)) as silent_hub:
        silent_hub.settimeout(60)
        hub = {
            "HF_ENDPOINT": f"http://127.0.0.1:{silent_hub.getsockname()[1]}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_OFFLINE": "0",
            "no_proxy": "*",
        }
        with started(command, **hub) as process:
            server = Raw(process)
            server.greet()
            names = [tool["name"] for tool in server.ask("tools/list")["tools"]]
            with silent_hub.accept()[0]:  # the download has begun, and is never answered
                listing = server.ask("tools/call", name="list", arguments={})
                _, log = process.communicate(timeout=60)

    assert "search" in names and "remember" not in names
    assert listing["structuredContent"] == {"memories": []}
    assert (process.returncode, log) == (0, b"")


@pytest.mark.parametrize(
    ("folder", "project"),
    [
        ("code/shop/src/api", "shop"),
        ("trees/hotfix/src", "shop"),
        ("notes/thesis", "thesis"),
        (".config/nvim", "nvim"),
        (".", None),
        ("..", None),
        (os.sep, None),
        ("Downloads", None),
        (".cursor/extensions", None),
        ("AppData/Local/Claude/app-1.2", None),
    ],
)
def test_which_project_a_folder_belongs_to(tmp_path, monkeypatch, folder, project):
    home = repository(tmp_path / "ana")  # dotfiles
    monkeypatch.setattr(Path, "home", lambda: home)
    shop = repository(home / "code/shop")
    repository(home / ".config/nvim")
    (home / "trees/hotfix").mkdir(parents=True)
    (home / "trees/hotfix/.git").write_text(f"gitdir: {shop}/.git/worktrees/hotfix\n")

    assert workplace(home / folder) == (project and (project, str(home / folder)))

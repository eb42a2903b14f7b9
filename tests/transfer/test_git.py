"""Git may use only local paths here, and GitHub's API is a stand-in on the loopback address."""

import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from helixmemory import InvalidInputError, StoreError
from helixmemory.admin import moving
from helixmemory.concurrency import in_thread
from tests.transfer.stores import texts

pytestmark = [pytest.mark.anyio, pytest.mark.on("sqlite")]


def git(*arguments):
    done = subprocess.run(["git", *map(str, arguments)], capture_output=True, text=True, check=True)
    return done.stdout


def branches(remote):
    return git("-C", remote, "for-each-ref", "--format=%(refname:short)").split()


@pytest.fixture(autouse=True)
def asked(monkeypatch, github):
    """The URLs that were meant. Whichever host they name, the stand-in gets the request."""
    meant, get = [], httpx.get

    def from_the_stand_in(url, **options):
        meant.append(url)
        return get(github["github_api"] + httpx.URL(url).path, trust_env=False, **options)

    monkeypatch.setattr(httpx, "get", from_the_stand_in)
    return meant


@pytest.fixture
def remote(tmp_path):
    git("init", "--quiet", "--bare", tmp_path / "remote.git")
    return tmp_path / "remote.git"


@pytest.fixture
def stand_in_for(remote):
    """Has git send to the local remote whatever is meant for an address."""
    return lambda address: git("config", "--global", "--add", f"url.{remote}.insteadOf", address)


@pytest.fixture(scope="module")
def github():
    class Api(BaseHTTPRequestHandler):
        def do_GET(self):
            has_token = self.headers["Authorization"] == "Bearer t0ken"
            status, body = {
                "/repos/me/public": (200, {"private": False}),
                "/repos/me/private": (200, {"private": True}) if has_token else (404, {}),
                "/repos/me/limited": (403, {"message": "rate limit"}),
                "/repos/me/odd": (200, ["private"]),
            }[self.path]
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Api) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield {"github_api": f"http://127.0.0.1:{server.server_port}", "github_token": "t0ken"}
        server.shutdown()


async def test_a_remote_keeps_the_newest_and_a_clone_restores(memory, open_other, remote, tmp_path):
    await memory.add("Locker 14 sticks")
    made = [await memory.transfer.backup(remote=str(remote), keep=2) for _ in range(3)]

    assert branches(remote) == [*(f"backups/{b.path.name}" for b in made[1:]), "main"]
    assert [b.remotes for b in await memory.transfer.backups()] == [[str(remote)]] * 2
    git("clone", "--quiet", "--branch", branches(remote)[1], remote, tmp_path / "clone")
    other = await open_other()
    await other.transfer.restore(tmp_path / "clone" / made[2].path.name)
    assert await texts(other) == ["Locker 14 sticks"]
    assert f"{remote} ({branches(remote)[0]})" in (await memory.erase("default"))["backups"].detail


async def test_only_a_repository_known_to_be_private_gets_a_backup(
    open_memory, github, remote, stand_in_for
):
    async def refusal(address, **settings):
        stand_in_for(address)
        memory = await open_memory(backup=github | settings)
        with pytest.raises(InvalidInputError) as error:
            await memory.transfer.backup(remote=address)
        return str(error.value)

    public = "https://me:s3cret@github.com/me/public.git"
    assert await refusal(public) == (
        "https://github.com/me/public.git is a public repository, so no backup is sent there"
    )
    assert "is a public" in await refusal("git@GitHub.com:me/public", remote_is_private=True)
    assert "HTTP 403" in await refusal("ssh://git@ssh.github.com:443/me/limited/")
    assert "HTTP 200" in await refusal("git@github.com:me/odd.git")
    assert "HTTP 404" in await refusal("git@github.com:me/private.git", github_token=None)
    assert "not the address" in await refusal("ext::anything")
    assert branches(remote) == []

    memory = await open_memory(backup=github | {"remote": "git@github.com:me/private.git"})
    assert f"backups/{(await memory.transfer.backup()).path.name}" in branches(remote)


async def test_github_itself_is_asked_by_default_and_only_about_its_own(
    open_memory, remote, stand_in_for, asked
):
    stand_in_for(address := "git@github.com:me/private.git")
    memory = await open_memory(backup={"github_token": "t0ken"})

    await memory.transfer.backup(remote=str(remote))
    assert asked == []
    await memory.transfer.backup(remote=address)

    assert asked == ["https://api.github.com/repos/me/private"]


async def test_the_address_that_git_would_really_use_is_judged(open_memory, github, remote):
    public = f"{github['github_api']}/me/public.git"
    git("config", "--global", f"url.{public}.pushInsteadOf", remote)

    with pytest.raises(InvalidInputError, match="is a public"):
        await (await open_memory(backup=github)).transfer.backup(remote=str(remote))
    with pytest.raises(InvalidInputError, match="remote_is_private"):
        await (await open_memory()).transfer.backup(remote=str(remote))


async def test_a_daily_push_that_failed_is_tried_again_with_the_same_file(open_memory, tmp_path):
    remote = tmp_path / "not-yet.git"
    memory = await open_memory(backup={"hour": 0, "remote": str(remote)})
    daily = await in_thread(moving._daily, await memory._handle.runtime())

    with pytest.raises(StoreError, match="git failed"):
        await in_thread(daily.run, lambda *_: None)
    git("init", "--quiet", "--bare", remote)
    await in_thread(daily.run, lambda *_: None)

    (backup,) = await memory.transfer.backups()
    assert f"backups/{backup.path.name}" in branches(remote)
    assert not await in_thread(daily.is_due)

"""The Cognee backend's options, and the life of its worker process."""

import asyncio
import os
import shlex
import signal
import subprocess
import sys
import venv
from contextlib import suppress

import pytest
from pydantic import SecretStr

import infra
from helixmemory.backends.cognee import CogneeBackend
from helixmemory.errors import BackendUnavailableError, MissingExtraError, SettingsError
from helixmemory.settings.endpoint import Endpoint
from helixmemory.testing import StandaloneStore
from helixmemory.testing.driver import Driver
from infra.process import Process
from tests.engines.cognee_support import eventually
from tests.engines.scripted_chat import ScriptedChat

_HOST = """
import asyncio, os, sys, time
from helixmemory.backends.cognee.process import WorkerProcess

async def main():
    worker = await WorkerProcess.spawn(sys.argv[1])
    await asyncio.gather(worker.call("health"), return_exceptions=True)
    fork = os.fork() if sys.argv[2] == "fork" else os.getpid()
    if fork:
        print(worker.pid, fork, flush=True)
    time.sleep(120)

asyncio.run(main())
"""


@pytest.fixture
def store(tmp_path):
    with StandaloneStore(tmp_path / "cognee") as store:
        yield store


@pytest.fixture(scope="module")
def bare_python(tmp_path_factory):
    """An interpreter with neither Cognee nor HelixMemory."""
    folder = tmp_path_factory.mktemp("bare")
    venv.create(folder, symlinks=True)
    return folder / "bin" / "python"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"url": "localhost:8000"}, "must start with http"),
        ({"url": "http://127.0.0.1:1", "python": "python3"}, "`python` is for the worker"),
        ({"api_key": SecretStr("key")}, "give its `url`"),
    ],
)
def test_options_that_cannot_work_are_refused(options, cause):
    with pytest.raises(SettingsError, match=cause):
        CogneeBackend(**options)


def test_only_the_worker_is_exclusive():
    assert CogneeBackend().exclusive
    assert not CogneeBackend(url="http://127.0.0.1:1").exclusive


def test_an_interpreter_that_is_not_there_is_named(store, tmp_path):
    with pytest.raises(BackendUnavailableError, match=r"Cannot run .*nothing"):
        Driver(lambda: CogneeBackend(python=tmp_path / "nothing"), store)


def test_a_noisy_interpreter_without_cognee_says_what_to_install(
    store, bare_python, tmp_path, capfd
):
    noisy = tmp_path / "python"
    noise = """echo '{"number": 0, "result": 1}'; echo oops >&2; printf unfinished"""
    noisy.write_text(f'#!/bin/sh\n{noise}\nexec {shlex.quote(str(bare_python))} "$@"\n')
    noisy.chmod(0o700)
    with pytest.raises(MissingExtraError) as failure:
        Driver(lambda: CogneeBackend(python=noisy), store)
    for remedy in ("cognee==1.6.6", "engines.cognee.python", "helixmemory[cognee]"):
        assert remedy in str(failure.value)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("survivor", ["none", "fork"])
def test_the_worker_exits_when_its_parent_is_killed(bare_python, survivor):
    command = [sys.executable, "-c", _HOST, bare_python, survivor]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as host:
        pid, fork = map(int, host.stdout.readline().split())
        worker = Process.of(pid)
        try:
            assert worker.is_running()
            host.kill()
            eventually(lambda: not worker.is_running(), seconds=30)
        finally:
            with suppress(ProcessLookupError):
                os.kill(fork, signal.SIGKILL)


@pytest.mark.integration
def test_an_embedder_that_refuses_is_named(store):
    python = infra.service("cognee").python()
    with ScriptedChat() as no_embedder:
        embedder = Endpoint(url=no_embedder.url, model="any")
        with pytest.raises(BackendUnavailableError, match="embedder answered HTTP 404"):
            Driver(lambda: CogneeBackend(python=python, embedder=embedder), store)


@pytest.mark.integration
def test_closing_does_not_wait_for_a_worker_that_is_starting(store):
    backend = CogneeBackend(python=infra.service("cognee").python())

    async def close_early():
        opening = asyncio.create_task(backend.open(store.context))
        while backend.pid is None:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        worker = Process.of(backend.pid)
        os.kill(worker.pid, signal.SIGSTOP)  # it will never be ready
        await asyncio.wait_for(backend.aclose(), 30)
        assert not worker.is_running()
        await opening

    with pytest.raises(BackendUnavailableError):
        asyncio.run(close_early())

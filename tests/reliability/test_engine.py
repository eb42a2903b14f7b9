"""The host of one backend: its opening, its lock, and what it contains."""

import asyncio

import pytest

from helixmemory import BackendError, BackendUnavailableError
from helixmemory.backends.engine import probe
from helixmemory.backends.ownership import Ownership
from helixmemory.testing import FakeBackend
from tests.support import Bare

pytestmark = pytest.mark.anyio


async def test_a_search_that_outlasts_the_closing_does_not_take_the_lock_again(host, tmp_path):
    engine = host(FakeBackend(), Ownership(tmp_path / "lock"))
    engine.stop(timeout=1)

    await engine.is_ours()

    successor = Ownership(tmp_path / "lock")
    assert successor.take()
    successor.release()


async def test_a_call_during_the_closing_does_not_open_the_backend_again(host, fake):
    fake.faults.fail_next = 1
    engine = host(fake)
    await engine.started()
    await asyncio.wrap_future(engine.thread.submit(engine.aclose()))

    with pytest.raises(BackendUnavailableError, match="closed"):
        await engine.ask(probe, 5)
    assert [call.method for call in fake.calls()] == ["open", "aclose"]


@pytest.mark.on("sqlite")
async def test_a_lock_that_cannot_be_made_fails_the_engine_and_not_the_search(
    open_memory, fake, location
):
    fake.exclusive = True
    (location / "engines" / "fake.lock").mkdir(parents=True)
    memory = await open_memory(backends=[fake], embedder="none")
    await memory.add("Locker 14 sticks")

    result = await memory.search("locker")

    assert (len(result.hits), result.backends["fake"].status, fake.calls()) == (1, "error", [])


async def test_an_engine_that_is_slow_to_fail_its_opening_opens_its_breaker(open_memory, fake):
    fake.faults.down = True
    memory = await open_memory(
        backends=[fake], embedder="none", timeout=0.02, breaker_failures=2, breaker_cooldown=99
    )
    fake.faults.hang = True

    statuses = [(await memory.search("x")).backends["fake"].status for _ in range(3)]

    assert statuses == ["timeout", "timeout", "breaker_open"]


async def test_a_slow_start_names_its_setting(host, fake):
    fake.faults.hang = True
    engine = host(fake, startup_timeout=0.01, timeout=0.01)

    status, detail = await engine.condition()

    assert (status, str(detail)) == ("timeout", "has not started within startup_timeout (0.01 s)")


async def test_a_panic_is_a_failure_like_any_other(host):
    class PanicException(BaseException):
        pass

    class Panicking(Bare):
        async def search(self, query):
            raise PanicException

    with pytest.raises(BackendError, match="PanicException"):
        await host(Panicking()).ask(probe, 5)

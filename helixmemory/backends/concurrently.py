"""Concurrency that leaves no write running unseen."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")


async def map_concurrently(
    call: Callable[[T], Awaitable[R]], items: Iterable[T], at_once: int
) -> list[R]:
    """After a failure no new call starts, and those under way finish before it is raised."""
    results: dict[int, R] = {}
    failures: list[Exception] = []
    waiting = enumerate(items)

    async def work() -> None:
        while not failures and (entry := next(waiting, None)):
            try:
                results[entry[0]] = await call(entry[1])
            except Exception as error:
                failures.append(error)

    await asyncio.gather(*(work() for _ in range(at_once)))
    if failures:
        raise failures[0]
    return [results[index] for index in range(len(results))]


class Turns:
    """Runs jobs one at a time. One that has begun goes on even if its caller gives up.

    A thread or a server cannot be stopped, so a write that was merely abandoned could land after
    the removal that follows it.
    """

    def __init__(self) -> None:
        self._lock = asyncio.Lock()
        self._job: asyncio.Task[Any] | None = None

    async def take(self, job: Callable[[], Coroutine[Any, Any, T]]) -> T:
        await self._lock.acquire()
        task = asyncio.create_task(job())
        self._job = task
        task.add_done_callback(self._finished)
        return await asyncio.shield(task)

    async def aclose(self) -> None:
        if (job := self._job) is not None:
            job.cancel()
            await asyncio.wait([job])

    def _finished(self, job: asyncio.Task[Any]) -> None:
        self._job = None
        self._lock.release()
        if not job.cancelled():
            job.exception()  # a caller that gave up retries; asyncio need not report it

"""Waiting until every backend has caught up with the ledger."""

import time
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

import anyio

from helixmemory.concurrency import in_thread
from helixmemory.errors import FlushTimeoutError
from helixmemory.i18n import Message
from helixmemory.types.reports import Progress
from helixmemory.types.results import LOCAL

if TYPE_CHECKING:
    from helixmemory.runtime.runtime import Runtime

_STALL_SECONDS = 30.0
_SHORTEST_POLL = 0.005
_LONGEST_POLL = 0.2


async def flush(
    runtime: "Runtime",
    timeout: float | None,
    progress: Progress | None = None,
    only: Collection[str] | None = None,
) -> None:
    """Waits for what was written before the call. With no timeout, while there is progress."""
    engines = [e for e in await in_thread(runtime.fleet.attached) if only is None or e in only]
    horizon = await in_thread(runtime.ledger.outbox.horizon, engines)
    last_row = await in_thread(runtime.ledger.unjudged.last_row)

    def count() -> dict[str, int]:
        pending = runtime.ledger.outbox.owed(horizon, engines)
        if only is None and (left := _local_work(runtime, last_row)):
            pending[LOCAL] = left
        return pending

    unfinished = await _wait(runtime, count, timeout, progress)
    await in_thread(runtime.fleet.backlogs)  # brings the gauges up to date
    if unfinished:
        raise _timed_out(runtime, unfinished)


def _local_work(runtime: "Runtime", last_row: int) -> int:
    """What awaits a model, unless that cannot be had."""
    encoder, judge = runtime.reencoder, runtime.judge_queue
    return (encoder.outdated() if encoder.is_able() else 0) + (
        judge.pending(last_row) if judge.is_able() else 0
    )


async def _wait(
    runtime: "Runtime",
    count: Callable[[], dict[str, int]],
    timeout: float | None,
    progress: Progress | None,
) -> dict[str, int]:
    """Gives what is still pending."""
    started = moved = time.monotonic()
    left = total = 0
    poll = _SHORTEST_POLL
    while True:
        pending = await in_thread(count)
        now, before, left = time.monotonic(), left, sum(pending.values())
        total = max(total, left)
        if progress is not None:
            progress(total - left, total)
        if left < before or _is_at_work(runtime, pending):
            moved = now
        if not left or now > (moved + _STALL_SECONDS if timeout is None else started + timeout):
            return pending
        runtime.fleet.hurry()
        if LOCAL in pending:
            runtime.janitor.hurry()
        await anyio.sleep(poll)
        poll = min(1.5 * poll, _LONGEST_POLL)


def _is_at_work(runtime: "Runtime", pending: Collection[str]) -> bool:
    """A healthy engine may take long over one batch."""
    couriers = runtime.fleet.couriers
    return any(couriers[name].deliverer.is_at_work for name in pending if name in couriers)


def _timed_out(runtime: "Runtime", pending: dict[str, int]) -> FlushTimeoutError:
    def entry(name: str) -> str:
        cause = None if name == LOCAL else runtime.fleet.trouble(name)
        because = f" ({runtime.translator.render(cause)})" if cause else ""
        return f"{name}: {pending[name]}{because}"

    return FlushTimeoutError(
        Message("error_flush", pending="; ".join(map(entry, pending))), pending
    )

"""Decides when one engine's deliveries are made. It runs on that engine's own loop."""

import asyncio
import logging
import time
from contextlib import suppress

from helixmemory.backends.engine import Engine
from helixmemory.errors import StoreError
from helixmemory.ledger.delivery.leases import Leases
from helixmemory.ledger.rows import now_micros
from helixmemory.writing.delivery import Deliverer

logger = logging.getLogger(__name__)

_SHORTEST_POLL = 0.02
_LONGEST_POLL = 0.5  # how soon another process's write is noticed
# Waiting for a pause in the writes makes batches larger, and keeps us out of the writer's way.
_PAUSE = 0.05
_LONGEST_LINGER = 1.0


class Courier:
    def __init__(self, engine: Engine, leases: Leases) -> None:
        self.deliverer = Deliverer(engine, leases)
        self._engine = engine
        self._woken = asyncio.Event()
        self._is_nudged = False
        self._written_at = 0.0
        self._is_finishing = False
        self._task: asyncio.Task[None] | None = None
        engine.thread.call_soon(self._start)

    def nudge(self) -> None:
        """There is a new write. Safe in any thread, and next to free."""
        self._written_at = time.monotonic()
        if not self._is_nudged:
            self._is_nudged = True
            self._engine.thread.call_soon(self._woken.set)

    def hurry(self) -> None:
        """Someone is waiting, so do not linger."""
        self._written_at = 0.0
        self._engine.thread.call_soon(self._woken.set)

    async def finish(self, grace: float) -> None:
        """Delivers what an engine that is up takes within `grace`. The rest stays queued."""
        assert self._task is not None
        self._is_finishing = True
        self.hurry()
        if self._engine.is_open and self.deliverer.outage is None:
            await asyncio.wait([self._task], timeout=grace)
        self._task.cancel()
        await asyncio.wait([self._task], timeout=grace)

    def _start(self) -> None:
        self._task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        poll = _SHORTEST_POLL
        while True:
            is_last = self._is_finishing
            was_busy = await self._drain()
            if is_last:
                return
            poll = _SHORTEST_POLL if was_busy else min(2 * poll, _LONGEST_POLL)
            await self._rest(poll)

    async def _drain(self) -> bool:
        """Delivers what is due now. Later writes wait, and so gather into a batch."""
        began, was_busy = now_micros(), False
        try:
            while await self._deliver_next(began):
                was_busy = True
        except StoreError as error:
            logger.debug("The outbox of %s cannot be reached: %s", self._engine.name, error)
        except Exception as error:  # if this loop ended, deliveries would stop for good
            logger.error("Delivery to %s failed: %s", self._engine.name, type(error).__name__)
        return was_busy

    async def _deliver_next(self, began: int) -> bool:
        # Had the clock been put back since `began`, every retry would be due at once, for ever.
        due_by = min(began, now_micros())
        return await self._engine.is_ours() and await self.deliverer.deliver_next(due_by)

    async def _rest(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._woken.wait()
        deadline = time.monotonic() + _LONGEST_LINGER
        while time.monotonic() < deadline:
            if (left := self._written_at + _PAUSE - time.monotonic()) <= 0:
                break
            await asyncio.sleep(left)
        self._woken.clear()
        self._is_nudged = False

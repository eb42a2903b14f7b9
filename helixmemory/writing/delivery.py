"""Makes one delivery to an engine, and judges a failure: an outage, or one bad item."""

import asyncio
import logging
import random
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from helixmemory.backends.base import Backend, Receipt, offers
from helixmemory.backends.breaker import Attempt
from helixmemory.backends.engine import Engine, describe, plain, probe
from helixmemory.concurrency import in_thread
from helixmemory.errors import (
    BackendRejectedError,
    BackendUnavailableError,
    ModelUnavailableError,
    StoreError,
)
from helixmemory.i18n import Message
from helixmemory.ledger.delivery import leases as lease_rules
from helixmemory.ledger.delivery.leases import Claim, Leases
from helixmemory.ledger.delivery.wishes import PUT, REMOVE
from helixmemory.ledger.rows import slices
from helixmemory.types.reports import ErasureReport

logger = logging.getLogger(__name__)

_OUTAGES = (BackendUnavailableError, ModelUnavailableError, StoreError, OSError)
_REFUSALS = (BackendRejectedError, ValueError, TypeError)
#: When this many items fail for no stated reason and none gets through, the engine is to blame.
_SUSPECTS_OF_AN_OUTAGE = 3
_RELEASE_PATIENCE = 1.0


class Deliverer:
    def __init__(self, engine: Engine, leases: Leases) -> None:
        self.outage: Message | str | None = None  # why the latest delivery failed, if it did
        self._engine = engine
        self._settings = engine.settings
        self._leases = leases
        self._in_flight: Claim | None = None
        self._suspects: set[int] = set()
        # A cancelled task leaves its thread running, so a claim may race with the release.
        self._leasing = threading.Lock()
        self._is_released = False

    @property
    def is_at_work(self) -> bool:
        return self._in_flight is not None and self.outage is None

    async def deliver_next(self, due_by: int) -> bool:
        """False if nothing is due, or the breaker is open."""
        engine = self._engine
        if (attempt := engine.writes.admit()) is None:
            return False
        try:
            if (claim := await in_thread(self._claim, due_by)) is None:
                return False
            with self._renewing(claim):
                settle = await self._attempt(claim, attempt)
            await in_thread(self._settle, settle)
            return True
        finally:
            engine.writes.abandon(attempt)

    def release(self) -> None:
        """Blocks. Hands back an interrupted delivery, so that nobody waits for its lease."""
        self._is_released = True
        if not self._leasing.acquire(timeout=_RELEASE_PATIENCE):
            return  # the ledger is stalled, and the lease will end by itself
        try:
            claim, self._in_flight = self._in_flight, None
            if claim:
                self._leases.release(claim)
        finally:
            self._leasing.release()

    def _claim(self, due_by: int) -> Claim | None:
        engine = self._engine
        with self._leasing:
            if not self._is_released:
                self._in_flight = self._leases.claim(engine.name, engine.backend.batch_size, due_by)
            return self._in_flight

    def _settle(self, record_outcome: Callable[[], None]) -> None:
        with self._leasing:
            try:
                if self._in_flight:
                    record_outcome()
            finally:
                self._in_flight = None

    @contextmanager
    def _renewing(self, claim: Claim) -> Iterator[None]:
        """From a thread, since a backend may block its loop for longer than a lease lasts."""
        over = threading.Event()
        renew = partial(self._renew, claim, over)
        threading.Thread(target=renew, name="helixmemory-lease", daemon=True).start()
        try:
            yield
        finally:
            over.set()

    def _renew(self, claim: Claim, over: threading.Event) -> None:
        """A call that is stuck past its timeout loses the lease, so that others can go on."""
        deadline = time.monotonic() + self._settings.write_timeout
        while not over.wait(lease_rules.LEASE_SECONDS / 4) and time.monotonic() < deadline:
            with suppress(StoreError):
                self._leases.extend(claim)

    async def _attempt(self, claim: Claim, attempt: Attempt) -> Callable[[], None]:
        """Calls the engine, and gives the ledger call that records the outcome."""
        try:
            async with asyncio.timeout(self._settings.write_timeout):
                outcome = await self._engine.run(partial(_send, claim))
        except Exception as error:
            logger.info("%s did not take a delivery: %s", self._engine.name, type(error).__name__)
            return await self._judge(claim, attempt, error)
        self._engine.writes.succeeded(attempt)
        self.outage = None
        self._suspects.clear()
        if isinstance(outcome, ErasureReport):
            return partial(self._leases.confirm_erasure, claim, outcome)
        return partial(self._leases.confirm, claim, outcome)

    async def _judge(self, claim: Claim, attempt: Attempt, error: Exception) -> Callable[[], None]:
        is_up = isinstance(error, BackendRejectedError) or await self._is_up()
        is_alone = len(claim.revisions) == 1
        is_outage = not is_up or self._is_outage(claim, error)
        if is_outage:
            self._begin_outage(attempt, error)
        else:
            self._engine.writes.refused(attempt)
            self.outage = None
        delay = self._backoff(claim.attempts)
        if not is_up:
            return partial(self._leases.postpone, claim, delay)
        if is_outage or not is_alone or claim.operation != PUT:
            return partial(self._leases.isolate, claim, delay if is_alone else 0)
        park = claim.rejections + 1 >= self._settings.park_after
        if park:
            logger.warning("%s keeps rejecting a memory, which is now parked", self._engine.name)
        return partial(self._leases.reject, claim, delay, str(describe(error)), park=park)

    def _is_outage(self, claim: Claim, error: Exception) -> bool:
        if isinstance(error, _OUTAGES + _REFUSALS):
            return isinstance(error, _OUTAGES)
        if len(claim.revisions) == 1:
            self._suspects.update(claim.revisions)
        return len(self._suspects) >= _SUSPECTS_OF_AN_OUTAGE

    def _begin_outage(self, attempt: Attempt, error: Exception) -> None:
        if self.outage is None:
            logger.warning(
                "%s is failing (%s): writes wait", self._engine.name, type(error).__name__
            )
        self.outage = describe(error)
        reason = "timeout" if isinstance(error, TimeoutError) else "error"
        self._engine.writes.failed(attempt, reason)

    async def _is_up(self) -> bool:
        with suppress(Exception):
            async with asyncio.timeout(self._settings.timeout):
                if self._engine.is_open:
                    await self._engine.run(probe)
                    await self._engine.run(lambda backend: backend.put([]))
                    return True
        return False

    def _backoff(self, attempts: int) -> float:
        """No longer than the breaker's cooldown, which sets the pace in a long outage."""
        delay = self._settings.retry_delay * 2.0 ** min(attempts, 20)
        return min(delay, self._settings.breaker_cooldown) * random.uniform(0.75, 1)


async def _send(claim: Claim, backend: Backend) -> Receipt | ErasureReport:
    if claim.operation == PUT:
        return _tidied(await backend.put(claim.memories))
    if claim.operation == REMOVE:
        await backend.remove(claim.user_id, claim.memory_ids)
        return Receipt()
    return await _erase(claim, backend)


async def _erase(claim: Claim, backend: Backend) -> ErasureReport:
    traces = None
    if offers(backend, "erase"):
        traces = await backend.erase(claim.user_id)
    else:
        for some in slices(claim.memory_ids, backend.batch_size):
            await backend.remove(claim.user_id, some)
    can_scan = offers(backend, "scan")
    if can_scan and (left := len([held async for held in backend.scan(claim.user_id)])):
        return ErasureReport(status="remains", detail=str(Message("detail_still_held", count=left)))
    if traces and isinstance(traces, str):
        return ErasureReport(status="remains", detail=plain(traces))
    return ErasureReport(status="verified" if can_scan else "unverified")


def _tidied(receipt: object) -> Receipt:
    """Only what the ledger can store, whatever the backend returned."""
    if not isinstance(receipt, Receipt):
        return Receipt()
    return Receipt(
        facts=_texts(receipt.facts),
        contradicts=_texts(receipt.contradicts),
        warnings={id: plain(str(warning)) for id, warning in receipt.warnings.items()},
    )


def _texts(by_id: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    return {id: _storable(texts) for id, texts in by_id.items()}


def _storable(texts: Sequence[object]) -> list[str]:
    listed = [texts] if isinstance(texts, str) else texts
    return [text.encode(errors="replace").decode() for text in listed if isinstance(text, str)]

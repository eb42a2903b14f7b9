"""Hosts one backend on a thread of its own, so that it can hold up nobody else."""

import asyncio
import logging
import threading
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

from helixmemory.backends.base import Backend, Query, offers
from helixmemory.backends.breaker import Breaker
from helixmemory.backends.context import BackendContext
from helixmemory.backends.ownership import Ownership
from helixmemory.concurrency import LoopThread, finished, in_thread
from helixmemory.errors import (
    BackendError,
    BackendUnavailableError,
    HelixMemoryError,
    InvalidInputError,
    MissingExtraError,
)
from helixmemory.i18n import Message
from helixmemory.metrics import Metrics
from helixmemory.settings.model import Settings
from helixmemory.types.results import BackendStatus

logger = logging.getLogger(__name__)

T = TypeVar("T")
Call = Callable[[Backend], Awaitable[T]]

_LONGEST_DESCRIPTION = 300
_PAGE = 200


class HeldElsewhereError(BackendUnavailableError):
    """Another process owns this embedded engine."""


class Engine:
    """`ownership` is the lock of an embedded engine, and `None` for a server."""

    def __init__(
        self,
        backend: Backend,
        context: BackendContext,
        settings: Settings,
        metrics: Metrics,
        ownership: Ownership | None = None,
    ) -> None:
        self.name = backend.name
        self.backend = backend
        self.settings = settings
        self.reads, self.writes = (
            Breaker(
                self.name,
                operation,
                metrics,
                failures=settings.breaker_failures,
                cooldown=settings.breaker_cooldown,
            )
            for operation in ("read", "write")
        )
        self._context = context
        self._ownership = ownership
        self._opening: asyncio.Task[None] | None = None
        self._opening_began = time.monotonic()
        self._has_failed_to_open = False
        self._is_closing = False
        self._taking = threading.Lock()
        self.is_open = False
        with suppress(OSError):  # the opening reports it
            self._take()
        self.thread = LoopThread(f"helixmemory-{self.name}")
        self._first_opening = self.thread.submit(self.run(_nothing))

    @property
    def is_starting(self) -> bool:
        """Slow to open, but not yet so slow that it counts as a failure. A retry has no grace."""
        return not (self.is_open or self._has_failed_to_open) and self._startup_left() > 0

    def _startup_left(self) -> float:
        return self._opening_began + self.settings.startup_timeout - time.monotonic()

    async def started(self) -> BaseException | None:
        """Waits for the first attempt to open, within the startup timeout. Gives its error."""
        first = self._first_opening
        is_over = await finished(first, max(0, self._startup_left()))
        return first.exception() if is_over and not first.cancelled() else None

    async def condition(self) -> tuple[BackendStatus, Message | str | None]:
        await self.started()
        try:
            await self.ask(probe, self.settings.timeout)
        except HeldElsewhereError as error:
            return "held_elsewhere", error.message
        except TimeoutError:
            return self.lateness()
        except Exception as error:
            return "error", describe(error)
        return "ok", None

    def lateness(self) -> tuple[BackendStatus, Message]:
        """What to report of a call that was not answered in time."""
        if self.is_starting:
            return "starting", Message("detail_starting")
        if self.is_open or self._has_failed_to_open:
            return "timeout", Message("detail_timeout")
        return "timeout", Message("detail_slow_start", seconds=f"{self.settings.startup_timeout:g}")

    async def is_ours(self) -> bool:
        """False only while another process holds the engine. Takes over from one that has gone."""
        try:
            return await self._holds_lock()
        except OSError:  # the opening reports it
            return True

    async def _holds_lock(self) -> bool:
        lock = self._ownership
        return lock is None or lock.is_held or await in_thread(self._take)

    def _take(self) -> bool:
        """A call that outlasts the closing must not take a lock that nobody would release."""
        with self._taking:
            return self._ownership is None or (not self._is_closing and self._ownership.take())

    async def ask(self, call: Call[T], timeout: float | None = None) -> T:
        """Runs a call from any event loop, past the breakers."""
        future = self.thread.submit(self.run(call))
        try:
            if not await finished(future, timeout):
                raise TimeoutError
            return result_of(future)
        finally:
            future.cancel()

    async def pages(
        self, listing: Callable[[Backend], AsyncIterator[T]]
    ) -> AsyncGenerator[list[T], None]:
        """Reads one of the backend's listings from any event loop. Raises `BackendError`."""
        items: AsyncIterator[T] | None = None

        async def next_page(backend: Backend) -> list[T]:
            nonlocal items
            items = items or listing(backend)
            page = []
            async for item in items:
                page.append(item)
                if len(page) == _PAGE:
                    break
            return page

        try:
            while page := await self.ask(next_page, self.settings.write_timeout):
                yield page
        except (InvalidInputError, MissingExtraError):
            raise
        except Exception as error:
            cause = Message("error_invalid", field=self.name, problem=describe(error))
            raise BackendUnavailableError(cause) from error

    async def run(self, call: Call[T]) -> T:
        """Runs a call on the engine's own loop, opening the backend first if need be."""
        if not self.is_open:
            await self._ensure_open()
        return await _contained(call, self.backend)

    async def _ensure_open(self) -> None:
        is_ours = await self._holds_lock()
        if self._is_closing:
            raise BackendUnavailableError(Message("error_closed"))
        if not is_ours:
            raise HeldElsewhereError(Message("detail_held_elsewhere"))
        if self._opening is None or (self._opening.done() and not self.is_open):
            self._opening_began = time.monotonic()
            self._opening = asyncio.create_task(self._open())
            self._opening.add_done_callback(lambda task: task.cancelled() or task.exception())
        await asyncio.shield(self._opening)  # one caller's timeout must not undo it for all

    async def _open(self) -> None:
        try:
            async with asyncio.timeout(self.settings.write_timeout):
                await _contained(lambda backend: backend.open(self._context), self.backend)
        except Exception as error:
            logger.warning("%s did not open: %s", self.name, type(error).__name__)
            self._has_failed_to_open = True
            await self._close_backend()
            raise
        self.is_open = True

    async def aclose(self) -> None:
        self._is_closing = True
        if self._opening is not None:
            had_failed = self._opening.done() and not self.is_open
            self._opening.cancel()
            await asyncio.wait([self._opening])
            if not had_failed:
                await self._close_backend()

    async def _close_backend(self) -> None:
        with suppress(Exception):
            async with asyncio.timeout(self.settings.write_timeout):
                await _contained(lambda backend: backend.aclose(), self.backend)

    def stop(self, timeout: float) -> None:
        self.thread.stop(timeout)
        with self._taking:
            self._is_closing = True
            if self._ownership:
                self._ownership.release()


async def probe(backend: Backend) -> None:
    """Raises unless the backend is up. One with no health check is asked to search."""
    if offers(backend, "health"):
        await backend.health()
    else:
        await backend.search(Query("health", user_id="helixmemory-health", limit=1))


def result_of(future: Future[T]) -> T:
    if future.cancelled():
        raise BackendUnavailableError(Message("error_closed"))
    return future.result()


def describe(error: BaseException) -> Message | str:
    """For reports. It may quote a memory, so logs get only the error's type."""
    if isinstance(error, HelixMemoryError) and isinstance(error.message, Message):
        return error.message
    if isinstance(error, TimeoutError):
        return Message("detail_timeout")
    prefix = "" if isinstance(error, HelixMemoryError) else f"{type(error).__name__}: "
    return plain(f"{prefix}{error}".removesuffix(": ") or type(error).__name__)


def plain(text: str) -> str:
    """Foreign text as one short line that can be stored."""
    return " ".join(text.split())[:_LONGEST_DESCRIPTION].encode(errors="replace").decode()


async def _contained(call: Call[T], backend: Backend) -> T:
    """A backend that exits, panics or is cancelled from within has failed like any other."""
    try:
        return await call(backend)
    except (Exception, GeneratorExit):
        raise
    except asyncio.CancelledError as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise BackendUnavailableError(type(error).__name__) from error
    except BaseException as error:  # a panic in a Rust extension is no `Exception`
        raise BackendError(type(error).__name__) from error


async def _nothing(backend: Backend) -> None:
    pass

"""Opens the store on first use, and again in a forked child."""

import atexit
import os
import threading
import weakref
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeVar

import anyio
import anyio.lowlevel

from helixmemory.concurrency import in_thread
from helixmemory.errors import InvalidInputError, MissingExtraError, SettingsError, StoreClosedError
from helixmemory.i18n import Message
from helixmemory.runtime.options import Options
from helixmemory.types.checks import MAX_BATCH
from helixmemory.types.inputs import NewMemory, Scoped
from helixmemory.types.scope import Scope

if TYPE_CHECKING:
    from helixmemory.runtime.runtime import Runtime

T = TypeVar("T")

DEFAULT_USER = "default"
_ITEMS_BETWEEN_YIELDS = 250
_WRITERS = 4
_write_turns: anyio.lowlevel.RunVar[anyio.Semaphore | None] = anyio.lowlevel.RunVar("writers")


class _Slot:
    """One process's runtime."""

    def __init__(self) -> None:
        self.runtime: Runtime | None = None
        self.changing = threading.Lock()
        self._pid = os.getpid()

    def close(self) -> None:
        if self._pid != os.getpid():  # a parent's, whose threads and locks are not ours
            return
        with self.changing:
            runtime, self.runtime = self.runtime, None
            atexit.unregister(self.close)
            if runtime is not None:
                runtime.close()

    def close_soon(self) -> None:
        """The garbage collector may call this from anywhere, an event loop included."""
        if self.runtime is not None:
            threading.Thread(target=self.close, name="helixmemory-closing", daemon=True).start()


class Handle:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.settings = options.settings
        self._slots: dict[int, _Slot] = {}
        self._is_closed = False

    def scope(self, *given: Scoped) -> Scope:
        """Each part comes from the first that names it, and else from the constructor."""
        settings = self.settings
        user_id, agent_id, project = (
            getattr(next((g for g in given if part in g.model_fields_set), settings), part)
            for part in ("user_id", "agent_id", "project")
        )
        if user_id is None and settings.require_user:
            raise InvalidInputError(Message("error_user_required"))
        return Scope(user_id or DEFAULT_USER, agent_id, project)

    async def batch(
        self, memories: Iterable[NewMemory], shared: Scoped
    ) -> list[tuple[Scope, NewMemory]]:
        """Reads the iterable on the caller's thread, to which a generator may be bound."""
        if not isinstance(memories, Iterable):
            raise InvalidInputError(Message("error_not_new_memory", what=type(memories).__name__))
        items = []
        for count, new in enumerate(memories, 1):
            if count > MAX_BATCH:
                raise InvalidInputError(Message("error_batch_too_large", limit=MAX_BATCH))
            if not isinstance(new, NewMemory):
                raise InvalidInputError(Message("error_not_new_memory", what=type(new).__name__))
            items.append((self.scope(new, shared), new))
            if count % _ITEMS_BETWEEN_YIELDS == 0:
                await anyio.lowlevel.checkpoint()
        return items

    async def runtime(self) -> "Runtime":
        return self._slot().runtime or await in_thread(self._open)

    async def call(self, blocking: Callable[["Runtime"], T]) -> T:
        runtime = await self.runtime()
        runtime.usage.touch()
        return await in_thread(blocking, runtime)

    async def write(self, blocking: Callable[["Runtime"], T]) -> T:
        """Writes can wait long for a lock, so they get only some of the worker threads."""
        if (turns := _write_turns.get(None)) is None:
            _write_turns.set(turns := anyio.Semaphore(_WRITERS, fast_acquire=True))

        def in_order(runtime: "Runtime") -> T:
            runtime.usage.catch_up()
            return blocking(runtime)

        async with turns:
            return await self.call(in_order)

    async def start(self) -> None:
        """Waits for the engines too. One that is down is no error; one set up wrongly is."""
        self._is_closed = False
        try:
            fleet = (await self.runtime()).fleet
            for name, engine in list(fleet.engines.items()):
                error = await engine.started()
                if isinstance(error, MissingExtraError | SettingsError):
                    if name in fleet.newcomers:
                        await in_thread(fleet.detach, name)
                    raise error
        except BaseException:
            await self.aclose()
            raise

    async def aclose(self) -> None:
        self._is_closed = True
        with anyio.CancelScope(shield=True):
            await in_thread(self._slot().close)

    def _slot(self) -> _Slot:
        pid = os.getpid()
        return self._slots.get(pid) or self._slots.setdefault(pid, _Slot())

    def _open(self) -> "Runtime":
        from helixmemory.runtime.runtime import Runtime  # heavy, so kept off the event loop

        slot = self._slot()
        with slot.changing:
            if self._is_closed:
                raise StoreClosedError(Message("error_closed"))
            if slot.runtime is None:
                slot.runtime = Runtime(self.options)
                atexit.register(slot.close)
                weakref.finalize(self, slot.close_soon).atexit = False
            return slot.runtime

"""What every integration takes as its `memory`, and who closes it."""

import os
import threading
from collections.abc import Coroutine
from typing import Any, TypeAlias, TypeVar
from weakref import WeakKeyDictionary

from helixmemory.blocking import Portal
from helixmemory.client import HelixMemory
from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message
from helixmemory.sync import SyncHelixMemory
from helixmemory.types.inputs import Scoped
from helixmemory.types.scope import Scope

T = TypeVar("T")

#: A store, or the home of one. `None` is the default home.
Where: TypeAlias = HelixMemory | SyncHelixMemory | str | os.PathLike[str] | None


_owners: "WeakKeyDictionary[Link, HelixMemory]" = WeakKeyDictionary()
_changing = threading.Lock()


class Link:
    """A store that was handed over is its owner's to close.

    Hosts build an integration for each chat, so those with equal settings share one open store,
    and the last to leave closes it.
    """

    def __init__(self, memory: Where) -> None:
        self.portal = Portal()
        if memory is None or isinstance(memory, str | os.PathLike):
            memory = self._shared(HelixMemory(memory))
        self.memory: HelixMemory = memory._target if isinstance(memory, SyncHelixMemory) else memory
        check_store(self.memory)

    def run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        return self.portal.run(coroutine)

    async def aclose(self) -> None:
        if self._leave():
            await self.memory.aclose()

    def close(self) -> None:
        if self._leave():
            self.run(self.memory.aclose())
        self.portal.stop()

    def _shared(self, new: HelixMemory) -> HelixMemory:
        with _changing:
            alike = (m for m in list(_owners.values()) if m._handle.options == new._handle.options)
            _owners[self] = next(alike, new)
            return _owners[self]

    def _leave(self) -> bool:
        """Whether it was the last of the store's owners."""
        with _changing:
            return _owners.pop(self, None) is not None and self.memory not in _owners.values()


def check_store(memory: object) -> None:
    """What `connect` gives lacks the small objects, and cannot look across users."""
    if not isinstance(memory, HelixMemory):
        raise InvalidInputError(Message("error_host_store", what=type(memory).__name__))


def scope_of(memory: HelixMemory, **who: Any) -> Scope:
    """With the store's own defaults filled in."""
    return memory._handle.scope(Scoped.of(**who))

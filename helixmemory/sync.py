"""`SyncHelixMemory`: the same calls, blocking."""

import builtins
import os
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, Self

from helixmemory.admin.engines import SyncEngines
from helixmemory.admin.lifecycle import SyncLifecycle
from helixmemory.admin.transfer import SyncTransfer
from helixmemory.admin.users import SyncUsers
from helixmemory.admin.wiki import SyncWiki
from helixmemory.blocking import Blocking, Portal, blocking
from helixmemory.client import HelixMemory
from helixmemory.context.blocks import SyncBlocks
from helixmemory.context.conversation import SyncConversation
from helixmemory.context.dates import SyncDates
from helixmemory.context.diary import SyncDiary
from helixmemory.context.letters import SyncLetters
from helixmemory.context.people import SyncPeople
from helixmemory.context.sticky import SyncSticky
from helixmemory.context.tide import SyncTide
from helixmemory.types.checks import MAX_BATCH
from helixmemory.types.inputs import UNSET, NewMemory, Unset
from helixmemory.types.memory import Memory

if TYPE_CHECKING:
    from prometheus_client import CollectorRegistry

    from helixmemory.backends.base import Backend
    from helixmemory.inference.embedder import Embedder
    from helixmemory.settings.endpoint import Endpoint


class SyncHelixMemory(Blocking):
    """Takes the arguments of `HelixMemory`. Safe in any thread, and inside a running loop."""

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        backends: "Sequence[str | Backend] | None" = None,
        embedder: "str | os.PathLike[str] | Endpoint | Embedder | None" = None,
        classifier: Callable[[str], str | None] | None = None,
        registry: "CollectorRegistry | None" = None,
        **settings: Any,
    ) -> None:
        memory = HelixMemory(
            home,
            backends=backends,
            embedder=embedder,
            classifier=classifier,
            registry=registry,
            **settings,
        )
        super().__init__(memory, Portal())
        self.users = SyncUsers(memory.users, self._portal)
        self.engines = SyncEngines(memory.engines, self._portal)
        self.lifecycle = SyncLifecycle(memory.lifecycle, self._portal)
        self.wiki = SyncWiki(memory.wiki, self._portal)
        self.transfer = SyncTransfer(memory.transfer, self._portal)
        self.context = SyncConversation(memory.context, self._portal)
        self.blocks = SyncBlocks(memory.blocks, self._portal)
        self.people = SyncPeople(memory.people, self._portal)
        self.dates = SyncDates(memory.dates, self._portal)
        self.letters = SyncLetters(memory.letters, self._portal)
        self.sticky = SyncSticky(memory.sticky, self._portal)
        self.diary = SyncDiary(memory.diary, self._portal)
        self.tide = SyncTide(memory.tide, self._portal)

    def __enter__(self) -> Self:
        try:
            self._portal.run(self._target.__aenter__())
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._portal.run(self._target.aclose())
        self._portal.stop()

    def add_many(
        self,
        memories: Iterable[NewMemory],
        *,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> builtins.list[Memory]:
        """Stores up to 10,000, all or nothing, and gives one memory for each, in order."""
        if isinstance(memories, Iterable):  # a generator may be bound to this thread
            memories = builtins.list(islice(memories, MAX_BATCH + 1))
        adding = HelixMemory.add_many(
            self._target, memories, user_id=user_id, agent_id=agent_id, project=project
        )
        return self._portal.run(adding)

    add = blocking(HelixMemory.add)
    search = blocking(HelixMemory.search)
    get = blocking(HelixMemory.get)
    update = blocking(HelixMemory.update)
    delete = blocking(HelixMemory.delete)
    list = blocking(HelixMemory.list)
    history = blocking(HelixMemory.history)
    recall = blocking(HelixMemory.recall)
    wake = blocking(HelixMemory.wake)
    flush = blocking(HelixMemory.flush)
    erase = blocking(HelixMemory.erase)
    consolidate = blocking(HelixMemory.consolidate)
    health = blocking(HelixMemory.health)

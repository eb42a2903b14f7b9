"""`memory.sticky`."""

from helixmemory.blocking import Blocking, blocking
from helixmemory.context.keeping import sticky
from helixmemory.runtime.handle import Handle
from helixmemory.types.inputs import UNSET, Scoped, Unset, arguments
from helixmemory.types.keepsakes import Author, StickyNote, StickyRequest


class Sticky:
    """A note for the next turn, which `recall` or `wake` gives once."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    async def set(
        self,
        content: str,
        *,
        session_id: str | None = None,
        source: Author | None = None,
        private: bool = False,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> StickyNote | None:
        """Replaces the note that is waiting. An empty one clears it.

        With a `session_id`, other conversations pass it by.
        """
        asked = StickyRequest.of(**arguments(locals()))
        scope = self._handle.scope(asked)
        return await self._handle.write(lambda store: sticky.stick(store, scope, asked))

    async def get(
        self,
        *,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> StickyNote | None:
        """The note that is waiting. Looking does not use it up."""
        scope = self._handle.scope(Scoped.of(**arguments(locals())))
        return await self._handle.call(lambda store: sticky.waiting(store, scope))


class SyncSticky(Blocking):
    set = blocking(Sticky.set)
    get = blocking(Sticky.get)

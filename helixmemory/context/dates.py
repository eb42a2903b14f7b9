"""`memory.dates`."""

import builtins

from helixmemory.blocking import Blocking, blocking
from helixmemory.context.keeping import calendar
from helixmemory.runtime.handle import Handle
from helixmemory.store import When
from helixmemory.types.inputs import UNSET, Reference, Unset, arguments
from helixmemory.types.keepsakes import Author, DateRequest, KeptDate, ListRequest


class Dates:
    """Days to keep in mind, which head recall from two weeks out."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    async def add(
        self,
        what: str,
        on: When,
        *,
        yearly: bool = False,
        source: Author | None = None,
        private: bool = False,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> KeptDate:
        """`on` is a day, or a time, in the user's time zone. Adding it twice keeps one."""
        asked = DateRequest.of(**arguments(locals()))
        scope = self._handle.scope(asked)
        return await self._handle.write(lambda store: calendar.add(store, scope, asked))

    async def list(
        self,
        *,
        include_past: bool = False,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> builtins.list[KeptDate]:
        """Soonest first, from yesterday on."""
        asked = ListRequest.of(**arguments(locals()))
        scope = self._handle.scope(asked)
        return await self._handle.call(lambda store: calendar.listed(store, scope, asked))

    async def delete(
        self,
        id: str,
        *,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> None:
        """Raises `NotFoundError`."""
        scope = self._handle.scope(Reference.of(**arguments(locals())))
        await self._handle.write(lambda store: calendar.delete(store, scope, id))


class SyncDates(Blocking):
    add = blocking(Dates.add)
    list = blocking(Dates.list)
    delete = blocking(Dates.delete)

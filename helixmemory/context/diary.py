"""`memory.diary`."""

import builtins

from helixmemory.blocking import Blocking, blocking
from helixmemory.context.keeping import journal
from helixmemory.runtime.handle import Handle
from helixmemory.store import When
from helixmemory.types.inputs import UNSET, Unset, arguments
from helixmemory.types.keepsakes import Author, DiaryEntry, ListRequest, NoteRequest


class Diary:
    """Diary entries, and the agent's small observations about the user."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    async def write(
        self,
        content: str,
        *,
        title: str | None = None,
        occurred_at: When | None = None,
        source: Author | None = None,
        private: bool = False,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> DiaryEntry:
        asked = NoteRequest.of(**arguments(locals()))
        scope = self._handle.scope(asked)
        return await self._handle.write(lambda store: journal.write(store, scope, asked))

    async def observe(
        self,
        content: str,
        *,
        private: bool = False,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> DiaryEntry:
        """Something that the agent noticed. `list` leaves it out unless asked."""
        asked = NoteRequest.of(**arguments(locals()))
        scope = self._handle.scope(asked)
        return await self._handle.write(lambda store: journal.observe(store, scope, asked))

    async def list(
        self,
        *,
        include_observations: bool = False,
        since: When | None = None,
        until: When | None = None,
        limit: int = 100,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> builtins.list[DiaryEntry]:
        """The latest day first. Observations are left out unless asked for."""
        asked = ListRequest.of(**arguments(locals()))
        scope = self._handle.scope(asked)
        return await self._handle.call(lambda store: journal.listed(store, scope, asked))


class SyncDiary(Blocking):
    write = blocking(Diary.write)
    observe = blocking(Diary.observe)
    list = blocking(Diary.list)

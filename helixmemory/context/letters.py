"""`memory.letters`."""

import builtins

from helixmemory.blocking import Blocking, blocking
from helixmemory.context.keeping import mail
from helixmemory.runtime.handle import Handle
from helixmemory.types.inputs import UNSET, Unset, arguments
from helixmemory.types.keepsakes import (
    Author,
    DeleteRequest,
    Letter,
    ListRequest,
    NoteRequest,
    ReadRequest,
)


class Letters:
    """Letters to the next conversation."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    async def write(
        self,
        content: str,
        *,
        title: str | None = None,
        session_id: str | None = None,
        source: Author | None = None,
        private: bool = False,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> Letter:
        """Kept word for word. The conversation `session_id`, which wrote it, is not given it."""
        asked = NoteRequest.of(**arguments(locals()))
        scope = self._handle.scope(asked)
        return await self._handle.write(lambda store: mail.write(store, scope, asked))

    async def list(
        self,
        *,
        unread: bool = False,
        limit: int = 100,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> builtins.list[Letter]:
        """Newest first. This never marks a letter as read."""
        asked = ListRequest.of(**arguments(locals()))
        scope = self._handle.scope(asked)
        return await self._handle.call(lambda store: mail.listed(store, scope, asked))

    async def read(
        self,
        id: str | None = None,
        *,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> builtins.list[Letter]:
        """The agent reads one letter, or all that are unread, oldest first. They are marked."""
        scope = self._handle.scope(ReadRequest.of(**arguments(locals())))
        return await self._handle.write(lambda store: mail.read(store, scope, id))

    async def delete(
        self,
        id: str,
        *,
        source: Author | None = None,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> None:
        """The agent cannot delete the user's letter. Raises `NotFoundError`."""
        asked = DeleteRequest.of(**arguments(locals()))
        scope = self._handle.scope(asked)
        await self._handle.write(lambda store: mail.delete(store, scope, asked))


class SyncLetters(Blocking):
    write = blocking(Letters.write)
    list = blocking(Letters.list)
    read = blocking(Letters.read)
    delete = blocking(Letters.delete)

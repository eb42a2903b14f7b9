"""`memory.people`."""

import builtins
from collections.abc import Sequence

from helixmemory.blocking import Blocking, blocking
from helixmemory.context.keeping import cards
from helixmemory.runtime.handle import Handle
from helixmemory.types.inputs import UNSET, Scoped, Unset, arguments
from helixmemory.types.keepsakes import Author, CardRequest, NameRequest, Person


class People:
    """Cards that come up when a message names someone."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    async def set(
        self,
        name: str,
        *,
        aliases: Sequence[str] | None = None,
        who: str | None = None,
        remember: str | None = None,
        impression: str | None = None,
        source: Author | None = None,
        private: bool = False,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> Person:
        """Makes a card, or changes the given fields of one. An empty value clears its field.

        The agent cannot change what the user wrote, and only the agent writes an `impression`.
        """
        asked = CardRequest.of(**arguments(locals()))
        scope = self._handle.scope(asked)
        return await self._handle.write(lambda store: cards.set(store, scope, asked))

    async def get(
        self,
        name: str,
        *,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> Person | None:
        """By name or alias."""
        asked = NameRequest.of(**arguments(locals()))
        scope = self._handle.scope(asked)
        return await self._handle.call(lambda store: cards.get(store, scope, asked.name))

    async def list(
        self,
        *,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> builtins.list[Person]:
        scope = self._handle.scope(Scoped.of(**arguments(locals())))
        return await self._handle.call(lambda store: cards.listed(store, scope))

    async def delete(
        self,
        name: str,
        *,
        source: Author | None = None,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> None:
        """The agent cannot delete a card that the user wrote on. Raises `NotFoundError`."""
        asked = NameRequest.of(**arguments(locals()))
        scope = self._handle.scope(asked)
        await self._handle.write(lambda store: cards.delete(store, scope, asked))


class SyncPeople(Blocking):
    set = blocking(People.set)
    get = blocking(People.get)
    list = blocking(People.list)
    delete = blocking(People.delete)

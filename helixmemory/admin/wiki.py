"""`memory.wiki`."""

import builtins
from typing import TYPE_CHECKING

from helixmemory.blocking import Blocking, blocking
from helixmemory.runtime.handle import Handle
from helixmemory.types.enrichment import WikiPage, WikiRequest
from helixmemory.types.inputs import UNSET, Unset, arguments

if TYPE_CHECKING:
    from helixmemory.lifecycle.enrichment.shelf import Shelf
    from helixmemory.runtime.runtime import Runtime


class Wiki:
    """A page for each recurring topic, which a chat model writes during consolidation."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    async def list(
        self,
        *,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> builtins.list[WikiPage]:
        """Every page that the reader may see, by topic."""
        scope = self._handle.scope(WikiRequest.of(**arguments(locals())))
        return await self._handle.call(lambda store: _shelf(store).pages(scope))

    async def get(
        self,
        topic: str,
        *,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> WikiPage | None:
        """By topic or by id. Of several on one topic, the one nearest to the reader's scope."""
        scope = self._handle.scope(WikiRequest.of(**arguments(locals())))
        return await self._handle.call(lambda store: _shelf(store).page(scope, topic))

    async def markdown(
        self,
        topic: str | None = None,
        *,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> str:
        """One page or all, with the sources as footnotes. Raises `NotFoundError` for a topic."""
        scope = self._handle.scope(WikiRequest.of(**arguments(locals())))
        return await self._handle.call(lambda store: _shelf(store).markdown(scope, topic))


def _shelf(store: "Runtime") -> "Shelf":
    from helixmemory.lifecycle.enrichment.shelf import Shelf  # loaded by now, with the runtime

    return Shelf(store.ledger)


class SyncWiki(Blocking):
    list = blocking(Wiki.list)
    get = blocking(Wiki.get)
    markdown = blocking(Wiki.markdown)

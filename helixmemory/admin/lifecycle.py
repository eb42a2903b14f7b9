"""`memory.lifecycle`."""

from collections.abc import Sequence

from helixmemory.blocking import Blocking, blocking
from helixmemory.runtime.handle import Handle
from helixmemory.store import When
from helixmemory.types.inputs import UNSET, Reference, Revision, Unset, arguments
from helixmemory.types.lifecycle import (
    Event,
    EventsRequest,
    FeedbackRequest,
    InvalidateRequest,
    Order,
    Overview,
    OverviewRequest,
    PruneReport,
    PruneRequest,
    RelatedRequest,
    Standing,
    State,
    SupersedeRequest,
    TimelineRequest,
    UndoRequest,
)
from helixmemory.types.memory import Memory


class Lifecycle:
    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    async def standing(
        self,
        id: str,
        *,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> Standing:
        """How strong and how credible a memory is. Raises `NotFoundError`."""
        scope = self._handle.scope(Reference.of(**arguments(locals())))
        return await self._handle.call(lambda store: store.reviewer.standing(scope, id))

    async def overview(
        self,
        *,
        state: State | None = None,
        order: Order = "date",
        descending: bool = True,
        limit: int = 100,
        offset: int = 0,
        include_past: bool = False,
        kinds: Sequence[str] | None = None,
        forms: Sequence[str | None] | None = None,
        tags: Sequence[str] | None = None,
        written_by: str | None = None,
        pinned: bool | None = None,
        resolved: bool | None = None,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> Overview:
        """Memories with their standing, and how many are strong, fading and faded."""
        asked = OverviewRequest.of(**arguments(locals()))
        scope = self._handle.scope(asked)
        return await self._handle.call(lambda store: store.reviewer.overview(scope, asked))

    async def timeline(
        self,
        entity: str,
        *,
        limit: int = 100,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> list[Memory]:
        """What has been said of a person or thing, oldest first, the superseded included."""
        scope = self._handle.scope(TimelineRequest.of(**arguments(locals())))
        return await self._handle.call(lambda store: store.reviewer.timeline(scope, entity, limit))

    async def related(
        self,
        id: str,
        *,
        limit: int = 20,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> list[Memory]:
        """Memories that name the same people or things, as of the last consolidation."""
        scope = self._handle.scope(RelatedRequest.of(**arguments(locals())))
        return await self._handle.call(lambda store: store.reviewer.related(scope, id, limit))

    async def events(
        self,
        id: str | None = None,
        *,
        limit: int = 100,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> list[Event]:
        """What was merged, superseded or revived, and why: newest first, of one or of all."""
        scope = self._handle.scope(EventsRequest.of(**arguments(locals())))
        return await self._handle.call(lambda store: store.reviewer.events(scope, id, limit))

    async def pin(
        self,
        id: str,
        *,
        pinned: bool = True,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> Memory:
        """A pinned memory never fades, is never superseded unasked, and is shown on waking."""
        return await self._revise(Revision.of(**arguments(locals())))

    async def resolve(
        self,
        id: str,
        *,
        resolved: bool = True,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> Memory:
        """Closes an open matter or, with `resolved=False`, opens one."""
        return await self._revise(Revision.of(**arguments(locals())))

    async def revive(
        self,
        id: str,
        *,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> Memory:
        """Makes a faded, superseded or expired memory current, and restarts its clock."""
        scope = self._handle.scope(Reference.of(**arguments(locals())))
        return await self._handle.write(lambda store: store.curator.revive(scope, id))

    async def feedback(
        self,
        id: str,
        *,
        helpful: bool,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> Standing:
        """Moves the credibility of the memory and of its source. Praise also reinforces."""
        scope = self._handle.scope(FeedbackRequest.of(**arguments(locals())))
        await self._handle.write(lambda store: store.curator.feedback(scope, id, helpful))
        return await self._handle.call(lambda store: store.reviewer.standing(scope, id))

    async def supersede(
        self,
        id: str,
        *,
        by: str,
        reason: str | None = None,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> Memory:
        """Ends a memory at the time from which the newer one, `by`, holds."""
        scope = self._handle.scope(SupersedeRequest.of(**arguments(locals())))
        return await self._handle.write(
            lambda store: store.curator.supersede(scope, id, by, reason)
        )

    async def invalidate(
        self,
        id: str,
        *,
        at: When | None = None,
        reason: str | None = None,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> Memory:
        """Says that a memory stopped being true, by default now. A time to come is an expiry."""
        asked = InvalidateRequest.of(**arguments(locals()))
        scope = self._handle.scope(asked)
        return await self._handle.write(lambda store: store.curator.invalidate(scope, asked))

    async def undo(
        self,
        number: int,
        *,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> Memory:
        """Takes an event back for good, and gives the memory that it restores."""
        scope = self._handle.scope(UndoRequest.of(**arguments(locals())))
        return await self._handle.write(lambda store: store.curator.undo(scope, number))

    async def prune(
        self,
        *,
        below: float = 0.05,
        dry_run: bool = False,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> PruneReport:
        """Deletes the memories weaker than `below`, but none that is keyed, open or cited."""
        scope = self._handle.scope(PruneRequest.of(**arguments(locals())))
        await self._handle.call(lambda store: store.usage.flush())
        return await self._handle.write(
            lambda store: store.curator.prune(scope, below, dry_run=dry_run)
        )

    async def _revise(self, revision: Revision) -> Memory:
        scope = self._handle.scope(revision)
        return await self._handle.write(lambda store: store.writer.update(scope, revision))


class SyncLifecycle(Blocking):
    standing = blocking(Lifecycle.standing)
    overview = blocking(Lifecycle.overview)
    timeline = blocking(Lifecycle.timeline)
    related = blocking(Lifecycle.related)
    events = blocking(Lifecycle.events)
    pin = blocking(Lifecycle.pin)
    resolve = blocking(Lifecycle.resolve)
    revive = blocking(Lifecycle.revive)
    feedback = blocking(Lifecycle.feedback)
    supersede = blocking(Lifecycle.supersede)
    invalidate = blocking(Lifecycle.invalidate)
    undo = blocking(Lifecycle.undo)
    prune = blocking(Lifecycle.prune)

"""`memory.engines`."""

from helixmemory.admin import chores
from helixmemory.blocking import Blocking, blocking
from helixmemory.runtime.handle import Handle
from helixmemory.types.inputs import UNSET, Listing, Reference, Scoped, Unset
from helixmemory.types.reports import AdoptionReport, Delivery, Findings, Progress, SyncReport


class Engines:
    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    async def findings(
        self,
        id: str,
        *,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> Findings:
        """Which engines hold a memory, and what they derived from it. Raises `NotFoundError`."""
        reference = Reference.of(id=id, user_id=user_id, agent_id=agent_id, project=project)
        scope = self._handle.scope(reference)
        return await self._handle.call(lambda store: store.browser.findings(scope, id))

    async def problems(self, *, limit: int = 100) -> list[Delivery]:
        """The deliveries that are parked, or that an engine took with a warning."""
        limit = Listing(limit=limit).limit
        return await self._handle.call(lambda store: store.ledger.outbox.problems(limit))

    async def retry(self, name: str | None = None) -> int:
        """Queues those deliveries again, and gives their number."""
        return await self._handle.call(lambda store: store.fleet.retry(name))

    async def detach(self, name: str) -> None:
        """Stops queueing for an engine. An embedded one's files go; a server keeps its copies."""
        await self._handle.call(lambda store: store.fleet.detach(name))

    async def sync(
        self, name: str | None = None, *, progress: Progress | None = None
    ) -> dict[str, SyncReport]:
        """Fills a new or emptied engine from the ledger, and repairs drift.

        Without a `name` it does all, and reports any that it cannot reach instead of raising.
        """
        return await chores.sync(await self._handle.runtime(), name, progress)

    async def adopt(
        self,
        name: str,
        *,
        source: str | None = None,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
        progress: Progress | None = None,
    ) -> AdoptionReport:
        """Copies in what others wrote to an engine, and leaves the originals alone.

        Call it again to follow what has been added or edited there since. `user_id` owns the
        originals that name no user.
        """
        scope = self._handle.scope(Scoped.of(user_id=user_id, agent_id=agent_id, project=project))
        return await chores.adopt(await self._handle.runtime(), name, source, scope, progress)


class SyncEngines(Blocking):
    findings = blocking(Engines.findings)
    problems = blocking(Engines.problems)
    retry = blocking(Engines.retry)
    detach = blocking(Engines.detach)
    sync = blocking(Engines.sync)
    adopt = blocking(Engines.adopt)

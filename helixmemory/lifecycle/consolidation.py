"""Consolidation: tidying, then the chat model's work, then each engine's own step."""

import math
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial

import anyio

from helixmemory.backends.engine import Engine
from helixmemory.concurrency import in_thread
from helixmemory.i18n import Translator
from helixmemory.ledger.ledger import Ledger
from helixmemory.ledger.rows import digest
from helixmemory.lifecycle.engine_steps import EngineSteps
from helixmemory.lifecycle.enrichment import Enricher
from helixmemory.lifecycle.explaining import explained
from helixmemory.lifecycle.leasing import alone
from helixmemory.lifecycle.tidying import Tidying
from helixmemory.lifecycle.usage import Usage
from helixmemory.settings.model import Settings
from helixmemory.types.lifecycle import ConsolidationReport
from helixmemory.types.reports import Progress
from helixmemory.types.scope import Scope
from helixmemory.writing.writer import Writer

_COURTESY = 0.05  # seconds left to foreground work between two steps


@dataclass(frozen=True)
class Run:
    user_id: str
    engines: Callable[[], Awaitable[Sequence[Engine]]]
    dry_run: bool = False
    timeout: float | None = None
    progress: Progress | None = None
    is_unasked: bool = False  # then it stops as soon as the store is in use again


@dataclass(frozen=True)
class Consolidator:
    ledger: Ledger
    writer: Writer
    usage: Usage
    enricher: Enricher
    engine_steps: EngineSteps
    settings: Settings
    translator: Translator

    async def run(self, run: Run) -> ConsolidationReport:
        if run.dry_run:
            return await self._run(run)
        job = f"consolidation {digest(run.user_id).hex()}"
        report = await alone(self.ledger.jobs, job, partial(self._run, run))
        return report or ConsolidationReport(status="held_elsewhere")

    async def _run(self, run: Run) -> ConsolidationReport:
        pace = _Pace(self.usage, run)
        await in_thread(self.usage.flush)
        tidying = await in_thread(
            partial(Tidying, self.ledger, self.writer.comparer, run.user_id, dry_run=run.dry_run)
        )
        while await pace.may_go_on() and await in_thread(tidying.examine_more):
            if run.progress:
                run.progress(tidying.report.examined, None)
        if not pace.has_stopped:
            await in_thread(self._sweep, tidying)
        self.writer.on_commit()
        report = await in_thread(self._explained, tidying.finished(), run.user_id)
        llm = await self.enricher.run(run.user_id, dry_run=run.dry_run, may_go_on=pace.may_go_on)
        engines = {}
        if not run.dry_run and (report.examined or not run.is_unasked) and await pace.may_go_on():
            engines = await self.engine_steps.run(await run.engines(), run.user_id, pace.left())
        if not (run.dry_run or pace.has_stopped or (llm and llm.pending)):
            await in_thread(self.ledger.upkeep.mark_done, run.user_id, tidying.head.change)
        status = "interrupted" if pace.has_stopped else "ok"
        return report.model_copy(update={"status": status, "enrichment": llm, "engines": engines})

    def _explained(self, report: ConsolidationReport, user_id: str) -> ConsolidationReport:
        events = explained(report.events, Scope(user_id), self.ledger.queries, self.translator)
        return report.model_copy(update={"events": events})

    def _sweep(self, tidying: Tidying) -> None:
        tidying.count_faded()
        tidying.apply_retention(self.settings)
        report = tidying.report
        if not report.dry_run and report.episodes_removed + report.versions_removed:
            self.writer.on_destroy()


class _Pace:
    def __init__(self, usage: Usage, run: Run) -> None:
        self.has_stopped = False
        self._usage = usage
        self._is_unasked = run.is_unasked
        self._started = self._last_asked = time.monotonic()
        self._deadline = self._started + (math.inf if run.timeout is None else run.timeout)

    async def may_go_on(self) -> bool:
        is_busy = self._usage.last_call > self._last_asked
        self._last_asked = time.monotonic()
        self.has_stopped |= (is_busy and self._is_unasked) or self._last_asked > self._deadline
        if is_busy and not self.has_stopped:
            await anyio.sleep(_COURTESY)
        return not self.has_stopped

    def left(self) -> float | None:
        return None if self._deadline == math.inf else max(self._deadline - time.monotonic(), 0)

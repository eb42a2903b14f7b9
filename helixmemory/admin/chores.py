"""The long jobs on engines: sync, adoption and consolidation."""

from contextlib import suppress
from typing import TYPE_CHECKING

from helixmemory.admin.flushing import flush
from helixmemory.concurrency import in_thread
from helixmemory.errors import BackendError, FlushTimeoutError
from helixmemory.types.lifecycle import ConsolidateRequest, ConsolidationReport
from helixmemory.types.reports import AdoptionReport, Progress, SyncReport
from helixmemory.types.scope import Scope

if TYPE_CHECKING:
    from helixmemory.backends.engine import Engine
    from helixmemory.runtime.runtime import Runtime


async def sync(
    runtime: "Runtime", name: str | None, progress: Progress | None
) -> dict[str, SyncReport]:
    fleet = runtime.fleet
    if name is None:
        queued = {e.name: await _repair_if_up(runtime, e) for e in list(fleet.engines.values())}
    else:
        queued = {name: await runtime.queue_repairs(fleet.loaded(name))}
    reached = [name for name, report in queued.items() if report.status == "ok"]
    await flush(runtime, None, progress, only=reached)
    backlogs = await in_thread(fleet.backlogs)
    return {
        name: report.model_copy(update={"parked": backlogs[name].parked})
        for name, report in queued.items()
    }


async def _repair_if_up(runtime: "Runtime", engine: "Engine") -> SyncReport:
    try:
        return await runtime.queue_repairs(engine)
    except BackendError as error:
        detail = runtime.translator.render(error.message)
        return SyncReport(
            status="error" if await engine.is_ours() else "held_elsewhere", detail=detail
        )


async def adopt(
    runtime: "Runtime", name: str, source: str | None, scope: Scope, progress: Progress | None
) -> AdoptionReport:
    return await runtime.adoption(runtime.fleet.loaded(name), scope).run(source, progress)


async def consolidate(
    runtime: "Runtime", user_id: str, asked: ConsolidateRequest, progress: Progress | None
) -> ConsolidationReport:
    from helixmemory.lifecycle.consolidation import Run  # loaded by now, with the runtime

    async def caught_up() -> "list[Engine]":
        engines = list(runtime.fleet.engines.values())
        up = [engine.name for engine in engines if runtime.fleet.trouble(engine.name) is None]
        with suppress(FlushTimeoutError):  # an engine that is behind works on what it has
            await flush(runtime, runtime.settings.startup_timeout, only=up)
        return engines

    run = Run(user_id, caught_up, asked.dry_run, asked.timeout, progress)
    return await runtime.consolidator.run(run)

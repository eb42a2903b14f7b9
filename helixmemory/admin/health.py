"""Asks every backend how it is."""

from contextlib import aclosing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from helixmemory.admin.advice import advise
from helixmemory.concurrency import gather, in_thread
from helixmemory.errors import BackendError
from helixmemory.i18n import Message
from helixmemory.types.reports import BackendHealth, Backlog, Health, JudgeHealth
from helixmemory.types.results import LOCAL

if TYPE_CHECKING:
    from helixmemory.runtime.runtime import Runtime


async def health(runtime: "Runtime", *, thorough: bool) -> Health:
    await in_thread(runtime.ledger.database.require_in_place)
    advice = await in_thread(advise, runtime) if thorough else []
    if runtime.judge and (thorough or runtime.judge.problem):
        await in_thread(runtime.judge.preload)
    backlogs = await in_thread(partial(runtime.fleet.backlogs, with_warnings=True))
    checks = [partial(_of_engine, runtime, name, backlog) for name, backlog in backlogs.items()]
    engines = dict(zip(backlogs, await gather(checks), strict=True))
    for name, found in engines.items():
        if thorough and found.status == "ok" and (loss := await _loss(runtime, name)):
            detail = runtime.translator.render(loss)
            engines[name] = found.model_copy(update={"status": "error", "detail": detail})
    return await in_thread(_summary, runtime, engines, advice)


def _summary(
    runtime: "Runtime", engines: dict[str, BackendHealth], advice: list[Message]
) -> Health:
    embedder, say, home = runtime.embedder, runtime.translator, runtime.settings.home
    problem = embedder.problem if embedder else None
    local = BackendHealth(
        status="keywords_only" if problem else "ok",
        detail=problem and say.render(problem),
        backlog=Backlog(pending=runtime.reencoder.outdated()),
    )
    return Health(
        home=str(home) if isinstance(home, Path) else runtime.ledger.database.name,
        model=embedder.name if embedder else None,
        memories=runtime.ledger.queries.count(),
        backends={LOCAL: local, **engines},
        routes=runtime.ledger.catalog.routing()["table"],
        advice=[say.render(message) for message in advice],
        judge=_of_judge(runtime),
    )


def _of_judge(runtime: "Runtime") -> JudgeHealth:
    if (judge := runtime.judge) is None:
        return JudgeHealth(status="off")
    return JudgeHealth(
        status="unavailable" if judge.problem else "ok",
        detail=judge.problem and runtime.translator.render(judge.problem),
        pending=runtime.judge_queue.pending(),
    )


async def _of_engine(runtime: "Runtime", name: str, backlog: Backlog) -> BackendHealth:
    say, engine = runtime.translator, runtime.fleet.engines.get(name)
    if engine is None:
        return BackendHealth(status="not_loaded", detail=say("detail_not_loaded"), backlog=backlog)
    status, detail = await engine.condition()
    is_stuck = name in runtime.fleet.host_files.stranded or (status == "ok" and backlog.pending)
    if is_stuck and (trouble := runtime.fleet.trouble(name)):
        status, detail = "error", trouble
    return BackendHealth(
        status=status,
        detail=detail and say.render(detail),
        read_breaker=engine.reads.state,
        write_breaker=engine.writes.state,
        backlog=backlog,
    )


async def _loss(runtime: "Runtime", name: str) -> Message | str | None:
    """An engine whose disk was replaced still answers, so it is asked for one user's memories."""
    from helixmemory.backends.base import offers  # loaded by now, with the runtime

    engine = runtime.fleet.engines[name]
    user_id = await in_thread(runtime.ledger.outbox.first_recipient, name)
    if user_id is None or not offers(engine.backend, "scan"):
        return None
    try:
        async with aclosing(engine.pages(lambda backend: backend.scan(user_id))) as pages:
            return None if await anext(pages, None) else Message("detail_emptied", name=name)
    except BackendError as error:
        return error.message

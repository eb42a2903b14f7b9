"""The commands on the store and its engines."""

import time
from typing import Any

import click

from helixmemory.cli.session import Session, given, option, subcommand
from helixmemory.cli.terminal import progress_bar
from helixmemory.errors import BackendError, InvalidInputError, StoreUnavailableError
from helixmemory.i18n import Message
from helixmemory.sync import SyncHelixMemory
from helixmemory.types.memory import Kind
from helixmemory.types.reports import AdoptionReport, BackendHealth, Health
from helixmemory.types.results import LOCAL


@subcommand("status")
def status(session: Session) -> None:
    with session.store() as store:
        health = store.health()
    session.show(health, lambda: _print_health(session, health))


@subcommand("doctor")
def doctor(session: Session) -> int:
    with session.store() as store:
        health = store.health(thorough=True)
        problems = store.engines.problems(limit=20)

    def for_people() -> None:
        _print_health(session, health)
        if problems:
            rows = [(p.memory_id, p.backend, p.status, p.detail) for p in problems]
            session.table("id backend status detail", rows)
        for advice in health.advice:
            session.tell("cli_advice", text=advice)
        session.tell("cli_healthy" if health.ok else "cli_unhealthy")

    session.show(health, for_people)
    return 0 if health.ok else 1


def _print_health(session: Session, health: Health) -> None:
    def row(name: str, backend: BackendHealth) -> tuple[object, ...]:
        kinds = [kind for kind, engines in health.routes.items() if name in engines]
        has_all = name == LOCAL or len(kinds) == len(Kind)
        held = session.say("cli_all_kinds") if has_all else ", ".join(kinds)
        backlog = backend.backlog
        return name, backend.status, backlog.pending, backlog.parked, held, backend.detail

    session.tell("cli_store", location=health.home, count=health.memories)
    session.tell("cli_model", model=health.model or "-")
    judge = health.judge
    session.tell("cli_judge", status=judge.detail or judge.status, pending=judge.pending)
    rows = [row(name, backend) for name, backend in health.backends.items()]
    session.table("backend status pending parked kinds detail", rows)


@subcommand("flush")
@option("--timeout", type=float)
@option("--retry", is_flag=True)
def flush(session: Session, timeout: float | None, retry: bool) -> int:
    with session.store() as store, progress_bar(session.say("cli_delivering")) as progress:
        retried = store.engines.retry() if retry else 0
        store.flush(timeout, progress=progress)
        parked = sum(backend.backlog.parked for backend in store.health().backends.values())
    result = {"retried": retried, "parked": parked}
    session.show(result, lambda: session.tell("cli_flushed", **result))
    return int(parked > 0)


@subcommand("sync")
@click.argument("engine", required=False)
def sync(session: Session, engine: str | None) -> int:
    with session.store(also=engine) as store, progress_bar(session.say("cli_delivering")) as bar:
        reports = store.engines.sync(engine, progress=bar)
    if not reports:
        raise InvalidInputError(Message("cli_no_engines"))
    rows = [(n, r.status, r.checked, r.restored, r.removed, r.parked) for n, r in reports.items()]
    columns = "backend status checked restored removed parked"
    session.show(reports, lambda: session.table(columns, rows))
    for report in reports.values():
        if report.detail:
            session.warn("cli_error", text=report.detail)
    return int(any(report.parked or report.status != "ok" for report in reports.values()))


@subcommand("adopt")
@click.argument("engine")
@option("--source")
@option("--follow", type=click.FloatRange(0, min_open=True), metavar="SECONDS")
def adopt(session: Session, engine: str, source: str | None, follow: float | None) -> int:
    with session.store(also=engine) as store:
        report = _adopt_once(session, store, engine, source)
        _print_adoption(session, report)
        while follow:
            time.sleep(follow)
            try:
                report = _adopt_once(session, store, engine, source)
            except (BackendError, StoreUnavailableError) as error:  # following outlasts an outage
                session.warn("cli_error", text=error.message)
                continue
            if report.added or report.updated:
                _print_adoption(session, report)
    return int(bool(report.refused))


def _adopt_once(
    session: Session, store: SyncHelixMemory, engine: str, source: str | None
) -> AdoptionReport:
    with progress_bar(session.say("cli_adopting")) as progress:
        return store.engines.adopt(engine, source=source, progress=progress)


def _print_adoption(session: Session, report: AdoptionReport) -> None:
    counts: dict[str, Any] = report.model_dump(exclude={"refused"})
    session.show(report, lambda: session.tell("cli_adopted", **counts))
    for id, reason in report.refused.items():
        session.warn("cli_refused", id=id, reason=reason)


@subcommand("detach")
@click.argument("engine")
def detach(session: Session, engine: str) -> None:
    with session.store(engines=False) as store:
        store.engines.detach(engine)
    session.show({"detached": engine}, lambda: session.tell("cli_detached", name=engine))


@subcommand("erase")
@click.argument("user")
@option("--timeout", type=float)
@option("--yes", "-y", is_flag=True)
def erase(session: Session, user: str, yes: bool, **options: Any) -> int:
    store = session.store()
    if not yes:
        session.confirm("cli_confirm_erase", user=repr(user))
    with store:
        reports = store.erase(user, **given(options))
    rows = [(name, report.status, report.detail) for name, report in reports.items()]
    session.show(reports, lambda: session.table("backend status detail", rows))
    return int(any(report.status == "pending" for report in reports.values()))


COMMANDS = (status, doctor, flush, sync, adopt, detach, erase)

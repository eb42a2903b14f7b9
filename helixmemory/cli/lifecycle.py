"""The commands of `memory.lifecycle`, and `consolidate`."""

from collections.abc import Sequence
from typing import Any, get_args

import click

from helixmemory.cli.session import Session, given, option, subcommand
from helixmemory.cli.terminal import excerpt, local_time, one_line, progress_bar
from helixmemory.types.lifecycle import ConsolidationReport, Event, Order, Standing, State
from helixmemory.types.memory import Memory

_limit = option("--limit", "-n", type=int)
_dry_run = option("--dry-run", about="only_report", is_flag=True)
_reason = option("--reason", metavar="TEXT")


@subcommand("pin")
@click.argument("id")
@option("--off", about="unpin", is_flag=True)
def pin(session: Session, id: str, off: bool) -> None:
    with session.store() as store:
        _show_changed(session, store.lifecycle.pin(id, pinned=not off))


@subcommand("resolve")
@click.argument("id")
@option("--reopen", is_flag=True)
def resolve(session: Session, id: str, reopen: bool) -> None:
    with session.store() as store:
        _show_changed(session, store.lifecycle.resolve(id, resolved=not reopen))


@subcommand("revive")
@click.argument("id")
def revive(session: Session, id: str) -> None:
    with session.store() as store:
        _show_changed(session, store.lifecycle.revive(id))


@subcommand("supersede")
@click.argument("id")
@option("--by", about="successor", required=True, metavar="ID")
@_reason
def supersede(session: Session, id: str, by: str, reason: str | None) -> None:
    with session.store() as store:
        _show_changed(session, store.lifecycle.supersede(id, by=by, reason=reason))


@subcommand("invalidate")
@click.argument("id")
@option("--at", about="end", metavar="TIME")
@_reason
def invalidate(session: Session, id: str, at: str | None, reason: str | None) -> None:
    with session.store() as store:
        _show_changed(session, store.lifecycle.invalidate(id, at=at, reason=reason))


@subcommand("undo")
@click.argument("number", type=int)
def undo(session: Session, number: int) -> None:
    with session.store() as store:
        _show_changed(session, store.lifecycle.undo(number))


@subcommand("feedback")
@click.argument("id")
@click.argument("verdict", type=click.Choice(["helpful", "unhelpful"]))
def feedback(session: Session, id: str, verdict: str) -> None:
    with session.store(engines=False) as store:
        standing = store.lifecycle.feedback(id, helpful=verdict == "helpful")
    session.show(standing, lambda: _print_standings(session, [standing]))


@subcommand("standing")
@click.argument("id")
def standing(session: Session, id: str) -> None:
    with session.store(engines=False) as store:
        found = store.lifecycle.standing(id)
    session.show(found, lambda: _print_standings(session, [found]))


@subcommand("overview")
@option("--state", type=click.Choice(get_args(State)))
@option("--order", type=click.Choice(get_args(Order)))
@option("--ascending", "descending", flag_value=False, default=True)
@_limit
def overview(session: Session, **chosen: Any) -> None:
    with session.store(engines=False) as store:
        found = store.lifecycle.overview(**given(chosen))

    def for_people() -> None:
        _print_standings(session, found.items)
        session.tell("cli_states", **{str(state): n for state, n in found.counts.items()})

    session.show(found, for_people)


@subcommand("timeline")
@click.argument("entity")
@_limit
def timeline(session: Session, entity: str, **options: Any) -> None:
    with session.store(engines=False) as store:
        found = store.lifecycle.timeline(entity, **given(options))
    session.show(found, lambda: _print_memories(session, found))


@subcommand("related")
@click.argument("id")
@_limit
def related(session: Session, id: str, **options: Any) -> None:
    with session.store(engines=False) as store:
        found = store.lifecycle.related(id, **given(options))
    session.show(found, lambda: _print_memories(session, found))


@subcommand("events")
@click.argument("id", required=False)
@_limit
def events(session: Session, id: str | None, **options: Any) -> None:
    with session.store(engines=False) as store:
        found = store.lifecycle.events(id, **given(options))
    session.show(found, lambda: _print_events(session, found))


@subcommand("prune")
@option("--below", type=float, default=0.05)
@_dry_run
@option("--yes", "-y", is_flag=True)
def prune(session: Session, below: float, dry_run: bool, yes: bool) -> None:
    with session.store() as store:
        pruning = store.lifecycle.prune(below=below, dry_run=dry_run or not yes)
        if pruning.dry_run and not dry_run and pruning.memories:
            session.confirm("cli_confirm_prune", count=len(pruning.memories))
            pruning = store.lifecycle.prune(below=below)

    def for_people() -> None:
        if pruning.memories:
            _print_memories(session, pruning.memories)
        session.tell("cli_would_prune" if dry_run else "cli_pruned", count=len(pruning.memories))

    session.show(pruning, for_people)


@subcommand("consolidate")
@_dry_run
@option("--timeout", about="time_limit", type=float)
def consolidate(session: Session, **options: Any) -> int:
    with session.store() as store, progress_bar(session.say("cli_consolidating")) as progress:
        report = store.consolidate(progress=progress, **options)
    session.show(report, lambda: _print_consolidation(session, report))
    has_failed = any(step.status == "error" for step in report.engines.values())
    return int(
        has_failed
        or report.status != "ok"
        or bool(report.enrichment and report.enrichment.problems)
    )


def _print_consolidation(session: Session, report: ConsolidationReport) -> None:
    if report.status == "held_elsewhere":
        return session.tell("cli_consolidating_elsewhere")
    if report.events:
        _print_events(session, report.events)
    if rows := [(name, step.status, step.detail) for name, step in report.engines.items()]:
        session.table("backend status detail", rows)
    if report.enrichment:
        session.tell("cli_model_calls", calls=report.enrichment.calls)
        for problem in report.enrichment.problems:
            session.warn("cli_error", text=problem)
    if report.dry_run:
        session.tell("cli_nothing_changed")
    return session.tell("cli_consolidated", changes=len(report.events), **vars(report))


def _show_changed(session: Session, memory: Memory) -> None:
    session.show(memory, lambda: _print_memories(session, [memory]))


def _print_memories(session: Session, memories: Sequence[Memory]) -> None:
    rows = [(m.id, local_time(m.moment), local_time(m.valid_until), excerpt(m)) for m in memories]
    _print(session, "id time until content", rows)


def _print_standings(session: Session, standings: Sequence[Standing]) -> None:
    rows = [
        (
            s.memory.id,
            f"{s.strength:.2f}",
            f"{s.credibility:.2f}",
            local_time(s.last_used_at),
            excerpt(s.memory),
        )
        for s in standings
    ]
    _print(session, "id strength credibility last_used content", rows)


def _print_events(session: Session, events: Sequence[Event]) -> None:
    def action(event: Event) -> str:
        return session.say("cli_undone", action=event.action) if event.undone_at else event.action

    rows = [
        (e.number, local_time(e.at), e.memory_id, action(e), one_line(e.explanation), e.other_id)
        for e in events
    ]
    _print(session, "event time id action reason successor", rows)


def _print(session: Session, columns: str, rows: Sequence[Sequence[object]]) -> None:
    if rows:
        session.table(columns, rows)
    else:
        session.tell("cli_nothing_found")


COMMANDS = (
    *(pin, resolve, revive, supersede, invalidate, undo, feedback),
    *(standing, overview, timeline, related, events, prune, consolidate),
)

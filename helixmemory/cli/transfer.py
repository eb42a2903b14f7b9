"""The commands that move data out and in."""

import io
import logging
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

import click

from helixmemory.cli.session import Session, option, subcommand
from helixmemory.cli.terminal import local_time, printable, progress_bar
from helixmemory.errors import FlushTimeoutError, InvalidInputError
from helixmemory.i18n import Message
from helixmemory.sync import SyncHelixMemory
from helixmemory.types.transfer import DateOrder, ExportFormat, ImportFormat, ImportReport

_STANDARD_STREAM = "-"
_LISTED_USERS = 10


@subcommand("export")
@click.argument("file", default=_STANDARD_STREAM)
@option("--format", type=click.Choice(get_args(ExportFormat)), about="export_format")
def export(session: Session, file: str, format: ExportFormat | None) -> None:
    everyone = session.options.keys().isdisjoint(("user_id", "agent_id", "project"))
    with session.store(engines=False) as store:
        if file == _STANDARD_STREAM:
            _export_to_output(store, format, everyone)
            return
        with progress_bar(session.say("cli_exporting")) as bar:
            report = store.transfer.export(file, format=format, everyone=everyone, progress=bar)
    session.show(report, lambda: session.tell("cli_exported", path=file, **dict(report)))


def _export_to_output(store: SyncHelixMemory, format: ExportFormat | None, everyone: bool) -> None:
    if not sys.stdout.isatty():
        store.transfer.export(sys.stdout.buffer, format=format, everyone=everyone)
        return
    store.transfer.export(shown := io.BytesIO(), format=format, everyone=everyone)
    click.echo(printable(shown.getvalue().decode("utf-8-sig").replace("\r\n", "\n")), nl=False)


@subcommand("import")
@click.argument("sources", nargs=-1, required=True)
@option("--dry-run", is_flag=True, about="only_report")
@option("--format", type=click.Choice(get_args(ImportFormat)), about="import_format")
@option("--encoding", metavar="NAME")
@option("--date-order", type=click.Choice(get_args(DateOrder)))
@option("--column", metavar="NAME")
@option("--confine", is_flag=True)
@option("--new-ids", is_flag=True)
@option("--include-deleted", is_flag=True)
def import_(session: Session, sources: tuple[str, ...], **options: Any) -> int:
    reports = []
    with session.store(engines=not options["dry_run"]) as store:
        for source in sources:
            with _as_file(source) as path, progress_bar(session.say("cli_importing")) as bar:
                reports.append(store.transfer.import_(path, progress=bar, **options))
    report = _together(reports)
    session.show(report, lambda: _print_import(session, report))
    return int(report.failed > 0)


@contextmanager
def _as_file(source: str) -> Iterator[Path]:
    """A file is read more than once, and a pipe cannot be."""
    if source != _STANDARD_STREAM and not Path(source).is_fifo():
        yield Path(source)
        return
    with TemporaryDirectory() as folder, click.open_file(source, "rb") as pipe:
        with (path := Path(folder, "input")).open("wb") as file:
            shutil.copyfileobj(pipe, file)
        yield path


def _together(reports: list[ImportReport]) -> ImportReport:
    total = dict(reports[0])
    for report in reports[1:]:
        total |= {name: total[name] + value for name, value in report if name != "dry_run"}
    return ImportReport(**total | {"users": sorted(set(total["users"]))})


def _print_import(session: Session, report: ImportReport) -> None:
    for problem in report.problems:
        place = f"{problem.file}:{problem.line}" if problem.line else problem.file
        session.warn("error_invalid", field=place, problem=problem.cause)
    for note in report.notes:
        session.warn("cli_import_note", text=note)
    counts = report.model_dump(include={"added", "updated", "unchanged", "failed"})
    session.tell("cli_would_import" if report.dry_run else "cli_imported", **counts)
    if report.users:
        more = ["…"] if len(report.users) > _LISTED_USERS else []
        session.tell("cli_import_users", users=", ".join(report.users[:_LISTED_USERS] + more))
    if report.deleted:
        session.tell("cli_left_deleted", count=report.deleted)


@subcommand("backup")
@click.argument("folder", required=False)
@option("--remote", metavar="ADDRESS", about="backup_remote")
@option("--keep", type=click.IntRange(1), metavar="N", about="backup_keep")
@option("--daily", type=click.IntRange(0, 23), metavar="HOUR", about="backup_daily")
@option("--list", "listing", is_flag=True, about="backup_list")
def backup(session: Session, daily: int | None, listing: bool, **chosen: Any) -> None:
    if "://" in (chosen["folder"] or "") or (chosen["folder"] or "").endswith(".git"):
        raise InvalidInputError(Message("cli_not_a_folder"))
    given = {name: value for name, value in (chosen | {"hour": daily}).items() if value is not None}
    session.options["backup"] = given
    with session.store(engines=False) as store:
        if listing:
            _list_backups(session, store)
        elif daily is not None:
            logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
            session.warn("cli_backing_up_daily", hour=daily)
            store.transfer.backup_daily()
        else:
            _back_up(session, store)


def _back_up(session: Session, store: SyncHelixMemory) -> None:
    with progress_bar(session.say("cli_backing_up")) as progress:
        made = store.transfer.backup(progress=progress)
    places = ", ".join([str(made.path), *made.remotes])
    session.show(made, lambda: session.tell("cli_backed_up", count=made.memories, places=places))


def _list_backups(session: Session, store: SyncHelixMemory) -> None:
    found = store.transfer.backups()
    rows = [(b.path, local_time(b.created_at), b.memories, ", ".join(b.remotes)) for b in found]
    session.show(found, lambda: session.table("backup time held remotes", rows))


@subcommand("restore")
@click.argument("file")
@option("--include-deleted", is_flag=True)
@option("--yes", "-y", is_flag=True)
def restore(session: Session, file: str, include_deleted: bool, yes: bool) -> None:
    if not session.options.keys().isdisjoint(("agent_id", "project")):
        raise InvalidInputError(Message("cli_restore_whole_users"))
    only = {name: value for name, value in session.options.items() if name == "user_id"}
    with session.store() as store:
        if not yes and any(user.memories for user in store.users.list()):
            session.confirm("cli_confirm_restore")
        with progress_bar(session.say("cli_restoring")) as progress:
            report = store.transfer.restore(
                file, include_deleted=include_deleted, progress=progress, **only
            )
            try:
                store.flush(progress=progress)
            except FlushTimeoutError as error:  # the restore stands, and the rest stays queued
                session.warn("cli_import_note", text=error.message)

    def for_people() -> None:
        session.tell("cli_restored_backup", memories=report.memories, users=report.users)
        if report.deleted:
            session.tell("cli_left_deleted", count=report.deleted)
        if report.previous:
            session.tell("cli_previous_backup", path=report.previous.path)

    session.show(report, for_people)


COMMANDS = (export, import_, backup, restore)

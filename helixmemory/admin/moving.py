"""Runs exports, imports, backups and restores on a worker thread, with progress."""

import logging
import threading
from collections.abc import Callable
from functools import partial
from typing import IO, TYPE_CHECKING, TypeVar

import anyio
import anyio.from_thread

from helixmemory.concurrency import in_thread
from helixmemory.errors import HelixMemoryError, StoreClosedError
from helixmemory.i18n import Message
from helixmemory.types.reports import Progress
from helixmemory.types.scope import Scope
from helixmemory.types.transfer import (
    Backup,
    BackupRequest,
    ExportReport,
    ExportRequest,
    ImportReport,
    ImportRequest,
    RestoreReport,
    RestoreRequest,
)

if TYPE_CHECKING:
    from helixmemory.runtime.runtime import Runtime
    from helixmemory.transfer.backups import Backups
    from helixmemory.transfer.daily import Daily

T = TypeVar("T")

logger = logging.getLogger(__name__)

_LOOK_EVERY = 30.0
_RETRY_AFTER = 900.0


def backups(store: "Runtime") -> "Backups":
    from helixmemory.transfer.backups import Backups

    return Backups(store.ledger, store.settings, store.fleet.host_files.root)


async def export(
    store: "Runtime",
    asked: ExportRequest,
    scope: Scope | None,
    file: IO[bytes] | None,
    progress: Progress | None,
) -> ExportReport:
    def work(tick: Progress) -> ExportReport:
        from helixmemory.transfer.exporting import Export

        store.usage.flush()
        export = Export(store.ledger, scope, tick)
        if asked.target is not None:
            return export.save(asked.target, asked.format)
        assert file is not None
        return export.write(file, asked.format or "jsonl")

    return await _at_length(work, progress)


async def import_(
    store: "Runtime", asked: ImportRequest, scope: Scope, progress: Progress | None
) -> ImportReport:
    def work(tick: Progress) -> ImportReport:
        from helixmemory.transfer.importing import run

        def busy(done: int, total: int | None) -> None:
            store.usage.touch()  # or the store would seem idle, and consolidate half an import
            tick(done, total)

        return run(store.writer, store.settings, asked, scope, busy)

    return await _at_length(work, progress)


async def backup(store: "Runtime", asked: BackupRequest, progress: Progress | None) -> Backup:
    def work(tick: Progress) -> Backup:
        store.usage.flush()
        return backups(store).back_up(asked, tick)

    return await _at_length(work, progress)


async def restore(
    store: "Runtime", asked: RestoreRequest, progress: Progress | None
) -> RestoreReport:
    def work(tick: Progress) -> RestoreReport:
        from helixmemory.transfer.restoring import restore

        store.usage.flush()
        report = restore(store.ledger, backups(store), asked, tick)
        store.fleet.nudge()
        store.janitor.tidy_after_delete()
        store.janitor.hurry()
        return report

    return await _at_length(work, progress)


async def backup_daily(store: "Runtime") -> None:
    from helixmemory.lifecycle.leasing import alone  # loaded by now, with the runtime

    while store.settings.backup.hour is not None:
        pause = _LOOK_EVERY
        try:
            daily = await in_thread(_daily, store)
            if await in_thread(daily.is_due):
                await alone(store.ledger.jobs, "backup", partial(_at_length, daily.run, None))
        except StoreClosedError:
            return
        except HelixMemoryError as error:
            logger.warning("The daily backup failed, and will be tried again: %s", error)
            pause = _RETRY_AFTER
        await anyio.sleep(pause)


def _daily(store: "Runtime") -> "Daily":
    from helixmemory.transfer.daily import Daily

    return Daily(store.ledger.catalog, backups(store))


async def _at_length(work: Callable[[Progress], T], progress: Progress | None) -> T:
    """`work` stops at its next report once the caller is cancelled."""
    abandoned = threading.Event()  # asyncio's own cancellation does not wait for the thread

    def tick(done: int, total: int | None) -> None:
        anyio.from_thread.check_cancelled()
        if abandoned.is_set():
            raise StoreClosedError(Message("error_closed"))
        if progress is not None:
            anyio.from_thread.run_sync(progress, done, total)

    try:
        return await in_thread(work, tick)
    finally:
        abandoned.set()

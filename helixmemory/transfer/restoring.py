"""Puts a store back as it was in a backup, in one transaction. Every call blocks."""

from collections import Counter
from contextlib import nullcontext
from typing import NoReturn

from sqlalchemy import Connection

from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message
from helixmemory.ledger.ledger import Ledger
from helixmemory.ledger.transfer import journal, loading
from helixmemory.transfer.backup_file import BackupFile
from helixmemory.transfer.backups import Backups
from helixmemory.transfer.replaying import BATCH_ITEMS, Replay, Target
from helixmemory.types.archive import DeletionRecord, MemoryRecord, Record, UserRecord
from helixmemory.types.reports import Progress
from helixmemory.types.transfer import RestoreReport, RestoreRequest
from helixmemory.writing.encoder import Encoder


def restore(
    ledger: Ledger, backups: Backups, asked: RestoreRequest, progress: Progress
) -> RestoreReport:
    backup = BackupFile(asked.source)
    if backup.header.agent_id or backup.header.project:
        raise InvalidInputError(Message("error_partial_export", path=asked.source))
    if asked.user_id is not None and not backup.holds(asked.user_id):
        raise InvalidInputError(Message("error_not_in_backup", user=asked.user_id))
    backup.verify(progress)
    backups.notice(asked.source)
    only = asked.user_id or backup.header.user_id
    with ledger.database.reading() as connection:
        changes = loading.changes(connection, only)
    previous = backups.make(None, progress) if ledger.queries.count() else None
    with ledger.database.writing(exclusive=True) as connection:
        if previous and loading.changes(connection, only) != changes:
            # What was written meanwhile would be in no backup. Now the writers wait.
            outdated, previous = previous, backups.make(None, progress)
            outdated.path.unlink(missing_ok=True)
        for user_id in [only] if only else loading.user_ids(connection):
            loading.vacate(connection, user_id)
        refill = _Refill(connection, backup, backups.settings.time_zone, asked.include_deleted)
        counts = refill.run(only, progress)
    return RestoreReport(
        users=counts["users"],
        memories=counts["added"],
        deleted=counts["deleted"],
        previous=previous,
    )


class _Refill:
    """It leaves the model's work to the background, since every other writer is waiting."""

    def __init__(
        self, connection: Connection, backup: BackupFile, zone: str, include_deleted: bool
    ) -> None:
        def same() -> nullcontext[Connection]:
            return nullcontext(connection)

        self._connection = connection
        self._backup = backup
        self._include_deleted = include_deleted
        target = Target(same, same, Encoder(None), zone)
        self._replay = Replay(target, self._refuse, include_deleted)
        self._erased_since: set[str] = set()
        self._counts: Counter[str] = Counter()

    def run(self, only: str | None, progress: Progress) -> Counter[str]:
        done = 0
        for line, record in self._backup.records():
            if only in (None, record.user_id) and self._admits(record):
                self._replay.take(line, record)
            done += isinstance(record, MemoryRecord)
            if line % BATCH_ITEMS == 0:
                progress(done, self._backup.header.memories)
        self._replay.flush()
        progress(done, done)
        self._counts.update(self._replay.counts.elements())
        return self._counts

    def _admits(self, record: Record) -> bool:
        """An erasure covers all that came before it, even what the store no longer held then."""
        user_id = record.user_id
        if isinstance(record, UserRecord):
            is_outdated = journal.erasures(self._connection, user_id) > record.erasures
            if is_outdated and not self._include_deleted:
                self._erased_since.add(user_id)
            self._counts["users"] += not record.erased and user_id not in self._erased_since
        elif isinstance(record, MemoryRecord):
            self._counts["deleted"] += user_id in self._erased_since
            if self._include_deleted:
                journal.pardon(self._connection, user_id, record.id, record.first_version)
        return user_id not in self._erased_since or isinstance(record, DeletionRecord)

    def _refuse(self, line: int, cause: Message) -> NoReturn:
        place = f"{self._backup.path}:{line}"
        raise InvalidInputError(Message("error_bad_backup", path=place, cause=cause))

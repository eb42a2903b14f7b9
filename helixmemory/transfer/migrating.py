"""Copies a store to another location, between SQLite and PostgreSQL, and verifies the copy."""

from contextlib import closing
from pathlib import Path

from pydantic import SecretStr

from helixmemory.errors import InvalidInputError, StoreError
from helixmemory.i18n import Message
from helixmemory.ledger.ledger import Ledger
from helixmemory.ledger.transfer.copying import Copier
from helixmemory.transfer import backups, workspace_files
from helixmemory.types.reports import MigrationReport, Progress

_PASSES = 4
#: Not where embedded engines live: their files stay behind, and they are filled again.
_CARRIED_OVER = (
    *("id", "model", "embeddings_port"),
    *(backups.FOLDERS, backups.PUSHED),  # an erasure names the backups that still hold the user
    "routing",  # the last, as it opens the copy
)


def migrate(
    source: Path | SecretStr, target: Path | SecretStr, progress: Progress
) -> MigrationReport:
    """Blocks. The source is only read. Until the copy is verified, the target refuses to open."""
    with (
        closing(Ledger(source, create=False)) as old,
        closing(Ledger(target)) as new,
    ):
        old.require_whole()
        copier = Copier(old.database, new.database)
        id = old.catalog.get("id")
        if new.database.name == old.database.name:
            raise InvalidInputError(Message("error_target_in_use", path=new.database.name))
        if new.catalog.begin_copy(id):
            return _copy(old, new, copier, progress)
        # A finished copy may have been in use since, so it is compared but never written to.
        if new.catalog.get("id") == id:
            rows, differing = _one_pass(copier, progress, repair=False)
            if not differing:
                count = new.queries.count()
                return MigrationReport(memories=count, rows_verified=rows, rows_written=0)
        raise InvalidInputError(Message("error_target_in_use", path=new.database.name))


def _copy(old: Ledger, new: Ledger, copier: Copier, progress: Progress) -> MigrationReport:
    """Repeats until a whole pass finds nothing to change, which is the verification."""
    written = 0
    for remaining in reversed(range(_PASSES)):
        try:
            rows, differing = _one_pass(copier, progress, repair=True)
        except StoreError:  # a write to the source can make a page break a constraint
            if not remaining:
                raise
            continue
        written += differing
        if not differing:
            _finish(old, new, copier)
            count = new.queries.count()
            return MigrationReport(memories=count, rows_verified=rows, rows_written=written)
    raise StoreError(Message("error_source_in_use", path=old.database.name))


def _one_pass(copier: Copier, progress: Progress, *, repair: bool) -> tuple[int, int]:
    rows = differing = 0
    total = copier.size()
    for page in copier.compare(repair=repair):
        rows += page.rows
        differing += page.differing
        progress(rows, total)
    return rows, differing


def _finish(old: Ledger, new: Ledger, copier: Copier) -> None:
    copier.continue_numbering()
    left = [name for name in old.catalog.names() if name.startswith(workspace_files.LEFT)]
    for name in (*left, *_CARRIED_OVER):
        new.catalog.set(name, old.catalog.get(name))

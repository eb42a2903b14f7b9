"""Brings a ledger up to this release's format.

On SQLite a revision runs with foreign keys off, so nothing cascades. One that copies a table with
`sqlite_autoincrement` must keep that and its `sqlite_sequence` entry: rows are never used twice.
"""

import threading

from sqlalchemy import Connection, column, func, select, table

from helixmemory.errors import StoreTooNewError
from helixmemory.i18n import Message

#: Oldest first. Listed here so that opening a current store need not import Alembic.
REVISIONS = ("0001", "0002")
SCRIPTS = "helixmemory.ledger:migrations"

stored_revision = select(func.max(table("alembic_version", column("version_num")).c.version_num))

_migrating = threading.Lock()  # Alembic's `op` is a global


def refuse_newer(revision: str | None, store: str) -> None:
    if revision is not None and revision not in REVISIONS:
        raise StoreTooNewError(Message("error_too_new", path=store, format=revision))


def is_current(revision: str | None, store: str) -> bool:
    """Raises for a store that a newer release wrote."""
    refuse_newer(revision, store)
    return revision == REVISIONS[-1]


def upgrade(connection: Connection) -> None:
    """Runs inside the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", SCRIPTS)
    with _migrating:
        command.upgrade(config, REVISIONS[-1])

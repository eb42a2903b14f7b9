"""The ledger in one SQLite file, in WAL mode."""

import json
import math
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import Connection, QueuePool, Table, create_engine
from sqlalchemy.dialects import sqlite

from helixmemory.errors import StoreDamagedError, StoreError, StoreUnavailableError
from helixmemory.i18n import Message
from helixmemory.ledger.databases.base import ENGINE_OPTIONS, Database
from helixmemory.ledger.databases.forking import fork_gate
from helixmemory.ledger.databases.precompiled import AMONG_ROWS, Reading, Rows, compiled
from helixmemory.ledger.files import make_private
from helixmemory.ledger.migrating import is_current, upgrade

FILE_NAME = "ledger.db"
_BUSY_SECONDS = 60
_CHECKED_ON_OPEN_BYTES = 32_000_000
_DIALECT = sqlite.dialect()
_LIST_STEP = 16  # lists are padded to a multiple of this, so that few statements are prepared
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class SQLite(Database):
    def __init__(self, folder: Path, *, create: bool = True) -> None:
        """A store that is damaged, or from a newer release, is refused before any write."""
        self._path = folder / FILE_NAME
        # SQLite makes a second writer sleep and poll; a lock hands over at once.
        self._one_writer = threading.Lock()
        pool = {"poolclass": QueuePool, "pool_size": 8, "max_overflow": -1}
        engine = create_engine("sqlite://", creator=self._connect, **pool, **ENGINE_OPTIONS)
        super().__init__(str(self._path), engine)
        try:
            if not create and not self._path.exists():
                raise StoreError(Message("error_no_store", path=folder))
            if not self._path.exists() or not self._is_current():
                self._migrate()
            self._file = self._path.stat()
        except (sqlite3.Error, OSError) as error:
            raise self._translated(error) from error

    def _connect(self) -> sqlite3.Connection:
        connection = self._open("rw")
        for pragma in ("synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")
        try:
            connection.execute("SELECT exp(0)")
        except sqlite3.OperationalError:  # built without its maths functions
            connection.create_function("exp", 1, math.exp, deterministic=True)
        return connection

    def _fetch(self, driver: Any, statement: Reading, values: dict[str, Any]) -> Rows:
        ready, rows = compiled(statement, _DIALECT, _parse_json), values.get("rows", ())
        padded = [*rows, *rows[:1] * (-len(rows) % _LIST_STEP)]
        sql = ready.sql.replace(AMONG_ROWS, f"IN ({','.join('?' * len(padded))})")
        return ready.converted(driver.execute(sql, ready.arguments(values, padded)).fetchall())

    def _open(self, mode: str) -> sqlite3.Connection:
        uri = f"{self._path.as_uri()}?mode={mode}"
        return sqlite3.connect(
            uri, uri=True, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )

    def _is_current(self) -> bool:
        if not self._path.stat().st_size:  # SQLite would take it for new, and discard its log
            return False
        # Closing a writable connection would fold a leftover WAL into a file that we may refuse.
        mode = "ro" if self._path.with_name(f"{FILE_NAME}-wal").exists() else "rw"
        with fork_gate, closing(self._open(mode)) as connection:
            tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
            if not tables:
                return False
            revision = None
            if "alembic_version" in tables:
                (revision,) = next(
                    connection.execute("SELECT max(version_num) FROM alembic_version")
                )
            if revision is None or "memories" not in tables:
                raise self._damaged(Message("problem_not_a_ledger"))
            current = is_current(revision, self.name)
            if self._path.stat().st_size < _CHECKED_ON_OPEN_BYTES:
                self._judge(*connection.execute("PRAGMA quick_check(1)").fetchone())
            return current

    def _migrate(self) -> None:
        make_private(self._path.parent)
        with FileLock(self._path.with_name("migration.lock"), mode=0o600):
            # It tells a ledger whose making was cut short from one that has been emptied.
            unfinished = self._path.with_name(f"{FILE_NAME}.unfinished")
            if not self._path.exists():
                unfinished.touch(0o600)
                os.close(os.open(self._path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
            elif not self._path.stat().st_size and not unfinished.exists():
                raise self._damaged(self._emptied())
            if not self._is_current():
                self._upgrade()
            unfinished.unlink(missing_ok=True)

    def _emptied(self) -> Message:
        backups = self._path.with_name("backups").glob("helixmemory-*.jsonl.gz")
        if newest := max(backups, key=lambda path: path.stat().st_mtime, default=None):
            return Message("problem_emptied_with_backup", backup=newest)
        return Message("problem_emptied")

    def require_in_place(self) -> None:
        """An open file follows its folder, so writes would go where nobody looks for them."""
        try:
            is_in_place = os.path.samestat(self._file, self._path.stat())
        except (FileNotFoundError, NotADirectoryError):
            is_in_place = False
        if not is_in_place:
            raise StoreUnavailableError(Message("error_store_moved", path=self.name))

    def _upgrade(self) -> None:
        with self.reading() as connection:
            try:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
                # SQLite alters a table by copying and dropping it, and the drop would cascade.
                connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                upgrade(connection)
                connection.commit()
            finally:
                connection.invalidate()  # so that nothing else runs without foreign keys

    @contextmanager
    def _transaction(
        self, connection: Connection, exclusive: bool, durable: bool
    ) -> Iterator[None]:
        self.require_in_place()
        with self._one_writer, nullcontext() if durable else _without_syncing(connection):
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield

    def continue_numbering(self, connection: Connection, table: Table, after: int) -> None:
        connection.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ?", (table.name,))
        connection.exec_driver_sql("INSERT INTO sqlite_sequence VALUES (?, ?)", (table.name, after))

    def truncate_log(self, patience: float = 0.2) -> bool:
        with self.reading() as connection, self._one_writer:
            connection.exec_driver_sql(f"PRAGMA busy_timeout={int(patience * 1000)}")
            try:
                return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout={_BUSY_SECONDS * 1000}")

    def compact(self, most_bytes: int) -> bool:
        # `secure_delete` zeroes a row where it is, not where it was before a page was rebalanced.
        with self.reading() as connection, self._one_writer:
            pages, size = (
                connection.exec_driver_sql(f"PRAGMA {pragma}").scalar_one()
                for pragma in ("page_count", "page_size")
            )
            if pages * size > most_bytes:
                return False
            connection.exec_driver_sql("VACUUM")
        return True

    def check(self) -> None:
        with self.reading() as connection:
            self._judge(connection.exec_driver_sql("PRAGMA quick_check(1)").scalar_one())

    def _judge(self, verdict: str) -> None:
        if verdict != "ok":
            raise self._damaged(" ".join(verdict.split()))

    def _damaged(self, cause: object) -> StoreDamagedError:
        return StoreDamagedError(Message("error_damaged", path=self.name, cause=cause))

    def _translated(self, error: BaseException) -> StoreError:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE_CODES:
            return self._damaged(error)
        cause = error.strerror if isinstance(error, OSError) else error
        return StoreError(Message("error_store", path=self.name, cause=cause))


@contextmanager
def _without_syncing(connection: Connection) -> Iterator[None]:
    driver: Any = connection.connection.driver_connection
    driver.execute("PRAGMA synchronous=NORMAL")
    try:
        yield
    finally:
        driver.execute("PRAGMA synchronous=FULL")


def _parse_json(text: str | None) -> Any:
    return [] if text == "[]" else {} if text == "{}" else text and json.loads(text)

"""What the rest of the ledger asks of a database. Driver errors are translated here, once."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from importlib import import_module
from typing import Any

from sqlalchemy import Connection, Engine, Table, exc

from helixmemory.errors import HelixMemoryError, StoreClosedError
from helixmemory.i18n import Message
from helixmemory.ledger.databases.forking import fork_gate
from helixmemory.ledger.databases.precompiled import Reading, Rows

ENGINE_OPTIONS: dict[str, Any] = {
    "pool_use_lifo": True,
    "hide_parameters": True,
    "json_serializer": partial(json.dumps, ensure_ascii=False, separators=(",", ":")),
}


class Database(ABC):
    """Every method blocks, and is safe in any thread."""

    #: What an erasure cannot reach in this kind of database, if anything.
    keeps_traces: Message | None = None
    #: The schema of the pgvector extension, where there is one.
    pgvector: str | None = None

    def __init__(self, name: str, engine: Engine) -> None:
        self.name = name  # for messages, so without a password
        self._engine = engine
        self._closed = False
        engine.update_execution_options(store_name=name)
        fork_gate.watch(engine)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Each statement sees the latest commit."""
        with fork_gate:
            if self._closed:
                raise StoreClosedError(Message("error_closed"))
            try:
                with self._engine.connect() as connection:
                    yield connection
            except (exc.DBAPIError, exc.TimeoutError) as error:
                raise self._translated(getattr(error, "orig", error)) from None

    @contextmanager
    def writing(self, *, exclusive: bool = False, durable: bool = True) -> Iterator[Connection]:
        """A transaction that is durable when the block ends.

        It must lock a user's row before it changes anything of that user's, unless it is
        `exclusive`, which keeps every other writer out. Unless it is `durable`, a power cut may
        take it back.
        """
        with self.reading() as connection, self._transaction(connection, exclusive, durable):
            try:
                yield connection
                connection.commit()
            finally:
                connection.rollback()

    def fetch(self, statement: Reading, **values: Any) -> Rows:
        """A read with the least delay, as plain tuples. A boolean may come back as 0 or 1.

        Values are numbers and strings, but for `rows`: a list for an `IN`, and not an empty one.
        """
        with fork_gate:
            if self._closed:
                raise StoreClosedError(Message("error_closed"))
            try:
                with closing(self._engine.raw_connection()) as pooled:
                    return self._fetch(pooled.driver_connection, statement, values)
            except (self._engine.dialect.loaded_dbapi.Error, exc.TimeoutError) as error:
                raise self._translated(error) from None

    @abstractmethod
    def _fetch(self, driver: Any, statement: Reading, values: dict[str, Any]) -> Rows: ...

    @abstractmethod
    @contextmanager
    def _transaction(
        self, connection: Connection, exclusive: bool, durable: bool
    ) -> Iterator[None]: ...

    @abstractmethod
    def _translated(self, error: BaseException) -> HelixMemoryError: ...

    @abstractmethod
    def continue_numbering(self, connection: Connection, table: Table, after: int) -> None:
        """For a table that was filled with its numbers given."""

    def truncate_log(self, patience: float = 0.2) -> bool:
        """Empties the log that still holds deleted text. False if a reader was in the way."""
        return True

    def compact(self, most_bytes: int) -> bool:
        """Rewrites the file, which drops stray copies of deleted rows. False if it is too large."""
        return True

    def require_in_place(self) -> None:
        """Raises if the ledger is no longer where it was opened."""
        return

    def check(self) -> None:
        """Raises `StoreDamagedError` for damage anywhere. A server looks after that itself."""
        return

    def close(self) -> None:
        self._closed = True
        with fork_gate:
            self._engine.dispose()


def store_name(connection: Connection) -> str:
    return str(connection.get_execution_options()["store_name"])


def upsert(dialect: str, table: Table) -> Any:
    """An INSERT with `on_conflict_do_update`, which both databases spell alike."""
    return import_module(f"sqlalchemy.dialects.{dialect}").insert(table)

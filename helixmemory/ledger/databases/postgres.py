"""The ledger in a schema of a PostgreSQL database, through psycopg 3."""

import selectors
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from sqlalchemy import (
    URL,
    Connection,
    Table,
    create_engine,
    event,
    exc,
    func,
    make_url,
    select,
)
from sqlalchemy.dialects.postgresql.psycopg import dialect
from sqlalchemy.schema import CreateSchema

from helixmemory.errors import (
    HelixMemoryError,
    InvalidInputError,
    MissingExtraError,
    SettingsError,
    StoreDamagedError,
    StoreError,
    StoreUnavailableError,
)
from helixmemory.i18n import Message
from helixmemory.ledger.databases.base import ENGINE_OPTIONS, Database
from helixmemory.ledger.databases.precompiled import AMONG_ROWS, Reading, Rows, compiled
from helixmemory.ledger.migrating import is_current, stored_revision, upgrade

try:
    import psycopg
    from psycopg import sql
except ImportError as missing:
    raise MissingExtraError.of("postgres") from missing

DEFAULT_SCHEMA = "helixmemory"
_MIGRATION_LOCK = 0x68656C6978  # "helix"
_LOCK_ALL_USERS = "LOCK TABLE users IN EXCLUSIVE MODE"
# So that a server which has vanished is an error within seconds. The URL may set them otherwise.
_CONNECTION_DEFAULTS = {
    "application_name": "helixmemory",
    "client_encoding": "utf8",
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "3",
    "keepalives_count": "3",
    "tcp_user_timeout": "20000",
}
_SESSION = """
    SET search_path = {schema};
    SET default_transaction_isolation = 'read committed';
    SET lock_timeout = '60s';
    SET idle_in_transaction_session_timeout = '60s';
    SET jit = off
"""
_DIALECT = dialect(paramstyle="format")  # type: ignore[no-untyped-call]
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


class Postgres(Database):
    keeps_traces = Message("detail_postgres_traces")

    def __init__(self, location: str, pool_size: int, *, create: bool = True) -> None:
        url = _parsed(location)
        self._schema = str(url.query.get("schema", DEFAULT_SCHEMA))
        engine = create_engine(
            url.difference_update_query(["schema"]).set(drivername="postgresql+psycopg"),
            connect_args={k: v for k, v in _CONNECTION_DEFAULTS.items() if k not in url.query},
            isolation_level="AUTOCOMMIT",  # spares each read a BEGIN and a ROLLBACK
            pool_size=pool_size,
            max_overflow=0,
            use_native_hstore=False,
            **ENGINE_OPTIONS,
        )
        event.listen(engine, "connect", self._prepare, insert=True)
        event.listen(engine, "checkout", _discard_if_closed)
        shown = URL.create("postgresql", url.username, None, url.host, url.port, url.database)
        super().__init__(f"{shown}?schema={self._schema}", engine)
        try:
            self._migrate(create)
        except BaseException:
            self.close()
            raise

    def _prepare(self, connection: "psycopg.Connection[Any]", _: object) -> None:
        connection.autocommit = True
        connection.execute(sql.SQL(_SESSION).format(schema=sql.Identifier(self._schema)))

    def _fetch(self, driver: Any, statement: Reading, values: dict[str, Any]) -> Rows:
        ready = compiled(statement, _DIALECT, None)
        array = "{" + ",".join(map(str, values.get("rows", ()))) + "}"
        query = ready.sql.replace(AMONG_ROWS, "= ANY(%s::bigint[])")
        # In binary, or vectors and token codes would travel as hexadecimal text.
        cursor = driver.execute(query, ready.arguments(values, [array]), binary=True)
        return ready.converted(cursor.fetchall())

    def _migrate(self, create: bool) -> None:
        with self.reading() as connection:
            if not create and not self._tables(connection):
                raise StoreError(Message("error_no_store", path=self.name))
            current = self._is_current(connection)
        if not current:
            with self.writing() as connection:
                connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
                if not self._is_current(connection):
                    self._create_schema(connection)
                    if self._tables(connection):  # the writers of an older release wait here
                        connection.exec_driver_sql(_LOCK_ALL_USERS)
                    upgrade(connection)
        with self.reading() as connection:
            self.pgvector = connection.exec_driver_sql(
                "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'"
                " AND string_to_array(extversion, '.')::int[] >= '{0,8}'"
            ).scalar()

    def _tables(self, connection: Connection) -> set[str]:
        listing = "SELECT tablename::text FROM pg_tables WHERE schemaname = %s"
        return set(connection.exec_driver_sql(listing, (self._schema,)).scalars())

    def _is_current(self, connection: Connection) -> bool:
        if not (tables := self._tables(connection)):
            return False
        if not {"alembic_version", "memories"} <= tables:
            cause = Message("problem_not_a_ledger")
            raise StoreDamagedError(Message("error_damaged", path=self.name, cause=cause))
        return is_current(connection.scalar(stored_revision), self.name)

    def _create_schema(self, connection: Connection) -> None:
        # `IF NOT EXISTS` would demand the right to create it, even where an admin already has.
        known = "SELECT 1 FROM pg_namespace WHERE nspname = %s"
        if not connection.exec_driver_sql(known, (self._schema,)).scalar():
            connection.execute(CreateSchema(self._schema))

    @contextmanager
    def _transaction(
        self, connection: Connection, exclusive: bool, durable: bool
    ) -> Iterator[None]:
        connection.exec_driver_sql(
            "BEGIN" if durable else "BEGIN; SET LOCAL synchronous_commit = off"
        )
        if exclusive:
            connection.exec_driver_sql(_LOCK_ALL_USERS)
        yield

    def continue_numbering(self, connection: Connection, table: Table, after: int) -> None:
        (column,) = table.primary_key
        sequence = func.pg_get_serial_sequence(table.name, column.name)
        connection.execute(select(func.setval(sequence, after + 1, False)))

    def _translated(self, error: BaseException) -> HelixMemoryError:
        if isinstance(error, psycopg.errors.ProgramLimitExceeded):
            return InvalidInputError(Message("error_names_too_long"))
        # The server's details can quote a row, so only its first line is shown.
        cause = str(error).partition("\n")[0] or type(error).__name__
        if isinstance(error, psycopg.OperationalError | exc.TimeoutError):
            return StoreUnavailableError(Message("error_away", path=self.name, cause=cause))
        return StoreError(Message("error_store", path=self.name, cause=cause))


def _parsed(location: str) -> URL:
    with suppress(exc.ArgumentError, ValueError):
        url = make_url(location)
        if "@" not in (url.host or ""):  # else it holds the end of a password, which errors show
            return url
    raise SettingsError(Message("error_location_malformed"))


def _discard_if_closed(connection: "psycopg.Connection[Any]", *_: object) -> None:
    """An idle connection has nothing to read unless the server has hung up. This costs no trip."""
    with _Selector() as selector:
        if not connection.closed:
            selector.register(connection.fileno(), selectors.EVENT_READ)
        if connection.closed or selector.select(0):
            raise exc.DisconnectionError

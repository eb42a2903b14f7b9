"""The ledger is the truth: every backend is an index that can be rebuilt from it."""

from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import SecretStr

from helixmemory.ledger.catalog import Catalog
from helixmemory.ledger.changing.writes import Writes
from helixmemory.ledger.databases.base import Database
from helixmemory.ledger.databases.sqlite import SQLite
from helixmemory.ledger.delivery.engine_state import EngineStateTable
from helixmemory.ledger.delivery.findings import FindingTable
from helixmemory.ledger.delivery.leases import Leases
from helixmemory.ledger.delivery.outbox import Outbox
from helixmemory.ledger.indexing.encodings import Encodings
from helixmemory.ledger.indexing.feed import Feed
from helixmemory.ledger.jobs import Jobs
from helixmemory.ledger.reading.queries import Queries
from helixmemory.ledger.reading.standings import Standings
from helixmemory.ledger.unjudged import Unjudged
from helixmemory.ledger.upkeep import Upkeep
from helixmemory.ledger.user_state import UserState
from helixmemory.ledger.users import UserTable

if TYPE_CHECKING:
    from helixmemory.ledger.indexing.overflow import Overflow


class Ledger:
    """All of its calls block, so they are made from worker threads."""

    def __init__(
        self,
        home: Path | SecretStr,
        default_zone: str = "UTC",
        *,
        pool_size: int = 2,
        create: bool = True,
    ) -> None:
        self.is_on_a_server = not isinstance(home, Path)
        self.database = database = _open(home, pool_size, create)
        self.overflow = _overflow(database)
        self.jobs = Jobs(database)
        self.catalog = Catalog(database)
        self.users = UserTable(database, default_zone)
        self.user_state = UserState(database)
        self.queries = Queries(database)
        self.writes = Writes(database)
        self.standings = Standings(database)
        self.upkeep = Upkeep(database)
        self.unjudged = Unjudged(database)
        self.feed = Feed(database)
        self.encodings = Encodings(database)
        self.outbox = Outbox(database)
        self.leases = Leases(database)
        self.findings = FindingTable(database)
        self.engine_state = EngineStateTable(database)

    def require_whole(self) -> None:
        """Raises for a copy that `migrate` has not finished."""
        self.catalog.routing()

    def close(self) -> None:
        self.database.close()


def _open(home: Path | SecretStr, pool_size: int, create: bool) -> Database:
    if isinstance(home, Path):
        return SQLite(home, create=create)
    from helixmemory.ledger.databases.postgres import Postgres

    return Postgres(home.get_secret_value(), pool_size, create=create)


def _overflow(database: Database) -> "Overflow | None":
    if database.pgvector is None:
        return None
    from helixmemory.ledger.indexing.overflow import Overflow

    return Overflow(database)

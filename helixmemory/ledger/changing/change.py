"""One numbered change to a user's memories, inside a transaction that holds that user's lock."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, delete, insert, select, update

from helixmemory.errors import NotFoundError
from helixmemory.i18n import Message
from helixmemory.ledger import catalog
from helixmemory.ledger.changing.spaces import Share, announce, shares_of
from helixmemory.ledger.delivery import wishes
from helixmemory.ledger.reading import queries
from helixmemory.ledger.records import to_micros
from helixmemory.ledger.rows import Stored, columns, select_memories, stored
from helixmemory.ledger.schema import findings, memories, mentions, past_versions, users
from helixmemory.ledger.users import next_change
from helixmemory.types.memory import Memory
from helixmemory.types.scope import Scope

_CONFIRMED = select(memories.c.confirmed_at).where(memories.c.row == bindparam("row"))
_ACTIVE_DAYS = select(users.c.active_days).where(users.c.id == bindparam("user_id"))
_AT_ROW = select_memories.where(memories.c.row == bindparam("row"))
_UPDATE = update(memories).where(memories.c.row == bindparam("at"))


class Change:
    """`finish` it last, since spaces are locked after users."""

    def __init__(
        self,
        connection: Connection,
        user_id: str,
        now: datetime | None = None,
        *,
        enlist: bool = False,
    ) -> None:
        self.connection = connection
        self.user_id = user_id
        self.now = now or datetime.now(UTC)
        self.number = next_change(connection, user_id, enlist=enlist)
        self.shares: list[Share] = []
        # Similar statements meet the same few neighbours again and again.
        self._found: dict[str, Stored] = {}
        self._confirmed: dict[int, int | None] = {}

    @cached_property
    def active_days(self) -> int:
        return int(self.connection.execute(_ACTIVE_DAYS, {"user_id": self.user_id}).scalar_one())

    @cached_property
    def _routing(self) -> catalog.Routing:
        return catalog.routing(self.connection)

    def engines(self, memory: Memory) -> Sequence[str]:
        return self._routing["table"].get(memory.kind, [])

    def find(self, id: str) -> Stored | None:
        if id not in self._found:
            self._found |= queries.by_id(self.connection, self.user_id, [id])
        return self._found.get(id)

    def require(self, scope: Scope, id: str) -> Stored:
        found = self.find(id)
        if found is None or not scope.sees(found.memory):
            raise NotFoundError(Message("error_not_found", id=id))
        return found

    def last_said(self, entry: Stored) -> int:
        """When it was last said to be true."""
        if entry.row not in self._confirmed:
            self._confirmed[entry.row] = self.connection.scalar(_CONFIRMED, {"row": entry.row})
        first = to_micros(entry.memory.valid_from)
        return max(first, self._confirmed[entry.row] or first)

    def forget_found(self) -> None:
        """For whoever deletes rows."""
        self._found.clear()

    def at_row(self, row: int) -> Stored:
        return stored(self.connection.execute(_AT_ROW, {"row": row}).one())

    def touch(self, entry: Stored, **values: Any) -> None:
        """Sets columns that indexes read, and that engines do not. A value may be SQL."""
        self._found.pop(entry.memory.id, None)
        self._confirmed.pop(entry.row, None)
        computed = {name: v for name, v in values.items() if isinstance(v, ColumnElement)}
        plain = {name: v for name, v in values.items() if name not in computed}
        statement = _UPDATE.values(computed) if computed else _UPDATE
        self.connection.execute(statement, plain | {"at": entry.row, "change": self.number})
        self.shares += shares_of(entry.row, entry.memory.shared_with)

    def save(self, entry: Stored) -> None:
        """Stores the memory as it now is, and tells its engines."""
        self.touch(entry, **columns(entry.memory, self.number))
        if self._routing["engines"]:
            wishes.place(self.connection, entry.memory, self.engines(entry.memory))

    def save_version(self, row: int, earlier: Sequence[Memory], new: Memory) -> None:
        self.connection.execute(
            insert(past_versions).values(row=row, replaced_at=to_micros(new.updated_at)),
            [{"version": old.version, "memory": old.model_dump(mode="json")} for old in earlier],
        )
        for table in (findings, mentions):
            self.connection.execute(delete(table).where(table.c.row == row))
        self.save(Stored(row, new))
        self.shares += shares_of(row, new.shared_with, before=earlier[0].shared_with)

    def finish(self) -> None:
        announce(self.connection, self.shares)

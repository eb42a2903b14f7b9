"""Finding blocks, formed memories and whatever else a conversation starts with."""

from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, bindparam, func, literal_column, or_, select

from helixmemory.ledger.databases.precompiled import Reading
from helixmemory.ledger.ledger import Ledger
from helixmemory.ledger.reading.standings import current, strength_on
from helixmemory.ledger.rows import moment, select_memories, stored
from helixmemory.ledger.schema import memories
from helixmemory.types.memory import Form, Kind, Memory
from helixmemory.types.scope import Filters, Scope

_SEEN = "seen"
# A literal, as a database uses a partial index only where it can see that the index applies.
_never_fades = memories.c.decay == literal_column("0")
_is_block = (memories.c.kind == Kind.CORE) & memories.c.key.is_not(None) & memories.c.form.is_(None)
_SALIENT = {
    "lasting": _never_fades & memories.c.lasting & ~_is_block,
    "pinned": _never_fades & memories.c.pinned & ~memories.c.lasting & ~_is_block,
    "open": memories.c.resolved.is_not(None)
    & ~memories.c.resolved
    & ~(memories.c.pinned | memories.c.lasting | _is_block),
}


class Weightiest(NamedTuple):
    memories: list[Memory]
    others: int


class Keepsakes:
    """Reads give what is current and what the scope sees."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._database = ledger.database

    def blocks(self, scope: Scope) -> list[Memory]:
        query = select_memories.where(*_current(scope), _never_fades, _is_block)
        return self._memories(query.order_by(memories.c.row))

    def formed(
        self,
        scope: Scope,
        forms: Collection[Form],
        limit: int | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> list[Memory]:
        """The latest first."""
        filters = Filters(datetime.now(UTC), forms=frozenset(forms), since=since, until=until)
        query = select_memories.where(*_current(scope, filters))
        return self._memories(query.order_by(moment.desc(), memories.c.row.desc()).limit(limit))

    def unread(self, scope: Scope) -> list[Memory]:
        """Letters, the oldest first."""
        filters = Filters(datetime.now(UTC), forms=frozenset([Form.LETTER]))
        is_unread = memories.c.metadata["read_at"].as_string().is_(None)
        query = select_memories.where(*_current(scope, filters), is_unread)
        return self._memories(query.order_by(memories.c.row))

    def weightiest(self, scope: Scope, group: str, limit: int) -> Weightiest:
        which = (*_current(scope), _SALIENT[group])
        order = (memories.c.outranked_by.is_not(None), memories.c.weight.desc(), moment.desc())
        found = self._memories(select_memories.where(*which).order_by(*order).limit(limit))
        if len(found) < limit:
            return Weightiest(found, 0)
        with self._database.reading() as connection:
            total = connection.execute(select(func.count()).where(*which)).scalar_one()
        return Weightiest(found, max(total - limit, 0))

    def strengths(self, user_id: str, ids: Sequence[str], active_days: int) -> dict[str, float]:
        query = select(memories.c.id, strength_on(active_days)).where(
            memories.c.user_id == user_id, memories.c.id.in_(ids)
        )
        with self._database.reading() as connection:
            return {id: min(strength, 1) for id, strength in connection.execute(query)}

    def mark(self, user_id: str, forms: tuple[Form, ...]) -> tuple[int, int]:
        """Differs whenever a memory of these forms has come, changed or gone."""
        ((count, change),) = self._database.fetch(_marking(forms), user_id=user_id)
        return count, change or 0

    def was_seen(self, memory: Memory) -> bool:
        return bool(self._ledger.user_state.get(memory.user_id, _SEEN, memory.id) == memory.version)

    def note_seen(self, memory: Memory) -> None:
        self._ledger.user_state.keep_beside(memory, _SEEN, memory.id, memory.version)

    def _memories(self, query: Select[Any]) -> list[Memory]:
        with self._database.reading() as connection:
            return [stored(row).memory for row in connection.execute(query)]


@cache
def _marking(forms: tuple[Form, ...]) -> Reading:
    is_among = or_(*(memories.c.form == literal_column(f"'{form}'") for form in forms))
    return select(func.count(), func.max(memories.c.change)).where(
        memories.c.user_id == bindparam("user_id"), memories.c.form.is_not(None), is_among
    )


def _current(scope: Scope, filters: Filters | None = None) -> Iterator[ColumnElement[bool]]:
    return current(scope, filters or Filters(datetime.now(UTC)))

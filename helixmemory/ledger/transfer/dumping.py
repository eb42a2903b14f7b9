"""Reads everything that a store holds as of one moment, a page at a time."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, date, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, func, select, tuple_

from helixmemory.ledger.databases.base import Database
from helixmemory.ledger.reading.queries import narrowing
from helixmemory.ledger.records import from_micros
from helixmemory.ledger.rows import select_memories, stored
from helixmemory.ledger.schema import (
    deletions,
    events,
    findings,
    memories,
    past_versions,
    user_state,
    users,
    uses,
)
from helixmemory.ledger.transfer import journal
from helixmemory.types.archive import (
    LOCAL_AREA,
    DeletionRecord,
    EventRecord,
    Finding,
    MemoryRecord,
    PastVersion,
    Record,
    StateRecord,
    UserRecord,
    Wear,
)
from helixmemory.types.memory import Memory
from helixmemory.types.scope import Filters, Scope

_PAGE = 200
_BEGIN = {
    "sqlite": ["BEGIN"],
    "postgresql": [
        "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
        "SET LOCAL idle_in_transaction_session_timeout = 0",  # a pipe may be slow
    ],
}
_WEAR = (
    *(memories.c[name] for name in ("clock", "reinforcements", "helpful", "unhelpful")),
    memories.c.confirmed_at,
    uses.c.last_used_at,
)
_WORN_MEMORIES = select(*_WEAR, *select_memories.selected_columns).outerjoin_from(memories, uses)


@contextmanager
def snapshot(database: Database, scope: Scope | None) -> Iterator["Snapshot"]:
    """Of what `scope` sees, or of everyone. Writers carry on meanwhile."""
    with database.reading() as connection:
        for statement in _BEGIN[connection.dialect.name]:
            connection.exec_driver_sql(statement)
        try:
            yield Snapshot(connection, scope)
        finally:
            connection.rollback()


class Snapshot:
    def __init__(self, connection: Connection, scope: Scope | None) -> None:
        self._connection = connection
        self._scope = scope
        self._is_owner = scope is None or scope.is_owner
        everything = Filters(datetime.now(UTC), include_past=True)
        self._visible = list(narrowing(scope, everything)) if scope else []

    def count(self) -> int:
        own = [memories.c.user_id == self._scope.user_id] if self._scope else []
        query = select(func.count()).select_from(memories).where(*own, *self._visible)
        return self._connection.execute(query).scalar_one()

    def records(self) -> Iterator[Record]:
        """All users come first, so that a file says at its start whom it holds."""
        yield from self.users()
        for user in self.users():
            if self._is_owner:
                yield from self._deletions(user.user_id)
            yield from self.memories(user)
            yield from self._events(user.user_id)
            if self._is_owner:
                yield from self._state(user.user_id)

    def users(self) -> Iterator[UserRecord]:
        query = select(users, journal.erasures_of(users.c.id).scalar_subquery().label("erasures"))
        if self._scope:
            query = query.where(users.c.id == self._scope.user_id)
        for row in self._rows(query, users.c.id):
            yield UserRecord(
                user_id=row.id,
                erased=row.erased,
                erasures=row.erasures,
                time_zone=row.time_zone,
                names=row.names,
                active_days=row.active_days,
                last_active=date.fromordinal(row.last_active) if row.last_active else None,
                feedback=row.feedback if self._is_owner else {},
            )

    def memories(self, user: UserRecord) -> Iterator[MemoryRecord]:
        """In order of arrival, so each comes after those that it derives from."""
        query = _WORN_MEMORIES.where(memories.c.user_id == user.user_id, *self._visible)
        for page in self._pages(query, memories.c.row):
            history = self._history([row.row for row in page if row.version > 1])
            found = self._findings([row.row for row in page])
            for row in page:
                yield MemoryRecord.model_construct(
                    **vars(stored(row[len(_WEAR) :]).memory),
                    standing=_wear(row, user.active_days),
                    history=history[row.row],
                    findings=found[row.row],
                )

    def _history(self, rows: Sequence[int]) -> dict[int, list[PastVersion]]:
        query = select(past_versions).where(past_versions.c.row.in_(rows))
        history = defaultdict(list)
        for row in self._connection.execute(query.order_by("version")) if rows else ():
            past, replaced_at = Memory.model_validate(row.memory), from_micros(row.replaced_at)
            if self._scope is None or self._scope.sees(past):
                version = PastVersion.model_construct(**vars(past), replaced_at=replaced_at)
                history[row.row].append(version)
        return history

    def _findings(self, rows: Sequence[int]) -> dict[int, list[Finding]]:
        query = select(findings).where(findings.c.row.in_(rows)).order_by(findings.c.number)
        found = defaultdict(list)
        for row in self._connection.execute(query):
            if self._is_owner or row.contradicts is None:  # it may name what the reader cannot see
                finding = Finding(backend=row.engine, fact=row.fact, contradicts=row.contradicts)
                found[row.row].append(finding)
        return found

    def _deletions(self, user_id: str) -> Iterator[DeletionRecord]:
        last = select(deletions.c.id_digest, func.max(deletions.c.version).label("version"))
        query = last.where(deletions.c.user_id == user_id, deletions.c.id_digest != journal.ERASURE)
        for row in self._rows(query.group_by(deletions.c.id_digest), deletions.c.id_digest):
            id_digest = row.id_digest.hex()
            yield DeletionRecord(user_id=user_id, id_digest=id_digest, version=row.version)

    def _events(self, user_id: str) -> Iterator[EventRecord]:
        query = select(events, memories.c.id).join_from(events, memories)
        query = query.where(events.c.user_id == user_id, *self._visible)
        for row in self._rows(query, events.c.number):
            yield EventRecord.model_construct(
                user_id=user_id,
                memory_id=row.id,
                action=row.action,
                reason=row.reason,
                other_id=row.other_id,
                at=from_micros(row.at),
                undone_at=_time(row.undone_at),
                before=row.before,
            )

    def _state(self, user_id: str) -> Iterator[StateRecord]:
        query = select(user_state, memories.c.id).outerjoin_from(user_state, memories)
        query = query.where(user_state.c.user_id == user_id)
        for row in self._rows(query, user_state.c.area, user_state.c.key):
            if not row.area.startswith(LOCAL_AREA):
                yield StateRecord.model_construct(
                    user_id=user_id, area=row.area, key=row.key, memory_id=row.id, value=row.value
                )

    def _rows(self, query: Select[Any], *order: ColumnElement[Any]) -> Iterator[Row[Any]]:
        return (row for page in self._pages(query, *order) for row in page)

    def _pages(
        self, query: Select[Any], *order: ColumnElement[Any]
    ) -> Iterator[Sequence[Row[Any]]]:
        rest = query = query.order_by(*order).limit(_PAGE)
        while page := self._connection.execute(rest).all():
            yield page
            if len(page) < _PAGE:
                return
            rest = query.where(tuple_(*order) > tuple(page[-1]._mapping[c] for c in order))


def _wear(row: Row[Any], active_days: int) -> Wear:
    return Wear(
        idle_days=max(active_days - row.clock, 0),
        reinforcements=row.reinforcements,
        helpful=row.helpful,
        unhelpful=row.unhelpful,
        confirmed_at=_time(row.confirmed_at),
        last_used_at=_time(row.last_used_at),
    )


def _time(micros: int | None) -> datetime | None:
    return None if micros is None else from_micros(micros)

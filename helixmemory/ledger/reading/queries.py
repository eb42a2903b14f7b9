"""Reading memories."""

from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice

from sqlalchemy import ColumnElement, Connection, bindparam, func, literal, or_, select

from helixmemory.ledger.databases.base import Database
from helixmemory.ledger.databases.columns import AnyText
from helixmemory.ledger.records import to_micros
from helixmemory.ledger.rows import (
    DEMOTION,
    PARTLY,
    Stored,
    digest,
    moment,
    row_of,
    select_memories,
    slices,
    stored,
)
from helixmemory.ledger.schema import deletions, events, memories, past_versions
from helixmemory.types.memory import Memory
from helixmemory.types.scope import Filters, Scope

_BY_ID = select_memories.where(
    memories.c.id.in_(bindparam("ids", expanding=True)), memories.c.user_id == bindparam("user_id")
)
_BY_ROW = select_memories.where(memories.c.row.in_(bindparam("rows", expanding=True)))
_DELETED = select(deletions.c.id_digest, deletions.c.version).where(
    deletions.c.user_id == bindparam("user_id"),
    deletions.c.id_digest.in_(bindparam("digests", expanding=True)),
)


def by_id(connection: Connection, user_id: str, ids: Sequence[str]) -> dict[str, Stored]:
    return {
        row.id: stored(row)
        for some in slices(ids)
        for row in connection.execute(_BY_ID, {"user_id": user_id, "ids": some})
    }


def deleted_versions(connection: Connection, user_id: str, ids: Sequence[str]) -> dict[str, int]:
    """The last version of each of these ids that was ever deleted."""
    named = {digest(id): id for id in ids}
    last: dict[str, int] = {}
    for some in slices(list(named)):
        for key, version in connection.execute(_DELETED, {"user_id": user_id, "digests": some}):
            last[named[key]] = max(version, last.get(named[key], 0))
    return last


def earlier_versions(connection: Connection, row: int) -> list[Memory]:
    query = select(past_versions.c.memory).where(past_versions.c.row == row)
    documents = connection.scalars(query.order_by(past_versions.c.version))
    return [Memory.model_validate(document) for document in documents]


class Queries:
    def __init__(self, database: Database) -> None:
        self._database = database

    def by_id(self, user_id: str, ids: Sequence[str]) -> dict[str, Memory]:
        with self._database.reading() as connection:
            return {id: found.memory for id, found in by_id(connection, user_id, ids).items()}

    def by_row(self, rows: Sequence[int]) -> dict[int, Memory]:
        parts = (self._database.fetch(_BY_ROW, rows=some) for some in slices(rows))
        return dict(stored(row) for part in parts for row in part)

    def get(self, scope: Scope, id: str) -> Memory | None:
        memory = self.by_id(scope.user_id, [id]).get(id)
        return memory if memory and scope.sees(memory) else None

    def holder(self, scope: Scope, key: str, filters: Filters) -> Memory | None:
        """The key's holder in the scope nearest to the reader's, and the newest among equals."""
        query = select_memories.where(
            memories.c.key == key,
            memories.c.user_id == scope.user_id,
            memories.c.superseded_at.is_(None),
        )
        with self._database.reading() as connection:
            holders = [stored(row) for row in connection.execute(query)]

        def nearness(holder: Stored) -> tuple[bool, bool, int]:
            row, memory = holder
            return memory.project == scope.project, memory.private_to == scope.agent_id, row

        visible = [h for h in holders if scope.sees(h.memory) and filters.admits(h.memory)]
        return max(visible, key=nearness).memory if visible else None

    def holding(self, scope: Scope, text: str) -> Memory | None:
        """The newest memory that has these very words. It reads the user's memories in turn."""
        has_it = func.replace(memories.c.content, literal(text, AnyText), "") != memories.c.content
        query = select_memories.where(
            memories.c.user_id == scope.user_id,
            *narrowing(scope, Filters(datetime.now(UTC), include_past=True)),
            has_it,
        )
        with self._database.reading() as connection:
            row = connection.execute(query.order_by(memories.c.row.desc()).limit(1)).first()
        return stored(row).memory if row else None

    def history(self, scope: Scope, id: str) -> list[Memory]:
        """Empty if there is no such memory. A version that was private stays so."""
        with self._database.reading() as connection:
            current = by_id(connection, scope.user_id, [id]).get(id)
            if current is None or not scope.sees(current.memory):
                return []
            earlier = earlier_versions(connection, current.row)
        shown = [m for m in earlier if m.version < current.memory.version and scope.sees(m)]
        return [*shown, current.memory]

    def as_known(self, scope: Scope, memory: Memory, at: datetime | None) -> Memory:
        """The version that was current then, with no demotion that was learned later."""
        if at is None:
            return memory
        if memory.updated_at > at:
            known = [each for each in self.history(scope, memory.id) if each.updated_at <= at]
            memory = known[-1] if known else memory
        is_unknown = memory.retired_at is None or memory.retired_at > at
        return memory.model_copy(update=dict.fromkeys(DEMOTION)) if is_unknown else memory

    def amendments(self, memory: Memory) -> list[str]:
        """The ids of all that update a part of it. `outranked_by` names only the latest."""
        query = select(events.c.other_id).where(
            events.c.row == row_of(memory).scalar_subquery(),
            events.c.reason == PARTLY,
            events.c.action == "outranked",
            events.c.undone_at.is_(None),
        )
        with self._database.reading() as connection:
            return list(connection.scalars(query.order_by(events.c.number)))

    def page(self, scope: Scope, filters: Filters, before: int | None, limit: int) -> list[Stored]:
        """Newest first, from just under the row `before`."""
        return list(islice(self._matching(scope, filters, before, max(limit, 50)), limit))

    def _matching(
        self, scope: Scope, filters: Filters, before: int | None, step: int
    ) -> Iterator[Stored]:
        query = select_memories.where(
            memories.c.user_id == scope.user_id, *narrowing(scope, filters)
        )
        query = query.order_by(memories.c.row.desc()).limit(step)
        while True:
            rest = query if before is None else query.where(memories.c.row < before)
            with self._database.reading() as connection:
                found = [stored(row) for row in connection.execute(rest)]
            yield from (s for s in found if scope.sees(s.memory) and filters.admits(s.memory))
            if len(found) < step:
                return
            before = found[-1].row

    def versions(self, user_id: str, kinds: Collection[str]) -> dict[str, int]:
        query = select(memories.c.id, memories.c.version).where(
            memories.c.user_id == user_id, memories.c.kind.in_(kinds)
        )
        with self._database.reading() as connection:
            return {row.id: row.version for row in connection.execute(query.order_by("row"))}

    def deleted(self, user_id: str, ids: Sequence[str]) -> set[str]:
        with self._database.reading() as connection:
            return set(deleted_versions(connection, user_id, ids))

    def rows_of(self, user_id: str, ids: Sequence[str]) -> list[int]:
        own = select(memories.c.row).where(memories.c.user_id == user_id)
        with self._database.reading() as connection:
            return [
                row
                for some in slices(ids)
                for row in connection.scalars(own.where(memories.c.id.in_(some)))
            ]

    def ids_of_others_too(self, user_id: str, ids: Sequence[str]) -> set[str]:
        """Those of these ids that another user has, or had."""
        named = {digest(id): id for id in ids}
        live = select(memories.c.id).where(memories.c.user_id != user_id)
        gone = select(deletions.c.id_digest).where(deletions.c.user_id != user_id)
        with self._database.reading() as connection:
            found = set(connection.scalars(live.where(memories.c.id.in_(ids)).distinct()))
            digests = connection.scalars(gone.where(deletions.c.id_digest.in_(named)).distinct())
            return found.union(named[each] for each in digests)

    def sample(self, size: int) -> list[str]:
        """The beginnings of the newest memories, of any user."""
        newest = select(func.substr(memories.c.content, 1, 200)).order_by(memories.c.row.desc())
        with self._database.reading() as connection:
            return list(connection.scalars(newest.limit(size)))

    def count(self, user_id: str | None = None, id_prefix: str = "") -> int:
        query = select(func.count()).select_from(memories)
        if user_id is not None:
            query = query.where(memories.c.user_id == user_id)
        if id_prefix:
            query = query.where(memories.c.id.startswith(id_prefix, autoescape=True))
        with self._database.reading() as connection:
            return connection.execute(query).scalar_one()


def unexpired(now: datetime) -> ColumnElement[bool]:
    return or_(memories.c.expires_at.is_(None), memories.c.expires_at > to_micros(now))


def narrowing(scope: Scope, filters: Filters) -> Iterator[ColumnElement[bool]]:
    """The part of the scope and the filters that every database can check cheaply."""
    if not scope.is_owner:
        yield or_(~memories.c.private, memories.c.agent_id == scope.agent_id)
    if scope.project is not None:
        yield or_(memories.c.project.is_(None), memories.c.project == scope.project)
    if filters.as_of is None and not filters.include_past:
        yield memories.c.superseded_at.is_(None)
    if filters.as_of is not None and not filters.include_past:
        then = to_micros(filters.as_of)
        yield or_(moment <= then, memories.c.created_at <= then)
        if filters.known_at is None:
            yield or_(memories.c.superseded_at.is_(None), memories.c.superseded_at > then)
    if filters.known_at is not None:
        yield memories.c.created_at <= to_micros(filters.known_at)
    if filters.rows is not None:
        yield memories.c.row.in_(filters.rows)
    if filters.forms is not None:
        named = memories.c.form.is_not(None) & memories.c.form.in_(filters.forms - {None})
        yield or_(memories.c.form.is_(None), named) if None in filters.forms else named
    if filters.kinds is not None:
        yield memories.c.kind.in_(filters.kinds)
    if filters.session_id is not None:
        yield memories.c.session_id == filters.session_id
    if filters.written_by is not None:
        yield memories.c.agent_id == filters.written_by
    if filters.since is not None:
        yield moment >= to_micros(filters.since)
    if filters.until is not None:
        yield moment <= to_micros(filters.until)

"""What consolidation reads and keeps: what has changed, who is due, and what is too old."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import delete, func, insert, select, tuple_, update

from helixmemory.ledger.databases.base import Database
from helixmemory.ledger.reading.queries import narrowing
from helixmemory.ledger.reading.standings import is_expendable
from helixmemory.ledger.rows import select_memories, stored
from helixmemory.ledger.schema import memories, mentions, past_versions, users
from helixmemory.ledger.users import lock_user
from helixmemory.types.memory import Kind, Memory
from helixmemory.types.scope import Filters, Scope

_COMMONEST_LINK = 200  # memories; a name in more than these, such as the user's own, links nothing


class Cursor(NamedTuple):
    change: int = 0
    row: int = 0


class Upkeep:
    def __init__(self, database: Database) -> None:
        self._database = database

    def due(self) -> list[str]:
        behind = select(users.c.id).where(users.c.change > users.c.consolidated, ~users.c.erased)
        with self._database.reading() as connection:
            return list(connection.scalars(behind.order_by(users.c.id)))

    def mark_done(self, user_id: str, change: int) -> None:
        with self._database.writing() as connection:
            connection.execute(update(users).where(users.c.id == user_id), {"consolidated": change})

    def changed(
        self, user_id: str, after: Cursor, until: int, limit: int
    ) -> list[tuple[Cursor, Memory]]:
        order = (memories.c.change, memories.c.row)
        query = select_memories.with_only_columns(
            memories.c.change, *select_memories.selected_columns
        )
        query = query.where(
            memories.c.user_id == user_id,
            memories.c.change.between(after.change, until),
            tuple_(*order) > tuple(after),
        )
        with self._database.reading() as connection:
            rows = connection.execute(query.order_by(*order).limit(limit))
            return [(Cursor(row[0], row.row), stored(row[1:]).memory) for row in rows]

    def link(self, user_id: str, names: Mapping[tuple[int, int], Collection[str]]) -> None:
        """Records the entities that each memory names. `names` is by row and version."""
        rows = [row for row, _ in names]
        with self._database.writing() as connection:
            lock_user(connection, user_id)
            held = select(memories.c.row, memories.c.version).where(memories.c.row.in_(rows))
            entries = [
                {"row": row, "entity": entity, "user_id": user_id}
                for row, version in connection.execute(held).all()
                for entity in names.get((row, version), ())
            ]
            connection.execute(delete(mentions).where(mentions.c.row.in_(rows)))
            if entries:
                connection.execute(insert(mentions), entries)

    def linked(self, scope: Scope, filters: Filters, id: str, limit: int) -> list[Memory]:
        """Those that name what this memory names: first those that share most, then the newest."""
        own = select(memories.c.row).where(memories.c.user_id == scope.user_id, memories.c.id == id)
        named = select(mentions.c.entity).where(mentions.c.row.in_(own)).correlate(None)
        of_user = mentions.c.user_id == scope.user_id
        telling = select(mentions.c.entity).where(of_user, mentions.c.entity.in_(named))
        telling = telling.group_by(mentions.c.entity).having(func.count() <= _COMMONEST_LINK)
        shared = select(mentions.c.row, func.count().label("names"))
        others = shared.where(of_user, mentions.c.entity.in_(telling.correlate(None)))
        counted = others.group_by(mentions.c.row).subquery()
        query = select_memories.join(counted, counted.c.row == memories.c.row).where(
            memories.c.id != id, *narrowing(scope, filters)
        )
        best = query.order_by(counted.c.names.desc(), memories.c.row.desc()).limit(limit)
        with self._database.reading() as connection:
            return [stored(row).memory for row in connection.execute(best)]

    def old_episodes(self, user_id: str, before: int) -> list[int]:
        query = select(memories.c.row).where(
            memories.c.user_id == user_id,
            memories.c.kind == Kind.EPISODE,
            memories.c.created_at < before,
            is_expendable,
        )
        with self._database.reading() as connection:
            return list(connection.scalars(query))

    def drop_old_versions(self, user_id: str, before: int, *, dry_run: bool) -> int:
        """Those that a later version had replaced by then."""
        own = select(memories.c.row).where(memories.c.user_id == user_id, memories.c.version > 1)
        which = past_versions.c.row.in_(own), past_versions.c.replaced_at < before
        with self._database.writing() as connection:
            if dry_run:
                return connection.execute(select(func.count()).where(*which)).scalar_one()
            lock_user(connection, user_id)
            return connection.execute(delete(past_versions).where(*which)).rowcount

"""Small JSON values that features keep for a user. Erasing the user takes them too."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, delete, select

from helixmemory.ledger.databases.base import Database, upsert
from helixmemory.ledger.rows import row_of
from helixmemory.ledger.schema import user_state
from helixmemory.ledger.users import is_listed, lock_user
from helixmemory.types.memory import Memory


def read(connection: Connection, user_id: str, area: str, key: str) -> Any:
    return connection.scalar(select(user_state.c.value).where(_named(user_id, area, key)))


def write(
    connection: Connection, user_id: str, area: str, key: str, value: Any, row: int | None = None
) -> None:
    """`None` removes the entry. With a `row`, it goes when that memory does."""
    if value is None:
        connection.execute(delete(user_state).where(_named(user_id, area, key)))
        return
    entry = {"row": row, "value": value}
    insert = upsert(connection.dialect.name, user_state)
    connection.execute(
        insert.values(user_id=user_id, area=area, key=key, **entry).on_conflict_do_update(
            index_elements=["user_id", "area", "key"], set_=entry
        )
    )


class UserState:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, user_id: str, area: str, key: str) -> Any:
        with self._database.reading() as connection:
            return read(connection, user_id, area, key)

    def all(self, user_id: str, area: str) -> dict[str, Any]:
        own = (user_state.c.user_id == user_id, user_state.c.area == area)
        with self._database.reading() as connection:
            entries = connection.execute(select(user_state.c.key, user_state.c.value).where(*own))
            return {entry.key: entry.value for entry in entries}

    def keep_beside(self, memory: Memory, area: str, key: str, value: Any) -> None:
        """A value of the user's that goes with this memory. `None` removes it."""
        with self._database.writing() as connection:
            lock_user(connection, memory.user_id)
            if (row := connection.scalar(row_of(memory))) is not None:
                write(connection, memory.user_id, area, key, value, row)

    def change(self, user_id: str, area: str, key: str, edit: Callable[[Any], Any]) -> Any:
        """Stores `edit(old)` atomically, and gives it. Nothing is kept for a user who is gone."""
        with self._database.writing() as connection:
            lock_user(connection, user_id)
            value = edit(read(connection, user_id, area, key))
            if is_listed(connection, user_id):
                write(connection, user_id, area, key, value)
            return value


def _named(user_id: str, area: str, key: str) -> ColumnElement[bool]:
    return and_(user_state.c.user_id == user_id, user_state.c.area == area, user_state.c.key == key)

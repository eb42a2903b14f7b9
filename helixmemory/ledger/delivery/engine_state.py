"""Each engine's own ids and cursors, by user."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, and_, delete, select

from helixmemory.ledger.databases.base import Database, upsert
from helixmemory.ledger.rows import slices
from helixmemory.ledger.schema import engine_state


class EngineStateTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, engine: str, user_id: str, keys: Sequence[str] | None) -> dict[str, Any]:
        every = select(engine_state.c.key, engine_state.c.value).where(_owned(engine, user_id))
        queries = (
            [every]
            if keys is None
            else [every.where(engine_state.c.key.in_(some)) for some in slices(keys)]
        )
        with self._database.reading() as connection:
            return {key: value for query in queries for key, value in connection.execute(query)}

    def set(self, engine: str, user_id: str, entries: Mapping[str, Any]) -> None:
        if not entries:
            return
        with self._database.writing() as connection:
            insert = upsert(connection.dialect.name, engine_state)
            connection.execute(
                insert.values(engine=engine, user_id=user_id).on_conflict_do_update(
                    index_elements=["engine", "user_id", "key"],
                    set_={"value": insert.excluded.value},
                ),
                [{"key": key, "value": value} for key, value in entries.items()],
            )

    def delete(self, engine: str, user_id: str, keys: Sequence[str]) -> None:
        own = delete(engine_state).where(_owned(engine, user_id))
        with self._database.writing() as connection:
            for some in slices(keys):
                connection.execute(own.where(engine_state.c.key.in_(some)))


def _owned(engine: str, user_id: str) -> ColumnElement[bool]:
    return and_(engine_state.c.engine == engine, engine_state.c.user_id == user_id)

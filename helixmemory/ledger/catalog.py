"""What a store records of itself: its id, engines, routes and model. Never a secret."""

from collections.abc import Callable
from typing import Any, TypedDict

from sqlalchemy import Connection, bindparam, select

from helixmemory.errors import StoreError
from helixmemory.i18n import Message
from helixmemory.ledger.databases.base import Database, upsert
from helixmemory.ledger.schema import catalog, users

#: Until `migrate` has finished, the routing is only this entry, with the id of the source. Every
#: write reads the routing, and so none can land in a copy that would overwrite it.
_COPYING = "copying"

_VALUE = select(catalog.c.value).where(catalog.c.name == bindparam("name"))


class Routing(TypedDict):
    engines: list[str]
    routes: dict[str, list[str]]  # as they were set
    table: dict[str, list[str]]  # the engines that each kind goes to


def routing(connection: Connection) -> Routing:
    recorded: Routing | None = connection.scalar(_VALUE, {"name": "routing"})
    if recorded and _COPYING in recorded:
        raise StoreError(Message("error_half_copied"))
    return recorded or Routing(engines=[], routes={}, table={})


def put(connection: Connection, name: str, value: object) -> None:
    insert = upsert(connection.dialect.name, catalog).values(name=name, value=value)
    connection.execute(insert.on_conflict_do_update(index_elements=["name"], set_={"value": value}))


class Catalog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, name: str) -> Any:
        with self._database.reading() as connection:
            return connection.scalar(_VALUE, {"name": name})

    def names(self) -> list[str]:
        with self._database.reading() as connection:
            return list(connection.scalars(select(catalog.c.name)))

    def routing(self) -> Routing:
        with self._database.reading() as connection:
            return routing(connection)

    def begin_copy(self, source_id: str) -> bool:
        """False if the store has users, or is a copy of another."""
        with self._database.writing(exclusive=True) as connection:
            copying = (connection.scalar(_VALUE, {"name": "routing"}) or {}).get(_COPYING)
            if copying is None and connection.execute(select(users).limit(1)).first() is None:
                put(connection, "routing", {_COPYING: source_id})
                return True
            return bool(copying == source_id)

    def set(self, name: str, value: object) -> None:
        self.change(name, lambda _: value)

    def change(self, name: str, revise: Callable[[Any], Any]) -> Any:
        """Replaces a value, `None` at first, by `revise(value)`. Writes only if it differs."""
        if (value := self.get(name)) == revise(value):
            return value
        with self._database.writing(exclusive=True) as connection:
            value = revise(connection.scalar(_VALUE, {"name": name}))
            put(connection, name, value)
        return value

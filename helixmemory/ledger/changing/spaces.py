"""Spaces: what members share is numbered per space, as a user's memories are per user."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import Connection

from helixmemory.ledger.databases.base import upsert
from helixmemory.ledger.schema import shares, spaces


class Share(NamedTuple):
    space: str
    row: int
    is_shared: bool


def shares_of(row: int, now: Iterable[str], before: Iterable[str] = ()) -> Iterator[Share]:
    """What to announce for a memory that changed in any way."""
    current = set(now)
    return (Share(space, row, space in current) for space in current.union(before))


def announce(connection: Connection, changed: Iterable[Share]) -> None:
    """Call it once, with every user locked: taking locks in one order rules out deadlocks."""
    dialect = connection.dialect.name
    for space, entries in groupby(sorted(set(changed)), key=lambda share: share.space):
        first = upsert(dialect, spaces).values(name=space, change=1)
        count = first.on_conflict_do_update(
            index_elements=["name"], set_={"change": spaces.c.change + 1}
        )
        change = connection.scalar(count.returning(spaces.c.change))
        insert = upsert(dialect, shares).values(change=change)
        latest = {"change": change, "is_shared": insert.excluded.is_shared}
        connection.execute(
            insert.on_conflict_do_update(index_elements=["space", "row"], set_=latest),
            [entry._asdict() for entry in entries],
        )

"""The journal of deletions, as it travels between stores.

An erasure is entered as a deletion of no id, whose version counts the user's erasures. Entries that
no index need hear of have a negative row and no change number.
"""

from collections.abc import Mapping

from sqlalchemy import ColumnElement, Connection, Select, delete, func, select

from helixmemory.ledger.databases.base import upsert
from helixmemory.ledger.rows import digest
from helixmemory.ledger.schema import deletions

ERASURE = digest(None)


def erasures_of(user_id: str | ColumnElement[str]) -> Select[int]:
    marks = deletions.c.id_digest == ERASURE, deletions.c.user_id == user_id
    return select(func.coalesce(func.max(deletions.c.version), 0)).where(*marks)


def erasures(connection: Connection, user_id: str) -> int:
    return connection.execute(erasures_of(user_id)).scalar_one()


def enter_erasure(connection: Connection, user_id: str) -> None:
    enter(connection, user_id, {ERASURE: erasures(connection, user_id) + 1})


def enter(connection: Connection, user_id: str, versions: Mapping[bytes, int]) -> None:
    """`versions` is by the digest of the id."""
    entries = [{"id_digest": id, "version": n, "row": -n} for id, n in versions.items() if n]
    if entries:
        insert = upsert(connection.dialect.name, deletions).values(user_id=user_id, change=0)
        connection.execute(insert.on_conflict_do_nothing(), entries)


def pardon(connection: Connection, user_id: str, id: str, version: int) -> None:
    """Only with a new epoch, since an index may not have heard of the deletion yet."""
    named = deletions.c.user_id == user_id, deletions.c.id_digest == digest(id)
    connection.execute(delete(deletions).where(*named, deletions.c.version >= version))

"""Storing encodings, and finding those that another model or analyzer made."""

from collections.abc import Mapping, Sequence

from sqlalchemy import ColumnElement, Connection, and_, delete, func, insert, or_, select, update

from helixmemory.ledger.changing.spaces import Share, announce, shares_of
from helixmemory.ledger.databases.base import Database
from helixmemory.ledger.records import Encoding
from helixmemory.ledger.rows import Stored, select_memories, stored
from helixmemory.ledger.schema import encodings, memories, token_codes
from helixmemory.ledger.users import next_change

_INSERT_ENCODING = insert(encodings)
_INSERT_CODES = insert(token_codes)


def insert_encodings(connection: Connection, by_row: Mapping[int, Encoding]) -> None:
    connection.execute(
        _INSERT_ENCODING,
        [
            {
                "row": row,
                "analyzer": encoding.analyzer,
                "model": encoding.model or "",
                "features": encoding.features,
                "vectors": encoding.vectors,
            }
            for row, encoding in by_row.items()
        ],
    )
    if codes := [{"row": row, "codes": e.codes} for row, e in by_row.items() if e.codes]:
        connection.execute(_INSERT_CODES, codes)


def replace_encoding(connection: Connection, row: int, encoding: Encoding) -> None:
    for table in (encodings, token_codes):
        connection.execute(delete(table).where(table.c.row == row))
    insert_encodings(connection, {row: encoding})


def _outdated(analyzer: str, model: str | None) -> ColumnElement[bool]:
    """What a later analyzer made is left alone, or two releases would undo each other's work."""
    # Spelt as ranges, which an index can answer, so that asking often costs nothing.
    made_by = encodings.c
    ranges = [made_by.analyzer < analyzer]
    if model is not None:
        others = (made_by.model < model, made_by.model > model)
        ranges += [and_(made_by.analyzer == analyzer, other) for other in others]
    return or_(*ranges)


class Encodings:
    """With `model=None`, only the analyzer can make an encoding outdated."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def count_outdated(self, analyzer: str, model: str | None) -> int:
        query = select(func.count()).where(_outdated(analyzer, model))
        with self._database.reading() as connection:
            return connection.execute(query).scalar_one()

    def outdated(self, analyzer: str, model: str | None, limit: int) -> list[Stored]:
        rows = select(encodings.c.row).where(_outdated(analyzer, model)).limit(limit)
        with self._database.reading() as connection:
            found = connection.execute(select_memories.where(memories.c.row.in_(rows)))
            return [stored(row) for row in found]

    def replace(self, encoded: Sequence[tuple[Stored, Encoding]]) -> None:
        """Skips the memories that were changed or deleted while they were being encoded."""
        with self._database.writing() as connection:
            rows = [source.row for source, _ in encoded]
            owners = select(memories.c.user_id).where(memories.c.row.in_(rows)).distinct()
            changes = {u: next_change(connection, u) for u in sorted(connection.scalars(owners))}
            shared: list[Share] = []
            for (row, memory), encoding in encoded:
                unchanged = update(memories).where(
                    memories.c.row == row, memories.c.version == memory.version
                )
                change = changes.get(memory.user_id)
                if change and connection.execute(unchanged.values(change=change)).rowcount:
                    replace_encoding(connection, row, encoding)
                    shared += shares_of(row, memory.shared_with)
            announce(connection, shared)

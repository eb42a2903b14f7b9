"""Makes one ledger equal to another, a page at a time, whichever databases they are in."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Row, Table, delete, func, insert, select, tuple_

from helixmemory.ledger import schema
from helixmemory.ledger.databases.base import Database

_PAGE = 500
_NUMBERED = (schema.memories, schema.findings, schema.events, schema.outbox)
#: A memory comes before all that refers to it. The catalog is the caller's to copy.
_TABLES = [t for t in schema.metadata.sorted_tables if t not in (schema.catalog, schema.jobs)]


class Compared(NamedTuple):
    rows: int
    differing: int


class Copier:
    def __init__(self, source: Database, target: Database) -> None:
        self._source = source
        self._target = target

    def size(self) -> int:
        with self._source.reading() as connection:
            counts = (select(func.count()).select_from(table) for table in _TABLES)
            return sum(connection.execute(count).scalar_one() for count in counts)

    def compare(self, *, repair: bool) -> Iterator[Compared]:
        """Reads every row on both sides. What is already equal is not written again."""
        for table in _TABLES:
            yield from self._compare_table(table, repair)

    def continue_numbering(self) -> None:
        with self._target.writing(exclusive=True) as connection:
            # The row of a deleted memory must not be used again either.
            deleted = connection.scalar(select(func.max(schema.deletions.c.row))) or 0
            for table in _NUMBERED:
                last = connection.scalar(select(func.max(*table.primary_key))) or 0
                after = max(last, deleted) if table is schema.memories else last
                self._target.continue_numbering(connection, table, after)

    def _compare_table(self, table: Table, repair: bool) -> Iterator[Compared]:
        key = tuple_(*table.primary_key)
        after: list[ColumnElement[bool]] = []
        while True:
            wanted = _page(self._source, table, after)
            held = _page(self._target, table, after)
            # A page ends where the first of the two does, so that both cover the same keys.
            ends = [max(page) for page in (wanted, held) if len(page) == _PAGE]
            end = min(ends, default=None)
            keys = [k for k in wanted.keys() | held.keys() if end is None or k <= end]
            differing = sorted(k for k in keys if wanted.get(k) != held.get(k))
            if differing and repair:
                self._replace(table, differing, [wanted[k] for k in differing if k in wanted])
            yield Compared(sum(k in wanted for k in keys), len(differing))
            if end is None:
                return
            after = [key > end]

    def _replace(self, table: Table, keys: Sequence[Any], rows: Sequence[Row[Any]]) -> None:
        with self._target.writing() as connection:
            connection.execute(delete(table).where(tuple_(*table.primary_key).in_(keys)))
            if rows:
                connection.execute(insert(table), [row._asdict() for row in rows])


def _page(
    database: Database, table: Table, after: Sequence[ColumnElement[bool]]
) -> dict[tuple[Any, ...], Row[Any]]:
    query = select(table).where(*after).order_by(*table.primary_key).limit(_PAGE)
    with database.reading() as connection:
        rows = connection.execute(query).all()
    return {tuple(row._mapping[column] for column in table.primary_key): row for row in rows}

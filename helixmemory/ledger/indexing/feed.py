"""Hands encodings to an index: all of them once, and then what has changed."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    FromClause,
    Select,
    and_,
    bindparam,
    case,
    cast,
    func,
    select,
)

from helixmemory.ledger.databases.base import Database
from helixmemory.ledger.databases.columns import AnyText
from helixmemory.ledger.databases.precompiled import Reading, Rows
from helixmemory.ledger.records import Changes, IndexRow
from helixmemory.ledger.rows import slices
from helixmemory.ledger.schema import (
    deletions,
    encodings,
    events,
    memories,
    shares,
    spaces,
    token_codes,
)

_PAGE = 5000
_MOST_CHANGES = 20_000


class Corpus(NamedTuple):
    """What one index covers: a user's memories, or those that are shared with a space."""

    name: str
    is_space: bool = False


_LATEST_LINK = select(events.c.reason).where(
    events.c.row == memories.c.row, events.c.action == "outranked", events.c.undone_at.is_(None)
)
_LINK = case(
    (
        memories.c.outranked_by.is_not(None),
        _LATEST_LINK.order_by(events.c.number.desc())
        .limit(1)
        .correlate(memories)
        .scalar_subquery(),
    )
)


class Members:
    """The statements for one kind of corpus. Each takes the corpus's `name`."""

    def __init__(
        self,
        tables: FromClause,
        belongs: ColumnElement[bool],
        numbered: FromClause,
        id: ColumnElement[str],
        successor: ColumnElement[str],
        gone: Select[Any],
    ) -> None:
        self.tables, self.belongs = tables.join(encodings), belongs
        self.row, self.change = numbered.c.row, numbered.c.change
        vectors = case((encodings.c.model == bindparam("model"), encodings.c.vectors))
        columns: dict[str, Any] = dict(memories.c.items())
        columns |= {"id": id, "successor": successor, "link": _LINK}
        columns |= {"features": encodings.c.features, "vectors": vectors}
        rows = select(*(columns[name] for name in IndexRow._fields))
        rows = rows.select_from(self.tables).where(belongs)
        self.page = rows.where(self.row > bindparam("after")).order_by(self.row).limit(_PAGE)
        self.written = rows.where(self.change > bindparam("since")).limit(_MOST_CHANGES)
        self.chosen = rows.where(self.row.in_(bindparam("rows", expanding=True)))
        self.gone = gone


_SUCCESSOR = func.coalesce(memories.c.superseded_by, memories.c.outranked_by)
_later = memories.alias("later")
_SUCCESSORS_ROW = select(cast(_later.c.row, AnyText)).where(
    _later.c.id == _SUCCESSOR, _later.c.user_id == memories.c.user_id
)
_OF_USER = Members(
    memories,
    memories.c.user_id == bindparam("name"),
    numbered=memories,
    id=memories.c.id,
    successor=_SUCCESSOR,
    gone=select(deletions.c.row).where(
        deletions.c.user_id == bindparam("name"), deletions.c.change > bindparam("since")
    ),
)
_OF_SPACE = Members(
    shares.join(memories, memories.c.row == shares.c.row),
    and_(shares.c.space == bindparam("name"), shares.c.is_shared),
    numbered=shares,
    id=cast(memories.c.row, AnyText),  # two members may have chosen the same id
    successor=_SUCCESSORS_ROW.correlate(memories).scalar_subquery(),
    gone=select(shares.c.row).where(
        shares.c.space == bindparam("name"),
        shares.c.change > bindparam("since"),
        ~shares.c.is_shared,
    ),
)
_SPACES = select(spaces).where(spaces.c.name.in_(bindparam("names", expanding=True)))
_CODES = select(token_codes.c.row, token_codes.c.codes).where(
    token_codes.c.row.in_(bindparam("rows", expanding=True))
)


def members(corpus: Corpus) -> Members:
    return _OF_SPACE if corpus.is_space else _OF_USER


class Feed:
    def __init__(self, database: Database) -> None:
        self._database = database

    def spaces(self, names: Sequence[str]) -> dict[str, int]:
        """The latest change number of each of these spaces that anything was shared with."""
        with self._database.reading() as connection:
            return {row.name: row.change for row in connection.execute(_SPACES, {"names": names})}

    def everything(self, corpus: Corpus, model: str | None) -> Iterator[Rows]:
        """Pages of plain tuples, as `IndexRow`s would keep the garbage collector busy."""
        page = partial(self._database.fetch, members(corpus).page, name=corpus.name, model=model)
        after = 0
        while rows := page(after=after):
            yield rows
            if len(rows) < _PAGE:
                return
            after = rows[-1][0]

    def since(self, corpus: Corpus, change: int, model: str | None) -> Changes | None:
        """`None` if so much has changed that it is better to start again."""
        values = {"name": corpus.name, "since": change, "model": model}
        # Deletions first: a row that goes between the two reads is then in neither.
        deleted = [row for (row,) in self._database.fetch(members(corpus).gone, **values)]
        written = sorted(self._rows(members(corpus).written, **values))
        return Changes(written, deleted) if len(written) < _MOST_CHANGES else None

    def chosen(self, corpus: Corpus, rows: Sequence[int], model: str | None) -> Changes:
        statement, name = members(corpus).chosen, corpus.name
        parts = (self._rows(statement, name=name, model=model, rows=some) for some in slices(rows))
        return Changes(sorted(row for part in parts for row in part), [])

    def codes(self, rows: Sequence[int]) -> dict[int, bytes]:
        """Of each memory's latest encoding. The codes themselves say which vector they go with."""
        parts = (self._database.fetch(_CODES, rows=some) for some in slices(rows))
        return {row: codes for part in parts for row, codes in part}

    def _rows(self, statement: Reading, **values: object) -> list[IndexRow]:
        return list(map(IndexRow._make, self._database.fetch(statement, **values)))

"""pgvector's tables, for the users and spaces that are too large to index in a process.

They are derived from the encodings, made on first need, and no part of the ledger's format.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    ForeignKey,
    Index,
    MetaData,
    Select,
    Table,
    bindparam,
    cast,
    delete,
    func,
    insert,
    literal,
    literal_column,
    select,
    true,
    tuple_,
    union_all,
    update,
)
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.types import UserDefinedType

from helixmemory.ledger.databases.base import Database, upsert
from helixmemory.ledger.databases.columns import AnyText
from helixmemory.ledger.indexing.feed import Corpus, members
from helixmemory.ledger.indexing.overflow_records import Asking, Entry, Outdated
from helixmemory.ledger.reading.queries import narrowing
from helixmemory.ledger.rows import digest, moment
from helixmemory.ledger.schema import encodings, memories

_LEAST_BREADTH = 400  # a narrow search gets stuck in a crowd, and misses a memory unlike the rest
_WIDEST_INDEXED = 4000  # HNSW's limit; wider vectors are scanned
_NEIGHBOURS = 2
_LONGEST_LINE = 16


class _HalfVector(UserDefinedType[str]):
    cache_ok = True

    def __init__(self, schema: str, width: int | None = None) -> None:
        self.schema, self.width = schema, width

    def get_col_spec(self, **_: Any) -> str:
        return f"{self.schema}.halfvec" + (f"({self.width})" if self.width else "")


class Overflow:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._extension = str(database.pgvector)
        self._is_there = False
        self._indexed_widths: set[int] = set()
        self._tables = MetaData()
        self._corpora = Table(
            "overflow_corpora",
            self._tables,
            Column("name", AnyText, primary_key=True),
            Column("is_space", Boolean, primary_key=True),
            Column("least_bytes", BigInteger, nullable=False),
            Column("change", BigInteger, nullable=False),
            Column("row", BigInteger, nullable=False),
        )
        self._keys = self._derived("overflow_keys", Column("keys", ARRAY(BigInteger)))
        Index("overflow_keys_by_key", self._keys.c["keys"], postgresql_using="gin")
        embedding = Column("embedding", _HalfVector(self._extension))
        self._vectors = self._derived("overflow_vectors", Column("model", AnyText), embedding)

    def _derived(self, name: str, *columns: Column[Any]) -> Table:
        row = Column("row", BigInteger, ForeignKey(memories.c.row, ondelete="CASCADE"), index=True)
        return Table(name, self._tables, row, Column("corpus", BigInteger), *columns)

    def enrol(self, corpus: Corpus, least_bytes: int) -> None:
        if not self._exists():
            with self._database.writing(exclusive=True) as connection:
                self._tables.create_all(connection)
        first = upsert("postgresql", self._corpora).values(change=0, row=0, **corpus._asdict())
        statement = first.values(least_bytes=least_bytes).on_conflict_do_update(
            index_elements=["name", "is_space"],
            set_={"least_bytes": func.greatest(self._corpora.c.least_bytes, least_bytes)},
        )
        with self._database.writing() as connection:
            connection.execute(statement)

    def corpora(self) -> list[Corpus]:
        listing = select(self._corpora.c.name, self._corpora.c.is_space)
        return [Corpus(*row) for row in self._read(listing)] if self._exists() else []

    def least_bytes(self, corpus: Corpus) -> int:
        """What an index of the corpus was seen to exceed."""
        found = select(self._corpora.c.least_bytes).where(self._is(corpus))
        return max((size for (size,) in self._read(found)), default=0) if self._exists() else 0

    def has_indexed(self, corpus: Corpus, change: int) -> bool:
        return all(memory.change > change for memory in self.outdated(corpus, 1))

    def outdated(self, corpus: Corpus, limit: int) -> list[Outdated]:
        """The next memories to index, in order of change."""
        of, corpora = members(corpus), self._corpora
        made = encodings.c
        query = select(of.change, of.row, moment, made.model, made.features, made.vectors)
        (done,) = self._read(select(corpora.c.change, corpora.c.row).where(self._is(corpus)))
        later = (of.change >= done.change, tuple_(of.change, of.row) > tuple_(*done))
        query = query.select_from(of.tables).where(of.belongs, *later).order_by(of.change, of.row)
        return [Outdated(*row) for row in self._read(query.limit(limit), name=corpus.name)]

    def index(self, corpus: Corpus, entries: Sequence[Entry], reached: Outdated) -> None:
        """A memory that changed meanwhile has a later number, and so is indexed again."""
        number, rows = _number(corpus), [entry.row for entry in entries]
        for width in {len(vector) for entry in entries for vector in entry.vectors[:1]}:
            self._ensure_index(width)
        # One that is being deleted is skipped rather than waited for, which could deadlock.
        kept = select(memories.c.row).where(memories.c.row.in_(rows))
        kept = kept.with_for_update(read=True, key_share=True, skip_locked=True)
        with self._database.writing() as connection:
            alive = set(connection.scalars(kept))
            for table in (self._keys, self._vectors):
                own = (table.c.corpus == number, table.c.row.in_(alive))
                connection.execute(delete(table).where(*own))
            self._insert(connection, number, [entry for entry in entries if entry.row in alive])
            progress = {"change": reached.change, "row": reached.row}
            connection.execute(update(self._corpora).where(self._is(corpus)).values(progress))

    def newest(self, corpus: Corpus, limit: int) -> list[tuple[int, int]]:
        """The row and change number of the memories that changed last."""
        of = members(corpus)
        query = select(of.row, of.change).select_from(of.tables).where(of.belongs)
        found = self._read(query.order_by(of.change.desc()).limit(limit), name=corpus.name)
        return [(row, change) for row, change in found]

    def nearest(
        self, asking: Asking, model: str, vector: NDArray[np.float32], limit: int
    ) -> list[int]:
        vectors, width = self._vectors, len(vector)
        kind = _HalfVector(self._extension, width)
        distance = cast(vectors.c.embedding, kind).op(f"OPERATOR({self._extension}.<#>)")(
            cast(literal(_as_text(vector)), kind)
        )
        query = self._admitted(vectors, asking).where(vectors.c.model == model)
        query = query.where(literal_column(self._has_width(width))).order_by(distance).limit(limit)
        with self._database.writing() as connection:
            # Without this the scan stops after its first few rows, which filters may all reject.
            connection.exec_driver_sql("SET LOCAL hnsw.iterative_scan = relaxed_order")
            breadth = min(max(limit, _LEAST_BREADTH), 1000)
            connection.exec_driver_sql(f"SET LOCAL hnsw.ef_search = {breadth}")
            return list(connection.scalars(query))

    def holding(
        self, asking: Asking, groups: Sequence[Sequence[int]], limit: int, *, newest: bool = False
    ) -> list[list[int]]:
        """For each group of keys, up to `limit` memories with all of it: any, or the newest."""
        admitted, number = self._admitted(self._keys, asking), _number(asking.corpus)
        if newest:
            admitted = admitted.order_by(self._keys.c.row.desc())
        queries = [
            admitted.add_columns(literal(place))
            .where(self._keys.c["keys"].contains(_salted(group, number)))
            .limit(limit)
            for place, group in enumerate(groups)
        ]
        found: list[list[int]] = [[] for _ in groups]
        for row, place in self._read(union_all(*queries)) if queries else ():
            found[place].append(row)
        return found

    def beside(self, user_id: str, rows: Sequence[int]) -> list[int]:
        """The turns that were written just before and after these."""
        turn, near = memories.alias("turn"), memories.alias("near")
        others = select(near.c.row).where(near.c.user_id == user_id).limit(_NEIGHBOURS)
        before = others.where(near.c.row < turn.c.row).order_by(near.c.row.desc()).correlate(turn)
        after = others.where(near.c.row > turn.c.row).order_by(near.c.row).correlate(turn)
        around = union_all(before, after).lateral()
        query = select(around.c.row).select_from(turn.join(around, true()))
        found = self._read(query.where(turn.c.row.in_(rows), turn.c.session_id.is_not(None)))
        return [row for (row,) in found]

    def successors(self, rows: Sequence[int]) -> set[int]:
        """What superseded these or may update them, and theirs in turn."""
        later = memories.alias("later")
        named = later.c.id == func.coalesce(memories.c.superseded_by, memories.c.outranked_by)
        query = select(later.c.row).where(named, later.c.user_id == memories.c.user_id)
        found: set[int] = set()
        for _ in range(_LONGEST_LINE):
            step = {row for (row,) in self._read(query.where(memories.c.row.in_(rows)))}
            if not (rows := list(step - found)):
                break
            found |= step
        return found

    def _admitted(self, table: Table, asking: Asking) -> Select[Any]:
        number = _number(asking.corpus)
        query = select(table.c.row).join(memories, memories.c.row == table.c.row)
        query = query.where(table.c.corpus == number, *narrowing(asking.scope, asking.filters))
        if not asking.labels:
            return query
        keys = self._keys.alias()
        labelled = select(keys.c.row).where(keys.c["keys"].contains(_salted(asking.labels, number)))
        return query.where(table.c.row.in_(labelled))

    def _insert(self, connection: Connection, number: int, entries: Sequence[Entry]) -> None:
        keys = [{"row": entry.row, "keys": _salted(entry.keys, number)} for entry in entries]
        vectors = [
            {"row": entry.row, "model": entry.model, "text": _as_text(vector)}
            for entry in entries
            for vector in entry.vectors
        ]
        embedding = cast(bindparam("text", type_=AnyText), _HalfVector(self._extension))
        if keys:
            connection.execute(insert(self._keys).values(corpus=number), keys)
        if vectors:
            statement = insert(self._vectors).values(corpus=number, embedding=embedding)
            connection.execute(statement, vectors)

    def _ensure_index(self, width: int) -> None:
        if width in self._indexed_widths or width > _WIDEST_INDEXED:
            return
        indexed = f"(embedding::{self._extension}.halfvec({width}))"
        with self._database.writing() as connection:
            connection.exec_driver_sql(
                f"CREATE INDEX IF NOT EXISTS overflow_vectors_{width} ON overflow_vectors"
                f" USING hnsw ({indexed} {self._extension}.halfvec_ip_ops)"
                f" WHERE {self._has_width(width)}"
            )
        self._indexed_widths.add(width)

    def _has_width(self, width: int) -> str:
        return f"{self._extension}.vector_dims(embedding) = {width}"

    def _exists(self) -> bool:
        if not self._is_there:
            ((self._is_there,),) = self._read(
                select(func.to_regclass("overflow_corpora").is_not(None))
            )
        return self._is_there

    def _is(self, corpus: Corpus) -> ColumnElement[bool]:
        return tuple_(self._corpora.c.name, self._corpora.c.is_space) == tuple(corpus)

    def _read(self, query: Any, **values: object) -> Sequence[Any]:
        with self._database.reading() as connection:
            return connection.execute(query, values).all()


def _number(corpus: Corpus) -> int:
    return int.from_bytes(digest(*corpus)[:8], signed=True)


def _salted(keys: Iterable[int], corpus_number: int) -> list[int]:
    """Keys differ between corpora, so that looking one up never reads another corpus's rows."""
    return [(key >> 1) ^ corpus_number for key in keys]


def _as_text(vector: NDArray[np.float32]) -> str:
    return "[" + ",".join([f"{value:.4g}" for value in vector.tolist()]) + "]"

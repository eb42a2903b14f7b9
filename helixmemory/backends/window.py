"""Searching a corpus that is too large to index here: pgvector nominates, and a window scores.

The window is an ordinary index of the newest memories and of whatever searches have nominated.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from helixmemory.index import EncodedQuery, UserIndex, keys, layout
from helixmemory.index.days import Days
from helixmemory.ledger.indexing.feed import Corpus, Feed
from helixmemory.ledger.indexing.overflow_records import Asking, Entry, Outdated
from helixmemory.ledger.records import Changes, from_micros
from helixmemory.ledger.rows import slices
from helixmemory.types.scope import Filters, Scope

if TYPE_CHECKING:
    from helixmemory.ledger.indexing.overflow import Overflow

#: They give the statistics of words and vectors, and cover what pgvector has yet to index.
NEWEST = 2000
_LOADED_AT_ONCE = 50
_FEWEST_NOMINATED = 60
_OF_ALL_TIMES = 10
_MOST_TERMS = 16
_ROWS_PER_TERM = 200
_INDEXING_BATCH = 200
_BYTES_PER_LOADED_ROW = 80


class Window:
    def __init__(
        self, corpus: Corpus, model: str | None, feed: Feed, overflow: "Overflow", most_bytes: int
    ) -> None:
        self.index = UserIndex()
        self._corpus = corpus
        self._model = model
        self._feed = feed
        self._overflow = overflow
        self._loaded: set[int] = set()
        newest = overflow.newest(corpus, NEWEST)
        # What changed up to this number may be missing here, so pgvector must have passed it.
        self._uncovered = newest[-1][1] if len(newest) == NEWEST else None
        for some in slices(newest, _LOADED_AT_ONCE):
            self.load(row for row, _ in some)
            if self.nbytes > most_bytes:
                self._uncovered = some[-1][1]
                break

    @property
    def nbytes(self) -> int:
        return self.index.nbytes + _BYTES_PER_LOADED_ROW * len(self._loaded)

    def is_complete(self) -> bool:
        if self._uncovered is not None and self._overflow.has_indexed(
            self._corpus, self._uncovered
        ):
            self._uncovered = None
        return self._uncovered is None

    def apply(self, changes: Changes) -> None:
        self.index.apply(changes)
        self._loaded.difference_update(changes.deleted)
        self._loaded.update(entry.row for entry in changes.written)

    def load(self, rows: Iterable[int]) -> None:
        if missing := sorted(set(rows) - self._loaded):
            self.apply(self._feed.chosen(self._corpus, missing, self._model))

    def nominate(self, query: EncodedQuery, scope: Scope, filters: Filters, limit: int) -> set[int]:
        asking = Asking(self._corpus, scope, filters, _labels(filters))
        depth = max(_FEWEST_NOMINATED, 2 * limit)
        groups = _key_groups(query)
        rows = set(_best(self._overflow.holding(asking, groups, max(_ROWS_PER_TERM, depth)), depth))
        if query.vector is not None and self._model is not None:
            rows.update(self._overflow.nearest(asking, self._model, query.vector, depth))
        rows.update(self._replaced(asking, query, groups))
        rows.update(self._overflow.successors(list(rows)))
        if not self._corpus.is_space:
            rows.update(self._overflow.beside(self._corpus.name, list(rows)))
        return rows

    def _replaced(
        self, asking: Asking, query: EncodedQuery, groups: Sequence[Sequence[int]]
    ) -> list[int]:
        """The few best of all times, since a superseded memory leads to its successor."""
        ever = asking._replace(filters=replace(asking.filters, include_past=True))
        if query.vector is not None and self._model is not None:
            return self._overflow.nearest(ever, self._model, query.vector, _OF_ALL_TIMES)
        return _best(self._overflow.holding(ever, groups, _ROWS_PER_TERM), _OF_ALL_TIMES)


def index_more(overflow: "Overflow", corpus: Corpus) -> int:
    """Hands pgvector the next few of the corpus's changes, and gives their number."""
    if outdated := overflow.outdated(corpus, _INDEXING_BATCH):
        overflow.index(corpus, [_entry(each) for each in outdated], reached=outdated[-1])
    return len(outdated)


def _entry(memory: Outdated) -> Entry:
    features = layout.unpack_features([memory.features])
    day = from_micros(memory.moment).date()
    found = {posting >> keys.KEY_SHIFT << keys.KEY_SHIFT for posting in features.postings.tolist()}
    found.add(keys.month_key(day.year, day.month))
    vectors = []
    if memory.vectors:
        width = layout.vector_width(memory.vectors, int(features.passage_counts[0]))
        scales, values = layout.unpack_vectors([memory.vectors], features.passage_counts, width)
        vectors = [
            scale * row.astype(np.float32)
            for scale, row in zip(scales, values, strict=True)
            if scale
        ]
    return Entry(memory.row, sorted(found), memory.model, vectors)


def _labels(filters: Filters) -> list[int]:
    items = filters.metadata.items()
    return [*map(keys.tag_key, filters.tags), *(keys.metadata_key(*item) for item in items)]


def _key_groups(query: EncodedQuery) -> list[list[int]]:
    """Each key alone, and each with its neighbour: two common words are rare together."""
    terms = [term for term in query.terms if not term.is_stop] or query.terms
    words = list(dict.fromkeys(term.key for term in terms))[:_MOST_TERMS]
    months = [
        key for span in query.dates for key in Days.between(span.first, span.last).month_keys()
    ]
    wanted = [*words, *months[:3]]
    return [[key] for key in [*wanted, *query.paths]] + [list(pair) for pair in pairwise(wanted)]


def _best(holders: Sequence[Sequence[int]], count: int) -> list[int]:
    """The rarer a key, the more it counts."""
    scores: dict[int, float] = defaultdict(float)
    for rows in filter(None, holders):
        weight = math.log(1 + _ROWS_PER_TERM / len(rows))
        for row in rows:
            scores[row] += weight
    return sorted(scores, key=scores.__getitem__, reverse=True)[:count]

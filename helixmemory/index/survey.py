"""The first stage: scores a pool of likely slots, and nominates the best memories."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from helixmemory.index import weights
from helixmemory.index.arrays import NO_SLOTS, Array, Floats, Ints, distinct, ranges
from helixmemory.index.evidence import SlotEvidence
from helixmemory.index.query import EncodedQuery
from helixmemory.index.search import Search
from helixmemory.index.signals import SIGNALS, measure
from helixmemory.index.snapshot import Columns
from helixmemory.index.view import View
from helixmemory.index.weights import Profile

DEPTH = 32  # memories nominated at the least, for the second stage to reorder
SEEDS_PER_NOMINEE = 2
_MOST_REPLACED = 6


class Known(NamedTuple):
    """A memory that the search may return. Those with equal twins are duplicates."""

    row: int
    id: str
    version: int
    twin: int | None
    head: int


class Judged(NamedTuple):
    """Slots with their signals: a row for each signal, a column for each slot."""

    slots: Ints
    values: Floats
    scores: Floats

    def of(self, signal: str) -> Floats:
        return np.asarray(self.values[list(SIGNALS).index(signal)])

    def plus(self, other: "Judged") -> "Judged":
        slots, values, scores = (np.hstack(pair) for pair in zip(self, other, strict=True))
        return Judged(slots.astype(np.intp), values.astype(np.float32), scores.astype(np.float32))

    def only(self, places: Ints) -> "Judged":
        return Judged(self.slots[places], self.values.take(places, axis=1), self.scores[places])


_NOTHING = Judged(NO_SLOTS, np.empty((len(SIGNALS), 0), np.float32), np.empty(0, np.float32))


class Survey:
    """Reads one snapshot, so later writes do not change it."""

    def __init__(self, view: View, query: EncodedQuery, limit: int) -> None:
        self.view = view
        self.search = Search(view, query)
        self.profile: Profile = "vectors" if self.search.probe else "keywords"
        self._best: list[Known] = []
        self._depth = max(DEPTH, limit + limit // 4)
        seeds = SEEDS_PER_NOMINEE * self._depth
        # One long document, or many copies of one note, can fill a pool.
        while not self._nominate(seeds, limit):
            seeds *= 8
        #: Superseded memories that match. They are scored, but only their successors are returned.
        self.replaced = self._replaced()
        later = (each for known in (*self.replaced, *self._best) for each in self.successors(known))
        self._best = list(dict.fromkeys([*self._best, *later]))

    @property
    def lacks_vectors(self) -> bool:
        """The query has a vector, and some of the memories in sight do not have theirs yet."""
        return self.search.query.vector is not None and self.view.totals.awaiting > 0

    def best(self) -> list[Known]:
        return self._best

    def resolve(self, memory_id: str) -> Known | None:
        """`None` for a memory that is unknown, out of the scope's sight, or filtered out."""
        head, columns = self.view.snapshot.head_of(memory_id), self.view.columns
        if not self.view.admitted[head]:
            return None
        row, version, twin = (each.item(head) for each in _identities(columns))
        return Known(row, memory_id, version, twin or None, head)

    def successors(self, known: Known) -> list[Known]:
        """Those that may be returned, of all that superseded it or may update it in turn."""
        view = self.view
        if not view.columns.successor[known.head]:
            return []
        heads = [head for head in view.snapshot.successors(known.head) if view.admitted[head]]
        return self._known(np.array(heads, np.intp))

    def passages_of(self, memories: Sequence[Known]) -> Judged:
        """The best passage of each memory, in the same order."""
        places, judged = self._places, self._judged
        if others := [known.head for known in memories if known.head not in places]:
            heads = np.array(others)
            extra = self._judge(ranges(heads, self.view.columns.passage_count.take(heads)))
            offset = len(judged.slots)
            places = places | {head: offset + at for head, at in self._best_places(extra).items()}
            judged = judged.plus(extra)
        return judged.only(np.array([places[known.head] for known in memories], np.intp))

    def _nominate(self, seeds: int, limit: int) -> bool:
        pool, is_everything = self.search.pool(seeds)
        self._judged = self._judge(pool)
        self._places = self._best_places(self._judged)
        heads = np.fromiter(self._places, np.intp)
        self._best = self._known(heads[: self._depth])
        if _distinct_count(self._best) < limit:
            self._best = self._known(heads)
        return is_everything or _distinct_count(self._best) >= limit

    def _replaced(self) -> list[Known]:
        if not len(slots := self.search.shortlist.replaced(_MOST_REPLACED)):
            return []
        found = self._known(distinct(self.view.columns.head.take(slots)))
        return [known._replace(twin=None) for known in found if self.successors(known)]

    def _judge(self, slots: Ints) -> Judged:
        if not len(slots):
            return _NOTHING
        evidence = SlotEvidence(self.search, slots)
        values = measure(evidence)
        weighed = weights.current.weigh(self.profile, tuple(SIGNALS), values, evidence.is_turn)
        return Judged(slots, values, weighed.sum(axis=0))

    def _best_places(self, judged: Judged) -> dict[int, int]:
        """By head, best first: the place of the best passage. Ties go to the newer."""
        order = np.argsort(judged.scores, kind="stable")[::-1]
        places: dict[int, int] = {}
        heads = self.view.columns.head.take(judged.slots[order])
        for head, place in zip(heads.tolist(), order.tolist(), strict=True):
            places.setdefault(head, place)
        return places

    def _known(self, heads: Ints) -> list[Known]:
        columns, ids = self.view.columns, self.view.snapshot.names.ids
        described = (each.take(heads).tolist() for each in _identities(columns))
        return [
            Known(row, ids[head], version, twin or None, head)
            for head, row, version, twin in zip(heads.tolist(), *described, strict=True)
        ]


def _identities(columns: Columns) -> tuple[Array, Array, Array]:
    return columns.row, columns.version, columns.twin


def _distinct_count(memories: Sequence[Known]) -> int:
    return len({known.twin or known.id for known in memories})

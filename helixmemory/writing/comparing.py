"""Compares a statement with those that it may repeat or change. Every method blocks."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import pairwise
from typing import NamedTuple

from helixmemory.backends.local import LocalBackend, Position
from helixmemory.errors import ModelUnavailableError
from helixmemory.index import layout
from helixmemory.index.arrays import Floats
from helixmemory.index.neighbours import Nearness, NeighbourFinder, Sought
from helixmemory.inference.judge import Judge
from helixmemory.inference.lazy import LazyModel
from helixmemory.language.wording import wording
from helixmemory.ledger.changing.adding import Draft, Relation
from helixmemory.ledger.indexing.feed import Corpus
from helixmemory.ledger.indexing.overflow_records import Asking
from helixmemory.ledger.ledger import Ledger
from helixmemory.ledger.records import to_micros
from helixmemory.policy.eligibility import is_judged, may_outrank
from helixmemory.policy.verdicts import Comparison
from helixmemory.types.memory import Memory
from helixmemory.types.scope import Filters, Scope
from helixmemory.writing import judging

# The judge's time goes with the text that it reads, so a write gets only so much of it.
_MOST_JUDGED = 5
_FEWEST_JUDGED = 2
_BYTES = 600
_FAR_BEHIND = 0.25  # the nearest
_MAY_RESTATE = 0.7  # a nearness
_MOST_READ = 12  # from the ledger, since some turn out to have other readers or speakers
_MOST_WORDS_LOOKED_UP = 8

# In log-odds, set on the tuning stores. Those have few near misses that are nearer than what has
# changed, so a lag behind the nearest counts for less here than a regression on them would have it.
_PER_LAG, _MOST_FOR_LAG = 9, 2.5
_SAME_PER_DISTANCE, _CLOSE_TO_MERGE = 10, 0.6
_END_PER_DISTANCE, _CLOSE_TO_END = 2, 0.65


class Neighbour(NamedTuple):
    memory: Memory
    nearness: Nearness


class Comparer:
    """One user's statements, as they are when this is made."""

    def __init__(
        self, ledger: Ledger, local: LocalBackend, judge: LazyModel[Judge] | None, user_id: str
    ) -> None:
        self._ledger = ledger
        self._local = local
        self._judge = judge
        # Read afresh, so that the index includes whatever was written just before our turn.
        self._head = ledger.users.head(user_id)
        self._position = Position.of(user_id, self._head)
        self._scope = Scope(user_id)
        self._finders: dict[object, NeighbourFinder] = {}
        self._view_with(())

    def relate(self, drafts: Sequence[Draft]) -> list[Draft]:
        """Each with its relations to what is stored and to the drafts before it, or unjudged."""
        try:
            return list(self._related(drafts))
        except ModelUnavailableError:
            return [draft._replace(is_unjudged=True) for draft in drafts]

    def neighbours(self, memory: Memory, before_row: int | None = None) -> list[Neighbour]:
        """Of a stored statement, the nearest first."""
        if not self._view.snapshot.head_of(memory.id):  # pgvector serves this user, and it is old
            self._view_with(self._ledger.queries.rows_of(memory.user_id, [memory.id]))
        sought = self._sought(memory, self._finder(memory).vector_of(memory.id))
        return _nearest_first(memory, self._stored(memory, sought, before_row))

    def relations(self, memory: Memory, neighbours: Sequence[Neighbour]) -> list[Relation]:
        """The verdicts on the nearest few. Raises `ModelUnavailableError`."""
        chosen = _worth_judging(memory, neighbours)
        compared = self.compare(memory, [each.memory for each in chosen])
        judged = list(zip(chosen, compared, strict=True))
        nearest = _nearest(each for each, found in judged if not found.may_stay_merged)
        return [
            Relation(other, verdict)
            for (other, nearness), found in judged
            if (verdict := _with_prior(found, nearness, nearest).verdict)
        ]

    def compare(self, memory: Memory, others: Sequence[Memory]) -> list[Comparison]:
        return judging.compare(self._judge, self._head, [(other, memory) for other in others])

    def _related(self, drafts: Sequence[Draft]) -> Iterator[Draft]:
        earlier: list[tuple[Memory, Sought]] = []
        for draft in drafts:
            memory, encoding = draft.memory, draft.encoding
            sought = self._sought(memory, layout.first_vector(encoding.vectors, encoding.features))
            unstored = [Neighbour(other, sought.nearness_to(its)) for other, its in earlier[::-1]]
            found = _nearest_first(memory, [*unstored, *self._stored(memory, sought)])
            yield draft._replace(relations=self.relations(memory, found))
            earlier.append((memory, sought))

    def _sought(self, memory: Memory, vector: Floats | None) -> Sought:
        return Sought(self._view, memory.content, vector, self._local.model)

    def _stored(self, memory: Memory, sought: Sought, before: int | None = None) -> list[Neighbour]:
        if rows := self._beyond_the_index(memory, sought):
            self._view_with(rows)
            sought = self._sought(memory, sought.vector)
        near = self._finder(memory).near(sought, to_micros(memory.valid_from), before)
        close = [row for row, nearness in near.items() if nearness.is_near]
        best = sorted(close, key=lambda row: (near[row].score, row))[-_MOST_READ:]
        found = self._ledger.queries.by_row(best)
        return [Neighbour(found[row], near[row]) for row in reversed(best) if row in found]

    def _beyond_the_index(self, memory: Memory, sought: Sought) -> set[int]:
        """Of a user whom pgvector serves, the index has only the newest, so pgvector nominates."""
        overflow, corpus = self._ledger.overflow, Corpus(memory.user_id)
        if overflow is None or not overflow.least_bytes(corpus):
            return set()
        scope = Scope(memory.user_id, memory.private_to, memory.project)
        asking = Asking(corpus, scope, Filters(datetime.now(UTC)), labels=())
        words = sought.telling_keys(_MOST_WORDS_LOOKED_UP)
        groups = [*([word] for word in words), *map(list, pairwise(words))]
        holders = overflow.holding(asking, groups, _MOST_READ, newest=True)
        if sought.aim is not None and self._local.model:
            holders.append(overflow.nearest(asking, self._local.model, sought.aim, _MOST_READ))
        return {row for rows in holders for row in rows}

    def _view_with(self, rows: Iterable[int]) -> None:
        index = self._local.index(self._position, rows)
        self._view = index.view(self._scope, Filters(datetime.now(UTC), include_past=True))
        self._finders.clear()

    def _finder(self, memory: Memory) -> NeighbourFinder:
        compartment = memory.project, memory.private_to
        if compartment not in self._finders:
            self._finders[compartment] = NeighbourFinder(self._view, compartment)
        return self._finders[compartment]


def _nearest_first(memory: Memory, found: Iterable[Neighbour]) -> list[Neighbour]:
    """Less those that no verdict could touch."""
    comparable = [
        each
        for each in found
        if each.memory.id != memory.id and is_judged(each.memory)
        if (each.memory.audience, each.memory.speaker) == (memory.audience, memory.speaker)
    ]
    return sorted(comparable, key=lambda each: -each.nearness.score)


def _worth_judging(memory: Memory, neighbours: Sequence[Neighbour]) -> list[Neighbour]:
    own = wording(memory.content)
    nearest = _nearest(each for each in neighbours if wording(each.memory.content) != own)
    least = min(nearest, _MAY_RESTATE) - _FAR_BEHIND
    chosen: list[Neighbour] = []
    size = 0
    for other, nearness in neighbours:
        may_change = may_outrank(memory, other) or may_outrank(other, memory)
        if nearness.is_near and nearness.score >= (least if may_change else _MAY_RESTATE):
            size += len(other.content.encode()) + len(memory.content.encode())
            if len(chosen) >= (_MOST_JUDGED if size <= _BYTES else _FEWEST_JUDGED):
                break
            chosen.append(Neighbour(other, nearness))
    return chosen


def _nearest(neighbours: Iterable[Neighbour]) -> float:
    return max((near.score for _, near in neighbours if near.cosine is not None), default=0)


def _with_prior(found: Comparison, nearness: Nearness, nearest: float) -> Comparison:
    """The judge is calibrated on a close, nearest neighbour. Any other is less likely to be hit."""
    if nearness.cosine is None:
        return found
    lag = min(_PER_LAG * max(nearest - nearness.score, 0), _MOST_FOR_LAG)
    return found.given(
        same=-_SAME_PER_DISTANCE * max(_CLOSE_TO_MERGE - nearness.score, 0),
        changed=-lag - _END_PER_DISTANCE * max(_CLOSE_TO_END - nearness.score, 0),
        touched=-lag,
    )

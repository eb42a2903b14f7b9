"""One user's index at one moment. A search reads one snapshot from start to finish.

The unit is the slot: one passage of one version of a memory. Slot 0 holds nothing, so that
"no neighbour" needs no special case. Slots are only appended, until the index is compacted.
"""

from collections.abc import Hashable, Iterator
from copy import copy
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from helixmemory.index.arrays import Array, Floats, Ints, Mask
from helixmemory.index.code_cache import CodeCache
from helixmemory.index.postings import Postings
from helixmemory.index.signs import SignIndex

NEVER = int(np.iinfo(np.int64).max)
_LONGEST_LINE = 64  # of successors; a key may have had thousands of holders
Name = TypeVar("Name", bound=Hashable)

# A project, and the agent that it is private to. Every scope sees all of it or none.
Compartment = tuple[str | None, str | None]
# Slots that are each other's context: a compartment's session, a compartment's day of turns that
# name no session, or the row of a long memory. Context never crosses a compartment's edge.
Thread = tuple[int, str | int] | int


class Numbering(dict[Name, int], Generic[Name]):
    """Gives each name a number when it is first subscripted. `None` is 0."""

    def __init__(self) -> None:
        super().__init__()
        self.names: list[Name | None] = [None]

    def __missing__(self, name: Name) -> int:
        if name is not None:
            self.names.append(name)
        self[name] = number = 0 if name is None else len(self.names) - 1
        return number


@dataclass(frozen=True, slots=True)
class Columns:
    row: Ints
    version: Ints
    head: Ints  # the first slot of the same memory
    passage_count: Ints
    twin: Array
    kind: Ints
    form: Ints
    compartment: Ints
    writer: Ints
    session: Ints
    speaker: Ints
    thread: Ints  # 0 for a slot that stands alone
    is_turn: Mask
    moment: Ints
    valid_from: Ints
    expires: Ints
    superseded: Ints
    created: Ints
    retired: Ints
    successor: Ints  # the id of what superseded it or else may update it, in `Names.successors`
    is_hinted: Mask  # its link to that update is only a hint
    is_amended: Mask  # that update is of only a part of it
    standing: Array  # of `batch.STANDING`
    alive: Mask
    current: Mask  # alive, and not superseded
    before: Ints
    after: Ints
    length: Floats
    passage: Array  # of `layout.PASSAGE`
    awaits_vector: Mask  # this model has yet to see it
    scale: Floats  # 0 where there is no vector
    vector: Array


@dataclass(frozen=True, slots=True)
class Totals:
    """Sums over the live slots of one compartment."""

    slots: int = 0
    length: float = 0
    vectors: int = 0
    vector_sum: Floats | float = 0
    awaiting: int = 0  # a vector

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(
            self.slots + other.slots,
            self.length + other.length,
            self.vectors + other.vectors,
            self.vector_sum + other.vector_sum,
            self.awaiting + other.awaiting,
        )

    def __neg__(self) -> "Totals":
        return Totals(-self.slots, -self.length, -self.vectors, -self.vector_sum, -self.awaiting)


class Names:
    """What the numbers in the columns stand for. It only grows, so snapshots share it."""

    def __init__(self) -> None:
        self.ids: list[str] = [""]  # by slot
        self.heads: dict[str, int] = {}  # each id's latest head
        self.replaced: dict[int, int] = {}  # the head of the version before each head
        self.labels = Numbering[str | None]()  # kinds, forms, agents and sessions
        self.speakers = Numbering[str | None]()
        self.speakers_by_term: dict[str, tuple[int, ...]] = {}
        self.compartments = Numbering[Compartment]()
        self.threads = Numbering[Thread | None]()
        self.successors = Numbering[str | None]()

    def keeping(self, slots: list[int]) -> "Names":
        """For an index that holds only these slots, numbered afresh."""
        kept = copy(self)
        kept.ids = [self.ids[slot] for slot in slots]
        kept.heads = {kept.ids[slot]: slot for slot in range(len(slots) - 1, 0, -1)}
        kept.replaced = {}
        return kept


@dataclass(frozen=True, slots=True)
class Snapshot:
    columns: Columns
    names: Names
    postings: Postings
    signs: SignIndex | None
    totals: dict[int, Totals]  # by compartment
    turns: dict[tuple[int, int], int]  # live slots by compartment and speaker
    thread_sizes: Ints
    next_expiry: int
    moments: tuple[int, int]  # the earliest and the latest
    codes: CodeCache

    @property
    def size(self) -> int:
        return len(self.columns.row)

    def head_of(self, memory_id: str) -> int:
        """0 if the id was unknown when this snapshot was taken."""
        head = self.names.heads.get(memory_id, 0)
        while head >= self.size:
            head = self.names.replaced.get(head, 0)
        return head

    def successors(self, slot: int) -> Iterator[int]:
        """The head of what superseded it or may update it, then that one's, and so on."""
        seen = {self.columns.head.item(slot)}
        while len(seen) < _LONGEST_LINE:
            id = self.names.successors.names[self.columns.successor[slot]]
            slot = self.head_of(id) if id else 0
            if slot in seen or not self.columns.alive[slot]:
                return
            seen.add(slot)
            yield slot

    def neighbours(self, slots: Ints) -> Ints:
        """Five rows: two before, one before, the slots themselves, one after, two after."""
        before, after = self.columns.before.take(slots), self.following(slots)
        return np.array(
            [self.columns.before.take(before), before, slots, after, self.following(after)]
        )

    def following(self, slots: Ints) -> Ints:
        """A later write may have linked a slot to one that this snapshot does not have."""
        after = self.columns.after.take(slots)
        after[after >= self.size] = 0
        return after

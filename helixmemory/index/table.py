"""The changeable state behind the snapshots. One thread at a time may use it."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from helixmemory.index.arrays import Array, Growing, Ints, distinct, ranges
from helixmemory.index.batch import Batch, Rows, read_batch
from helixmemory.index.code_cache import CodeCache
from helixmemory.index.keys import MAX_SLOT
from helixmemory.index.postings import Postings
from helixmemory.index.signs import SignIndex
from helixmemory.index.snapshot import NEVER, Columns, Names, Snapshot, Totals
from helixmemory.index.threads import Threads
from helixmemory.language.terms import terms
from helixmemory.ledger.records import IndexRow

SCANNED_EXACTLY = 4096  # slots; a larger index is scanned by its sign bits first
_PYTHON_BYTES_PER_SLOT = 180  # its id, and the id's place in a list and a dict

_NOBODY = IndexRow(row=0, id="", version=0, kind="", created_at=0, features=b"")


class Table:
    def __init__(self) -> None:
        self.names = Names()
        self.slots = Growing(read_batch([_NOBODY], self.names, 0, 0).columns)
        self.slots["alive"][0] = self.slots["current"][0] = False
        self.threads = Threads()
        self.postings = Postings()
        self._unsorted: list[Array] = []  # postings, until the next snapshot
        self.signs: SignIndex | None = None
        self.codes = CodeCache()
        self.totals: dict[int, Totals] = {}
        self.turns: dict[tuple[int, int], int] = {}
        self.next_expiry = NEVER
        self.moments = (NEVER, -NEVER)
        self.dead = 0

    @property
    def nbytes(self) -> int:
        postings = self.postings.nbytes + sum(each.nbytes for each in self._unsorted)
        signs = self.signs.words.nbytes if self.signs else 0
        ids = _PYTHON_BYTES_PER_SLOT * self.slots.size
        return self.slots.nbytes + ids + postings + signs + self.codes.nbytes

    def snapshot(self) -> Snapshot:
        self._sort_postings()
        self._extend_signs()
        return Snapshot(
            Columns(**self.slots.views()),
            self.names,
            self.postings,
            self.signs,
            dict(self.totals),
            self.turns,
            self.threads.sizes,
            self.next_expiry,
            self.moments,
            self.codes,
        )

    def delete(self, rows: Sequence[int]) -> None:
        self._retire(np.flatnonzero(np.isin(self.slots["row"], rows) & self.slots["alive"]))

    def write(self, rows: Rows) -> None:
        known_speakers = len(self.names.speakers.names)
        batch = read_batch(rows, self.names, self.slots.size, self.slots["vector"].shape[1])
        if self.slots.size + len(batch.columns["row"]) > MAX_SLOT:
            raise OverflowError(f"one user's index holds at most {MAX_SLOT:,} passages")
        self._learn_speakers(known_speakers)
        replaced = self._name(batch)
        self._retire(replaced[self.slots["alive"][replaced]])
        self._append(batch)

    def compact(self) -> None:
        """Drops the dead slots. Nothing that an earlier snapshot holds is touched."""
        self._sort_postings()
        keep = self.slots["alive"].copy()
        keep[0] = True
        renumber = ((np.cumsum(keep) - 1) * keep).astype(np.int32)
        kept = {name: values[keep] for name, values in self.slots.views().items()}
        kept |= {name: renumber[kept[name]] for name in ("head", "before", "after")}
        self.slots = Growing(kept)
        self.names = self.names.keeping(np.flatnonzero(keep).tolist())
        self.threads.renumber(renumber)
        self.postings = self.postings.renumbered(renumber)
        self.next_expiry = int(kept["expires"].min())
        self.codes, self.signs, self.dead = CodeCache(), None, 0

    def _learn_speakers(self, known: int) -> None:
        by_term = self.names.speakers_by_term
        for number, speaker in enumerate(self.names.speakers.names[known:], known):
            for term in terms(speaker or ""):
                by_term[term.text] = (*by_term.get(term.text, ()), number)

    def _name(self, batch: Batch) -> Ints:
        """Points the ids at their new slots, and returns the slots that they had."""
        names, heads = self.names, batch.heads.tolist()
        places = dict(zip(batch.ids, heads, strict=True))
        old = {places[id]: names.heads[id] for id in filter(names.heads.__contains__, places)}
        names.replaced.update(old)
        names.heads.update(places)
        owners = batch.heads.searchsorted(batch.columns["head"]).tolist()
        names.ids.extend(map(batch.ids.__getitem__, owners))
        old_heads = np.array(list(old.values()), np.intp)
        return ranges(old_heads, self.slots["passage_count"][old_heads])

    def _append(self, batch: Batch) -> None:
        columns, first = batch.columns, self.slots.size
        if columns["vector"].shape[1] != self.slots["vector"].shape[1]:
            self.slots.put("vector", np.zeros((first, columns["vector"].shape[1]), np.int8))
        self.slots.append(columns)
        self._unsorted.append(batch.postings)
        self.next_expiry = min(self.next_expiry, int(columns["expires"].min()))
        earliest, latest = int(columns["moment"].min()), int(columns["moment"].max())
        self.moments = (min(self.moments[0], earliest), max(self.moments[1], latest))
        added = np.arange(first, self.slots.size)
        self._count(added, 1)
        self.threads.add(self.slots, added, len(self.names.threads.names))

    def _sort_postings(self) -> None:
        if self._unsorted:
            joined, self._unsorted = np.concatenate(self._unsorted), []
            self.postings = self.postings.plus(joined)

    def _retire(self, slots: Ints) -> None:
        if not len(slots):
            return
        self.slots.detached("alive")[slots] = False
        self.slots.detached("current")[slots] = False
        self.dead += len(slots)
        self._count(slots, -1)
        self.threads.remove(self.slots, slots)

    def _count(self, slots: Ints, sign: int) -> None:
        compartments = self.slots["compartment"][slots]
        for compartment in distinct(compartments).tolist():
            change = self._totals(slots[compartments == compartment])
            before = self.totals.get(compartment, Totals())
            self.totals[compartment] = before + (change if sign > 0 else -change)
        spoken = Counter(
            zip(compartments.tolist(), self.slots["speaker"][slots].tolist(), strict=True)
        )
        self.turns = self.turns | {
            who: self.turns.get(who, 0) + sign * n for who, n in spoken.items()
        }

    def _totals(self, slots: Ints) -> Totals:
        scales = self.slots["scale"][slots]
        vectors = int(np.count_nonzero(scales))
        total: Array | float = 0
        if vectors:
            values = self.slots["vector"].take(slots, axis=0)
            total = np.einsum("i,ij->j", scales, values).astype(np.float64)
        length, awaiting = (self.slots[name][slots].sum() for name in ("length", "awaits_vector"))
        return Totals(len(slots), float(length), vectors, total, int(awaiting))

    def _extend_signs(self) -> None:
        """The centre is found again whenever the vectors have become four times as many."""
        if self.slots.size <= SCANNED_EXACTLY:
            return
        total = sum(self.totals.values(), Totals())
        if total.vectors > (4 * self.signs.basis if self.signs else 0):
            self.signs = SignIndex.around(
                np.asarray(total.vector_sum) / total.vectors, total.vectors
            )
        if self.signs:
            new = slice(self.signs.size, None)
            self.signs = self.signs.plus(self.slots["scale"][new], self.slots["vector"][new])

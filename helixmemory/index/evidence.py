"""What is known about some slots and their neighbours, for the signals to read."""

import numpy as np

from helixmemory.index.arrays import Floats, Ints
from helixmemory.index.search import Search

TWO_BEFORE, BEFORE, OWN, AFTER, TWO_AFTER = range(5)

_COSINE_OF_FULL_MATCH = 0.7  # what a memory with all of the query's words tends to reach


class SlotEvidence:
    """Tables have a row for each place from `TWO_BEFORE` to `TWO_AFTER`, and a column per slot."""

    def __init__(self, search: Search, slots: Ints) -> None:
        self.search = search
        self.columns = search.view.columns
        self.slots = slots
        self.around = search.view.snapshot.neighbours(slots)
        self.passages = self.columns.passage.take(slots)
        self.threads = self.columns.thread.take(slots)
        self.is_turn = self.columns.is_turn.take(slots)
        self.is_answer = self.is_turn & (self.columns.passage["asks"][self.around[BEFORE]] > 0)
        self.shares = search.keywords.scores.take(self.around)
        self.keywords = self.shares / search.keywords.scale
        self.has_context = bool(self.threads.any())
        self.cosines = self._cosines()

    def terms(self) -> Floats:
        """A table for each of the query's terms."""
        return self.search.keywords.by_term(self.around)

    def _cosines(self) -> Floats:
        """Up to `OWN`. A slot that has no vector yet is given what its words suggest."""
        probe, slots = self.search.probe, self.around[: OWN + 1]
        cosines = np.zeros(slots.shape, np.float32)
        if probe is None:
            return cosines
        cosines[BEFORE:] = probe.cosines(slots[BEFORE:].ravel()).reshape(2, -1)
        totals = self.search.view.totals
        if totals.vectors < totals.slots:
            guesses = _COSINE_OF_FULL_MATCH * np.minimum(self.shares[: OWN + 1], 1)
            return np.where(self.columns.scale.take(slots) > 0, cosines, guesses)
        return cosines

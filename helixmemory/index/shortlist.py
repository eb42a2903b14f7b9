"""A rough score for every slot, which picks the few that the signals then judge properly.

This is the only work that grows with the whole index, so it is done in 16-bit steps.
"""

from typing import NamedTuple

import numpy as np

from helixmemory.index.arrays import NO_SLOTS, Array, Floats, Ints, Mask, highest
from helixmemory.index.matchers import Matchers
from helixmemory.index.vectors import STEPS

# On the scale of a cosine.
_KEYWORD = 0.5
_DATE = 0.35
_SPEAKER = 0.12
_PATH = 0.25


class Seeds(NamedTuple):
    slots: Ints
    scores: Floats
    cosines: Floats


class Shortlist:
    def __init__(self, matchers: Matchers) -> None:
        self._matchers = matchers
        self._boosts = np.zeros(matchers.view.snapshot.size, np.int16)
        self._add_evidence()
        matching = self._matching()
        self._add_preferences()
        levels = self._boosts + matchers.probe.scan() if matchers.probe else self._boosts
        self._matched = levels if matching is None else levels * matching
        self._levels = self._matched * matchers.view.admitted

    def replaced(self, count: int) -> Ints:
        """The best of the superseded slots, which lead to their successors."""
        replaced = self._matchers.view.replaced()
        return NO_SLOTS if replaced is None else highest(self._matched * replaced, count)

    def best(self, count: int) -> Seeds:
        """Best first, by exact cosines."""
        probe = self._matchers.probe
        slots = highest(self._levels, count + (probe.margin if probe else 0))
        cosines = probe.cosines(slots) if probe and len(slots) else np.zeros(len(slots), np.float32)
        scores = cosines + self._boosts.take(slots) / STEPS
        order = (-scores).argsort(kind="stable")[:count]
        return Seeds(slots[order], scores[order], cosines[order])

    def _add_evidence(self) -> None:
        keywords, timing = self._matchers.keywords, self._matchers.timing
        steps = keywords.matched_scores * (_KEYWORD * STEPS / keywords.scale)
        self._boosts[keywords.matched] = steps + 1
        if timing:
            self._add(timing.matches(), _DATE)

    def _matching(self) -> Mask | None:
        """A slot needs a vector to compare, or else words, a date or the speaker asked for."""
        view, people = self._matchers.view, self._matchers.people
        if self._matchers.probe is None:
            only_speaker = people.names and not self._boosts.any()
            return people.turns() if only_speaker else self._boosts > 0
        if view.totals.vectors < view.totals.slots:
            return (view.columns.scale > 0) | (self._boosts > 0)
        return None

    def _add_preferences(self) -> None:
        if people := self._matchers.people:
            self._add(people.turns(), _SPEAKER)
        if (paths := self._matchers.paths) is not None:
            self._add(paths > 0, _PATH)

    def _add(self, where: Array, amount: float) -> None:
        self._boosts += where * np.int16(amount * STEPS + 1)

"""Finds the statements that a new one may repeat or change."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from helixmemory.index.arrays import Floats, distinct, highest
from helixmemory.index.keys import term_key
from helixmemory.index.keywords import Keywords
from helixmemory.index.snapshot import Compartment
from helixmemory.index.vectors import Probe
from helixmemory.index.view import View
from helixmemory.inference.judge import lookback
from helixmemory.language.terms import terms
from helixmemory.types.memory import Kind

_SCANNED = 16
# By the digits in the number of memories: the more there are, the nearer some stranger is.
_LEAST = ((2.3, 3.5), (0.22, 0.34))
_LEAST_BY_WORDS = 0.015  # words alone tell little, so the least sign will do
# Beside a cosine: the share of its words that the other has, the rare ones above all.
_SHARED = 0.25
# Without one: that share, and the words that usually go with its own.
_SHARED_ALONE = 3.0
_ASSOCIATED = 0.1  # for each unit of rarity


class Nearness(NamedTuple):
    score: float  # on the scale of a cosine
    cosine: float | None  # where both have a vector
    is_near: bool  # nearer than a stranger is by chance
    is_own: bool = True  # or else it is that of a memory which it superseded


class Sought:
    """A statement, as its neighbours are looked up."""

    def __init__(self, view: View, text: str, vector: Floats | None, model: str | None) -> None:
        self._view = view
        self._terms = [term.text for term in terms(text) if not term.is_stop]
        self.keys = list(map(term_key, self._terms))
        self.keywords = Keywords(view, self.keys)
        self._least = float(np.interp(np.log10(view.totals.slots + 1), *_LEAST))
        self.vector = vector
        self.aim = None if vector is None else lookback.turned(vector, model)

    def telling_keys(self, most: int) -> list[int]:
        """Of its first terms and, if it has no vector, of a few that go with them."""
        likely = (
            [] if self.vector is not None else sorted(self._likely, key=self._likely.__getitem__)
        )
        return [*list(dict.fromkeys(self.keys))[:most], *likely[-most // 2 :]]

    def by_words(self) -> Floats:
        """Each slot's nearness, if no vector is compared."""
        scores, totals = _SHARED_ALONE * self.keywords.scores, self._view.totals
        if self.vector is None or totals.vectors < totals.slots:
            found, strengths = self._view.find(list(self._likely)), list(self._likely.values())
            np.add.at(scores, found.slots, np.take(strengths, found.which))
        return scores

    def nearness(self, vector: Floats | None, share: float, by_words: float) -> Nearness:
        own, aim = self.vector, self.aim
        if vector is None or own is None or aim is None or len(vector) != len(own):
            return Nearness(by_words, None, by_words >= _LEAST_BY_WORDS)
        score = float(vector @ aim) + _SHARED * share
        return Nearness(score, float(vector @ own), score >= self._least)

    def nearness_to(self, other: "Sought") -> Nearness:
        """For one that is in no index yet."""
        rarities, keys = self.keywords.rarities, set(other.keys)
        share = sum(rarities.get(key, 0) for key in keys) / (sum(rarities.values()) or 1)
        by_words = _SHARED_ALONE * share + sum(self._likely.get(key, 0) for key in keys)
        return self.nearness(other.vector, share, by_words)

    @cached_property
    def _likely(self) -> dict[int, float]:
        strengths = {
            term_key(term): each for term, each in lookback.associated(self._terms).items()
        }
        rarities = Keywords(self._view, list(strengths)).rarities
        return {key: _ASSOCIATED * rarity * strengths[key] for key, rarity in rarities.items()}


class NeighbourFinder:
    """Among the short memories of one compartment that are no episodes."""

    def __init__(self, view: View, compartment: Compartment) -> None:
        self._view = view
        self._columns = columns = view.columns
        names = view.snapshot.names
        self._eligible = (
            columns.alive
            & (columns.compartment == names.compartments.get(compartment, -1))
            & (columns.kind != names.labels.get(Kind.EPISODE, -1))
            & (columns.passage_count == 1)
        )

    def vector_of(self, memory_id: str) -> Floats | None:
        return self._vector(self._view.snapshot.head_of(memory_id))

    def _vector(self, slot: int) -> Floats | None:
        scale = self._columns.scale[slot]
        return np.asarray(self._columns.vector[slot] * scale, np.float32) if scale else None

    def near(self, sought: Sought, said_at: int, before: int | None = None) -> dict[int, Nearness]:
        """By row, of those `before` a row. One that had ended by then stands for its successor."""
        columns, eligible = self._columns, self._eligible
        if before is not None:
            eligible = eligible & (columns.row < before)
        by_words = sought.by_words()
        slots = highest(by_words * eligible, _SCANNED)
        if probe := Probe.of(self._view, sought.aim):
            slots = distinct(np.concatenate([slots, highest(probe.scan() * eligible, _SCANNED)]))
        found: dict[int, Nearness] = {}
        for slot in slots.tolist():
            share = sought.keywords.scores.item(slot)
            nearness = sought.nearness(self._vector(slot), share, by_words.item(slot))
            holder = self._holder(slot, said_at)
            row = columns.row.item(holder)
            if eligible[holder] and (row not in found or found[row].score < nearness.score):
                found[row] = nearness if holder == slot else nearness._replace(is_own=False)
        return found

    def _holder(self, slot: int, at: int) -> int:
        columns = self._columns
        for each in (slot, *self._view.snapshot.successors(slot)):
            if columns.superseded[each] > max(at, columns.valid_from[each]):
                return each
        return 0

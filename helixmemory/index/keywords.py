"""BM25 over the slots that a scope can see."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np

from helixmemory.index.arrays import Floats, Ints, Mask
from helixmemory.index.postings import Found
from helixmemory.index.view import View

_K1 = 0.9
_B = 0.6
_UNSEEN_SLOTS = 20  # smooths rarity, so that three memories do not make a word common
_MOST_LOOKED_UP = 2000
_MOST_POSTINGS = 1 << 20  # past this, a long query loses its commonest terms
_COMMON_SHARE = 0.5
_COMMON_COUNT = 10
_POOR_SCORE = 0.1
_USUAL_TERMS = 6  # no memory can hold as large a share of a longer query
_USUAL_THREAD = np.float32(20)  # slots


class Keywords:
    """A query's terms, weighted by rarity. The weights sum to 1, so a score is a share."""

    def __init__(self, view: View, keys: Sequence[int]) -> None:
        self._view = view
        repeats = dict(islice(Counter(keys).items(), _MOST_LOOKED_UP))
        found = view.find(list(repeats))
        frequencies = found.totals(len(repeats))
        rarities = _rarities(frequencies, view.totals.slots)
        self.rarities = dict(zip(repeats, rarities.tolist(), strict=True))
        weights = rarities * _saturated(np.fromiter(repeats.values(), np.intp), 1)
        used = (frequencies > 0) & (rarities > 0)
        self.weights = weights[used] / (weights.sum() or 1)
        self._found = found if used.all() else _only(found, used)
        self._strengths = self._saturated_counts()
        self.scores = np.zeros(view.snapshot.size, np.float32)
        self.matched = self._found.slots  # a slot comes once for each of its terms
        np.add.at(self.scores, self.matched, self._strengths * self.weights.take(self._found.which))
        self.matched_scores = self.scores.take(self.matched)
        # Ranking divides by this: the best score, but so that a poor best stays poor.
        poor = _POOR_SCORE / max(len(repeats) / _USUAL_TERMS, 1)
        self.scale = float(self.matched_scores.max(initial=0)) + poor

    def by_term(self, slots: Ints) -> Floats:
        """For each term, how strongly each of the slots holds it."""
        places = np.zeros(self._view.snapshot.size, np.int32)
        places[slots.ravel()] = np.arange(1, slots.size + 1)
        strengths = np.zeros((len(self.weights), slots.size + 1), np.float32)
        strengths[self._found.which, places.take(self._found.slots)] = self._strengths
        return strengths.take(places.take(slots), axis=1)

    def of_threads(self, threads: Ints) -> Floats:
        """The score of each thread, read as one document."""
        sizes = self._view.snapshot.thread_sizes
        places = np.zeros(len(sizes), np.int32)
        width = len(threads) + 1
        places[threads] = np.arange(1, width)
        columns = places.take(self._view.columns.thread.take(self._found.slots))
        counts = np.bincount(
            self._found.which * width + columns, minlength=len(self.weights) * width
        )
        counts = counts.reshape(len(self.weights), width).take(places.take(threads), axis=1)
        return np.asarray(self.weights @ _saturated(counts, sizes.take(threads) / _USUAL_THREAD))

    def _saturated_counts(self) -> Floats:
        totals = self._view.totals
        lengths = self._view.columns.length.take(self._found.slots)
        return _saturated(
            self._found.counts, lengths / max(totals.length / max(totals.slots, 1), 1)
        )


def most_holders(slots: int) -> float:
    """A word that more of the slots hold tells none of them from the others."""
    return max(_COMMON_COUNT, _COMMON_SHARE * slots)


def _rarities(frequencies: Ints, slots: int) -> Floats:
    """Inverse document frequency, but 0 for a word that this user says all the time."""
    rarities = np.log((slots + _UNSEEN_SLOTS) / (frequencies + 0.5), dtype=np.float32)
    most = most_holders(slots)
    if frequencies.sum() > _MOST_POSTINGS:
        rising = np.sort(frequencies)
        most = min(most, rising[np.cumsum(rising).searchsorted(_MOST_POSTINGS)])
    common = frequencies > most
    if not common.all():
        rarities[common] = 0
    return rarities


def _only(found: Found, used: Mask) -> Found:
    kept = found.where(used.take(found.which))
    return kept._replace(which=(np.cumsum(used) - 1).take(kept.which))


def _saturated(counts: Ints, relative_lengths: Floats | float) -> Floats:
    """1 for a single occurrence in a text of the usual length."""
    occurrences = counts.astype(np.float32)
    return occurrences * (_K1 + 1) / (occurrences + (_K1 * (1 - _B) + _K1 * _B * relative_lengths))

"""Near twins: memories that would tell a conversation nothing that it has not been told.

Close vectors prove nothing by themselves: "5 mg" is close to "50 mg".
"""

import re
from datetime import date
from typing import NamedTuple

import numpy as np

from helixmemory.context.surfacing.clues import vectors_of
from helixmemory.index.snapshot import Snapshot
from helixmemory.language.caching import text_cache
from helixmemory.language.dates import is_past_tense
from helixmemory.language.terms import terms
from helixmemory.language.values import differ, values_in
from helixmemory.language.wording import wording
from helixmemory.policy.verdicts import LONGEST

_ALL_BUT_EQUAL = 0.85  # a cosine
_MOST_DIFFERING = 4  # words
_ANY_DAY = date(2000, 1, 1)
# Numbers, denials and owners: to add or drop one is to say something else.
_DECISIVE = re.compile(r"\d+|\bn(?:o|ot|ever)\b|n['’]t|['’]s\b|[不没未别的]|नहीं", re.IGNORECASE)


class Saying(NamedTuple):
    user_id: str
    id: str
    speaker: str | None
    text: str

    @property
    def voice(self) -> tuple[str, str]:
        return self.user_id, self.speaker or "user"


class Said:
    """What a conversation has been told. `snapshot` has the vectors of `user_id`."""

    def __init__(self, user_id: str, snapshot: Snapshot | None) -> None:
        self._user_id = user_id
        self._snapshot = snapshot
        self._sayings: dict[tuple[str, str], list[tuple[Saying, frozenset[str]]]] = {}

    def add(self, saying: Saying) -> None:
        if len(saying.text) <= LONGEST:
            self._sayings.setdefault(saying.voice, []).append((saying, _words(saying.text)))

    def has_twin(self, saying: Saying) -> bool:
        if len(saying.text) > LONGEST or saying.voice not in self._sayings:
            return False
        words = _words(saying.text)
        return any(
            _are_twins(other.text, saying.text, self._cosine(other, saying))
            for other, others in self._sayings[saying.voice]
            if len(words ^ others) <= min(_MOST_DIFFERING, 2 * len(words & others))
            and _decisive(other.text)[0] == _decisive(saying.text)[0]
        )

    def _cosine(self, one: Saying, other: Saying) -> float | None:
        if self._snapshot is None or one.user_id != self._user_id:
            return None
        heads = np.array([self._snapshot.head_of(one.id), self._snapshot.head_of(other.id)])
        first, second = vectors_of(self._snapshot.columns, heads)
        return round(float(first @ second), 2) or None


@text_cache(4096)
def _are_twins(one: str, other: str, cosine: float | None) -> bool:
    if differ(values_in(one, _ANY_DAY), values_in(other, _ANY_DAY)):
        return False
    if wording(one) == wording(other):
        return True
    is_close = (cosine or 0) >= _ALL_BUT_EQUAL and _decisive(one) == _decisive(other)
    return is_close and (_adds_nothing(one, other) or _is_recast(one, other))


def _is_recast(told: str, new: str) -> bool:
    """The same roots in other parts of speech ("allergic", "allergy"), in whatever order."""
    words = _words(told), _words(new)
    roots = [{word.removesuffix("i") for word in each} for each in words]
    is_same_tense = is_past_tense(told) == is_past_tense(new)
    return words[0] != words[1] and roots[0] == roots[1] and is_same_tense


def _adds_nothing(told: str, new: str) -> bool:
    """One is the other with words put in, and none of the new one's is a content word."""
    shorter, longer = sorted(([term.text for term in terms(each)] for each in (told, new)), key=len)
    rest = iter(longer)
    return _words(new) <= _words(told) and all(word in rest for word in shorter)


@text_cache(4096)
def _words(text: str) -> frozenset[str]:
    """Without the pairs of characters, two of which change with every character."""
    return frozenset(term.text for term in terms(text) if not term.is_stop and term.length < 2)


@text_cache(4096)
def _decisive(text: str) -> tuple[list[str], int]:
    found = _DECISIVE.findall(text)
    return sorted(filter(str.isdigit, found)), len(found)

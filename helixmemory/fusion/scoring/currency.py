"""The signals of time: what is replaced, may be, came last or first, is only an aside, or is over.

Each is bounded, so it can settle a close match but cannot make a stranger the answer.
`python -m benchmarks.fit.currency` writes their weights, in currency.json.
"""

import json
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from helixmemory.index.arrays import Floats, Ints, Mask
from helixmemory.index.batch import DAY
from helixmemory.index.days import EPOCH
from helixmemory.index.snapshot import Columns, Snapshot
from helixmemory.index.survey import Known, Survey
from helixmemory.types.memory import Kind

SIGNALS = ("replaces", "updates", "hint", "outdated", "recency", "latest", "first", "aside", "over")
FILE = Path(__file__).with_suffix(".json")

_WIDEST_GAP = 14  # in score; about that between an answer and a stranger
_TIE = (1.0, 0.4)  # a reach and a blur
_LEADING = 3
_LEADERS_SPREAD = 2  # in score
_LAPSED_UNASKED = 0.5


class Weights(NamedTuple):
    signals: dict[str, float]
    # A memory is one of a series if it trails the best match by less than `reach` plus `pull`
    # times its cosine with the best few, give or take `blur`. A tie always is.
    reach: float
    blur: float
    pull: float


weights = Weights(**json.loads(FILE.read_text("utf-8")))


class Link(NamedTuple):
    """Two places among the candidates."""

    earlier: int
    later: int
    signal: str  # "replaces", "updates" or "hint", by the weakest step between them
    is_likely: bool


def links_among(survey: Survey, candidates: Sequence[Known]) -> list[Link]:
    places = {known.twin or known.id: place for place, known in enumerate(candidates)}
    return [
        Link(place, later, *_strength(survey.view.snapshot, known.head, successor.head))
        for place, known in enumerate(candidates)
        for successor in survey.successors(known)
        if (later := places.get(successor.twin or successor.id, place)) != place
    ]


def measure(survey: Survey, slots: Ints, match: Floats, links: Sequence[Link]) -> Floats:
    """Unweighted: a row for each signal, and a column for each candidate's best passage."""
    asked, columns = survey.search.query.timeframe, survey.view.columns
    values = np.zeros((len(SIGNALS), len(slots)), np.float32)
    replaces, updates, hint, outdated, recency, latest, first, aside, over = values
    present = 1 - asked.past - asked.first
    for earlier, later, signal, is_likely in links:
        lead = np.clip(match[earlier] - match[later], -_WIDEST_GAP, _WIDEST_GAP)
        passed_on = values[SIGNALS.index(signal)]
        passed_on[later] = max(passed_on[later], present * lead)
        if is_likely:
            passed_on[earlier] = max(passed_on[earlier], asked.past * -lead)
            outdated[earlier] = present - asked.past
    hint[:] = np.maximum(hint - np.maximum(updates, replaces), 0)
    updates[:] = np.maximum(updates - replaces, 0)
    admitted, is_note = survey.view.admitted.take(slots), ~columns.is_turn.take(slots)
    if is_note.any():
        said = columns.valid_from.take(slots)
        recency[:] = present * _foremost(-said, _within(match, admitted, *_TIE) * is_note)
    if asked.latest or asked.first:
        times, today = _times(survey, slots), survey.search.query.today.toordinal() - EPOCH
        series = _series(columns, slots, match + replaces, admitted) * (times < (today + 2) * DAY)
        latest[:] = asked.latest * _foremost(-times, series)
        first[:] = asked.first * _foremost(times, series)
    aside[:] = columns.passage["aside"][slots] / 255 * (not survey.search.query.looks_back)
    episode = survey.view.snapshot.names.labels.get(Kind.EPISODE, -1)
    over[:] = _is_over(survey, slots) * (columns.kind.take(slots) != episode)
    return values


def weigh(values: Floats) -> Floats:
    return values * np.array([[weights.signals[name]] for name in SIGNALS], np.float32)


def odds(weighed: Floats, own: Floats, match: Floats, links: Sequence[Link]) -> Floats:
    """What they add to the log-odds of being relevant.

    A successor makes up as much of its predecessor's lead in the odds as it did in the score.
    """
    gained, made_up = weighed[:3].sum(axis=0), np.zeros(len(own), np.float32)
    for earlier, later, *_ in links:
        if (lead := match[earlier] - match[later]) > 0:
            share = min(gained[later] / lead, 1)
            made_up[later] = max(made_up[later], share * (own[earlier] - own[later]))
    return np.asarray(made_up + weighed[3:-2].sum(axis=0) / 2 + weighed[-1])


def _strength(snapshot: Snapshot, earlier: int, later: int) -> tuple[str, bool]:
    """An update of a part gains no more than a hint, since the query may be about another part."""
    columns = snapshot.columns
    steps = [earlier, *takewhile(later.__ne__, snapshot.successors(earlier))]
    if not (linked := [head for head in steps if columns.current[head]]):
        return "replaces", True
    is_hinted, is_amended = columns.is_hinted[linked].any(), columns.is_amended[linked].any()
    return "hint" if is_hinted or is_amended else "updates", not is_hinted


def _series(columns: Columns, slots: Ints, match: Floats, admitted: Mask) -> Floats:
    """The chance that each is an event of the kind asked for. Such events resemble each other."""
    vectors = columns.vector.take(slots, axis=0) * columns.scale.take(slots)[:, None]
    leading = np.argsort(-match)[:_LEADING]
    shares = np.exp((match[leading] - match.max()) / _LEADERS_SPREAD)
    likeness = vectors @ (shares @ vectors[leading]) / shares.sum()
    reach = np.maximum(weights.reach + weights.pull * likeness, _TIE[0])
    return _within(match, admitted, reach, weights.blur)


def _within(match: Floats, admitted: Mask, reach: Floats | float, blur: float) -> Floats:
    """The chance that each is as much an answer as the best match is."""
    behind = match[admitted].max(initial=match.min()) - match
    return np.asarray(admitted / (1 + np.exp(((behind - reach) / blur).clip(-30, 30))))


def _foremost(keys: Ints, chances: Floats) -> Floats:
    """The chance that each belongs, and that none with a lower key does."""
    order = np.argsort(keys)
    none_so_far = np.cumprod(np.append(1, 1 - chances[order]))
    return np.asarray(chances * none_so_far[keys[order].searchsorted(keys)])


def _times(survey: Survey, slots: Ints) -> Ints:
    """When each happened: on the date that it names, or else at its own moment."""
    columns = survey.view.columns
    moments = columns.moment.take(slots)
    first, last = (columns.passage["dates"][slots, 0].astype(np.int64) - EPOCH).T
    is_elsewhen = (first > -EPOCH) & ((moments < first * DAY) | (moments >= (last + 1) * DAY))
    return np.where(is_elsewhen, first * DAY, moments)


def _is_over(survey: Survey, slots: Ints) -> Floats:
    """An appointment or a passing state whose time has gone, unless the query is about then."""
    query, timing = survey.search.query, survey.search.timing
    lapses = survey.view.columns.passage["lapses"][slots]
    is_over = (lapses > 0) & (lapses < query.today.toordinal() - EPOCH)
    if not is_over.any() or query.looks_back:
        return np.zeros(len(slots), np.float32)
    return np.asarray(is_over * (timing.named(slots) == 0 if timing else _LAPSED_UNASKED))

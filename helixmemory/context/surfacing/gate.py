"""Decides which candidates are worth an agent's attention.

A memory can matter for several reasons. Each is a logistic model over a few clues, and their odds
add up. `python -m benchmarks.recall.fit` writes the weights, in gate.json.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from importlib import resources

import numpy as np

from helixmemory.context.surfacing.clues import Clues, vectors_of
from helixmemory.context.surfacing.examples import Examples
from helixmemory.errors import ModelUnavailableError
from helixmemory.fusion.collect import Nomination
from helixmemory.fusion.dedupe import Group
from helixmemory.fusion.reader import Ranking
from helixmemory.fusion.rerank import Ranked, rerank
from helixmemory.fusion.scoring import Scores
from helixmemory.fusion.scoring.standing import OwnerState
from helixmemory.index.arrays import Array, Floats, Mask, highest
from helixmemory.index.vectors import Probe
from helixmemory.policy.strength import FADED
from helixmemory.runtime.runtime import Runtime
from helixmemory.types.results import LOCAL

AT_ALL = 0.25
IN_FULL = 0.5
ALONGSIDE = 0.15  # once one memory has passed, for others that the scorer ranks near the best
ANSWERS = 0.5

# In log-odds, and by judgement.
_LASTING = 0.7
_FADED = -2.5
_NUDGES = {"path": 2.5, "trust": 0.5, "other_day": 6.0, "over": 1.5}

_FAR_BEHIND = -5
_PLAIN_PLAN = 0.25
_PLAIN_LIMIT = 0.3
_MOST_LIMITS = 4
_SCANNED = 48

#: By clue, its weight in the log-odds.
Model = Mapping[str, float]
FILE = resources.files(__package__) / "gate.json"
#: By purpose, profile and reason.
weights: dict[str, dict[str, dict[str, Model]]] = json.loads(FILE.read_text("utf-8"))


def for_recall(store: Runtime, ranking: Ranking) -> list[Ranked]:
    """Those that pass, each with its chance as its relevance.

    The scorer tells better than the gate which of several comes first, so they keep its order,
    behind the limits that it did not find.
    """
    weighed = []
    for entries, clues in with_clues(store, ranking.ranked):
        scores = entries[0].scores
        odds = _passed_on(scores, log_odds(clues, "recall")) + standing(scores)
        is_close = (_passed_on(scores, clues.gap) > _FAR_BEHIND) & ~_has_faded(scores)
        weighed += _with_chances(entries, odds, np.where(is_close, ALONGSIDE, AT_ALL))
    known = {entry.group.known.row for entry in weighed}
    limits = [each for each in _limits(store, ranking) if each.group.known.row not in known]
    if not limits and all(entry.relevance < AT_ALL for entry in weighed):
        return []
    return limits + _in_order(weighed, ranking)


def for_answer(store: Runtime, ranking: Ranking) -> list[Ranked]:
    """A question asked outright may be answered by a memory of any strength."""
    weighed = []
    for entries, clues in with_clues(store, ranking.ranked):
        odds = _passed_on(entries[0].scores, log_odds(clues, "ask"))
        weighed += _with_chances(entries, np.where(clues.over < 0, -np.inf, odds), ANSWERS)
    return _in_order(weighed, ranking)


def with_clues(store: Runtime, ranked: Sequence[Ranked]) -> Iterator[tuple[list[Ranked], Clues]]:
    """The user's own, and those of each space, are each measured against their own others."""
    by_space: dict[str | None, list[Ranked]] = {}
    for entry in ranked:
        by_space.setdefault(entry.space, []).append(entry)
    for entries in by_space.values():
        scores = entries[0].scores
        yield entries, Clues(scores, _examples_for(store, scores), store.local.codes)


def log_odds(clues: Clues, purpose: str) -> Floats:
    reasons = [_weigh(clues, model) for model in weights[purpose][clues.profile].values()]
    return np.asarray(np.logaddexp.reduce(reasons) + _weigh(clues, _NUDGES))


def standing(scores: Scores) -> Floats:
    lasts = scores.survey.view.columns.standing["decay"][scores.measured.slots] == 0
    return np.asarray(_LASTING * lasts + _FADED * _has_faded(scores))


def _passed_on(scores: Scores, values: Floats) -> Floats:
    """The gate judges words. What the scorer prefers for its time is as apt as what it passed."""
    pairs = [(link.earlier, link.later) for link in scores.links if link.is_likely]
    if (by_date := scores.signals["latest"] + scores.signals["first"]).any():
        pairs.append((int(scores.match.argmax()), int((scores.match + by_date).argmax())))
    raised = values.copy()
    for earlier, later in pairs:
        raised[later] = max(raised[later], values[earlier])
    return raised


def _in_order(entries: Sequence[Ranked], ranking: Ranking) -> list[Ranked]:
    places = {entry.group.known.row: place for place, entry in enumerate(ranking.ranked)}
    return sorted(entries, key=lambda entry: places[entry.group.known.row])


def _weigh(clues: Clues, model: Model) -> Floats:
    return np.asarray(np.array(list(model.values()), np.float32) @ clues.table(list(model)))


def _with_chances(entries: Sequence[Ranked], odds: Floats, least: Array | float) -> list[Ranked]:
    chances = 1 / (1 + np.exp(-odds.clip(-30, 30)))
    passes = (chances >= least).tolist()
    return [
        entry._replace(relevance=float(chances[entry.position]))
        for entry in entries
        if passes[entry.position]
    ]


def _has_faded(scores: Scores) -> Mask:
    return np.array(scores.strength) < FADED


def _limits(store: Runtime, ranking: Ranking) -> list[Ranked]:
    """What limits a plan seldom resembles it, so the search may not have nominated it."""
    own = next((entry.scores for entry in ranking.ranked if entry.space is None), None)
    examples = own and _examples_for(store, own)
    if not own or not examples or not (ids := _unnominated_limits(own, examples)):
        return []
    found = filter(None, map(own.survey.resolve, ids))
    groups = [Group([Nomination(known, LOCAL, 0)]) for known in found]
    entries = rerank(groups, own.survey, store.local.codes, OwnerState.of(ranking.head))
    clues = Clues(entries[0].scores, examples, store.local.codes)
    odds = _weigh(clues, weights["recall"][clues.profile]["limits"])
    return _with_chances(entries, odds + standing(entries[0].scores), AT_ALL)


def _unnominated_limits(scores: Scores, examples: Examples) -> list[str]:
    view, vector = scores.survey.view, scores.survey.search.query.vector
    if vector is None or view.totals.slots <= len(scores.relevance):
        return []
    raised = examples.raised_by(vector)
    if raised[concern := int(raised.argmax())] < _PLAIN_PLAN:
        return []
    levels = Probe(view, examples.typical_limits[concern]).scan() * view.admitted
    levels *= view.columns.scale > 0
    levels[scores.measured.slots] = 0
    slots = highest(levels, _SCANNED)
    limiting = examples.limited_by(vectors_of(view.columns, slots))[:, concern]
    best = slots[highest(limiting, _MOST_LIMITS, above=_PLAIN_LIMIT)]
    heads = set(view.columns.head.take(best).tolist())
    return [view.snapshot.names.ids[head] for head in sorted(heads)]


def _examples_for(store: Runtime, scores: Scores) -> Examples | None:
    """`None` where vectors play no part."""
    try:
        return store.part(_examples) if scores.survey.search.probe else None
    except ModelUnavailableError:
        return None


def _examples(store: Runtime) -> Examples | None:
    return Examples(store.embedder) if store.embedder else None

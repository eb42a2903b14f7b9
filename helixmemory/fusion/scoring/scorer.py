"""Judges every candidate on the same signals."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from helixmemory.fusion.scoring import currency, engines, standing
from helixmemory.fusion.scoring.codes import LoadCodes
from helixmemory.fusion.scoring.measured import Measured, measure
from helixmemory.fusion.scoring.relevance import log_odds, relevance
from helixmemory.fusion.scoring.standing import OwnerState
from helixmemory.index.arrays import Floats
from helixmemory.index.survey import Known, Survey

_UNKNOWN = OwnerState()
_REREAD = 20
_CROSS_ENCODER = 0.35  # in score, for each of its logits


class Nominee(NamedTuple):
    """Ranks count from 0: the best that any engine gave the memory, or a fact derived from it.

    An echo comes from an engine that is known to have compared only the same words and vectors.
    """

    known: Known
    engine_rank: int | None = None
    fact_rank: int | None = None
    is_echo: bool = False


class Passage(NamedTuple):
    row: int
    span: tuple[int, int] | None  # of a long memory


#: A cross-encoder's logit for each, or `None` if it cannot be had.
Reread = Callable[[Sequence[Passage]], Sequence[float] | None]


@dataclass(frozen=True, slots=True)
class Scores:
    """In the order of the nominees. All but `relevance` go on with the survey's `replaced`."""

    relevance: Sequence[float]
    strength: Sequence[float]
    signals: Mapping[str, Floats]  # what each added
    match: Floats  # their sum, but for those of time
    links: Sequence[currency.Link]
    survey: Survey
    measured: Measured

    def explain(self, place: int) -> dict[str, float]:
        """What each signal added to the score. Those that were silent are left out."""
        return {name: amount for name, each in self.signals.items() if (amount := each.item(place))}

    def passage(self, place: int) -> tuple[int, int] | None:
        """The character span that matched, if the memory is long."""
        return _span(self.survey, self.measured.slots[place])


def score(
    survey: Survey,
    nominees: Sequence[Nominee],
    load_codes: LoadCodes,
    owner: OwnerState = _UNKNOWN,
    reread: Reread | None = None,
) -> Scores:
    if not nominees:
        return Scores([], [], {}, np.empty(0), [], survey, measure(survey, [], None))
    count, nominees = len(nominees), [*nominees, *map(Nominee, survey.replaced)]
    candidates = [nominee.known for nominee in nominees]
    measured = measure(survey, candidates, load_codes)
    contributions = measured.contributions()
    signals = dict(zip(measured.signals, contributions, strict=True))
    match = contributions.sum(axis=0)
    odds = log_odds(survey, measured, match)

    if any(each.engine_rank is not None or each.fact_rank is not None for each in nominees):
        signals["engine"], signals["derived_fact"] = support = _engine_support(nominees, measured)
        match, odds = match + support.sum(axis=0), odds + support.sum(axis=0) / 2
    if reread and (opinion := _cross_encoder(reread, survey, measured, match)) is not None:
        signals["cross_encoder"], match = opinion, match + opinion
    held = survey.view.columns.standing.take(measured.slots)
    strengths, trust = standing.strengths(held, owner), standing.for_trust(held, owner)
    signals["strength"], signals["trust"] = standing.for_strength(strengths), trust
    match, odds = match + signals["strength"] + trust, odds + trust / 2

    links = currency.links_among(survey, candidates)
    of_time = currency.weigh(currency.measure(survey, measured.slots, match, links))
    signals.update(zip(currency.SIGNALS, of_time, strict=True))
    totals, odds = match + of_time.sum(axis=0), odds + currency.odds(of_time, odds, match, links)
    relevances = relevance(totals[:count], odds[:count])
    return Scores(relevances, strengths.tolist(), signals, match, links, survey, measured)


def _cross_encoder(
    reread: Reread, survey: Survey, measured: Measured, match: Floats
) -> Floats | None:
    """Those that it did not read get as little as the worst that it did."""
    best = np.argsort(-match, kind="stable")[:_REREAD]
    rows = survey.view.columns.row
    logits = reread([Passage(rows.item(s), _span(survey, s)) for s in measured.slots[best]])
    if logits is None:
        return None
    opinion = np.full(len(match), min(logits), np.float32)
    opinion[best] = logits
    return np.asarray(_CROSS_ENCODER * (opinion - np.mean(logits)), np.float32)


def _span(survey: Survey, slot: int) -> tuple[int, int] | None:
    columns = survey.view.columns
    if columns.passage_count[slot] == 1:
        return None
    passage = columns.passage[slot]
    return int(passage["start"]), int(passage["end"])


def _engine_support(nominees: Sequence[Nominee], measured: Measured) -> Floats:
    ranks, echoes = [each.engine_rank for each in nominees], [each.is_echo for each in nominees]
    nomination = engines.nomination(ranks, echoes, measured.of("vector"))
    support = np.stack([nomination, engines.derived_fact([each.fact_rank for each in nominees])])
    return support * engines.WITHOUT_VECTORS if measured.profile == "keywords" else support

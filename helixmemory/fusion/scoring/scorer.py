"""Judges every candidate on the same signals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from helixmemory.fusion.scoring import engines, standing
from helixmemory.fusion.scoring.codes import LoadCodes
from helixmemory.fusion.scoring.measured import Measured, measure
from helixmemory.fusion.scoring.relevance import log_odds, relevance
from helixmemory.fusion.scoring.standing import OwnerState
from helixmemory.index.arrays import Floats
from helixmemory.index.survey import Known, Survey

_UNKNOWN = OwnerState()


class Nominee(NamedTuple):
    """Ranks count from 0: the best that any engine gave the memory, or a fact derived from it.

    An echo comes from an engine that is known to have compared only the same words and vectors.
    """

    known: Known
    engine_rank: int | None = None
    fact_rank: int | None = None
    is_echo: bool = False


@dataclass(frozen=True, slots=True)
class Scores:
    """In the order of the nominees."""

    relevance: Sequence[float]
    strength: Sequence[float]
    _signals: tuple[str, ...]
    _contributions: Floats
    survey: Survey
    measured: Measured

    @property
    def totals(self) -> Floats:
        """The raw scores, which only order one query's candidates."""
        return np.asarray(self._contributions.sum(axis=0))

    @property
    def trust(self) -> Floats:
        return np.asarray(self._contributions[self._signals.index("trust")])

    def explain(self, place: int) -> dict[str, float]:
        """What each signal added to the score. Those that were silent are left out."""
        amounts = self._contributions[:, place].tolist()
        return {name: each for name, each in zip(self._signals, amounts, strict=True) if each}

    def passage(self, place: int) -> tuple[int, int] | None:
        """The character span that matched, if the memory is long."""
        columns, slot = self.survey.view.columns, self.measured.slots[place]
        if columns.passage_count[slot] == 1:
            return None
        passage = columns.passage[slot]
        return int(passage["start"]), int(passage["end"])


def score(
    survey: Survey, nominees: Sequence[Nominee], load_codes: LoadCodes, owner: OwnerState = _UNKNOWN
) -> Scores:
    columns = survey.view.columns
    if not nominees:
        return Scores([], [], (), np.empty((0, 0)), survey, measure(survey, [], None))
    measured = measure(survey, [nominee.known for nominee in nominees], load_codes)
    signals, contributions = measured.signals, measured.contributions()
    scores = contributions.sum(axis=0)
    odds = log_odds(survey, measured, scores)
    if any(each.engine_rank is not None or each.fact_rank is not None for each in nominees):
        support = _engine_support(nominees, measured)
        signals += ("engine", "derived_fact")
        contributions = np.vstack([contributions, support])
        scores = scores + support.sum(axis=0)
        odds = odds + support.sum(axis=0) / 2
    held = columns.standing.take(measured.slots)
    strengths, trust = standing.strengths(held, owner), standing.for_trust(held, owner)
    nudge = standing.for_strength(strengths)
    return Scores(
        relevance(scores + nudge + trust, odds + trust / 2),
        strengths.tolist(),
        (*signals, "strength", "trust"),
        np.concatenate([contributions, [nudge, trust]]),
        survey,
        measured,
    )


def _engine_support(nominees: Sequence[Nominee], measured: Measured) -> Floats:
    ranks, echoes = [each.engine_rank for each in nominees], [each.is_echo for each in nominees]
    nomination = engines.nomination(ranks, echoes, measured.of("vector"))
    support = np.stack([nomination, engines.derived_fact([each.fact_rank for each in nominees])])
    return support * engines.WITHOUT_VECTORS if measured.profile == "keywords" else support

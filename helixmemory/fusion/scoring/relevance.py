"""From scores, which only order one query's candidates, to a relevance that compares across all."""

import numpy as np

from helixmemory.fusion.scoring.measured import Measured
from helixmemory.index import weights
from helixmemory.index.arrays import Floats
from helixmemory.index.survey import Survey

_TIE_BREAK = 0.05


def clues(survey: Survey, measured: Measured, scores: Floats) -> dict[str, Floats | float]:
    """Measures that mean the same for every query, and how far each candidate trails the best."""
    unscaled = survey.search.keywords.scale
    found: dict[str, Floats | float] = {
        "bias": 1,
        "size": float(np.log10(min(survey.view.totals.slots, 3000) + 1)),
        "gap": scores - scores.max(),
        "share": np.sqrt(
            np.maximum(measured.of("keyword"), measured.of("question_keyword")) * unscaled
        ),
        "date": np.maximum(measured.of("date"), measured.of("names_date")),
    }
    if measured.profile != "keywords":
        found["cosine"] = np.maximum(measured.of("vector"), measured.of("question_vector"))
    if measured.profile == "tokens":
        found["tokens"] = measured.of("tokens") + measured.of("nearby_tokens")
    return found


def log_odds(survey: Survey, measured: Measured, scores: Floats) -> Floats:
    """Of each candidate being relevant."""
    fitted = weights.current.calibration[measured.profile]
    found = clues(survey, measured, scores)
    return np.asarray(sum(weight * found[name] for name, weight in fitted.items()))


def relevance(scores: Floats, odds: Floats) -> list[float]:
    """Probabilities in the same order as the scores: where the odds disagree, they meet halfway."""
    order = np.argsort(-scores, kind="stable")
    ranked = odds[order].astype(np.float64)
    least_so_far = np.minimum.accumulate(ranked)
    most_to_come = np.maximum.accumulate(ranked[::-1])[::-1]
    logits = np.empty(len(order))
    logits[order] = (least_so_far + most_to_come) / 2
    logits += _TIE_BREAK * (scores - scores.max())
    probabilities: list[float] = (1 / (1 + np.exp(-logits.clip(-200, 30)))).tolist()
    return probabilities

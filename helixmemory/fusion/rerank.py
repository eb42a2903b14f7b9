"""Stage three of fusion: one scorer judges every candidate, whoever nominated it."""

from collections.abc import Sequence
from typing import NamedTuple

from helixmemory.fusion.dedupe import Group
from helixmemory.fusion.scoring import Nominee, Reread, Scores, score
from helixmemory.fusion.scoring.codes import LoadCodes
from helixmemory.fusion.scoring.standing import OwnerState
from helixmemory.index import Survey
from helixmemory.types.results import LOCAL


class Ranked(NamedTuple):
    group: Group
    relevance: float
    scores: Scores
    position: int  # in `scores`
    space: str | None = None


def rerank(
    groups: Sequence[Group],
    survey: Survey,
    load_codes: LoadCodes,
    owner: OwnerState,
    reread: Reread | None = None,
) -> list[Ranked]:
    """Best first, and the newer of two equals."""
    if not groups:
        return []
    scores = score(survey, [_nominee(group) for group in groups], load_codes, owner, reread)
    ranked = [
        Ranked(group, float(relevance), scores, position)
        for position, (group, relevance) in enumerate(zip(groups, scores.relevance, strict=True))
    ]
    return sorted(ranked, key=lambda entry: (entry.relevance, entry.group.known.row), reverse=True)


def _nominee(group: Group) -> Nominee:
    """Only the best rank counts, so that many weak engines cannot outvote the scorer."""
    by_engines = [nomination for nomination in group.nominations if nomination.backend != LOCAL]
    if not by_engines:
        return Nominee(group.known, None, None)
    fact_ranks = (nomination.rank for nomination in by_engines if nomination.fact)
    news = [nomination for nomination in by_engines if not nomination.is_echo]
    best = min(nomination.rank for nomination in news or by_engines)
    return Nominee(group.known, best, min(fact_ranks, default=None), is_echo=not news)

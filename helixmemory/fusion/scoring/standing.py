"""What strength and credibility are worth. Both only nudge, and are 0 for a fresh, usual memory."""

from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from helixmemory.index.arrays import Array, Floats
from helixmemory.ledger.users import Head
from helixmemory.policy import strength, trust
from helixmemory.types.memory import Source

STRENGTH = 0.3
TRUST = 0.5
_USUAL_STRENGTH = 0.5
_MOST_TRUST = 3  # in log-odds, either way


class OwnerState(NamedTuple):
    """What strength and trust are judged by. It is not known for what others have shared."""

    active_days: int | None = None
    feedback: trust.Votes = MappingProxyType({})

    @classmethod
    def of(cls, head: Head) -> "OwnerState":
        return cls(head.active_days, head.feedback)


def strengths(standing: Array, owner: OwnerState) -> Floats:
    """`policy.strength.strength`, for many at once."""
    values = standing["weight"] * (1 + strength.REINFORCEMENT * standing["reinforcements"])
    if owner.active_days is not None:
        values *= np.exp(standing["decay"] * np.minimum(standing["clock"] - owner.active_days, 0))
    return np.asarray(np.minimum(values, 1))


def for_strength(strengths: Floats) -> Floats:
    return STRENGTH * (strengths - _USUAL_STRENGTH)


def for_trust(standing: Array, owner: OwnerState) -> Floats:
    """Measured from the user's own word, so that feedback on that moves no score by itself."""
    odds = trust.log_odds_by_lineage(owner.feedback)
    usual = odds[trust.lineage(Source.USER)]
    of_sources = np.array([odds[each] - usual for each in standing["lineage"].tolist()], np.float32)
    return np.asarray(TRUST * (of_sources + standing["merit"]).clip(-_MOST_TRUST, _MOST_TRUST))

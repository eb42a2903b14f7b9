"""From the judge's chances to what is done: the surer it is, the stronger the action."""

import math
from enum import Enum
from typing import NamedTuple

from helixmemory.language import values
from helixmemory.language.values import Values

LONGEST = 500  # characters; a longer text is a document, and is never judged

# Chosen on the tuning stores. A wrong merge or ending hides a fact; a wrong link costs far less.
_SURELY_SAME = 0.85
_SURELY_CHANGED = 0.92
_LIKELY_CHANGED = 0.5
_PERHAPS_CHANGED = 0.1
_PERHAPS_SAME = 0.2


class Verdict(Enum):
    MERGE = "merge"
    SUPERSEDE = "supersede"
    LINK = "link"  # both stay current, and the later is given as a possible update
    AMEND = "amend"  # a link to one that updates only a part of it
    HINT = "hint"  # a link that is more likely wrong than right, and counts for less


class Comparison(NamedTuple):
    """All that is known of an earlier and a later statement."""

    same: float
    changed: float  # the chance that all of the earlier one is now untrue
    touched: float  # that any of it is
    earlier: Values
    later: Values

    @property
    def verdict(self) -> Verdict | None:
        if self.same >= _SURELY_SAME and not values.differ(self.earlier, self.later):
            return Verdict.MERGE
        if self.changed >= _SURELY_CHANGED:
            return Verdict.SUPERSEDE
        # The same sentence with another value is a correction that the model did not see.
        unseen = self.same if values.is_swapped(self.earlier, self.later) else 0
        if self.touched + unseen >= _LIKELY_CHANGED:
            return Verdict.LINK if self.changed + unseen >= self.touched / 6 else Verdict.AMEND
        return Verdict.HINT if self.touched + unseen >= _PERHAPS_CHANGED else None

    def given(self, *, same: float, changed: float, touched: float) -> "Comparison":
        """With other prior odds: these are added to the log-odds."""
        return self._replace(
            same=_shifted(self.same, same),
            changed=_shifted(self.changed, changed),
            touched=_shifted(self.touched, touched),
        )

    @property
    def may_stay_merged(self) -> bool:
        return self.same >= _PERHAPS_SAME and not values.differ(self.earlier, self.later)


def _shifted(chance: float, log_odds: float) -> float:
    raised = chance * math.exp(log_odds)
    return raised / (raised + 1 - chance)

"""Fits what leads from a statement back to the one that it changes or restates.

"Sober for six months" is far from "a whisky most evenings" by plain cosine, and "I moved to Ghent"
shares no word with "I live in Porto".
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from benchmarks.cases import Case
from helixmemory.language.terms import terms
from training.judge.examples import Store

_SHARPNESS = 15
_RIDGE = 1.5e-3
_STEPS = 80

_FEWEST_CASES = 3
_UNSEEN_CASES = 10
_LEAST_STRENGTH = 0.02
_MOST_WORDS = 8


def matrix(stores: Sequence[Store]) -> NDArray[np.float16]:
    """Turns a vector so that, of all a store's earlier statements, the right one is nearest."""
    lessons = [
        _lesson(store) for store in stores if store.language == "en" and store.cases[0].laters
    ]
    identity = torch.eye(lessons[0][0].shape[1])
    shift = torch.zeros_like(identity, requires_grad=True)
    optimizer = torch.optim.Adam([shift], 3e-3)
    for _ in range(_STEPS):
        turn = identity + shift
        losses = [
            torch.nn.functional.cross_entropy(_SHARPNESS * later @ turn @ earlier.T, right)
            for later, earlier, right in lessons
        ]
        optimizer.zero_grad()
        (torch.stack(losses).mean() + _RIDGE * shift.square().sum()).backward()
        optimizer.step()
    return (identity + shift).detach().numpy().astype(np.float16)


def words(stores: Sequence[Store]) -> dict[str, dict[str, float]]:
    """For a term of a later statement, how much likelier it makes each term of the earlier one."""
    found: dict[str, dict[str, float]] = {}
    for language in sorted({store.language for store in stores}):
        cases = [
            c for store in stores if store.language == language for c in store.cases if c.laters
        ]
        found = _associated(cases) | found
    return dict(sorted(found.items()))


def _associated(cases: Sequence[Case]) -> dict[str, dict[str, float]]:
    usual, seen = Counter[str](), Counter[str]()
    together: dict[str, Counter[str]] = defaultdict(Counter)
    for case in cases:
        earlier = _terms(case.earlier)
        later = _terms(" ".join(text for label, text in case.laters if label != "both")) - earlier
        usual.update(earlier)
        seen.update(later)
        for term in later:
            together[term].update(earlier)
    found = {}
    for term, counts in together.items():
        strengths = Counter(
            {
                other: round(count / (seen[term] + _UNSEEN_CASES) - usual[other] / len(cases), 2)
                for other, count in sorted(counts.items())
                if count >= _FEWEST_CASES
            }
        )
        found[term] = {t: s for t, s in strengths.most_common(_MOST_WORDS) if s >= _LEAST_STRENGTH}
    return {term: others for term, others in found.items() if others}


def _terms(text: str) -> set[str]:
    return {term.text for term in terms(text) if not term.is_stop}


def _lesson(store: Store) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    laters = [
        (store.vectors[text], place)
        for place, case in enumerate(store.cases)
        for label, text in case.laters
        if label != "both"
    ]
    earlier = np.array([store.vectors[case.earlier] for case in store.cases])
    vectors, places = zip(*laters, strict=True)
    return torch.tensor(np.array(vectors)), torch.tensor(earlier), torch.tensor(places)

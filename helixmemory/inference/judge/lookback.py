"""Leads from a statement back to those that it may change. Fitted on the judge's examples."""

import json
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np

from helixmemory.inference.hub import DEFAULT_EMBEDDER
from helixmemory.inference.network import Floats
from helixmemory.inference.problems import blaming, reading

MATRIX = Path(__file__).with_name("lookback.npy")
WORDS = Path(__file__).with_name("lookback.json")


def turned(vector: Floats, embedder: str | None) -> Floats:
    """Towards what it may change. The matrix fits only the default embedder's vectors."""
    if embedder != DEFAULT_EMBEDDER:
        return vector
    aim = vector @ _matrix()
    return np.asarray(aim / np.linalg.norm(aim))


def associated(terms: Iterable[str]) -> Counter[str]:
    """The terms that an earlier statement is likely to have: "live", for one that has "move"."""
    own, found = set(terms), Counter[str]()
    for term in own:
        found |= Counter(_words().get(term, {}))
    return Counter({term: strength for term, strength in found.items() if term not in own})


@cache
def _matrix() -> Floats:
    with blaming(str(MATRIX.parent)), reading(MATRIX):
        return np.asarray(np.load(MATRIX), np.float32)


@cache
def _words() -> dict[str, dict[str, float]]:
    with blaming(str(WORDS.parent)), reading(WORDS):
        return dict(json.loads(WORDS.read_text("utf-8")))

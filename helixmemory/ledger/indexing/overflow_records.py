"""What is handed to and from pgvector's tables."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from helixmemory.ledger.indexing.feed import Corpus
from helixmemory.types.scope import Filters, Scope


class Outdated(NamedTuple):
    change: int
    row: int
    moment: int
    model: str
    features: bytes
    vectors: bytes | None


class Entry(NamedTuple):
    """One memory: the keys of its terms and labels, and a vector for each readable passage."""

    row: int
    keys: Sequence[int]
    model: str
    vectors: Sequence[NDArray[np.float32]]


class Asking(NamedTuple):
    """Which of a corpus's memories may be nominated."""

    corpus: Corpus
    scope: Scope
    filters: Filters
    labels: Sequence[int]

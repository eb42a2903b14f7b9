"""The signals of the first stage. Each gives a number for each slot, or 0 where it is silent."""

from collections.abc import Callable

import numpy as np

from helixmemory.index.arrays import Array
from helixmemory.index.evidence import BEFORE, OWN, TWO_BEFORE, SlotEvidence

Signal = Callable[[SlotEvidence], Array | float]
SIGNALS: dict[str, Signal] = {}


def signal(function: Signal) -> Signal:
    SIGNALS[function.__name__] = function
    return function


@signal
def vector(evidence: SlotEvidence) -> Array:
    return np.asarray(evidence.cosines[OWN])


@signal
def keyword(evidence: SlotEvidence) -> Array:
    return np.asarray(evidence.keywords[OWN])


@signal
def question_vector(evidence: SlotEvidence) -> Array:
    """An answer rarely repeats the question, so the question before it speaks for it."""
    return np.asarray(evidence.cosines[BEFORE] * evidence.is_answer)


@signal
def question_keyword(evidence: SlotEvidence) -> Array:
    return np.asarray(evidence.keywords[BEFORE] * evidence.is_answer)


@signal
def nearby_keyword(evidence: SlotEvidence) -> Array | float:
    """The query's words that the neighbours add."""
    if not evidence.has_context:
        return 0
    keywords, terms = evidence.search.keywords, evidence.terms()
    return np.asarray(keywords.weights @ (terms.max(axis=1) - terms[:, OWN]) / keywords.scale)


@signal
def conversation_vector(evidence: SlotEvidence) -> Array | float:
    """By how much the best of its conversation or document is closer than it."""
    if not evidence.has_context:
        return 0
    lead = evidence.search.thread_cosines.take(evidence.threads) - evidence.cosines[OWN]
    return np.asarray(np.maximum(lead, 0) * (evidence.threads != 0))


@signal
def conversation_keyword(evidence: SlotEvidence) -> Array | float:
    """By how much its conversation or document, read as one text, matches better than it."""
    if not evidence.has_context:
        return 0
    whole = evidence.search.keywords.of_threads(evidence.threads)
    return np.asarray((whole - evidence.shares[OWN]) * (evidence.threads != 0))


@signal
def speaker(evidence: SlotEvidence) -> Array | float:
    people = evidence.search.people
    return people.spoke(evidence.slots) if people else 0


@signal
def spoken_of(evidence: SlotEvidence) -> Array | float:
    people = evidence.search.people
    return people.spoken_of(evidence.slots) if people else 0


@signal
def date(evidence: SlotEvidence) -> Array | float:
    timing = evidence.search.timing
    return timing.during(evidence.slots) if timing else 0


@signal
def soon_after_date(evidence: SlotEvidence) -> Array | float:
    timing = evidence.search.timing
    return timing.soon_after(evidence.slots) if timing else 0


@signal
def names_date(evidence: SlotEvidence) -> Array | float:
    timing = evidence.search.timing
    return timing.named(evidence.slots) if timing else 0


@signal
def when(evidence: SlotEvidence) -> Array | float:
    """The query asks when, and the memory holds a time."""
    return evidence.passages["timed"] if evidence.search.query.asks_when else 0


@signal
def length(evidence: SlotEvidence) -> Array:
    """A short turn is often small talk. A short note is just to the point."""
    terms = np.minimum(evidence.passages["length"], 40)
    return np.asarray((np.log1p(terms, dtype=np.float32) - 2.5) * evidence.is_turn)


@signal
def only_asks(evidence: SlotEvidence) -> Array:
    """It ends in a question."""
    return np.asarray(evidence.passages["asks"] > 1)


@signal
def opening(evidence: SlotEvidence) -> Array:
    """News comes early in a conversation."""
    return np.asarray((evidence.around[TWO_BEFORE] == 0) & evidence.is_turn)


@signal
def entity_link(evidence: SlotEvidence) -> Array | float:
    """It shares a name with one of the best matches."""
    links = evidence.search.links
    return np.array([links.get(slot, 0.0) for slot in evidence.slots.tolist()]) if links else 0


@signal
def path(evidence: SlotEvidence) -> Array | float:
    paths = evidence.search.paths
    return 0 if paths is None else paths.take(evidence.columns.head.take(evidence.slots))


@signal
def turn(evidence: SlotEvidence) -> Array:
    """Puts turns and notes on one scale."""
    return evidence.is_turn


def measure(evidence: SlotEvidence) -> Array:
    """A row for each signal, and a column for each slot."""
    values = np.empty((len(SIGNALS), len(evidence.slots)), np.float32)
    for row, function in enumerate(SIGNALS.values()):
        values[row] = function(evidence)
    return values

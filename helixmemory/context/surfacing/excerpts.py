"""Finds the sentence of a passage that bears on a message."""

from collections import Counter

from helixmemory.language.caching import text_cache
from helixmemory.language.sentences import sentences
from helixmemory.language.terms import terms


@text_cache(8)
def _asked(message: str) -> frozenset[str]:
    return frozenset(term.text for term in terms(message) if not term.is_stop)


def from_best_sentence(passage: str, message: str) -> str:
    """The passage from that sentence on. A word counts for less, the more sentences have it."""
    parts = sentences(passage)
    if len(parts) < 2:
        return passage
    shared = [_asked(message).intersection(term.text for term in terms(part)) for part in parts]
    spread = Counter(word for words in shared for word in words)
    scores = [sum(1 / spread[word] for word in words) for words in shared]
    return passage[passage.index(parts[scores.index(max(scores))]) :]

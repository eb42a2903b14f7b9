"""What each message has already given, so that reading it again restores only what was lost."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from helixmemory.ledger import llm_marks
from helixmemory.ledger.rows import digest
from helixmemory.lifecycle.enrichment import grounding
from helixmemory.lifecycle.enrichment.deriving import Desk
from helixmemory.types.memory import Memory

# Shares of words.
_MOST = 0.6
_NEARLY_ALL = 0.8


class Trace(NamedTuple):
    """A fact that a message supports. It holds digests of that message's words, and no others."""

    fact_id: str | None  # None where the user had written the fact themselves
    words: list[str]


def shared_words(fact: str, message: Memory, longest: int) -> list[str]:
    text = message.content[:longest]
    words = grounding.keys(fact) & grounding.keys(text)
    numbers = grounding.numbers(fact) & grounding.numbers(text)
    return sorted(digest(str(word)).hex()[:8] for word in words | numbers)


class Traces:
    """Those of some messages, with what has become of their facts."""

    def __init__(self, desk: Desk, says: Mapping[str, Iterable[Sequence[object]] | None]) -> None:
        self._of = {id: list(map(Trace._make, own or ())) for id, own in says.items()}
        facts = {trace.fact_id for own in self._of.values() for trace in own if trace.fact_id}
        gone = facts - llm_marks.held_ids(desk.ledger.database, desk.user_id, list(facts))
        self._refused = set(filter(desk.refusals(), gone))
        self._lost = gone - self._refused

    def has_lost(self, message_id: str) -> bool:
        """Whether a fact that it supports went with another of its sources."""
        return any(trace.fact_id in self._lost for trace in self._of.get(message_id, ()))

    def standing(self, message_id: str) -> list[Trace]:
        return [each for each in self._of.get(message_id, ()) if each.fact_id not in self._lost]

    def have_given(self, words: Mapping[str, Sequence[str]]) -> bool:
        """Whether a fact with these words, by message, is stored or was deleted on purpose."""
        new = {word for own in words.values() for word in own}
        facts: dict[str | None, set[str]] = {}
        for trace in (each for id in words for each in self._of.get(id, ()) if each.words):
            facts.setdefault(trace.fact_id, set()).update(trace.words)
        likeness = {id: len(new & old) / len(new | old) for id, old in facts.items()}
        nearest = max(likeness, key=likeness.__getitem__, default=None)
        if likeness.get(nearest, 0) >= (_NEARLY_ALL if nearest in self._lost else _MOST):
            return nearest not in self._lost
        deleted = (old for id, old in facts.items() if id in self._refused)
        return any(len(new & old) >= _NEARLY_ALL * min(len(new), len(old)) for old in deleted)

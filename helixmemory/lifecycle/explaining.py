"""Puts each event's reason into a sentence that quotes the other memory.

It is written when the event is read, so it holds no text that was deleted or that the reader may
not see.
"""

from collections.abc import Sequence

from helixmemory.i18n import Message, Translator
from helixmemory.ledger.changing.events import WITHDRAWN
from helixmemory.ledger.reading.queries import Queries
from helixmemory.policy.quoting import LINE_TOKENS, shortened
from helixmemory.types.lifecycle import Event
from helixmemory.types.scope import Scope

_WITH_OWN_SENTENCE = {
    ("superseded", "slot"),
    ("superseded", "key"),
    ("superseded", "link"),
    ("outranked", "slot"),
    ("outranked", "unclear"),
    ("outranked", "confirmed"),
    ("outranked", "partly"),
    ("outranked", "hint"),
}


def explained(
    events: Sequence[Event], scope: Scope, queries: Queries, say: Translator
) -> list[Event]:
    others = queries.by_id(scope.user_id, [event.other_id for event in events if event.other_id])
    quotes = {
        id: Message("why_quote", text=shortened(" ".join(memory.content.split()), LINE_TOKENS))
        for id, memory in others.items()
        if scope.sees(memory)
    }

    def sentence(event: Event) -> str:
        other = quotes.get(event.other_id or "", Message("why_gone"))
        return say(_key(event), other=other, reason=event.reason)

    return [event.model_copy(update={"explanation": sentence(event)}) for event in events]


def _key(event: Event) -> str:
    if event.reason == WITHDRAWN and event.undone_at:
        return "why_withdrawn"
    has_own = (event.action, event.reason) in _WITH_OWN_SENTENCE
    return f"why_{event.action}_{event.reason}" if has_own else f"why_{event.action}"

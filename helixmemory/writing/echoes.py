"""Recalled text that is written back creates nothing and strengthens nothing."""

from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message
from helixmemory.ledger.reading.queries import Queries
from helixmemory.policy.quoting import without_recalled
from helixmemory.types.inputs import Entry, NewMemory
from helixmemory.types.memory import Memory
from helixmemory.types.scope import Scope


def without_echo(queries: Queries, scope: Scope, new: NewMemory) -> NewMemory | Memory:
    """What is left to store or, where that is nothing, a memory that was quoted."""
    is_word_for_word = isinstance(new, Entry) or new.key is not None
    if is_word_for_word or (unquoted := without_recalled(new.content)) is None:
        return new
    if unquoted.rest:
        return new.model_copy(update={"content": unquoted.rest})
    for quote in unquoted.quotes:
        if memory := queries.holding(scope, quote):
            return memory
    raise InvalidInputError(Message("error_only_recalled"))

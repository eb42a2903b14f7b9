"""What the small objects share."""

import threading
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from helixmemory.errors import NotFoundError
from helixmemory.i18n import Message
from helixmemory.types.inputs import Entry
from helixmemory.types.keepsakes import Author, WriteRequest
from helixmemory.types.memory import Form, Memory, Source
from helixmemory.types.scope import Scope

if TYPE_CHECKING:
    from helixmemory.ledger.reading.keepsakes import Keepsakes
    from helixmemory.runtime.runtime import Runtime

_TURNS = 16


def now() -> datetime:
    return datetime.now(UTC)


def kept(store: "Runtime") -> "Keepsakes":
    return store.part(_keepsakes)


def turn(store: "Runtime", scope: Scope) -> threading.RLock:
    """For reading and then writing. Between processes, versions and keys do the same."""
    return store.part(_turns)[hash(scope.user_id) % _TURNS]


def zone(store: "Runtime", scope: Scope) -> ZoneInfo:
    return store.ledger.users.head(scope.user_id).zone


def add(store: "Runtime", scope: Scope, asked: WriteRequest, **fields: Any) -> Memory:
    entry = Entry(**{"source": asked.author(scope), "private": asked.private} | fields)
    return store.writer.add([(scope, entry)])[0]


def find(store: "Runtime", scope: Scope, id: str, form: Form) -> Memory:
    memory = store.ledger.queries.get(scope, id)
    if memory is None or memory.form is not form:
        raise NotFoundError(Message("error_not_found", id=id))
    return memory


def destroy(store: "Runtime", scope: Scope, memories: Sequence[Memory]) -> None:
    if memories:
        store.writer.delete_with_predecessors(scope.user_id, memories)


def is_at(memory: Memory, scope: Scope, *, private: bool) -> bool:
    """Whether a write in this scope would have the same readers."""
    readers = (scope.project, private, scope.agent_id if private else None)
    return (memory.project, memory.private, memory.private_to) == readers


def nearness(memory: Memory, scope: Scope) -> tuple[bool, bool, datetime]:
    return memory.project == scope.project, memory.private_to == scope.agent_id, memory.updated_at


def author(memory: Memory) -> Author:
    return "user" if memory.source is Source.USER else "agent"


def common(memory: Memory) -> dict[str, Any]:
    """The fields of `Kept`."""
    same = ("id", "agent_id", "project", "private", "created_at")
    return {name: getattr(memory, name) for name in same} | {"source": author(memory)}


def _keepsakes(store: "Runtime") -> "Keepsakes":
    from helixmemory.ledger.reading.keepsakes import (
        Keepsakes,  # heavy, and the facades must stay light
    )

    return Keepsakes(store.ledger)


def _turns(store: "Runtime") -> list[threading.RLock]:
    return [threading.RLock() for _ in range(_TURNS)]

"""The interface that an engine implements."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime
from typing import Any

from helixmemory.backends.context import BackendContext
from helixmemory.types.memory import Memory


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    user_id: str
    _: KW_ONLY
    limit: int = 10
    as_of: datetime | None = None
    vector: Sequence[float] | None = None  # by the store's embedder, where it can read the text


@dataclass(frozen=True, slots=True)
class Candidate:
    """A nomination. `text` is a fact that the engine derived, shown if `version` is current."""

    memory_id: str
    version: int | None = None
    text: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Receipt:
    """What an engine learned from a `put`. Each mapping is keyed by the id of a memory in it."""

    facts: Mapping[str, Sequence[str]] = field(default_factory=dict)
    contradicts: Mapping[str, Sequence[str]] = field(default_factory=dict)  # ids of other memories
    warnings: Mapping[str, str] = field(default_factory=dict)  # stored, but say extraction failed


@dataclass(frozen=True, slots=True)
class Edit:
    """New text that an engine proposes. It is ignored unless `version` is still current."""

    memory_id: str
    version: int
    content: str


@dataclass(frozen=True, slots=True)
class Original:
    """A memory that something else put into the engine. `id` is the engine's own."""

    id: str
    content: str
    _: KW_ONLY
    user_id: str | None = None
    key: str | None = None
    occurred_at: datetime | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)


class Backend(ABC):
    """An index over the ledger. `put`, `remove` and `search` are required.

    Every method runs on an asyncio loop in a thread that belongs to this backend, whatever loop
    the application uses. Searches may overlap each other and a write. Raise
    `BackendUnavailableError` for an outage and `BackendRejectedError` for an item that will never
    be accepted.
    """

    name: str
    batch_size: int = 64
    #: True if the engine locks its files, so that one process opens it and delivers for all.
    exclusive: bool = False

    @abstractmethod
    async def put(self, memories: Sequence[Memory]) -> Receipt | None:
        """Store memories of one user, replacing other versions. Repeating it changes nothing."""

    @abstractmethod
    async def remove(self, user_id: str, memory_ids: Sequence[str]) -> None:
        """Remove memories and all that was derived from them. Unknown ids are no error."""

    @abstractmethod
    async def search(self, query: Query) -> Sequence[Candidate]:
        """Up to `query.limit` candidates, best first."""

    async def open(self, context: BackendContext) -> None:
        """Called before anything else. If it raises, `aclose` is called and it is tried again."""
        return

    async def aclose(self) -> None:
        return

    async def health(self) -> None:
        """Raise unless the engine can serve."""
        return

    async def erase(self, user_id: str) -> str | None:
        """Drop all that we stored for the user. Return a note if the engine's files keep traces.

        Without this method, the user's memories are removed by id.
        """
        raise NotImplementedError

    def scan(self, user_id: str) -> AsyncIterator[Candidate]:
        """Each memory of ours that the engine itself says it holds, with its version."""
        raise NotImplementedError

    def originals(self, source: str | None) -> AsyncIterator[Original]:
        """What others wrote to the engine, for adoption. `source` names a part of the engine."""
        raise NotImplementedError

    async def consolidate(self, user_id: str) -> Sequence[Edit]:
        """The engine's own slow work, such as building a graph."""
        raise NotImplementedError


def offers(backend: Backend, method: str) -> bool:
    """Whether the backend has this optional method of its own."""
    return getattr(type(backend), method) is not getattr(Backend, method)

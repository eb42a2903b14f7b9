"""The interface to program against, so that one store can stand in for another."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Any, Protocol, runtime_checkable

from helixmemory.types.memory import Memory, Page
from helixmemory.types.results import SearchResult

When = datetime | date | str


@runtime_checkable
class MemoryStore(Protocol):
    """The six calls that every store has. `HelixMemory` documents them."""

    async def add(
        self,
        content: str,
        *,
        id: str | None = ...,
        key: str | None = ...,
        kind: str | None = ...,
        session_id: str | None = ...,
        speaker: str | None = ...,
        occurred_at: When | None = ...,
        expires_at: When | None = ...,
        importance: float | None = ...,
        tags: Sequence[str] | None = ...,
        metadata: Mapping[str, Any] | None = ...,
        private: bool = ...,
        merge: bool = ...,
        user_id: str = ...,
        agent_id: str | None = ...,
        project: str | None = ...,
    ) -> Memory: ...

    async def search(
        self,
        query: str,
        *,
        limit: int = ...,
        as_of: When | None = ...,
        kinds: Sequence[str] | None = ...,
        tags: Sequence[str] | None = ...,
        since: When | None = ...,
        until: When | None = ...,
        backends: Sequence[str] | None = ...,
        timeout: float | None = ...,
        user_id: str = ...,
        agent_id: str | None = ...,
        project: str | None = ...,
    ) -> SearchResult: ...

    async def get(
        self,
        id: str | None = ...,
        *,
        key: str | None = ...,
        user_id: str = ...,
        agent_id: str | None = ...,
        project: str | None = ...,
    ) -> Memory | None: ...

    async def update(
        self,
        id: str,
        *,
        content: str = ...,
        tags: Sequence[str] = ...,
        metadata: Mapping[str, Any] = ...,
        user_id: str = ...,
        agent_id: str | None = ...,
        project: str | None = ...,
    ) -> Memory: ...

    async def delete(
        self,
        id: str,
        *,
        user_id: str = ...,
        agent_id: str | None = ...,
        project: str | None = ...,
    ) -> None: ...

    async def list(
        self,
        *,
        limit: int = ...,
        cursor: str | None = ...,
        user_id: str = ...,
        agent_id: str | None = ...,
        project: str | None = ...,
    ) -> Page: ...

"""What the store lends to a backend."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from helixmemory.inference.embedder import Embedder
from helixmemory.settings.endpoint import Endpoint
from helixmemory.types.memory import Memory

STORE_ITSELF = ""  # never a user's id, so its namespace is never erased and names the store


class BackendState(Protocol):
    """A small durable map per user, for the engine's own ids. Values are JSON, and never text
    from a memory. A user's entries go once the engine has erased that user.
    """

    async def get(self, user_id: str, keys: Iterable[str] | None = None) -> dict[str, Any]:
        """The entries that exist among `keys`, or all of them."""

    async def set(self, user_id: str, entries: Mapping[str, Any]) -> None: ...

    async def delete(self, user_id: str, keys: Iterable[str]) -> None: ...


class StoreAccess(Protocol):
    """What a backend may ask of the store."""

    async def namespace(self, user_id: str) -> str:
        """The name under which to keep this user: `hx` and 30 hex digits.

        It is safe in every engine, differs between stores, and changes once the engine has
        erased the user. Ask for it in each call.
        """

    async def memories(self, user_id: str, memory_ids: Sequence[str]) -> list[Memory]:
        """The current versions of those that still exist."""

    async def embeddings_endpoint(self) -> Endpoint:
        """The store's embedder behind an OpenAI-compatible URL that outlasts restarts."""


@dataclass(frozen=True, slots=True, kw_only=True)
class BackendContext:
    folder: Path  # this backend's own, and private
    embedder: Embedder
    llm: Endpoint | None
    state: BackendState
    store: StoreAccess

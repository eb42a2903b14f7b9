"""What a backend needs from a store, with no store."""

import hashlib
import json
import uuid
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import anyio.to_thread

from helixmemory.backends.context import BackendContext
from helixmemory.inference import Embedder, load_embedder
from helixmemory.inference.endpoint_server import EmbeddingsServer
from helixmemory.settings.endpoint import Endpoint
from helixmemory.types.memory import Memory


def make_memory(content: str, *, user_id: str = "ana", **fields: Any) -> Memory:
    """A memory with a fresh id, stored just now, unless `fields` says otherwise."""
    now = datetime.now(UTC)
    defaults = {"id": uuid.uuid4().hex, "created_at": now, "updated_at": now}
    return Memory(content=content, user_id=user_id, **(defaults | fields))


class StandaloneStore:
    """Lends `context` to a backend under test. Tell it what a ledger would know: `record` before
    a put, `forget` before a removal, and `erased` after an erasure.

    The embedder is the real default one unless another is given. Close it, or use `with`.
    """

    def __init__(
        self, folder: Path | str, *, embedder: Embedder | None = None, llm: Endpoint | None = None
    ) -> None:
        folder = Path(folder)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._id = uuid.uuid4().hex
        self._epochs: Counter[str] = Counter()
        self._memories: dict[str, dict[str, Memory]] = {}
        self._state = _State()
        embedder = embedder or load_embedder("default")
        self._server = EmbeddingsServer(embedder, port=0, token=self._id)
        self.context = BackendContext(
            folder=folder, embedder=embedder, llm=llm, state=self._state, store=self
        )

    def record(self, memories: Iterable[Memory]) -> None:
        for memory in memories:
            self._memories.setdefault(memory.user_id, {})[memory.id] = memory

    def forget(self, user_id: str, memory_ids: Iterable[str]) -> None:
        for memory_id in memory_ids:
            self._memories.get(user_id, {}).pop(memory_id, None)

    def erased(self, user_id: str) -> None:
        """Drop the user's memories and state, and give them a new namespace."""
        self._memories.pop(user_id, None)
        self.lose_state(user_id)
        self._epochs[user_id] += 1

    def lose_state(self, user_id: str) -> None:
        """As if the process had died before anything that the backend saved reached the disk."""
        self._state.drop(user_id)

    async def namespace(self, user_id: str) -> str:
        name = json.dumps([self._id, user_id, self._epochs[user_id]])
        return "hx" + hashlib.sha256(name.encode()).hexdigest()[:30]

    async def memories(self, user_id: str, memory_ids: Sequence[str]) -> list[Memory]:
        held = self._memories.get(user_id, {})
        return [held[memory_id] for memory_id in memory_ids if memory_id in held]

    async def embeddings_endpoint(self) -> Endpoint:
        await anyio.to_thread.run_sync(self._server.start)
        return Endpoint(url=self._server.url, model=self.context.embedder.name)

    def close(self) -> None:
        self._server.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _State:
    """Holds JSON text, so that it accepts and returns just what the ledger would."""

    def __init__(self) -> None:
        self._users: dict[str, dict[str, str]] = {}

    async def get(self, user_id: str, keys: Iterable[str] | None = None) -> dict[str, Any]:
        entries = self._users.get(user_id, {})
        wanted = entries if keys is None else keys
        return {key: json.loads(entries[key]) for key in wanted if key in entries}

    async def set(self, user_id: str, entries: Mapping[str, Any]) -> None:
        encoded = {key: json.dumps(value) for key, value in entries.items()}
        self._users.setdefault(user_id, {}).update(encoded)

    async def delete(self, user_id: str, keys: Iterable[str]) -> None:
        for key in keys:
            self._users.get(user_id, {}).pop(key, None)

    def drop(self, user_id: str) -> None:
        self._users.pop(user_id, None)

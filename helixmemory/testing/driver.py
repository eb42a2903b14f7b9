"""Calls a backend as a store does, for tests that block."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack
from typing import TypeVar

import anyio
from anyio.from_thread import start_blocking_portal

from helixmemory.backends.base import Backend, Candidate, Query, Receipt, offers
from helixmemory.testing.standalone import StandaloneStore
from helixmemory.types.memory import Memory

T = TypeVar("T")


class Driver:
    """Opens the backend on a thread of its own, and keeps `store` in step with each write."""

    def __init__(
        self, make_backend: Callable[[], Backend], store: StandaloneStore, timeout: float = 120
    ) -> None:
        self.store = store
        self._make_backend = make_backend
        self._timeout = timeout
        self._open()

    def _open(self) -> None:
        with ExitStack() as opened:
            self._portal = opened.enter_context(start_blocking_portal())
            self.backend = self._make_backend()
            opened.callback(self.run, self.backend.aclose)
            self.run(lambda: self.backend.open(self.store.context))
            self._opened = opened.pop_all()

    def close(self) -> None:
        self._opened.close()

    def reopen(self) -> None:
        self.close()
        self._open()

    def run(self, call: Callable[[], Awaitable[T]]) -> T:
        async def in_time() -> T:
            with anyio.fail_after(self._timeout):
                return await call()

        return self._portal.call(in_time)

    def offers(self, method: str) -> bool:
        return offers(self.backend, method)

    def put(self, *memories: Memory) -> Receipt | None:
        """The receipt is that of the last batch."""
        return self.run(lambda: self._put(memories))

    async def _put(self, memories: Sequence[Memory]) -> Receipt | None:
        self.store.record(memories)
        size, receipt = self.backend.batch_size, None
        for start in range(0, len(memories), size):
            receipt = await self.backend.put(memories[start : start + size])
        return receipt

    def remove(self, user_id: str, *memory_ids: str) -> None:
        self.store.forget(user_id, memory_ids)
        self.run(lambda: self.backend.remove(user_id, memory_ids))

    def search(
        self, text: str, user_id: str, *, limit: int = 10, with_vector: bool = True
    ) -> list[Candidate]:
        vector = self._vector(text) if with_vector else None
        query = Query(text, user_id, limit=limit, vector=vector)
        return list(self.run(lambda: self.backend.search(query)))

    def search_while_putting(
        self, queries: Sequence[Query], memories: Sequence[Memory]
    ) -> list[Sequence[Candidate]]:
        async def overlap() -> list[Sequence[Candidate]]:
            searches = asyncio.gather(*map(self.backend.search, queries))
            return (await asyncio.gather(searches, self._put(memories)))[0]

        return self.run(overlap)

    def scan(self, user_id: str) -> list[Candidate]:
        async def collect() -> list[Candidate]:
            return [candidate async for candidate in self.backend.scan(user_id)]

        return self.run(collect)

    def erase(self, user_id: str) -> str | None:
        """Leaves the namespace as it is, to look for remains. Call `store.erased` afterwards."""
        return self.run(lambda: self.backend.erase(user_id))

    def _vector(self, text: str) -> list[float] | None:
        [embedding] = self.store.context.embedder.embed([text], "query")
        return embedding.vector.tolist() if embedding.is_readable else None

"""Qdrant as a backend."""

import importlib.util
from collections.abc import AsyncIterator, Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import anyio.to_thread
from pydantic import SecretStr

from helixmemory.backends.base import Backend, Candidate, Query
from helixmemory.backends.concurrently import Turns
from helixmemory.backends.context import STORE_ITSELF, BackendContext
from helixmemory.backends.options import TIMEOUT, check_positive, checked_key, server_or_none
from helixmemory.errors import BackendUnavailableError, MissingExtraError, ModelUnavailableError
from helixmemory.types.memory import Memory

if TYPE_CHECKING:
    from helixmemory.backends.qdrant.index import HybridIndex

T = TypeVar("T")


class QdrantBackend(Backend):
    """Dense and keyword vectors in Qdrant, which is given no text. Embedded unless `url` is set.

    Args:
        url: The http(s) address of a Qdrant server.
        api_key: The server's key.
        timeout: Seconds to wait for the server.
    """

    name = "qdrant"

    def __init__(
        self,
        *,
        url: SecretStr | str | None = None,
        api_key: SecretStr | str | None = None,
        timeout: float = TIMEOUT,
    ) -> None:
        check_positive("Qdrant", timeout=timeout)
        self._api_key = checked_key("Qdrant", api_key)
        self._url = server_or_none("Qdrant", url, self._api_key)
        self._timeout = timeout
        self._opened: HybridIndex | None = None
        self.exclusive = not self._url

    async def open(self, context: BackendContext) -> None:
        self._store = context.store
        self._turns = Turns()
        store_name = await context.store.namespace(STORE_ITSELF)
        self._opened = await _in_thread(self._connect, context, store_name)
        await _in_thread(self._opened.prepare)

    async def aclose(self) -> None:
        index, self._opened = self._opened, None
        if index is not None:
            await self._turns.aclose()
            await _in_thread(index.close)

    async def health(self) -> None:
        await _in_thread(self._index.check)

    async def put(self, memories: Sequence[Memory]) -> None:
        if memories:
            await self._write(memories[0].user_id, self._index.put, memories)

    async def remove(self, user_id: str, memory_ids: Sequence[str]) -> None:
        if memory_ids:
            await self._write(user_id, self._index.remove, memory_ids)

    async def erase(self, user_id: str) -> str | None:
        return await self._write(user_id, self._index.erase)

    async def search(self, query: Query) -> Sequence[Candidate]:
        return await _in_thread(
            self._index.search, await self._store.namespace(query.user_id), query
        )

    async def scan(self, user_id: str) -> AsyncIterator[Candidate]:
        for candidate in await _in_thread(self._index.scan, await self._store.namespace(user_id)):
            yield candidate

    @property
    def _index(self) -> "HybridIndex":
        if self._opened is None:
            raise BackendUnavailableError("Qdrant is closed")
        return self._opened

    async def _write(self, user_id: str, job: Callable[..., T], *arguments: object) -> T:
        user = await self._store.namespace(user_id)
        return await self._turns.take(partial(_in_thread, job, user, *arguments))

    def _connect(self, context: BackendContext, store_name: str) -> "HybridIndex":
        if importlib.util.find_spec("qdrant_client") is None:
            raise MissingExtraError.of("qdrant")
        from helixmemory.backends.qdrant.embedded import Embedded
        from helixmemory.backends.qdrant.index import HybridIndex
        from helixmemory.backends.qdrant.server import Server
        from helixmemory.backends.qdrant.vectors import Vectorizer

        vectorizer = Vectorizer(context.embedder)
        if not self._url:
            return HybridIndex(Embedded(context.folder, vectorizer.space), vectorizer)
        server = Server(self._url, self._api_key, self._timeout, store_name, vectorizer.space)
        return HybridIndex(server, vectorizer)


async def _in_thread(job: Callable[..., T], *arguments: object) -> T:
    try:
        return await anyio.to_thread.run_sync(job, *arguments, abandon_on_cancel=True)
    except ModelUnavailableError as error:
        raise BackendUnavailableError(error.message) from error

"""The backend as the store sees it: its options, and a lazily imported engine."""

from collections.abc import AsyncIterator, Sequence
from typing import TYPE_CHECKING

import anyio.to_thread
from pydantic import SecretStr

from helixmemory.backends.base import Backend, Candidate, Original, Query, Receipt
from helixmemory.backends.context import BackendContext
from helixmemory.backends.graphiti.address import Address
from helixmemory.backends.graphiti.importing import import_engine
from helixmemory.backends.options import (
    LLM_TIMEOUT,
    TIMEOUT,
    check_models,
    check_positive,
    revealed,
)
from helixmemory.errors import BackendUnavailableError
from helixmemory.inference import load_embedder
from helixmemory.settings.endpoint import Endpoint
from helixmemory.types.memory import Memory

if TYPE_CHECKING:
    from helixmemory.backends.graphiti.engine import Engine


class GraphitiBackend(Backend):
    """A graph of entities and dated facts.

    Args:
        url: `falkor://` for FalkorDB, `bolt://` or `neo4j://` for Neo4j. The default is the
            FalkorDB of docker-compose.yml.
        username: In place of the one in `url`.
        password: In place of the one in `url`.
        database: Neo4j's.
        llm: Extracts facts, in place of the store's LLM.
        embedder: Takes the place of the store's embedder.
        use_llm: False stores only the text and its names, even when there is an LLM.
        timeout: Seconds to wait for the database.
        llm_timeout: Seconds to wait for one episode's facts.
    """

    name = "graphiti"

    def __init__(
        self,
        *,
        url: SecretStr | str = "falkor://127.0.0.1:24380",
        username: str | None = None,
        password: SecretStr | str | None = None,
        database: str = "neo4j",
        llm: Endpoint | None = None,
        embedder: Endpoint | None = None,
        use_llm: bool = True,
        timeout: float = TIMEOUT,
        llm_timeout: float = LLM_TIMEOUT,
    ) -> None:
        check_positive("Graphiti", timeout=timeout, llm_timeout=llm_timeout)
        check_models("Graphiti", llm=llm, embedder=embedder)
        self._address = Address.parse(revealed(url), username, password)
        self._database = database
        self._llm = llm
        self._embedder = embedder
        self._use_llm = use_llm
        self._timeout = timeout
        self._llm_timeout = llm_timeout
        self._opened: Engine | None = None

    async def open(self, context: BackendContext) -> None:
        await anyio.to_thread.run_sync(import_engine)
        from helixmemory.backends.graphiti.engine import Engine

        self._store = context.store
        embedder = context.embedder
        if self._embedder is not None:
            embedder = await anyio.to_thread.run_sync(load_embedder, self._embedder)
        self._opened = Engine(self._address, embedder, reads_query_vectors=not self._embedder)
        await self._opened.connect(self._database, self._timeout)
        if self._use_llm and (llm := self._llm or context.llm):
            await self._opened.use_llm(llm, self._llm_timeout)
            self.batch_size = 1  # each memory takes several LLM calls

    async def aclose(self) -> None:
        engine, self._opened = self._opened, None
        if engine is not None:
            await engine.close()

    async def health(self) -> None:
        await self._engine.ping()

    async def put(self, memories: Sequence[Memory]) -> Receipt | None:
        if not memories:
            return None
        return await self._engine.put(await self._store.namespace(memories[0].user_id), memories)

    async def remove(self, user_id: str, memory_ids: Sequence[str]) -> None:
        await self._engine.remove(await self._store.namespace(user_id), memory_ids)

    async def search(self, query: Query) -> Sequence[Candidate]:
        return await self._engine.search(await self._store.namespace(query.user_id), query)

    async def erase(self, user_id: str) -> str | None:
        return await self._engine.erase(await self._store.namespace(user_id))

    async def scan(self, user_id: str) -> AsyncIterator[Candidate]:
        async for candidate in self._engine.scan(await self._store.namespace(user_id)):
            yield candidate

    def originals(self, source: str | None) -> AsyncIterator[Original]:
        """`source` is a Graphiti group id."""
        return self._engine.originals(source)

    @property
    def _engine(self) -> "Engine":
        if self._opened is None:
            raise BackendUnavailableError("Graphiti is closed")
        return self._opened

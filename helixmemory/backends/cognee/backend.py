"""The Cognee backend: its options, and the choice between a worker and a server."""

from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from pydantic import SecretStr

from helixmemory.backends.base import Backend, Candidate, Edit, Original, Query, Receipt
from helixmemory.backends.cognee.documents import Document
from helixmemory.backends.cognee.embedded import EmbeddedEngine, WorkerOptions
from helixmemory.backends.cognee.engine import Engine
from helixmemory.backends.cognee.rest import RestEngine
from helixmemory.backends.context import BackendContext
from helixmemory.backends.options import (
    TIMEOUT,
    check_models,
    check_positive,
    checked_key,
    revealed,
    server_or_none,
)
from helixmemory.errors import BackendUnavailableError, SettingsError
from helixmemory.settings.endpoint import Endpoint
from helixmemory.types.memory import Memory


class CogneeBackend(Backend):
    """Cognee in a worker process of ours, unless `url` names its own REST server.

    Args:
        url: The server's address. A server has its own models and data.
        api_key: The server's key.
        python: The worker's interpreter, by default this one.
        adopt_from: The system folder of an embedded Cognee, for the worker to adopt from.
        llm: Builds the worker's graph, in place of the store's LLM.
        embedder: Takes the place of the store's embedder in the worker.
        use_llm: False has the worker build no graph, even when there is an LLM.
        timeout: Seconds to wait for the server, except while it extracts.
    """

    name = "cognee"

    def __init__(
        self,
        *,
        url: SecretStr | str | None = None,
        api_key: SecretStr | str | None = None,
        python: str | Path | None = None,
        adopt_from: str | Path | None = None,
        llm: Endpoint | None = None,
        embedder: Endpoint | None = None,
        use_llm: bool = True,
        timeout: float = TIMEOUT,
    ) -> None:
        check_positive("Cognee", timeout=timeout)
        check_models("Cognee", llm=llm, embedder=embedder)
        self._api_key = checked_key("Cognee", api_key)
        self._url = server_or_none("Cognee", url, self._api_key)
        self._worker = WorkerOptions(python, llm, embedder, adopt_from, use_llm)
        if self._url and (given := self._worker.given()):
            raise SettingsError(f"Cognee's `{given[0]}` is for the worker and cannot go with `url`")
        self._timeout = timeout
        self._opened: tuple[Engine, BackendContext] | None = None
        self.exclusive = not self._url
        self.batch_size = 8 if self._url else 64  # a server calls its LLM on every write

    @property
    def pid(self) -> int | None:
        """The id of the worker process, while there is one."""
        engine = self._opened and self._opened[0]
        return engine.pid if isinstance(engine, EmbeddedEngine) else None

    async def open(self, context: BackendContext) -> None:
        engine: Engine = (
            RestEngine(revealed(self._url), self._api_key, self._timeout)
            if self._url
            else EmbeddedEngine(self._worker, context)
        )
        self._opened = engine, context
        await engine.start()

    async def aclose(self) -> None:
        opened, self._opened = self._opened, None
        if opened:
            await opened[0].aclose()

    async def health(self) -> None:
        await self._require_open()[0].health()

    async def put(self, memories: Sequence[Memory]) -> Receipt | None:
        if not memories:
            return None
        engine, dataset = await self._locate(memories[0].user_id)
        latest = {memory.id: memory for memory in memories}
        return await engine.put(dataset, [Document.of(memory) for memory in latest.values()])

    async def remove(self, user_id: str, memory_ids: Sequence[str]) -> None:
        engine, dataset = await self._locate(user_id)
        await engine.remove(dataset, memory_ids)

    async def search(self, query: Query) -> Sequence[Candidate]:
        engine, dataset = await self._locate(query.user_id)
        return await engine.search(dataset, query) if query.text.strip() else []

    async def erase(self, user_id: str) -> str | None:
        engine, dataset = await self._locate(user_id)
        return await engine.erase(dataset)

    async def scan(self, user_id: str) -> AsyncIterator[Candidate]:
        engine, dataset = await self._locate(user_id)
        for held in await engine.scan(dataset):
            yield held

    def originals(self, source: str | None) -> AsyncIterator[Original]:
        """The documents of the dataset named `source`, or of every dataset that is not ours."""
        return self._require_open()[0].originals(source)

    async def consolidate(self, user_id: str) -> Sequence[Edit]:
        """Add the memories that it lacks to the graph. Without an LLM there is nothing to do."""
        engine, dataset = await self._locate(user_id)
        await engine.build_graph(dataset)
        return []

    async def _locate(self, user_id: str) -> tuple[Engine, str]:
        engine, context = self._require_open()
        return engine, await context.store.namespace(user_id)

    def _require_open(self) -> tuple[Engine, BackendContext]:
        if self._opened is None:
            raise BackendUnavailableError("Cognee is closed")
        return self._opened

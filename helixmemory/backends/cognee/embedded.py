"""Cognee on its embedded databases, in a worker process."""

import sys
from collections.abc import AsyncIterator, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from helixmemory.backends.base import Candidate, Original, Query
from helixmemory.backends.cognee.adoption import read_originals
from helixmemory.backends.cognee.documents import CHUNK_TOKENS, Document, candidate, distinct
from helixmemory.backends.cognee.supervisor import Supervisor
from helixmemory.backends.context import BackendContext
from helixmemory.errors import SettingsError
from helixmemory.settings.endpoint import Endpoint

_GRAPH_SHARE = 3  # at most one nomination in three is a memory that only the graph reached


@dataclass(frozen=True)
class WorkerOptions:
    python: str | Path | None = None
    llm: Endpoint | None = None
    embedder: Endpoint | None = None
    adopt_from: str | Path | None = None
    use_llm: bool = True

    def given(self) -> list[str]:
        return [each.name for each in fields(self) if getattr(self, each.name) != each.default]


class EmbeddedEngine:
    def __init__(self, options: WorkerOptions, context: BackendContext) -> None:
        self._options = options
        self._context = context
        self._llm = (options.llm or context.llm) if options.use_llm else None
        self._worker = Supervisor(str(options.python or sys.executable), self._settings)

    @property
    def pid(self) -> int | None:
        return self._worker.pid

    async def start(self) -> None:
        await self._worker.start()

    async def aclose(self) -> None:
        await self._worker.aclose()

    async def health(self) -> None:
        await self._worker.call("health")

    async def put(self, dataset: str, documents: Sequence[Document]) -> None:
        await self._embedder()
        await self._worker.call("put", name=dataset, documents=list(map(asdict, documents)))

    async def remove(self, dataset: str, memory_ids: Sequence[str]) -> None:
        await self._worker.call("remove", name=dataset, ids=list(memory_ids))

    async def search(self, dataset: str, query: Query) -> list[Candidate]:
        reusable = None if self._options.embedder else query.vector
        vector = None if reusable is None else list(map(float, reusable))
        if vector is None:
            await self._embedder()
        found = await self._worker.call(
            "search", name=dataset, text=query.text, vector=vector, limit=query.limit
        )
        near = distinct(candidate(*hit) for hit in found["near"])
        linked = distinct(map(candidate, found["linked"]))
        return _share(near, linked, query.limit)

    async def scan(self, dataset: str) -> list[Candidate]:
        """A memory whose write was cut short is listed without a version."""
        rows = await self._worker.call("scan", name=dataset)
        held = [(candidate(metadata), indexed) for metadata, indexed in rows]
        return [item if indexed else Candidate(item.memory_id) for item, indexed in held if item]

    async def erase(self, dataset: str) -> None:
        await self._worker.call("erase", name=dataset)

    async def build_graph(self, dataset: str) -> None:
        if self._llm:
            await self._embedder()
            await self._worker.call("build_graph", name=dataset)

    def originals(self, dataset: str | None) -> AsyncIterator[Original]:
        if self._options.adopt_from is None:
            raise SettingsError(
                "To adopt from Cognee, set its `adopt_from` to the folder that was its "
                "SYSTEM_ROOT_DIRECTORY, or its `url` to the server"
            )
        return read_originals(Path(self._options.adopt_from), dataset)

    async def _embedder(self) -> Endpoint:
        """Asked for before each use, since the process that was serving it may have exited."""
        return self._options.embedder or await self._context.store.embeddings_endpoint()

    async def _settings(self) -> dict[str, Any]:
        own = self._options.embedder
        return {
            "folder": str(self._context.folder.absolute()),
            "chunk_tokens": CHUNK_TOKENS,
            "embedder_name": own.model if own else self._context.embedder.name,
            "embedder": _revealed(await self._embedder()),
            "llm": self._llm and _revealed(self._llm),
        }


def _revealed(endpoint: Endpoint) -> dict[str, str]:
    return {"url": endpoint.url, "model": endpoint.model, "key": endpoint.key}


def _share(near: list[Candidate], linked: list[Candidate], limit: int) -> list[Candidate]:
    """The nearest first, leaving the last places to what the graph links to the query."""
    sure = near[: limit - limit // _GRAPH_SHARE]
    return distinct([*sure, *linked, *near])[:limit]

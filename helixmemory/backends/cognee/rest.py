"""Cognee behind its REST server.

The server chooses each document's id, so every write starts from its own listing. We keep no
record that could fall out of step with it.
"""

import asyncio
import hashlib
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from pydantic import SecretStr

from helixmemory.backends.base import Candidate, Original, Query, Receipt
from helixmemory.backends.cognee import adoption
from helixmemory.backends.cognee.api import CogneeApi, Json
from helixmemory.backends.cognee.documents import Document, candidate, distinct
from helixmemory.errors import BackendUnavailableError

T = TypeVar("T")

_MOST_CHUNKS = 4000
_BITS_AS_BLANKS = str.maketrans("01", " \t")
_TRACES = (
    "Cognee's server dropped the dataset with its files and saved searches. Its logs, and freed "
    "pages of its relational database, may still hold text."
)


class RestEngine:
    def __init__(self, url: str, api_key: SecretStr | None, timeout: float) -> None:
        self._address = url, api_key, timeout
        self._connected: CogneeApi | None = None
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._writes: set[asyncio.Task[Any]] = set()

    async def start(self) -> None:
        self._connected = await asyncio.to_thread(CogneeApi, *self._address)  # reads certificates
        await self.health()

    async def aclose(self) -> None:
        for write in self._writes:
            write.cancel()
        await asyncio.gather(*self._writes, return_exceptions=True)
        api, self._connected = self._connected, None
        if api:
            await api.aclose()

    async def health(self) -> None:
        await self._api.datasets()

    async def put(self, dataset: str, documents: Sequence[Document]) -> Receipt | None:
        return await self._in_turn(dataset, lambda: self._put(dataset, documents))

    async def remove(self, dataset: str, memory_ids: Sequence[str]) -> None:
        await self._in_turn(dataset, lambda: self._prune(dataset, set(memory_ids), keep=set()))

    async def search(self, dataset: str, query: Query) -> list[Candidate]:
        """Hybrid search also weighs the relations in each chunk, but stops at ten chunks."""
        text = query.text.encode(errors="replace").decode().replace("<|", "< |")
        hybrid, chunks = await asyncio.gather(
            self._api.search(
                dataset, "HYBRID_COMPLETION", text, query.limit, onlyContext=True, verbose=True
            ),
            self._nearest_chunks(dataset, text, query.limit),
        )
        owners = {chunk["document_id"]: _metadata(chunk) for chunk in chunks}
        leading = await self._resolve(dataset, hybrid.get("objects_result") or {}, owners)
        return distinct([*leading, *map(candidate, owners.values())])[: query.limit]

    async def scan(self, dataset: str) -> list[Candidate]:
        held = (candidate(row["externalMetadata"]) for row in await self._rows(dataset))
        return list(filter(None, held))

    async def erase(self, dataset: str) -> str:
        await self._in_turn(dataset, lambda: self._if_exists(dataset, self._api.delete_dataset))
        return _TRACES

    async def build_graph(self, dataset: str) -> None:
        """Writes build the graph. This finishes those whose extraction failed."""
        await self._in_turn(dataset, lambda: self._if_exists(dataset, self._api.cognify))

    async def originals(self, dataset: str | None) -> AsyncIterator[Original]:
        names = {item["id"]: item["name"] for item in await self._api.datasets()}
        adoption.check_dataset(dataset, set(names.values()))
        unreadable = []
        for dataset_id in [key for key in names if adoption.is_wanted(names[key], dataset)]:
            for row in reversed(await self._api.documents(dataset_id)):
                if candidate(metadata := row["externalMetadata"]):
                    continue
                if (text := await self._api.text(dataset_id, row["id"])) is None:
                    unreadable.append(row["id"])
                elif text.strip():
                    name = names[dataset_id]
                    yield adoption.original(row["id"], text, name, row["createdAt"], metadata)
        adoption.check_read(unreadable)

    @property
    def _api(self) -> CogneeApi:
        if self._connected is None:
            raise BackendUnavailableError("Cognee is closed")
        return self._connected

    async def _in_turn(self, dataset: str, write: Callable[[], Awaitable[T]]) -> T:
        """The server carries on when a caller gives up, so the next write waits for that one."""
        turn = self._turns.setdefault(dataset, asyncio.Lock())

        def finish(task: asyncio.Task[T]) -> None:
            turn.release()
            self._writes.discard(task)
            if not task.cancelled():
                task.exception()  # its caller may be gone

        await turn.acquire()
        task = asyncio.ensure_future(write())
        self._writes.add(task)
        task.add_done_callback(finish)
        return await asyncio.shield(task)

    async def _put(self, dataset: str, documents: Sequence[Document]) -> Receipt | None:
        files = dict(map(_as_file, documents))
        await self._prune(dataset, {document.id for document in documents}, keep=set(files))
        dataset_id = await self._api.add(dataset, files)
        try:
            await self._api.cognify(dataset_id)
        except BackendUnavailableError as error:
            graphed = await self._api.completed(dataset_id, "cognify_pipeline")
            indexed = await self._api.completed(dataset_id, "indexing_pipeline")
            if files.keys() - graphed - indexed:
                raise
            warning = f"Searchable, but not in the graph yet. {error}"
            return Receipt(warnings={files[name].id: warning for name in files.keys() - graphed})
        return None

    async def _prune(self, dataset: str, memory_ids: set[str], *, keep: set[str]) -> None:
        for row in await self._rows(dataset):
            held = candidate(row["externalMetadata"])
            if held and held.memory_id in memory_ids and row["name"] not in keep:
                await self._api.delete_document(row["datasetId"], row["id"])

    async def _nearest_chunks(self, dataset: str, text: str, limit: int) -> list[Json]:
        """Enough to cover `limit` memories, although a long one may have many of the nearest."""
        wanted = 2 * limit
        while True:
            found = await self._api.search(dataset, "CHUNKS", text, wanted)
            chunks: list[Json] = found.get("search_result") or []
            enough = len({chunk["document_id"] for chunk in chunks}) >= limit
            if enough or len(chunks) < wanted or wanted >= _MOST_CHUNKS:
                return chunks
            wanted *= 8

    async def _resolve(
        self, dataset: str, hybrid: Json, owners: dict[str, Json | None]
    ) -> list[Candidate | None]:
        """Hybrid search strips a chunk's metadata, which is where the memory's id is."""
        chunks = hybrid.get("chunks", [])
        if any(chunk["payload"]["document_id"] not in owners for chunk in chunks):
            owners = {row["id"]: row["externalMetadata"] for row in await self._rows(dataset)}
        summaries = hybrid.get("chunk_summaries", {})
        return [
            candidate(owners.get(chunk["payload"]["document_id"]), summaries.get(chunk["id"]))
            for chunk in chunks
        ]

    async def _rows(self, dataset: str) -> list[Json]:
        return await self._if_exists(dataset, self._api.documents) or []

    async def _if_exists(self, dataset: str, act: Callable[[str], Awaitable[T]]) -> T | None:
        for item in await self._api.datasets():
            if item["name"] == dataset:
                return await act(item["id"])
        return None


def _as_file(document: Document) -> tuple[str, Document]:
    """The server merges files with equal bytes, so each ends in its own name, spelt in blanks."""
    digest = hashlib.sha256(json.dumps([document.metadata, document.text]).encode()).hexdigest()
    blanks = f"{int(digest[:12], 16):048b}".translate(_BITS_AS_BLANKS)
    return digest[:32], replace(document, text=document.text + blanks)


def _metadata(chunk: Json) -> Json | None:
    metadata: Json | None = json.loads(chunk.get("external_metadata") or "null")
    return metadata

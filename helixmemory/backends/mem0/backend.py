"""Mem0 as a backend."""

from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import replace

import anyio.to_thread
from pydantic import SecretStr

from helixmemory.backends.base import Backend, Candidate, Original, Query, Receipt
from helixmemory.backends.concurrently import Turns, map_concurrently
from helixmemory.backends.context import BackendContext
from helixmemory.backends.mem0 import rows
from helixmemory.backends.mem0.engine import Engine
from helixmemory.backends.mem0.extraction import Extraction, Extractor
from helixmemory.backends.mem0.location import Location
from helixmemory.backends.mem0.rows import Row
from helixmemory.backends.options import LLM_TIMEOUT, TIMEOUT, check_models, check_positive
from helixmemory.errors import BackendUnavailableError
from helixmemory.settings.endpoint import Endpoint
from helixmemory.types.memory import Memory

_EXTRACTIONS_AT_ONCE = 4
_MAX_SEARCH_ROWS = 1000
_MAX_QUERY_CHARACTERS = 4000
_PARTLY_WRITTEN = 0  # as a version, it equals no memory's, so `sync` writes the memory again


class Mem0Backend(Backend):
    """Mem0, embedded unless `url` or `api_key` says otherwise.

    Args:
        url: `postgresql://...` for pgvector, or the address of a Mem0 server.
        api_key: The server's key. With no `url`, it means the hosted platform.
        hosted: Whether `url` has the hosted platform's routes. By default only its own has.
        llm: Extracts facts, in place of the store's LLM.
        embedder: Takes the place of the store's embedder. A server always uses its own.
        use_llm: False stores only the text, even when there is an LLM.
        instructions: Added to Mem0's extraction prompt.
        timeout: Seconds to wait for a server or for PostgreSQL.
        llm_timeout: Seconds to wait for one memory's facts.
    """

    name = "mem0"

    def __init__(
        self,
        *,
        url: SecretStr | str | None = None,
        api_key: SecretStr | str | None = None,
        hosted: bool | None = None,
        llm: Endpoint | None = None,
        embedder: Endpoint | None = None,
        use_llm: bool = True,
        instructions: str | None = None,
        timeout: float = TIMEOUT,
        llm_timeout: float = LLM_TIMEOUT,
    ) -> None:
        check_positive("Mem0", timeout=timeout, llm_timeout=llm_timeout)
        check_models("Mem0", llm=llm, embedder=embedder)
        self._location = Location.of(url, api_key, hosted, embedder, timeout)
        self._llm = llm
        self._use_llm = use_llm
        self._instructions = instructions
        self._llm_timeout = llm_timeout
        self._opened: Engine | None = None
        self._extractor: Extractor | None = None
        self.exclusive = self._location.mode == "embedded"

    async def open(self, context: BackendContext) -> None:
        self._store = context.store
        self._turns = Turns()
        if self._use_llm and (llm := self._llm or context.llm):
            self.batch_size = _EXTRACTIONS_AT_ONCE
            self._extractor = await anyio.to_thread.run_sync(
                Extractor, llm, self._instructions, self._llm_timeout
            )
        self._opened = await self._location.connect(context)
        await self._opened.health()

    async def aclose(self) -> None:
        engine, extractor = self._opened, self._extractor
        self._opened = self._extractor = None
        if engine is not None:
            await self._turns.aclose()
            await engine.aclose()
        if extractor is not None:
            await extractor.aclose()

    async def health(self) -> None:
        await self._engine.health()

    async def put(self, memories: Sequence[Memory]) -> Receipt | None:
        if not memories:
            return None
        user = await self._store.namespace(memories[0].user_id)
        learned = await self._learn(user, memories)
        wanted = {memory.id: rows.rows_for(memory, learned[memory.id].facts) for memory in memories}
        await self._turns.take(lambda: self._replace(user, wanted))
        return Receipt(
            facts={id: each.facts for id, each in learned.items() if each.facts},
            warnings={id: each.warning for id, each in learned.items() if each.warning},
        )

    async def remove(self, user_id: str, memory_ids: Sequence[str]) -> None:
        user = await self._store.namespace(user_id)
        await self._turns.take(lambda: self._replace(user, {id: [] for id in memory_ids}))

    async def erase(self, user_id: str) -> str | None:
        user = await self._store.namespace(user_id)
        return await self._turns.take(lambda: self._engine.erase(user))

    async def search(self, query: Query) -> Sequence[Candidate]:
        text = rows.storable(query.text).strip()[:_MAX_QUERY_CHARACTERS]
        if not text:
            return []
        vector = query.vector if self._location.embedder is None else None
        user = await self._store.namespace(query.user_id)
        found = await self._best_memories(user, replace(query, text=text, vector=vector))
        return [_nominate(held) for held in found.values()][: query.limit]

    async def scan(self, user_id: str) -> AsyncIterator[Candidate]:
        items = await self._engine.held(await self._store.namespace(user_id))
        for memory_id, held in rows.by_memory(rows.rows_in(items)).items():
            yield Candidate(memory_id, held[0].version if rows.is_whole(held) else _PARTLY_WRITTEN)

    async def originals(self, source: str | None) -> AsyncIterator[Original]:
        async for item in self._engine.everything(source):
            if item.get("memory") and not rows.is_ours(item):
                yield rows.original_of(item)

    @property
    def _engine(self) -> Engine:
        if self._opened is None:
            raise BackendUnavailableError("Mem0 is closed")
        return self._opened

    async def _learn(self, user: str, memories: Sequence[Memory]) -> dict[str, Extraction]:
        """The model is not asked again about a text whose facts Mem0 already holds."""
        ids = [memory.id for memory in memories]
        if (extractor := self._extractor) is None:
            return dict.fromkeys(ids, Extraction())
        held = await self._turns.take(lambda: self._held(user, ids))

        async def learn(memory: Memory) -> Extraction:
            known = rows.facts_in(held.get(memory.id, []), memory)
            return await extractor.extract(memory) if known is None else Extraction(known)

        learned = await map_concurrently(learn, memories, _EXTRACTIONS_AT_ONCE)
        return dict(zip(ids, learned, strict=True))

    async def _replace(self, user: str, wanted: Mapping[str, Sequence[Row]]) -> None:
        """Asks Mem0 what it holds, since a write that seemed to fail may have been stored."""
        held = await self._held(user, list(wanted))
        changed = [id for id in wanted if not rows.is_same_write(held.get(id, []), wanted[id])]
        await self._engine.delete(user, [row.id for id in changed for row in held.get(id, [])])
        await self._engine.add(user, [row for id in changed for row in wanted[id]])

    async def _held(self, user: str, memory_ids: Sequence[str]) -> dict[str, list[Row]]:
        items = await self._engine.held(user, [rows.digest(id) for id in memory_ids])
        return rows.by_memory(rows.rows_in(items))

    async def _best_memories(self, user: str, query: Query) -> dict[str, list[Row]]:
        """Several rows may be one memory's, so this asks for more until it has enough memories."""
        asked = query.limit
        while True:
            items = await self._engine.search(user, replace(query, limit=asked))
            found = rows.by_memory(rows.rows_in(items))
            if len(found) >= query.limit or len(items) < asked or asked >= _MAX_SEARCH_ROWS:
                return found
            asked = min(4 * asked, _MAX_SEARCH_ROWS)


def _nominate(found: Sequence[Row]) -> Candidate:
    """The memory, with the fact of its own that matched best."""
    best = next((row for row in found if row.is_fact), found[0])
    return Candidate(best.memory_id, best.version, best.text if best.is_fact else None)

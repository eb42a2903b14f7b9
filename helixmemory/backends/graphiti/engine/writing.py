"""Puts and removals. Each starts from what the graph holds, so a repeat goes on where one ended."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

import anyio.to_thread

from helixmemory.backends.base import Receipt
from helixmemory.backends.graphiti.engine.extraction import ExtractionError, Extractor
from helixmemory.backends.graphiti.engine.graph import HeldEpisode, HeldFact, UserGraph
from helixmemory.backends.graphiti.engine.layout import Draft, Section, memory_key, sections_of
from helixmemory.backends.graphiti.engine.vectors import Vectors
from helixmemory.types.memory import Memory

T = TypeVar("T")
_EPISODES_PER_WRITE = 16
_MEMORIES_PER_REMOVAL = 32


class Writer:
    def __init__(self, graph: UserGraph, vectors: Vectors, extractor: Extractor | None) -> None:
        self._graph = graph
        self._vectors = vectors
        self._extractor = extractor

    async def put(self, memories: Sequence[Memory]) -> Receipt:
        """The text is stored, and can be found, before the LLM is asked about it."""
        sections = await anyio.to_thread.run_sync(self._sections, memories)
        keys = self._keys([memory.id for memory in memories])
        kept = await self._delete_all_but(sections, keys)
        await self._store(sections, kept={episode.uuid for episode in kept})
        extracted = {episode.uuid for episode in kept if episode.is_extracted}
        if self._extractor is None and not extracted:
            return Receipt()
        warnings = await self._extract([each for each in sections if each.uuid not in extracted])
        return _receipt(await self._graph.facts(keys), warnings)

    async def remove(self, memory_ids: Sequence[str]) -> None:
        for keys in _batches(self._keys(memory_ids), _MEMORIES_PER_REMOVAL):
            if held := await self._graph.episodes(keys):
                await self._graph.delete(held)
        await self._graph.sweep()

    def _keys(self, memory_ids: Sequence[str]) -> list[str]:
        return [memory_key(self._graph.namespace, each) for each in dict.fromkeys(memory_ids)]

    def _sections(self, memories: Sequence[Memory]) -> list[Section]:
        latest = {memory.id: memory for memory in memories}.values()
        namespace, model = self._graph.namespace, self._vectors.model
        return [section for memory in latest for section in sections_of(memory, namespace, model)]

    async def _delete_all_but(self, sections: list[Section], keys: list[str]) -> list[HeldEpisode]:
        """Delete these memories' old and unfinished episodes, and return the others."""
        held = await self._graph.episodes(keys)
        wanted = {section.uuid for section in sections}
        kept = {each.uuid: each for each in held if each.is_whole and each.uuid in wanted}
        if unwanted := [episode for episode in held if episode.uuid not in kept]:
            await self._graph.delete(unwanted)
        # A put that was cancelled just here shows only in the version.
        if unwanted or any(section.memory.version > 1 for section in sections):
            await self._graph.sweep()
        return list(kept.values())

    async def _store(self, sections: list[Section], kept: set[str]) -> None:
        for batch in _batches(sections, _EPISODES_PER_WRITE):
            if missing := [section for section in batch if section.uuid not in kept]:
                drafts = await anyio.to_thread.run_sync(list, map(Draft.of, missing))
                await self._graph.save(drafts, self._vectors)
            await self._graph.seal(batch)

    async def _extract(self, sections: list[Section]) -> dict[str, str]:
        """Returns why each memory failed, if it did. After a failure the rest of it is skipped."""
        warnings: dict[str, str] = {}
        for section in sections:
            if self._extractor is None or section.memory.id in warnings:
                continue
            draft = await anyio.to_thread.run_sync(Draft.of, section)
            try:
                await self._extractor.add_facts(draft, self._graph)
            except ExtractionError as error:
                warnings[section.memory.id] = str(error)
            else:
                await self._graph.save([draft], self._vectors)
                await self._graph.seal([section], extracted=True)
        return warnings


def _receipt(held: list[HeldFact], warnings: dict[str, str]) -> Receipt:
    facts: dict[str, list[str]] = {}
    contradicts: dict[str, list[str]] = {}
    for fact in held:
        _add_once(facts, fact.memory_id, fact.text)
        for other in fact.contradicts:
            _add_once(contradicts, fact.memory_id, other)
    return Receipt(facts=facts, contradicts=contradicts, warnings=warnings)


def _add_once(lists: dict[str, list[str]], key: str, item: str) -> None:
    if item not in lists.setdefault(key, []):
        lists[key].append(item)


def _batches(items: list[T], size: int) -> Iterator[list[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))

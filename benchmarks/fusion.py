"""What other backends cost or add on LoCoMo, when one scorer judges their nominations."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import anyio
import click
import numpy as np

from benchmarks.corpus import Corpus
from benchmarks.datasets import read_locomo, read_locomo_facts
from benchmarks.locomo import ask_held_out
from benchmarks.memo import Memo
from benchmarks.report import Row, at_least, print_table
from benchmarks.stores import fill, fresh_store, recall
from helixmemory import HelixMemory, Kind, Memory, NewMemory
from helixmemory.backends import Backend, Candidate, Query
from helixmemory.inference import Embedder, load_embedder

Facts = Mapping[str, Sequence[tuple[str, list[str]]]]


class VectorBackend(Backend):
    """Ranks by plain cosine whatever texts `describe` makes of a memory."""

    batch_size = 512

    def __init__(
        self,
        name: str,
        embedder: Embedder,
        describe: Callable[[Memory], Sequence[str]],
        derives_facts: bool = False,
        dimensions: slice = slice(None),
    ) -> None:
        self.name = name
        self._embedder, self._describe = embedder, describe
        self._derives_facts, self._dimensions = derives_facts, dimensions
        self._held: dict[str, list[tuple[Candidate, np.ndarray]]] = {}

    async def put(self, memories: Sequence[Memory]) -> None:
        described = [(memory, text) for memory in memories for text in self._describe(memory)]
        embeddings = self._embedder.embed([text for _, text in described])
        for (memory, text), embedding in zip(described, embeddings, strict=True):
            vector = embedding.vector[self._dimensions]
            candidate = Candidate(memory.id, memory.version, text if self._derives_facts else None)
            held = self._held.setdefault(memory.user_id, [])
            held.append((candidate, vector / np.linalg.norm(vector)))

    async def remove(self, user_id: str, memory_ids: Sequence[str]) -> None:
        held = self._held.get(user_id, [])
        self._held[user_id] = [each for each in held if each[0].memory_id not in memory_ids]

    async def search(self, query: Query) -> list[Candidate]:
        candidates, vectors = zip(*self._held[query.user_id], strict=True)
        cosines = np.array(vectors) @ np.array(query.vector, np.float32)[self._dimensions]
        return [candidates[place] for place in np.argsort(-cosines)[: query.limit]]


class FactStore(Backend):
    """Ranks facts by their words and dates as well as by vectors, in a second store."""

    name = "hybrid_facts"
    batch_size = 512

    def __init__(self, store: HelixMemory, describe: Callable[[Memory], Sequence[str]]) -> None:
        self._store, self._describe = store, describe

    async def put(self, memories: Sequence[Memory]) -> None:
        await self._store.add_many(
            NewMemory(
                content=text,
                kind="fact",
                occurred_at=each.occurred_at,
                user_id=each.user_id,
                tags=[each.id],
                merge=False,
            )
            for each in memories
            for text in self._describe(each)
        )

    async def remove(self, user_id: str, memory_ids: Sequence[str]) -> None:
        for memory_id in memory_ids:
            for fact in (await self._store.list(tags=[memory_id], user_id=user_id)).items:
                await self._store.delete(fact.id, user_id=user_id)

    async def search(self, query: Query) -> list[Candidate]:
        result = await self._store.search(query.text, limit=query.limit, user_id=query.user_id)
        return [Candidate(hit.memory.tags[0], text=hit.memory.content) for hit in result.hits]


@click.command()
@click.argument("locomo", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(locomo: Path) -> None:
    anyio.run(run, locomo)


async def run(locomo: Path) -> None:
    conversations, embedder = read_locomo(locomo), Memo(load_embedder("default"))
    extracted = partial(_extracted, read_locomo_facts(locomo))
    async with fresh_store(embedder=embedder, judge="none") as second:
        groups: list[list[Backend]] = [
            _vector_backends(embedder),
            [VectorBackend("facts", embedder, extracted, derives_facts=True)],
            [FactStore(second, extracted)],
        ]
        alone, vectors, facts, hybrid = await _recalls(conversations, groups, embedder)
    rows: list[Row] = [
        {"Backends": "local", "Recall@10": alone},
        _row("+ four that rank turns by cosine", vectors, alone, -0.005),
        _row("+ extracted facts, ranked by cosine", facts, alone, 0.01),
        _row("+ extracted facts, ranked by words, dates and vectors", hybrid, alone, 0.01),
    ]
    print_table("Fusion on LoCoMo", rows)


async def _recalls(
    conversations: Sequence[Corpus], groups: Sequence[Sequence[Backend]], embedder: Embedder
) -> list[float]:
    """Of the local backend alone, and then with each group."""
    backends = [backend for group in groups for backend in group]
    routes = {Kind.EPISODE: [backend.name for backend in backends]}
    async with fresh_store(backends=backends, routes=routes, embedder=embedder) as memory:
        for conversation in conversations:
            await fill(memory, conversation)
        asked = [["local", *(backend.name for backend in group)] for group in [[], *groups]]
        return [recall(await ask_held_out(memory, conversations, backends=each)) for each in asked]


def _row(name: str, found: float, alone: float, target: float) -> Row:
    change = found - alone
    return {
        "Backends": name,
        "Recall@10": found,
        "Change": f"{change:+.3f}",
        "Target": at_least(change, target),
    }


def _vector_backends(embedder: Embedder) -> list[Backend]:
    """Alike but not the same, as real ones are."""

    def plain(memory: Memory) -> list[str]:
        return [memory.content]

    def spoken(memory: Memory) -> list[str]:
        return [f"{memory.speaker}: {memory.content}"]

    return [
        VectorBackend("plain", embedder, plain),
        VectorBackend("spoken", embedder, spoken),
        VectorBackend("plain_half", embedder, plain, dimensions=slice(0, None, 2)),
        VectorBackend("spoken_half", embedder, spoken, dimensions=slice(1, None, 2)),
    ]


def _extracted(facts: Facts, memory: Memory) -> list[str]:
    """Replays LoCoMo's `observation` as an extraction model's output."""
    return [text for text, sources in facts[memory.user_id] if memory.id in sources]


if __name__ == "__main__":
    main()

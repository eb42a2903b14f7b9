"""Recall after consolidation and a year of use, and how consolidation's time grows."""

import random
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import time_machine

from benchmarks.corpus import Corpus
from benchmarks.report import Row, at_most, print_table
from benchmarks.stores import ask, fill, fresh_store, recall
from helixmemory import HelixMemory, NewMemory

_DAYS = 365
_SIZES = (1000, 2000, 4000)
_CHANGED = 100


async def run(conversations: Sequence[Corpus]) -> None:
    await _a_year_of_use(conversations)
    await _growth(conversations)


async def _a_year_of_use(conversations: Sequence[Corpus]) -> None:
    async def measure(memory: HelixMemory) -> float:
        return recall([each for corpus in conversations for each in await ask(memory, corpus)])

    async with fresh_store() as memory:
        for corpus in conversations:
            await fill(memory, corpus)
        before, chance = await measure(memory), random.Random(0)
        with time_machine.travel(datetime.now(UTC)) as clock:
            for day in range(_DAYS):
                clock.shift(timedelta(days=1))
                for corpus in conversations:
                    await _one_day(memory, corpus, chance, consolidates=day % 30 == 0)
            after = await measure(memory)
            faded = [await memory.lifecycle.overview(user_id=c.name) for c in conversations]
    share = sum(each.counts["faded"] for each in faded) / sum(each.total for each in faded)
    row: Row = {"Before": before, "After": after, "Faded": share}
    print_table("Recall@10, and after a year", [{**row, "Loss": at_most(before - after, 0.005)}])


async def _one_day(
    memory: HelixMemory, corpus: Corpus, chance: random.Random, *, consolidates: bool
) -> None:
    """A search for a random turn, and praise for what came first. No question is seen."""
    result = await memory.search(chance.choice(corpus.items).content, user_id=corpus.name)
    if chance.random() < 0.2:
        await memory.lifecycle.feedback(result.hits[0].memory.id, helpful=True, user_id=corpus.name)
    if consolidates:
        await memory.consolidate(user_id=corpus.name)


async def _growth(conversations: Sequence[Corpus]) -> None:
    """The turns' sentences, stored as statements, since episodes are not compared."""
    turns = (turn.content for corpus in conversations for turn in corpus.items)
    sentences = iter(dict.fromkeys(s for turn in turns for s in turn.split(". ") if len(s) > 25))

    async def seconds_after_adding(memory: HelixMemory, count: int) -> float:
        await memory.add_many(NewMemory(content=next(sentences), kind="fact") for _ in range(count))
        await memory.flush()
        started = time.perf_counter()
        await memory.consolidate()
        return time.perf_counter() - started

    rows: list[Row] = []
    async with fresh_store() as memory:
        held = 0
        for size in _SIZES:
            many = size - held - _CHANGED
            each = await seconds_after_adding(memory, many) / many
            few, held = await seconds_after_adding(memory, _CHANGED), size
            rows.append(
                {
                    "Statements": size,
                    "ms for each new one": 1000 * each,
                    f"ms for {_CHANGED} more": 1000 * few,
                }
            )
    print_table("Consolidation", rows)

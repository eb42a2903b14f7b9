"""Adding memories, beside embedding the same texts and doing nothing else."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import median

from benchmarks.corpus import Corpus, Item
from benchmarks.report import Row, at_least, at_most, print_table
from benchmarks.stores import fresh_store, new_memories
from benchmarks.timing import awaited, default_embedder, timed
from helixmemory import HelixMemory

_SINGLE_ADDS = 200


async def run(conversations: Sequence[Corpus]) -> None:
    turns = conversations[0].items[:_SINGLE_ADDS]
    async with fresh_store() as memory:
        await memory.add("The model and the router are loaded before the clock starts")
        rows = [
            await _in_bulk(memory, conversations, "`add_many`, turns"),
            await _in_bulk(memory, _as_notes(conversations[1:3]), "`add_many`, notes to classify"),
            await _singly(memory, turns, "`add`, a turn"),
        ]
    print_table("Writes, in ms for each memory", rows)


async def _in_bulk(memory: HelixMemory, conversations: Sequence[Corpus], call: str) -> Row:
    bare = whole = 0.0
    for each in conversations:
        bare += timed(partial(default_embedder().embed, [_text(item) for item in each.items]))
        whole += await awaited(memory.add_many(new_memories(each.items), user_id=each.name))
        await memory.flush()  # judging in the background would slow what is timed next
    count = sum(len(each.items) for each in conversations)
    ratio = f"{bare / whole:.2f} of its rate ({at_least(bare / whole, 0.75)})"
    return {"Call": call, "Embedder": bare / count, "Whole": whole / count, "Ratio": ratio}


async def _singly(memory: HelixMemory, items: Sequence[Item], call: str) -> Row:
    bare, whole = [], []
    for item in items:
        bare.append(timed(partial(default_embedder().embed, [_text(item)])))
        adding = memory.add(item.content, speaker=item.speaker, session_id=item.session_id)
        whole.append(await awaited(adding))
    times = median(whole) / median(bare)
    ratio = f"{times:.2f} embeddings ({at_most(times, 3)})"
    return {"Call": call, "Embedder": median(bare), "Whole": median(whole), "Ratio": ratio}


def _as_notes(conversations: Sequence[Corpus]) -> list[Corpus]:
    """Unlike turns, these are routed, and queued for the judge."""
    return [
        replace(each, name=f"{each.name} notes", items=[Item(t.id, t.content) for t in each.items])
        for each in conversations
    ]


def _text(item: Item) -> str:
    return f"{item.speaker}: {item.content}" if item.speaker else item.content

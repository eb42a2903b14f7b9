"""Stores of every size for the labelled users.

Each of them is a project, and the filler belongs to none, so one filler serves them all.
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import click

from benchmarks.corpus import Item
from benchmarks.memo import Memo
from benchmarks.recall.labelled import filler, read_users
from benchmarks.recall.real_chat import RealChat
from helixmemory import HelixMemory, NewMemory
from helixmemory.inference import load_embedder

SIZES = (20, 500, 10_000)
_CHAT_SIZES = {"fit": (500, 1500), "held": (500, 1000)}
_LABELLED = 20
_BATCH = 1000


@asynccontextmanager
async def kept_store(
    cache: Path, language: str, model: str, *, is_timed: bool = False
) -> AsyncIterator[HelixMemory]:
    """Unless it is timed, a message is embedded once, however many users it is put to.

    There is no judge, since this measures the gate, and the filler would take long to judge.
    """
    folder = cache / f"recall-{language}-{model}"
    embedder = model if is_timed or model == "none" else Memo(load_embedder(model))
    async with HelixMemory(folder, backends=[], embedder=embedder, judge="none") as memory:
        yield memory


async def padded(memory: HelixMemory, language: str, size: int) -> str:
    """The id of a user with `size` memories in each project."""
    return await _padded_with(memory, language, str(size), filler(language, size - _LABELLED))


async def padded_with_chat(
    memory: HelixMemory, language: str, part: str, chat: RealChat, largest: int
) -> dict[int, str]:
    """The ids of such users by their size, as far as there is real chat enough."""
    items = chat.filler(language, part)
    return {
        size: await _padded_with(memory, language, f"{part}-chat{size}", items[: size - _LABELLED])
        for size in _CHAT_SIZES[part]
        if size <= min(largest, len(items) + _LABELLED)
    }


async def _padded_with(memory: HelixMemory, language: str, name: str, items: Sequence[Item]) -> str:
    await keep(memory, items, name)
    for user in read_users(language):
        await keep(memory, user.items, name, user.name)
    return name


async def keep(
    memory: HelixMemory, items: Sequence[Item], user_id: str, project: str | None = None
) -> None:
    """Adds what an earlier run has not."""
    for start in range(0, len(items), _BATCH):
        batch = items[start : start + _BATCH]
        if await memory.get(batch[-1].id, user_id=user_id) is None:
            if len(items) > _BATCH:
                click.echo(f"{user_id}: {start:,} of {len(items):,}", err=True)
            new = [NewMemory(**vars(item), merge=False) for item in batch]
            await memory.add_many(new, user_id=user_id, project=project)

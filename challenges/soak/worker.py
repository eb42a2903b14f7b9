"""A random mix of calls. Each memory reads "USER TOKEN draft", and has a token of its own."""

import asyncio
import itertools
import random
from contextlib import suppress
from pathlib import Path
from typing import Any

from challenges.soak.engine import FolderEngine
from challenges.soak.journal import Journal
from helixmemory import FlushTimeoutError, HelixMemory, Memory, NewMemory

USERS = ("ana", "Ana", "小满")
# One draft reads like the next version of another. Pinned, they are judged but never ended.
_KEPT: dict[str, Any] = {"merge": False, "pinned": True}


def store_in(folder: Path, *, exclusive: bool = False, **options: Any) -> HelixMemory:
    engine = FolderEngine(folder, exclusive=exclusive)
    options = {"embedder": "none", "language": "en"} | options
    return HelixMemory(options.pop("home", folder / "store"), backends=[engine], **options)


def token_of(text: str) -> str:
    return text.split()[1]


def _unranked(memory: Memory) -> Memory:
    return memory.model_copy(update={"outranked_by": None})


class Worker:
    """Changes only its own memories, and never again one whose last change was cut short."""

    def __init__(self, memory: HelixMemory, folder: Path, name: str) -> None:
        self.journal = Journal(folder, name)
        self._memory = memory
        self._random = random.Random(name)
        self._tokens = (f"{name}x{number}" for number in itertools.count())
        self._live: list[Memory] = []

    async def work(self, steps: int) -> None:
        for _ in range(steps):
            await self.step()

    async def step(self) -> None:
        steps = [self.add, self.add, self._add_many]
        if self._live:
            steps += [self._update, self._update, self._delete, self._search, self._hurry]
        await self._random.choice(steps)()

    async def add(self, padding: str = "") -> None:
        user_id, token = self._random.choice(USERS), next(self._tokens)
        text = f"{user_id} {token} draft {padding}".strip()
        id = self._random.choice([token, None])
        with self.journal.recording({token: text}):
            self._live.append(await self._memory.add(text, id=id, user_id=user_id, **_KEPT))

    async def _add_many(self) -> None:
        batch = [
            NewMemory(content=f"{user_id} {next(self._tokens)} draft", user_id=user_id, **_KEPT)
            for user_id in USERS
        ]
        with self.journal.recording({token_of(new.content): new.content for new in batch}):
            self._live += await self._memory.add_many(batch)

    async def _update(self) -> None:
        old = self._pick()
        text = f"{old.user_id} {token_of(old.content)} revision {old.version}"
        with self.journal.recording({token_of(text): text}):
            self._live.append(await self._memory.update(old.id, content=text, user_id=old.user_id))

    async def _delete(self) -> None:
        old = self._pick()
        with self.journal.recording({token_of(old.content): None}):
            await self._memory.delete(old.id, user_id=old.user_id)

    async def _search(self) -> None:
        own = self._random.choice(self._live)
        hits = (await self._memory.search(token_of(own.content), user_id=own.user_id)).hits
        # A later, similar write may have marked it as outranked, and nothing else may differ.
        if [_unranked(hit.memory) for hit in hits].count(_unranked(own)) != 1:
            self.journal.complain(f"a search did not find {own.id} once")
        shown = [hit.memory.content for hit in hits]
        shown += [fact.text for hit in hits for fact in hit.evidence]
        for text in shown:
            if text.split()[0] != own.user_id:
                self.journal.complain(f"{own.user_id} was shown {text[:40]!r}")

    async def _hurry(self) -> None:
        """Deliveries wait for a pause in the writes, unless someone asks for them."""
        with suppress(FlushTimeoutError):
            await self._memory.flush(0.001)

    def _pick(self) -> Memory:
        return self._live.pop(self._random.randrange(len(self._live)))


def work_alone(folder: Path, name: str, steps: int, exclusive: bool) -> None:
    """The whole life of a worker's process."""

    async def live() -> None:
        async with store_in(folder, exclusive=exclusive) as memory:
            await Worker(memory, folder, name).work(steps)

    try:
        asyncio.run(live())
    except Exception as error:
        Journal(folder, name).complain(f"{type(error).__name__}: {error}")

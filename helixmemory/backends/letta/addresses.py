"""Where each memory's passages are.

Letta chooses a passage's id and can look one up by nothing of ours, except its date. So a memory's
passages are dated to its second, at microseconds that come from its id. That address is saved
before they are sent, and kept after they are removed: a write whose answer was lost, even one that
lands late, can always be found again.
"""

import time
from collections.abc import Iterable
from datetime import datetime, timedelta

from pydantic import BaseModel

from helixmemory.backends.context import BackendState
from helixmemory.backends.letta.records import digest
from helixmemory.types.memory import Memory

TICK = timedelta(microseconds=1)
_FIRST_TICKS = 900_000  # leaves room in the second for the parts of a long memory
_PREFIX = "memory:"
_COMPLETE = "complete"


def address_of(memory: Memory) -> datetime:
    return memory.moment.replace(microsecond=int(digest(memory.id), 16) % _FIRST_TICKS)


class Entry(BaseModel):
    memory_id: str
    version: int = 0
    sent: int = 0  # when that version was first sent, in microseconds
    parts_at: dict[datetime, int] = {}

    def including(self, address: datetime, parts: int, version: int) -> "Entry":
        return Entry(
            memory_id=self.memory_id,
            version=max(version, self.version),
            sent=time.time_ns() // 1000 if version > self.version else self.sent,
            parts_at={**self.parts_at, address: max(parts, self.parts_at.get(address, 0))},
        )

    def windows(self) -> list[tuple[datetime, datetime]]:
        return [(first, first + TICK * (parts - 1)) for first, parts in self.parts_at.items()]


class AddressBook:
    def __init__(self, state: BackendState, user_id: str) -> None:
        self._state = state
        self._user_id = user_id

    async def get(self, memory_ids: Iterable[str]) -> dict[str, Entry]:
        """A blank entry stands for a memory that was never sent."""
        blank = {memory_id: Entry(memory_id=memory_id) for memory_id in memory_ids}
        saved = await self._state.get(self._user_id, map(_key, blank))
        return blank | {each.memory_id: each for each in map(Entry.model_validate, saved.values())}

    async def newest_first(self) -> list[Entry]:
        saved = await self._state.get(self._user_id)
        entries = [Entry.model_validate(saved[key]) for key in saved if key.startswith(_PREFIX)]
        return sorted(entries, key=lambda entry: entry.sent, reverse=True)

    async def save(self, entries: Iterable[Entry]) -> None:
        if values := {_key(each.memory_id): each.model_dump(mode="json") for each in entries}:
            await self._state.set(self._user_id, values)

    async def is_complete(self) -> bool:
        return bool(await self._state.get(self._user_id, [_COMPLETE]))

    async def declare_complete(self) -> None:
        await self._state.set(self._user_id, {_COMPLETE: True})


def _key(memory_id: str) -> str:
    return _PREFIX + digest(memory_id)

"""Listing and searching under conditions that only Python can check, with nothing missed."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import Any

from helixmemory.client import HelixMemory
from helixmemory.types.checks import MAX_LIMIT
from helixmemory.types.inputs import Question
from helixmemory.types.memory import Memory
from helixmemory.types.results import Hit
from helixmemory.types.scope import Filters

Scored = tuple[Memory, float]

_FIRST_PAGE = 50
_ROWS_AT_ONCE = 900


class _Among(Question):
    rows: frozenset[int]

    def filters(self, zone: tzinfo) -> Filters:
        return replace(super().filters(zone), rows=self.rows)


@dataclass(frozen=True)
class Sieve:
    """One user's memories that `admits` accepts. `narrowing` is what the store can check itself."""

    memory: HelixMemory
    user_id: str
    narrowing: Mapping[str, Any]
    admits: Callable[[Memory], bool]

    async def scan(self) -> AsyncIterator[Memory]:
        """Newest first."""
        cursor, size = None, _FIRST_PAGE
        while True:
            page = await self.memory.list(
                limit=size, cursor=cursor, user_id=self.user_id, **self.narrowing
            )
            for item in filter(self.admits, page.items):
                yield item
            if (cursor := page.next_cursor) is None:
                return
            size = min(4 * size, MAX_LIMIT)

    async def search(self, query: str, limit: int) -> list[Scored]:
        """Best first. Where too few of the best hits pass, it ranks those that do."""
        depth = min(max(2 * limit, _FIRST_PAGE), MAX_LIMIT)
        result = await self.memory.search(
            query, limit=depth, user_id=self.user_id, **self.narrowing
        )
        found = await self._admitted(result.hits)
        if len(found) < limit and result.counts.nominated >= depth:
            found = await self.rank(query, [each.id async for each in self.scan()])
        return found[:limit]

    async def rank(self, query: str, ids: Sequence[str]) -> list[Scored]:
        """As if there were no others."""
        handle, user = self.memory._handle, self.user_id
        rows = await handle.call(lambda store: store.ledger.queries.rows_of(user, ids))
        reader, found = (await handle.runtime()).reader, []
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            some = rows[start : start + _ROWS_AT_ONCE]
            asked = _Among(query=query, limit=len(some), rows=some, user_id=user, **self.narrowing)
            found += await self._admitted((await reader.search(handle.scope(asked), asked)).hits)
        return best_first(found)

    async def _admitted(self, hits: Sequence[Hit]) -> list[Scored]:
        """Memories that say the same are one hit to us, and separate items to a host."""
        found: list[Scored] = []
        for hit in hits:
            twins = [await self.memory.get(id, user_id=self.user_id) for id in hit.duplicates]
            found += [(m, hit.score) for m in (hit.memory, *twins) if m and self.admits(m)]
        return found


def best_first(found: Sequence[Scored]) -> list[Scored]:
    return sorted(found, key=lambda scored: -scored[1])


async def everyone(memory: HelixMemory) -> list[str]:
    return [user.id for user in await memory.users.list() if user.memories]

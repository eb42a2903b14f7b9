"""Finds the memories that Mem0's calls mean: by filters, or by an id with no user."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from helixmemory.client import HelixMemory
from helixmemory.errors import InvalidInputError, NotFoundError
from helixmemory.i18n import Message
from helixmemory.integrations.link import scope_of
from helixmemory.integrations.mem0 import items
from helixmemory.integrations.mem0.arguments import SCOPE
from helixmemory.integrations.mem0.filters import compiled
from helixmemory.integrations.sifting import Scored, Sieve, best_first, everyone
from helixmemory.transfer.naming import adopted_id
from helixmemory.types.checks import MAX_QUERY, is_name
from helixmemory.types.memory import Memory

if TYPE_CHECKING:
    from helixmemory.runtime.runtime import Runtime

_NEAREST = 5  # among which an exact repeat is looked for


class Shelf:
    def __init__(self, memory: HelixMemory) -> None:
        self._memory = memory

    async def find(self, memory_id: object) -> Memory | None:
        id = str(memory_id)
        if not is_name(id):
            return None
        found = await self._memory._handle.call(lambda store: _with_id(store, id))
        if len(found) > 1:
            raise InvalidInputError(Message("error_mem0_ambiguous_id", id=id))
        # Read again through the store, whose project or agent may not be allowed to see it.
        return await self._memory.get(found[0].id, user_id=found[0].user_id) if found else None

    async def require(self, memory_id: object) -> Memory:
        if found := await self.find(memory_id):
            return found
        raise InvalidInputError(Message("error_mem0_not_found", id=memory_id))

    async def newest(self, filters: Mapping[str, Any], expired: bool, limit: int) -> list[Memory]:
        found: list[Memory] = []
        for sieve in await self._sieves(filters, matching(filters, expired)):
            enough = len(found) + limit
            async for memory in sieve.scan():
                found.append(memory)
                if len(found) >= enough:
                    break
        return sorted(found, key=lambda memory: memory.created_at, reverse=True)[:limit]

    async def best(
        self, query: str, filters: Mapping[str, Any], expired: bool, limit: int
    ) -> list[Scored]:
        found: list[Scored] = []
        for sieve in await self._sieves(filters, matching(filters, expired)):
            found += await _answers(sieve, query, limit + _NEAREST)
        return best_first(found)[:limit]

    async def holds(self, text: str, scope: Mapping[str, str]) -> bool:
        """Whether this very scope has these very words, and they still count."""
        test = matching(scope, expired=False)
        user_id = scope.get("user_id") or scope_of(self._memory).user_id
        narrowing = _narrowing(scope) | {"include_past": False}
        near = await Sieve(self._memory, user_id, narrowing, test).search(
            text.strip()[:MAX_QUERY], _NEAREST
        )
        return any(m.content == text and _ids_of(m) == scope for m, _ in near)

    async def clear(self, filters: Mapping[str, Any], admits: Callable[[Memory], bool]) -> None:
        for sieve in await self._sieves(filters, admits):
            async for memory in sieve.scan():
                with suppress(NotFoundError):  # it went with one that it was derived from
                    await self._memory.delete(memory.id, user_id=memory.user_id)

    async def _sieves(
        self, filters: Mapping[str, Any], admits: Callable[[Memory], bool]
    ) -> list[Sieve]:
        users = [filters["user_id"]] if "user_id" in filters else await everyone(self._memory)
        return [Sieve(self._memory, user, _narrowing(filters), admits) for user in users]


def matching(filters: Mapping[str, Any], expired: bool) -> Callable[[Memory], bool]:
    passes = compiled(filters)
    return lambda memory: (
        items.is_item(memory)
        and (expired or not items.has_expired(memory))
        and passes(items.payload(memory))
    )


async def _answers(sieve: Sieve, query: str, limit: int) -> list[Scored]:
    """Applications search for a message and then add it, so a question asked again finds itself."""
    found = await sieve.search(query, limit)
    others = [memory.id for memory, _ in found if not items.only_asks(memory, query)]
    return found if len(others) == len(found) else await sieve.rank(query, others)


def _with_id(store: "Runtime", id: str) -> list[Memory]:
    from helixmemory.ledger.reading.lookups import with_id

    database = store.ledger.database
    found = with_id(database, id) or with_id(database, adopted_id("mem0", id))
    return list(filter(items.is_item, found))


def _narrowing(filters: Mapping[str, Any]) -> dict[str, Any]:
    within = {name: filters[name] for name in ("agent_id", "run_id") if name in filters}
    return {"include_past": True, "forms": [None], "metadata": within}


def _ids_of(memory: Memory) -> dict[str, str]:
    return {name: value for name, value in items.payload(memory).items() if name in SCOPE}

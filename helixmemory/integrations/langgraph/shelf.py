"""Reads and writes items, each in the memory of the user whom its namespace names."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from functools import cache
from typing import TYPE_CHECKING

from helixmemory.client import HelixMemory
from helixmemory.errors import ConflictError, NotFoundError
from helixmemory.integrations.langgraph import layout
from helixmemory.integrations.langgraph.layout import Stored
from helixmemory.integrations.langgraph.matching import Namespace, Test
from helixmemory.integrations.link import scope_of
from helixmemory.integrations.sifting import Scored, Sieve, best_first
from helixmemory.types.checks import MAX_BATCH, MAX_QUERY
from helixmemory.types.inputs import Entry
from helixmemory.types.memory import Memory

if TYPE_CHECKING:
    from helixmemory.runtime.runtime import Runtime

# A refresh is a write, so it waits until this share of the time to live has passed.
_LEAST_REFRESH = 0.01


class Shelf:
    def __init__(self, memory: HelixMemory, user_at: int | None) -> None:
        self._memory = memory
        self._user_at = user_at

    def owner(self, namespace: Namespace) -> str:
        if self._user_at is not None and self._user_at < len(namespace):
            return namespace[self._user_at]
        return scope_of(self._memory).user_id

    def _sole_owner(self, prefix: Namespace) -> str | None:
        """`None` for a prefix that ends before the user's label."""
        spans_users = self._user_at is not None and self._user_at >= len(prefix)
        return None if spans_users else self.owner(prefix)

    async def get(self, namespace: Namespace, key: str) -> Stored | None:
        found = await self._memory.get(layout.id_of(namespace, key), user_id=self.owner(namespace))
        return Stored(found) if found and layout.is_item(found) else None

    async def under(self, prefix: Namespace, passes: Test | None = None) -> list[Stored]:
        """In the order of `InMemoryStore`, the expired included."""
        return await self._memory._handle.call(lambda store: self._read(store, prefix, passes))

    def _read(self, store: "Runtime", prefix: Namespace, passes: Test | None) -> list[Stored]:
        from helixmemory.ledger.reading.lookups import under  # heavy, so kept off the event loop

        reader = cache(lambda user_id: scope_of(self._memory, user_id=user_id))
        groups: dict[Namespace, list[Stored]] = {}
        for each in under(
            store.ledger.database, layout.id_prefix(prefix), self._sole_owner(prefix)
        ):
            if reader(each.user_id).sees(each) and self._admits(each, prefix, None):
                groups.setdefault(Stored(each).namespace, []).append(Stored(each))
        items = (item for group in groups.values() for item in group)
        return [item for item in items if passes is None or passes(item.value)]

    async def best(self, prefix: Namespace, passes: Test, query: str, limit: int) -> list[Scored]:
        if sole := self._sole_owner(prefix):
            users = {sole}
        else:
            users = {item.memory.user_id for item in await self.under(prefix, passes)}
        narrowing = {"tags": [layout.id_prefix(prefix)]}
        found: list[Scored] = []
        for user in sorted(users):
            sieve = Sieve(self._memory, user, narrowing, lambda m: self._admits(m, prefix, passes))
            found += await sieve.search(query[:MAX_QUERY], limit)
        return best_first(found)[:limit]

    def _admits(self, memory: Memory, prefix: Namespace, passes: Test | None) -> bool:
        item = Stored(memory)
        return (
            layout.is_item(memory)
            and item.is_under(prefix)
            and memory.user_id == self.owner(item.namespace)
            and (passes is None or passes(item.value))
        )

    async def put(self, entries: Sequence[Entry]) -> None:
        for start in range(0, len(entries), MAX_BATCH):
            waiting = entries[start : start + MAX_BATCH]
            while waiting:  # until no other writer adds the same item in between
                waiting = await self._add([e for e in waiting if not await self._overwrite(e)])

    async def _overwrite(self, entry: Entry) -> bool:
        id, user_id = str(entry.id), str(entry.user_id)
        if (old := await self._memory.get(id, user_id=user_id)) is None:
            return False
        if Stored(old).has_expired:
            await self.delete(old)
            return False
        changes = {n: getattr(entry, n) for n in ("content", "tags", "metadata", "expires_at")}
        with suppress(NotFoundError):
            await self._memory.update(id, user_id=user_id, **changes)
            return True
        return False

    async def _add(self, entries: list[Entry]) -> list[Entry]:
        """Gives those that another writer got to first."""
        try:
            added = await self._memory.add_many(entries) if entries else []
        except ConflictError:
            if any([await self._memory.get(e.id, user_id=str(e.user_id)) for e in entries]):
                return entries
            raise
        return [e for e, m in zip(entries, added, strict=True) if m.metadata != e.metadata]

    async def delete(self, memory: Memory) -> None:
        with suppress(NotFoundError):
            await self._memory.delete(memory.id, user_id=memory.user_id)

    async def refresh(self, item: Stored) -> None:
        memory, later = item.memory, layout.expiry(item.ttl)
        if item.ttl is None or later is None or memory.expires_at is None:
            return
        if later - memory.expires_at > timedelta(minutes=item.ttl * _LEAST_REFRESH):
            with suppress(ConflictError, NotFoundError):  # a newer write has set its own
                await self._memory.update(
                    memory.id,
                    expires_at=later,
                    expected_version=memory.version,
                    user_id=memory.user_id,
                )

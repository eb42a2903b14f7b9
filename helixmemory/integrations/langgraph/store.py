"""`HelixStore`: LangGraph's operations, in its order and its shapes."""

import math
import time
from collections.abc import Iterable, Sequence
from typing import Self

from langgraph.store.base import (
    BaseStore,
    GetOp,
    IndexConfig,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    TTLConfig,
    validate_op_namespace,
)

from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message
from helixmemory.integrations.langgraph import layout, matching
from helixmemory.integrations.langgraph.layout import Stored
from helixmemory.integrations.langgraph.shelf import Shelf
from helixmemory.integrations.link import Link, Where

Ranked = tuple[Stored, float | None]


class HelixStore(BaseStore):
    """`memory` is a `HelixMemory`, or its home.

    `user_at` is the position of the label that names the user: 1 for `("memories", user_id)`.
    Without it every item is the store's own user's. Of `index` only `fields` counts, as the
    store brings its own embedder.
    """

    supports_ttl = True

    def __init__(
        self,
        memory: Where = None,
        *,
        user_at: int | None = None,
        index: IndexConfig | None = None,
        ttl: TTLConfig | None = None,
    ) -> None:
        if user_at is not None and (type(user_at) is not int or user_at < 0):
            problem = Message("problem_host_count")
            raise InvalidInputError(Message("error_invalid", field="user_at", problem=problem))
        self.index_config = index
        self.ttl_config = ttl
        self._link = Link(memory)
        self._shelf = Shelf(self._link.memory, user_at)
        self._swept_at = -math.inf  # or a short-lived process would never sweep

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def close(self) -> None:
        self._link.close()

    async def aclose(self) -> None:
        await self._link.aclose()

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return self._link.run(self.abatch(list(ops)))

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        """As in LangGraph's own stores, reads see what was there before the batch's writes."""
        ops = list(ops)
        for op in ops:
            validate_op_namespace(op)
        results = [await self._read(op) for op in ops]
        last = {(tuple(op.namespace), op.key): op for op in ops if isinstance(op, PutOp)}
        await self._write(list(last.values()))
        await self._sweep_if_due()
        return results

    def sweep_ttl(self) -> int:
        return self._link.run(self.asweep_ttl())

    async def asweep_ttl(self) -> int:
        """Destroys the items that have expired, and counts them."""
        self._swept_at = time.monotonic()
        expired = [item for item in await self._shelf.under(()) if item.has_expired]
        for item in expired:
            await self._shelf.delete(item.memory)
        return len(expired)

    async def _sweep_if_due(self) -> None:
        minutes = (self.ttl_config or {}).get("sweep_interval_minutes")
        if minutes and time.monotonic() - self._swept_at > 60 * minutes:
            await self.asweep_ttl()

    async def _read(self, op: Op) -> Result:
        if isinstance(op, GetOp):
            return await self._get(op)
        if isinstance(op, SearchOp):
            return await self._search(op)
        if isinstance(op, ListNamespacesOp):
            items = await self._shelf.under(matching.fixed_prefix(op))
            return matching.chosen_namespaces(op, {i.namespace for i in items if not i.has_expired})
        if not isinstance(op, PutOp):
            raise InvalidInputError(Message("error_langgraph_operation", what=type(op).__name__))
        return None

    async def _write(self, puts: Sequence[PutOp]) -> None:
        fields = (self.index_config or {}).get("fields") or ["$"]
        kept = [op for op in puts if op.value is not None]
        await self._shelf.put(
            [layout.entry(p, self._shelf.owner(p.namespace), fields) for p in kept]
        )
        for op in puts:
            if op.value is None and (item := await self._shelf.get(op.namespace, op.key)):
                await self._shelf.delete(item.memory)

    async def _get(self, op: GetOp) -> Item | None:
        item = await self._shelf.get(op.namespace, op.key)
        if item is None or item.has_expired:
            return None
        if op.refresh_ttl:
            await self._shelf.refresh(item)
        return Item(**item.fields())

    async def _search(self, op: SearchOp) -> list[SearchItem]:
        """What a query finds comes first. The rest has no score, as if it were not indexed."""
        prefix, end = tuple(op.namespace_prefix), op.offset + op.limit
        passes = matching.value_test(op.filter)
        ranked: list[Ranked] = []
        if op.query and op.query.strip():
            best = await self._shelf.best(prefix, passes, op.query, end)
            ranked += [(Stored(memory), score) for memory, score in best]
        if len(ranked) < end:
            shown = {item.memory.id for item, _ in ranked}
            rest = await self._shelf.under(prefix, passes)
            ranked += [(i, None) for i in rest if not i.has_expired and i.memory.id not in shown]
        page = ranked[op.offset : end]
        for item, _ in page if op.refresh_ttl else ():
            await self._shelf.refresh(item)
        return [SearchItem(**item.fields(), score=score) for item, score in page]

"""Keyed core memories as blocks.

A block belongs to a key within one project and visibility. It passes from holder to holder, so
an agent that someone attached it to keeps it.
"""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from helixmemory.backends.concurrently import map_concurrently
from helixmemory.backends.context import StoreAccess
from helixmemory.backends.letta.records import OURS, Block, Mark, digest, memory_tag, storable
from helixmemory.backends.letta.server import AT_ONCE, Server
from helixmemory.types.memory import Kind, Memory

_LABEL_LENGTH = 40
_TAGS_PER_REQUEST = 64


def holds_a_block(memory: Memory) -> bool:
    expired = memory.expires_at is not None and memory.expires_at <= datetime.now(UTC)
    is_current = memory.superseded_at is None and not expired
    return memory.kind is Kind.CORE and memory.key is not None and is_current


def label_of(memory: Memory) -> str:
    """Letta makes a label into a tag of its prompt, so any key that is not plain is replaced."""
    key = memory.key or ""
    plain = re.sub(r"[^a-zA-Z0-9_-]", "", key)[:_LABEL_LENGTH]
    return key if key == plain else f"{plain or 'note'}-{digest(key)[:8]}"


def description_of(memory: Memory) -> str:
    key = json.dumps(memory.key, ensure_ascii=False).replace("<", "\\u003c")
    return f"What is remembered under the key {key}"


@dataclass(frozen=True, slots=True)
class UserBlocks:
    server: Server
    namespace: str
    store: StoreAccess

    async def all(self) -> list[Block]:
        return await self._tagged([self.namespace])

    async def put(self, memories: Sequence[Memory]) -> None:
        holders = {self._slot(memory): memory for memory in memories if holds_a_block(memory)}
        own = (memory_tag(self.namespace, memory.id) for memory in memories)
        blocks = await self._tagged([*own, *holders])
        for heir in await self._heirs(memories, blocks):
            holders.setdefault(self._slot(heir), heir)
        for slot, holder in holders.items():
            block = next((block for block in blocks if slot in (block.tags or ())), None)
            await self._write(holder, block)
            blocks = [other for other in blocks if other is not block]
        await self._delete(blocks)

    async def remove(self, memory_ids: Sequence[str]) -> None:
        await self._delete(await self._tagged([memory_tag(self.namespace, i) for i in memory_ids]))

    async def erase(self) -> None:
        await self._delete(await self.all())

    async def _heirs(self, memories: Sequence[Memory], blocks: list[Block]) -> list[Memory]:
        """A superseded holder may be delivered before the one that took its key."""
        holding = {mark.memory_id for block in blocks if (mark := block.mark)}
        slots = {tag for block in blocks for tag in block.tags or ()}
        line = [memory for memory in memories if memory.id in holding]
        heirs: dict[str, Memory] = {}
        while ids := [m.superseded_by for m in line if m.superseded_by not in (None, *heirs)]:
            line = await self.store.memories(memories[0].user_id, list(filter(None, ids)))
            heirs.update((memory.id, memory) for memory in line)
        return [
            heir for heir in heirs.values() if holds_a_block(heir) and self._slot(heir) in slots
        ]

    async def _write(self, memory: Memory, block: Block | None) -> None:
        value = storable(memory.content)
        mark = Mark(memory_id=memory.id, version=memory.version, written=digest(memory.id, value))
        tags = [OURS, self.namespace, self._slot(memory), memory_tag(self.namespace, memory.id)]
        metadata, api = mark.as_metadata(), self.server.blocks
        if block is None:
            label, about = label_of(memory), description_of(memory)
            request = api.create(
                label=label, description=about, value=value, metadata=metadata, tags=tags
            )
        elif block.mark and block.mark.written == mark.written:
            request = api.update(block.id, metadata=metadata)  # keeps an edit made in Letta
        else:
            request = api.update(block.id, value=value, metadata=metadata, tags=tags)
        await self.server.call(request)

    def _slot(self, memory: Memory) -> str:
        return f"key-{digest(self.namespace, memory.project, memory.private_to, memory.key)}"

    async def _tagged(self, tags: list[str]) -> list[Block]:
        found: dict[str, Block] = {}
        for some in in_batches(tags):
            async for block in self.server.every(Block, self.server.blocks.list, tags=some):
                found[block.id] = block
        return list(found.values())

    async def _delete(self, blocks: Iterable[Block]) -> None:
        ours = (block.id for block in blocks if OURS in (block.tags or ()))
        await map_concurrently(
            lambda name: self.server.delete(self.server.blocks.delete(name)), ours, AT_ONCE
        )


def in_batches(tags: list[str]) -> list[list[str]]:
    """Tags travel in the URL. There is no empty batch, which would match everything."""
    return [tags[n : n + _TAGS_PER_REQUEST] for n in range(0, len(tags), _TAGS_PER_REQUEST)]

"""One user's archive: a passage for each memory, or several for a long one."""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from helixmemory.backends.concurrently import map_concurrently
from helixmemory.backends.letta.addresses import TICK, AddressBook, Entry, address_of
from helixmemory.backends.letta.listing import passages
from helixmemory.backends.letta.models import embedding_config
from helixmemory.backends.letta.records import OURS, Archive, Mark, Passage, storable
from helixmemory.backends.letta.server import AT_ONCE, Server
from helixmemory.language.passages import split_passages
from helixmemory.settings.endpoint import Endpoint
from helixmemory.types.memory import Kind, Memory

NEEDS_REPAIR = 0  # no memory has this version, so `sync` sends it again
_PASSAGES_PER_REQUEST = 64


class Part(NamedTuple):
    text: str
    mark: Mark
    created_at: datetime


class Held(NamedTuple):
    id: str
    archive_id: str
    part: Part


def parts_of(memory: Memory) -> list[Part]:
    text, address = storable(memory.content), address_of(memory)
    spans, speaker = split_passages(text), storable(f"{memory.speaker}: " if memory.speaker else "")
    mark = Mark(
        memory_id=memory.id,
        version=memory.version,
        parts=len(spans),
        is_core=memory.kind is Kind.CORE,
    )
    return [
        Part(speaker + text[start:end], mark.model_copy(update={"part": n}), address + TICK * n)
        for n, (start, end) in enumerate(spans)
    ]


@dataclass(frozen=True, slots=True)
class UserArchive:
    """An archive's embedder is fixed, so a change of embedder starts another under the same name.

    Writes move memories to the current one, and removals reach them all.
    """

    server: Server
    namespace: str
    embedder: Endpoint
    book: AddressBook

    @property
    def name(self) -> str:
        return f"{OURS}-{self.namespace}"

    async def locate(self) -> tuple[str | None, list[str]]:
        """The ids of the current archive and of all. The oldest wins a race to create it."""
        listing = self.server.every(Archive, self.server.archives.list, name=self.name, order="asc")
        found = [archive async for archive in listing]
        current = next((archive.id for archive in found if self._is_current(archive)), None)
        return current, [archive.id for archive in found]

    async def put(self, memories: Sequence[Memory]) -> None:
        current, archives = await self._locate_or_create()
        wanted = {memory.id: parts_of(memory) for memory in memories}
        entries = await self._entries(archives, wanted)
        await self.book.save(
            entries[memory.id].including(address_of(memory), len(wanted[memory.id]), memory.version)
            for memory in memories
        )
        missing = dict.fromkeys(part for parts in wanted.values() for part in parts)
        surplus = []
        for held in await self._find(archives, entries.values()):
            if held.archive_id == current and held.part in missing:
                del missing[held.part]
            else:
                surplus.append(held)
        await self._insert(current, list(missing))
        await self._delete(surplus)

    async def remove(self, memory_ids: Sequence[str]) -> None:
        _, archives = await self.locate()
        if archives:
            entries = await self._entries(archives, memory_ids)
            await self._delete(await self._find(archives, entries.values()))

    async def scan(self) -> list[Mark]:
        """One mark for each memory. Any that is held in part, twice or elsewhere needs repair."""
        current, archives = await self.locate()
        by_memory = await self._relearn(archives)
        return [_summary(helds, current) for helds in by_memory.values()]

    async def erase(self) -> int:
        """Returns the number of passages that others wrote here. Those, and their archive, stay."""
        foreign = 0
        for archive_id in (await self.locate())[1]:
            found = [_held(passage) async for passage in passages(self.server, archive_id)]
            foreign += found.count(None)
            if None in found:
                await self._delete(filter(None, found))
            else:
                await self.server.delete(self.server.archives.delete(archive_id))
        return foreign

    async def ours_in(
        self, archive_id: str, start: datetime | None = None, end: datetime | None = None
    ) -> AsyncIterator[Held]:
        async for passage in passages(self.server, archive_id, start, end):
            if held := _held(passage):
                yield held

    def _is_current(self, archive: Archive) -> bool:
        config, wanted = archive.embedding_config, (self.embedder.url, self.embedder.model)
        return config is not None and (config.embedding_endpoint, config.embedding_model) == wanted

    async def _locate_or_create(self) -> tuple[str, list[str]]:
        current, archives = await self.locate()
        if current is None:
            config = embedding_config(self.embedder)
            creation = self.server.archives.create(name=self.name, embedding_config=config)
            created = await self.server.fetch(Archive, creation)
            current, archives = await self.locate()
            return current or created.id, archives
        return current, archives

    async def _entries(self, archives: list[str], memory_ids: Iterable[str]) -> dict[str, Entry]:
        if not await self.book.is_complete():
            await self._relearn(archives)
            await self.book.declare_complete()
        return await self.book.get(memory_ids)

    async def _relearn(self, archives: list[str]) -> dict[str, list[Held]]:
        """Reads every passage, and saves any address that the book lacks."""
        by_memory = defaultdict(list)
        for archive_id in archives:
            async for held in self.ours_in(archive_id):
                textless = held._replace(part=held.part._replace(text=""))
                by_memory[held.part.mark.memory_id].append(textless)
        known = await self.book.get(by_memory)
        learnt = (_with_addresses(known[name], helds) for name, helds in by_memory.items())
        await self.book.save(entry for entry in learnt if entry != known[entry.memory_id])
        return by_memory

    async def _find(self, archives: list[str], entries: Iterable[Entry]) -> list[Held]:
        found: dict[str, Held] = {}

        async def look_up(entry: Entry) -> None:
            for archive_id, window in ((a, w) for a in archives for w in entry.windows()):
                async for held in self.ours_in(archive_id, *window):
                    if held.part.mark.memory_id == entry.memory_id:
                        found[held.id] = held

        await map_concurrently(look_up, entries, AT_ONCE)
        return list(found.values())

    async def _insert(self, archive_id: str, parts: list[Part]) -> None:
        for start in range(0, len(parts), _PASSAGES_PER_REQUEST):
            creation = self.server.archives.passages.create_many(
                archive_id,
                passages=[
                    {"text": text, "metadata": mark.as_metadata(), "created_at": when.isoformat()}
                    for text, mark, when in parts[start : start + _PASSAGES_PER_REQUEST]
                ],
            )
            await self.server.call(creation)

    async def _delete(self, helds: Iterable[Held]) -> None:
        delete = self.server.archives.passages.delete
        await map_concurrently(
            lambda held: self.server.delete(delete(held.id, archive_id=held.archive_id)),
            helds,
            AT_ONCE,
        )


def _held(passage: Passage) -> Held | None:
    if mark := passage.mark:
        return Held(passage.id, passage.archive_id, Part(passage.text, mark, passage.created_at))
    return None


def _with_addresses(entry: Entry, helds: list[Held]) -> Entry:
    for _, mark, created_at in (held.part for held in helds):
        entry = entry.including(created_at - TICK * mark.part, mark.parts, mark.version)
    return entry


def _summary(helds: list[Held], current: str | None) -> Mark:
    mark = helds[0].part.mark
    found = sorted((held.archive_id, held.part.mark.version, held.part.mark.part) for held in helds)
    is_whole = found == [(current, mark.version, part) for part in range(mark.parts)]
    return mark if is_whole else mark.model_copy(update={"version": NEEDS_REPAIR})

"""Collects the edits to a user's blocks: those made in Letta, then the sleep-time agent's."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from helixmemory.backends.base import Edit
from helixmemory.backends.context import BackendContext
from helixmemory.backends.letta.addresses import AddressBook, Entry
from helixmemory.backends.letta.blocks import UserBlocks, holds_a_block
from helixmemory.backends.letta.records import digest, storable
from helixmemory.backends.letta.sleep_agent import SleepAgent, note
from helixmemory.settings.endpoint import Endpoint
from helixmemory.types.memory import Memory

HAS_RUN = "agent has run"
_MEMORIES_PER_READ = 200


class Audience(NamedTuple):
    """Those who may see a block."""

    project: str | None
    private_to: str | None

    def may_learn(self, memory: Memory) -> bool:
        """Only from what all of them see. What expires must not live on in a block either."""
        is_lasting = memory.superseded_at is None and memory.expires_at is None
        shared = memory.project in (None, self.project)
        return is_lasting and shared and memory.private_to in (None, self.private_to)

    @property
    def bookmark(self) -> str:
        return f"read:{digest(*self)}"


@dataclass(frozen=True, slots=True)
class Consolidation:
    context: BackendContext
    user_id: str
    blocks: UserBlocks
    book: AddressBook
    agent: SleepAgent

    async def edits(self, llm: Endpoint | None) -> list[Edit]:
        holders, texts = await self._blocks_as_they_are()
        if holders and llm:
            drafts = [holder.model_copy(update={"content": texts[holder.id]}) for holder in holders]
            texts |= await self._sleep(llm, drafts)
        return [
            Edit(holder.id, holder.version, text)
            for holder in holders
            if (text := texts[holder.id]).strip() not in ("", storable(holder.content).strip())
        ]

    async def _blocks_as_they_are(self) -> tuple[list[Memory], dict[str, str]]:
        """Leaves out a block that is behind the ledger: its text is old, and is no edit."""
        marked = [(mark, block) for block in await self.blocks.all() if (mark := block.mark)]
        texts = {mark.memory_id: block.value for mark, block in reversed(marked)}
        versions = {mark.memory_id: mark.version for mark, _ in reversed(marked)}
        memories = await self.context.store.memories(self.user_id, list(texts))
        now = datetime.now(UTC)
        await self.blocks.remove([m.id for m in memories if m.expires_at and m.expires_at <= now])
        return [m for m in memories if holds_a_block(m) and m.version == versions[m.id]], texts

    async def _sleep(self, llm: Endpoint, holders: list[Memory]) -> dict[str, str]:
        """Bookmarks move only once every run has ended, so that a failure loses nothing."""
        by_audience = defaultdict(list)
        for holder in holders:
            by_audience[Audience(holder.project, holder.private_to)].append(holder)
        entries = await self.book.newest_first()
        marks = await self.context.state.get(self.user_id, [a.bookmark for a in by_audience])
        texts: dict[str, str] = {}
        for audience, group in by_audience.items():
            unread = [entry for entry in entries if entry.sent > marks.get(audience.bookmark, 0)]
            if (news := await self._news(audience, unread)) and (
                rewritten := await self._rewrite(llm, group, news)
            ):
                texts |= rewritten
                marks[audience.bookmark] = unread[0].sent
        await self.context.state.set(self.user_id, marks)
        return texts

    async def _rewrite(
        self, llm: Endpoint, holders: list[Memory], news: list[Memory]
    ) -> dict[str, str]:
        """Nothing, if what the agent read was deleted or changed while it ran."""
        await self.context.state.set(self.user_id, {HAS_RUN: True})
        await self.agent.clean_up()
        texts: dict[str, str] = {}
        for some in _fitting(holders, self._room):
            texts |= await self.agent.rewrite(llm, some, news)
        still = await self.context.store.memories(self.user_id, [memory.id for memory in news])
        is_unchanged = {(m.id, m.version) for m in still} == {(m.id, m.version) for m in news}
        return texts if is_unchanged else {}

    async def _news(self, audience: Audience, unread: list[Entry]) -> list[Memory]:
        """The newest that fit the prompt, in the order in which they happened."""
        news: list[Memory] = []
        room = self._room
        for start in range(0, len(unread), _MEMORIES_PER_READ):
            ids = [entry.memory_id for entry in unread[start : start + _MEMORIES_PER_READ]]
            memories = await self.context.store.memories(self.user_id, ids)
            for memory in sorted(memories, key=lambda each: each.updated_at, reverse=True):
                if audience.may_learn(memory) and not holds_a_block(memory):
                    room -= len(note(memory))
                    news += [memory] if room >= 0 else []
            if room < 0:
                break
        return sorted(news, key=lambda memory: memory.moment)

    @property
    def _room(self) -> int:
        """Characters for the blocks, and as many for the news. One can be a whole token."""
        return self.agent.options.context_window // 3


def _fitting(holders: list[Memory], room: int) -> Iterator[list[Memory]]:
    """Groups that fit the prompt. A block that is too long by itself is left as it is."""
    group: list[Memory] = []
    for holder in (holder for holder in holders if len(holder.content) <= room):
        if sum(len(each.content) for each in (*group, holder)) > room:
            yield group
            group = []
        group.append(holder)
    if group:
        yield group

"""The Letta backend: its options, and which part does what."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from typing import NamedTuple

from pydantic import SecretStr

from helixmemory.backends.base import Backend, Candidate, Edit, Original, Query
from helixmemory.backends.context import BackendContext
from helixmemory.backends.letta import adoption
from helixmemory.backends.letta.addresses import AddressBook
from helixmemory.backends.letta.archive import NEEDS_REPAIR, UserArchive
from helixmemory.backends.letta.blocks import UserBlocks, holds_a_block
from helixmemory.backends.letta.consolidation import HAS_RUN, Consolidation
from helixmemory.backends.letta.records import Archive
from helixmemory.backends.letta.search import Searcher
from helixmemory.backends.letta.server import Server
from helixmemory.backends.letta.sleep_agent import SleepAgent, SleepOptions
from helixmemory.backends.options import (
    TIMEOUT,
    check_models,
    check_positive,
    checked_key,
    checked_url,
    revealed,
)
from helixmemory.errors import BackendUnavailableError, SettingsError
from helixmemory.settings.endpoint import Endpoint
from helixmemory.types.memory import Memory

_SMALLEST_CONTEXT = 8192
_IN_FILES = "Letta's database keeps deleted rows in its files until it reuses the space"
_TRACES = "Letta's logs and provider traces may keep what its sleep-time agent read"


class _User(NamedTuple):
    archive: UserArchive
    blocks: UserBlocks
    agent: SleepAgent


class LettaBackend(Backend):
    """An archive and blocks for each user, on a Letta server.

    Args:
        url: The server's address.
        api_key: The server's password.
        llm: Runs the sleep-time agent, in place of the store's LLM.
        embedder: Takes the place of the store's embedder.
        use_llm: False runs no sleep-time agent, even when there is an LLM.
        timeout: Seconds to wait for the server.
        context_window: The LLM's, in tokens.
        sleep_steps: The most LLM calls in one run of the agent.
        sleep_timeout: Seconds to wait for one run of the agent.
    """

    name = "letta"

    def __init__(
        self,
        *,
        url: SecretStr | str = "http://localhost:8283",
        api_key: SecretStr | str | None = None,
        llm: Endpoint | None = None,
        embedder: Endpoint | None = None,
        use_llm: bool = True,
        timeout: float = TIMEOUT,
        context_window: int = 32_000,
        sleep_steps: int = 12,
        sleep_timeout: float = 300,
    ) -> None:
        check_positive(
            "Letta", timeout=timeout, sleep_steps=sleep_steps, sleep_timeout=sleep_timeout
        )
        check_models("Letta", llm=llm, embedder=embedder)
        _check(embedder, context_window)
        self._url = checked_url("Letta", url)
        self._api_key = checked_key("Letta", api_key)
        self._llm = llm
        self._embedder = embedder
        self._use_llm = use_llm
        self._timeout = timeout
        self._sleep = SleepOptions(context_window, sleep_steps, sleep_timeout)
        self._searcher = Searcher()
        self._opened: tuple[Server, BackendContext] | None = None

    async def open(self, context: BackendContext) -> None:
        server = await asyncio.to_thread(Server, revealed(self._url), self._api_key, self._timeout)
        self._opened = server, context

    async def aclose(self) -> None:
        opened, self._opened = self._opened, None
        if opened:
            await opened[0].client.close()

    async def health(self) -> None:
        """Letta's own health route answers without a key, so this reads something."""
        server, _ = self._require_open()
        await server.fetch(list[Archive], server.archives.list(limit=1))

    async def put(self, memories: Sequence[Memory]) -> None:
        if latest := list({memory.id: memory for memory in memories}.values()):
            user = await self._user(latest[0].user_id)
            await user.archive.put(latest)
            await user.blocks.put(latest)

    async def remove(self, user_id: str, memory_ids: Sequence[str]) -> None:
        user = await self._user(user_id)
        await user.archive.remove(memory_ids)
        await user.blocks.remove(memory_ids)
        await user.agent.forget(memory_ids)

    async def search(self, query: Query) -> Sequence[Candidate]:
        return await self._searcher.search((await self._user(query.user_id)).archive, query)

    async def erase(self, user_id: str) -> str | None:
        user, (_, context) = await self._user(user_id), self._require_open()
        await user.agent.clean_up()
        await user.blocks.erase()
        notes = [_IN_FILES]
        if await context.state.get(user_id, [HAS_RUN]):
            notes.append(_TRACES)
        if foreign := await user.archive.erase():
            notes.append(f"Passages that others wrote remain in {user.archive.name}: {foreign}")
        return ". ".join(notes)

    async def scan(self, user_id: str) -> AsyncIterator[Candidate]:
        user, (_, context) = await self._user(user_id), self._require_open()
        marks = await user.archive.scan()
        versions = {mark.memory_id: mark.version for mark in marks}
        core = await context.store.memories(user_id, [m.memory_id for m in marks if m.is_core])
        needed = {(m.id, versions[m.id]) for m in core if holds_a_block(m)}
        blocks = filter(None, (block.mark for block in await user.blocks.all()))
        amiss = needed ^ {(mark.memory_id, mark.version) for mark in blocks}
        for memory_id, version in (versions | {name: NEEDS_REPAIR for name, _ in amiss}).items():
            yield Candidate(memory_id, version)

    def originals(self, source: str | None) -> AsyncIterator[Original]:
        """The blocks and passages of the agent or archive with this name or id, or of all."""
        return adoption.originals(self._require_open()[0], source)

    async def consolidate(self, user_id: str) -> Sequence[Edit]:
        """Edits made to blocks in Letta and, with an LLM, those of a sleep-time agent."""
        (archive, blocks, agent), (_, context) = await self._user(user_id), self._require_open()
        llm = (self._llm or context.llm) if self._use_llm else None
        return await Consolidation(context, user_id, blocks, archive.book, agent).edits(llm)

    async def _user(self, user_id: str) -> _User:
        server, context = self._require_open()
        namespace = await context.store.namespace(user_id)
        embedder = self._embedder or await context.store.embeddings_endpoint()
        return _User(
            UserArchive(server, namespace, embedder, AddressBook(context.state, user_id)),
            UserBlocks(server, namespace, context.store),
            SleepAgent(server, namespace, embedder, self._sleep),
        )

    def _require_open(self) -> tuple[Server, BackendContext]:
        if self._opened is None:
            raise BackendUnavailableError("Letta is closed")
        return self._opened


def _check(embedder: Endpoint | None, context_window: int) -> None:
    if embedder and embedder.api_key:
        raise SettingsError(
            "Letta takes no key for an `embedder`: set OPENAI_API_KEY on its server"
        )
    if context_window < _SMALLEST_CONTEXT:
        raise SettingsError(f"Letta's `context_window` must be at least {_SMALLEST_CONTEXT}")

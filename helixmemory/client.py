"""`HelixMemory`: it checks arguments and delegates, and holds no logic."""

import builtins
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from helixmemory.admin import chores, erasing, flushing, health
from helixmemory.admin.engines import Engines
from helixmemory.admin.lifecycle import Lifecycle
from helixmemory.admin.transfer import Transfer
from helixmemory.admin.users import Users
from helixmemory.admin.wiki import Wiki
from helixmemory.context import recalling, waking
from helixmemory.context.blocks import Blocks
from helixmemory.context.conversation import Conversation
from helixmemory.context.dates import Dates
from helixmemory.context.diary import Diary
from helixmemory.context.letters import Letters
from helixmemory.context.people import People
from helixmemory.context.sticky import Sticky
from helixmemory.context.tide import Tide
from helixmemory.runtime.handle import Handle
from helixmemory.runtime.options import Options
from helixmemory.store import When
from helixmemory.types.context import Context, RecallRequest, WakeRequest
from helixmemory.types.inputs import (
    UNSET,
    Listing,
    Lookup,
    NewMemory,
    Question,
    Reference,
    Revision,
    Scoped,
    Unset,
    Wait,
    arguments,
)
from helixmemory.types.lifecycle import ConsolidateRequest, ConsolidationReport
from helixmemory.types.memory import Emotion, Memory, Page
from helixmemory.types.reports import ErasureReport, Health, Progress
from helixmemory.types.results import SearchResult

if TYPE_CHECKING:
    from prometheus_client import CollectorRegistry

    from helixmemory.backends.base import Backend
    from helixmemory.inference.embedder import Embedder
    from helixmemory.settings.endpoint import Endpoint


class HelixMemory:
    """Long-term memory in `home`, a folder or a `postgresql://` URL, opened on first use.

    `backends` are engines to use beside the local one, by name or as instances. `classifier` maps
    a text to its kind, or to `None` for the built-in choice. `registry` takes the metrics. Any
    other keyword is a setting: see docs/settings.md.

    Every call takes `user_id`, `agent_id` and `project`, with defaults from here.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        backends: "Sequence[str | Backend] | None" = None,
        embedder: "str | os.PathLike[str] | Endpoint | Embedder | None" = None,
        classifier: Callable[[str], str | None] | None = None,
        registry: "CollectorRegistry | None" = None,
        **settings: Any,
    ) -> None:
        options = Options.of(home, backends, embedder, classifier, registry, settings)
        self._handle = Handle(options)
        self.users = Users(self._handle)
        self.engines = Engines(self._handle)
        self.lifecycle = Lifecycle(self._handle)
        self.wiki = Wiki(self._handle)
        self.transfer = Transfer(self._handle)
        self.context = Conversation(self._handle)
        self.blocks = Blocks(self._handle)
        self.people = People(self._handle)
        self.dates = Dates(self._handle)
        self.letters = Letters(self._handle)
        self.sticky = Sticky(self._handle)
        self.diary = Diary(self._handle)
        self.tide = Tide(self._handle)

    async def __aenter__(self) -> Self:
        await self._handle.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        """Takes a few seconds at most. What is not yet delivered is sent after the next opening."""
        await self._handle.aclose()

    async def add(
        self,
        content: str,
        *,
        id: str | None = None,
        key: str | None = None,
        kind: str | None = None,
        session_id: str | None = None,
        speaker: str | None = None,
        occurred_at: When | None = None,
        expires_at: When | None = None,
        source: str | None = None,
        title: str | None = None,
        importance: float | None = None,
        emotion: Emotion | Mapping[str, float] | None = None,
        pinned: bool = False,
        lasting: bool | None = None,
        resolved: bool | None = None,
        tags: Sequence[str] | None = None,
        paths: Sequence[str] | None = None,
        shared_with: Sequence[str] | None = None,
        metadata: Mapping[str, Any] | None = None,
        derived_from: Sequence[str] | None = None,
        supersedes: Sequence[str] | None = None,
        private: bool = False,
        merge: bool = True,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> Memory:
        """Stores a memory, which is on disk and searchable when this returns.

        Choosing the `id` makes a retry safe. Adding under a `key` supersedes its holder. A write
        that restates a stored one strengthens that and gives it back, unless `merge` is false.
        `shared_with` names the spaces through which other users may find it. `resolved=False`
        marks an open matter. `derived_from` and `supersedes` take ids.
        """
        new = NewMemory.of(**arguments(locals()))
        return (await self.add_many([new]))[0]

    async def add_many(
        self,
        memories: Iterable[NewMemory],
        *,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> builtins.list[Memory]:
        """Stores up to 10,000, all or nothing, and gives one memory for each, in order."""
        shared = Scoped.of(user_id=user_id, agent_id=agent_id, project=project)
        items = await self._handle.batch(memories, shared)
        return await self._handle.write(lambda store: store.writer.add(items))

    async def search(
        self,
        query: str,
        *,
        limit: int = 10,
        as_of: When | None = None,
        known_at: When | None = None,
        include_past: bool = False,
        kinds: Sequence[str] | None = None,
        forms: Sequence[str | None] | None = None,
        tags: Sequence[str] | None = None,
        session_id: str | None = None,
        written_by: str | None = None,
        since: When | None = None,
        until: When | None = None,
        metadata: Mapping[str, Any] | None = None,
        path: str | None = None,
        spaces: Sequence[str] | None = None,
        backends: Sequence[str] | None = None,
        timeout: float | None = None,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> SearchResult:
        """Asks every backend, or those named, and fuses what they find.

        An engine that fails never fails the search: `result.backends` says who answered.
        `timeout` is how long to wait for engines. `path` lifts the memories whose paths hold it.
        `as_of` shows what was true at a time, and `known_at` what the store knew at a time.
        `spaces` adds what other users have shared with those spaces.
        """
        question = Question.of(**arguments(locals()))
        scope, runtime = self._handle.scope(question), await self._handle.runtime()
        result = await runtime.reader.search(scope, question)
        runtime.usage.note(scope.user_id, result.hits)
        return result

    async def get(
        self,
        id: str | None = None,
        *,
        key: str | None = None,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> Memory | None:
        """The memory with this id, or the current holder of this key, if the reader may see it."""
        lookup = Lookup.of(**arguments(locals()))
        scope = self._handle.scope(lookup)
        return await self._handle.call(lambda store: store.browser.get(scope, lookup))

    async def update(
        self,
        id: str,
        *,
        content: str | Unset = UNSET,
        kind: str | Unset = UNSET,
        occurred_at: When | Unset | None = UNSET,
        expires_at: When | Unset | None = UNSET,
        source: str | Unset = UNSET,
        title: str | Unset | None = UNSET,
        importance: float | Unset = UNSET,
        emotion: Emotion | Mapping[str, float] | Unset | None = UNSET,
        pinned: bool | Unset = UNSET,
        lasting: bool | Unset = UNSET,
        resolved: bool | Unset | None = UNSET,
        tags: Sequence[str] | Unset = UNSET,
        paths: Sequence[str] | Unset = UNSET,
        shared_with: Sequence[str] | Unset = UNSET,
        metadata: Mapping[str, Any] | Unset = UNSET,
        private: bool | Unset = UNSET,
        expected_version: int | None = None,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> Memory:
        """Replaces the given fields in a new version.

        Raises `NotFoundError`, or `ConflictError` if the memory is not at `expected_version`.
        """
        revision = Revision.of(**arguments(locals()))
        scope = self._handle.scope(revision)
        return await self._handle.write(lambda store: store.writer.update(scope, revision))

    async def delete(
        self,
        id: str,
        *,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> None:
        """Destroys every version, here at once and in each engine soon. Raises `NotFoundError`."""
        scope = self._handle.scope(Reference.of(**arguments(locals())))
        await self._handle.write(lambda store: store.writer.delete(scope, id))

    async def list(
        self,
        *,
        limit: int = 100,
        cursor: str | None = None,
        as_of: When | None = None,
        known_at: When | None = None,
        include_past: bool = False,
        kinds: Sequence[str] | None = None,
        forms: Sequence[str | None] | None = None,
        tags: Sequence[str] | None = None,
        session_id: str | None = None,
        written_by: str | None = None,
        since: When | None = None,
        until: When | None = None,
        metadata: Mapping[str, Any] | None = None,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> Page:
        """Current memories, newest first. `include_past` adds the superseded and the expired."""
        listing = Listing.of(**arguments(locals()))
        scope = self._handle.scope(listing)
        return await self._handle.call(lambda store: store.browser.page(scope, listing))

    async def history(
        self,
        id: str,
        *,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> builtins.list[Memory]:
        """Every version, oldest first. Raises `NotFoundError`."""
        scope = self._handle.scope(Reference.of(**arguments(locals())))
        return await self._handle.call(lambda store: store.browser.history(scope, id))

    async def recall(
        self,
        message: str,
        *,
        session_id: str | None = None,
        budget: int = 1000,
        path: str | None = None,
        spaces: Sequence[str] | None = None,
        timeout: float | None = None,
        peek: bool = False,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> Context:
        """What bears on a message, ready for a prompt and within `budget` tokens. Often nothing.

        What the conversation `session_id` has been given is not given again. With `peek`, the
        sticky note is not used up.
        """
        return await recalling.recall(self._handle, RecallRequest.of(**arguments(locals())))

    async def wake(
        self,
        *,
        session_id: str | None = None,
        budget: int = 2000,
        peek: bool = False,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> Context:
        """What an agent should know when a conversation starts, within `budget` tokens.

        With `peek`, no letter is marked read and the sticky note is not used up.
        """
        return await waking.wake(self._handle, WakeRequest.of(**arguments(locals())))

    async def flush(
        self, timeout: float | None = None, *, progress: Progress | None = None
    ) -> None:
        """Returns when every backend has caught up, parked items aside.

        Raises `FlushTimeoutError` after `timeout` or, without one, after 30 s with no progress.
        """
        timeout = Wait(timeout=timeout).timeout
        await flushing.flush(await self._handle.runtime(), timeout, progress)

    async def erase(self, user_id: str, *, timeout: float = 30) -> dict[str, ErasureReport]:
        """Destroys all that is held of a user, and reports for each backend how far that came."""
        scope = self._handle.scope(Scoped(user_id=user_id))
        wait = Wait(timeout=timeout).timeout or 0
        return await erasing.erase(await self._handle.runtime(), scope.user_id, wait)

    async def consolidate(
        self,
        *,
        dry_run: bool = False,
        timeout: float | None = None,
        progress: Progress | None = None,
        user_id: str | Unset = UNSET,
    ) -> ConsolidationReport:
        """Tidies what has changed for a user, and runs the chat model's and each engine's step.

        This also happens by itself when the store is idle. A dry run only reports.
        """
        asked = ConsolidateRequest.of(dry_run=dry_run, timeout=timeout, user_id=user_id)
        user = self._handle.scope(asked).user_id
        return await chores.consolidate(await self._handle.runtime(), user, asked, progress)

    async def health(self, *, thorough: bool = False) -> Health:
        """Asks every backend. `thorough` also checks the whole ledger, and gives advice."""
        return await health.health(await self._handle.runtime(), thorough=thorough)

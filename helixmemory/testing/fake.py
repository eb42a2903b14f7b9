"""A backend in memory that misbehaves on request."""

import re
import threading
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from dataclasses import dataclass

import anyio

from helixmemory.backends.base import Backend, Candidate, Query, Receipt
from helixmemory.backends.context import BackendContext
from helixmemory.errors import BackendRejectedError, BackendUnavailableError
from helixmemory.types.memory import Memory

_HANG_POLL_SECONDS = 0.01


@dataclass(slots=True, kw_only=True)
class Faults:
    """What is wrong with a `FakeBackend`. Set any field at any time, from any thread."""

    #: Calls raise `BackendUnavailableError`.
    down: bool = False
    #: Calls wait until this is switched off, and then go on.
    hang: bool = False
    #: Seconds that each call takes.
    delay: float = 0.0
    #: This many calls raise `BackendUnavailableError`.
    fail_next: int = 0
    #: The methods that the four faults above affect, such as `{"put"}`. `None` means all.
    only: Collection[str] | None = None
    #: A `put` stops at the first memory that this picks, with `BackendRejectedError`.
    reject: Callable[[Memory], bool] | None = None
    #: This many puts store everything and then raise `BackendUnavailableError`.
    time_out_after_storing: int = 0
    #: Searches return each candidate twice.
    duplicates: bool = False
    #: Searches see the first version of each memory, removed ones too, and quote its text.
    stale: bool = False
    #: Searches see every user's memories, and quote their text.
    ignore_user: bool = False
    #: Searches return exactly these.
    candidates: Sequence[Candidate] | None = None


@dataclass(frozen=True, slots=True)
class Call:
    """One call that a `FakeBackend` received."""

    method: str
    user_id: str | None = None
    memory_ids: tuple[str, ...] = ()


class FakeBackend(Backend):
    """Searches by word overlap, and keeps what it holds when closed and opened again."""

    def __init__(self, name: str = "fake") -> None:
        self.name = name
        self.faults = Faults()
        self._lock = threading.Lock()
        self._calls: list[Call] = []
        self._current: dict[str, dict[str, Memory]] = {}
        self._first_seen: dict[str, dict[str, Memory]] = {}

    def held(self, user_id: str) -> dict[str, Memory]:
        with self._lock:
            return dict(self._current.get(user_id, {}))

    def calls(self, method: str | None = None) -> list[Call]:
        """The calls begun so far, failed ones too, oldest first."""
        with self._lock:
            return [call for call in self._calls if method in (None, call.method)]

    def heal(self) -> None:
        """Switch every fault off."""
        self.faults = Faults()

    def clear(self) -> None:
        """Lose everything, like an engine whose disk was replaced."""
        with self._lock:
            self._current.clear()
            self._first_seen.clear()

    async def open(self, context: BackendContext) -> None:
        await self._begin(Call("open"))

    async def aclose(self) -> None:
        self._log(Call("aclose"))

    async def health(self) -> None:
        await self._begin(Call("health"))

    async def put(self, memories: Sequence[Memory]) -> Receipt | None:
        user_id = memories[0].user_id if memories else None
        await self._begin(Call("put", user_id, tuple(memory.id for memory in memories)))
        for memory in memories:
            self._store(memory)
        if self._use_up("time_out_after_storing"):
            raise BackendUnavailableError(f"{self.name} timed out")
        return None

    async def remove(self, user_id: str, memory_ids: Sequence[str]) -> None:
        await self._begin(Call("remove", user_id, tuple(memory_ids)))
        with self._lock:
            for memory_id in memory_ids:
                self._current.get(user_id, {}).pop(memory_id, None)

    async def erase(self, user_id: str) -> str | None:
        await self._begin(Call("erase", user_id))
        with self._lock:
            self._current.pop(user_id, None)
            self._first_seen.pop(user_id, None)
        return None

    async def scan(self, user_id: str) -> AsyncIterator[Candidate]:
        await self._begin(Call("scan", user_id))
        for memory in self.held(user_id).values():
            yield Candidate(memory.id, memory.version)

    async def search(self, query: Query) -> Sequence[Candidate]:
        await self._begin(Call("search", query.user_id))
        faults = self.faults
        if (fixed := faults.candidates) is not None:
            return list(fixed)
        quotes = faults.stale or faults.ignore_user
        return [
            Candidate(memory.id, memory.version, memory.content if quotes else None)
            for memory in _by_overlap(query.text, self._searchable(query.user_id))[: query.limit]
            for _ in range(2 if faults.duplicates else 1)
        ]

    def _searchable(self, user_id: str) -> list[Memory]:
        with self._lock:
            users = self._first_seen if self.faults.stale else self._current
            owners = list(users) if self.faults.ignore_user else [user_id]
            return [memory for owner in owners for memory in users.get(owner, {}).values()]

    def _store(self, memory: Memory) -> None:
        if (rejects := self.faults.reject) and rejects(memory):
            raise BackendRejectedError(f"{self.name} rejects {memory.id}")
        with self._lock:
            self._current.setdefault(memory.user_id, {})[memory.id] = memory
            self._first_seen.setdefault(memory.user_id, {}).setdefault(memory.id, memory)

    async def _begin(self, call: Call) -> None:
        self._log(call)
        if (only := self.faults.only) is not None and call.method not in only:
            return
        await anyio.sleep(self.faults.delay)
        while self.faults.hang:  # noqa: ASYNC110 - a plain field, set from another thread
            await anyio.sleep(_HANG_POLL_SECONDS)
        if self.faults.down or self._use_up("fail_next"):
            raise BackendUnavailableError(f"{self.name} is down")

    def _log(self, call: Call) -> None:
        with self._lock:
            self._calls.append(call)

    def _use_up(self, counter: str) -> bool:
        with self._lock:
            faults = self.faults
            left: int = getattr(faults, counter)
            if left > 0:
                setattr(faults, counter, left - 1)
            return left > 0


def _by_overlap(text: str, memories: Sequence[Memory]) -> list[Memory]:
    wanted = _words(text)
    overlaps = [(len(wanted & _words(memory.content)), memory) for memory in memories]
    return [memory for count, memory in sorted(overlaps, key=lambda pair: -pair[0]) if count]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))

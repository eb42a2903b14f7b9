"""What each agent host does around a model call: recall before it, and capture after it."""

import hashlib
import json
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from helixmemory.client import HelixMemory
from helixmemory.errors import ConflictError, NotFoundError, StoreError
from helixmemory.integrations.link import scope_of
from helixmemory.integrations.messages import text_of
from helixmemory.integrations.tools import Toolbox
from helixmemory.integrations.tools.definition import Who
from helixmemory.policy.quoting import without_recalled
from helixmemory.types.checks import MAX_BATCH, MAX_CONTENT
from helixmemory.types.inputs import NewMemory, Scoped
from helixmemory.types.memory import Source
from helixmemory.types.scope import Scope

logger = logging.getLogger(__name__)

#: Wake and recall happen unasked, so the model needs no tool for them.
USUAL_TOOLS = ("search", "read", "remember", "update", "forget")
TOOL_PREFIX = "memory_"
_SOURCES = {"user": Source.USER, "assistant": Source.AGENT}


class Turn(NamedTuple):
    role: str
    text: str


def turn_in(message: Mapping[str, Any]) -> Turn | None:
    """What the user or the assistant said in a chat message, if anything."""
    text = text_of(message.get("content"))
    return Turn(message["role"], text) if message.get("role") in _SOURCES and text else None


@dataclass(frozen=True)
class Conversation:
    """A store that fails is logged, and never costs the user an answer. Bad arguments raise."""

    memory: HelixMemory
    who: Who
    session_id: str
    read_only: bool = False

    def __post_init__(self) -> None:
        Scoped.of(**self.who)

    @cached_property
    def scope(self) -> Scope:
        return scope_of(self.memory, **self.who)

    def toolbox(self, names: Sequence[str]) -> Toolbox:
        return Toolbox(
            self.memory,
            **self.who,
            session_id=self.session_id,
            read_only=self.read_only,
            names=names,
            prefix=TOOL_PREFIX,
        )

    async def wake(self) -> str:
        with _logged("recall"):
            return (await self.memory.wake(**self._reading, **self.who)).text
        return ""

    async def recall(self, message: str, budget: int = 1000) -> str:
        with _logged("recall"):
            asking = self.memory.recall(message, budget=budget, **self._reading, **self.who)
            return (await asking).text
        return ""

    async def reset(self) -> None:
        with _logged("recall"):
            await self.memory.context.reset(self.session_id, **self.who)

    async def briefing(self, message: str, budget: int) -> str:
        """For a host whose history does not keep what was recalled, so that it is needed anew."""
        await self.reset()
        return "\n".join(filter(None, [await self.wake(), await self.recall(message, budget)]))

    @property
    def _reading(self) -> dict[str, Any]:
        return {"session_id": self.session_id, "peek": self.read_only}

    async def capture(self, turns: Iterable[Turn]) -> None:
        """A conversation keeps the same words once, so a host may hand a turn over again."""
        new = [] if self.read_only else list(filter(None, map(self._episode, turns)))
        with _logged("capture"):
            for start in range(0, len(new), MAX_BATCH):
                await self.memory.add_many(new[start : start + MAX_BATCH], **self.who)

    async def retract(self, turn: Turn) -> None:
        with suppress(NotFoundError):
            await self.memory.delete(self.id_of(turn), **self.who)

    def id_of(self, turn: Turn) -> str:
        """Stored for good: a later release must recognise the turn by it."""
        named = [self.session_id, self.scope.agent_id, self.scope.project, *turn]
        return "turn-" + hashlib.blake2b(json.dumps(named).encode(), digest_size=16).hexdigest()

    def _episode(self, turn: Turn) -> NewMemory | None:
        text = turn.text[:MAX_CONTENT].encode(errors="replace").decode()
        if unquoted := without_recalled(text):
            text = unquoted.rest
        if not text.strip():
            return None
        return NewMemory(
            id=self.id_of(turn),
            content=text,
            speaker=turn.role,
            source=_SOURCES[turn.role],
            session_id=self.session_id,
        )


@contextmanager
def _logged(step: str) -> Iterator[None]:
    try:
        yield
    except (StoreError, ConflictError) as error:
        logger.warning("Going on without %s: %s", step, error)

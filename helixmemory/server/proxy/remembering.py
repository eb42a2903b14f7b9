"""Recall and capture for clients that resend their history without what we added to it."""

import time
from collections import OrderedDict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from helixmemory.backends.local import Position
from helixmemory.client import HelixMemory
from helixmemory.policy.quoting import count_tokens, without_recalled
from helixmemory.server.access import Caller
from helixmemory.server.proxy.history import History, digest
from helixmemory.types.checks import MAX_CONTENT
from helixmemory.types.inputs import NewMemory
from helixmemory.types.memory import Form, Memory, Source
from helixmemory.types.scope import Scope

if TYPE_CHECKING:
    from helixmemory.runtime.runtime import Runtime

_MOST_TURNS = 2000
_KEPT_SECONDS = 3600


class Visitor(NamedTuple):
    caller: Caller
    scope: Scope
    session_id: str | None

    @property
    def identity(self) -> list[str | None]:
        return [self.scope.user_id, self.scope.agent_id, self.scope.project, self.session_id]


class _Line(NamedTuple):
    text: str
    tokens: int
    owner: str
    id: str
    version: int
    form: Form | None


class _Standing(NamedTuple):
    """Which lines the ledger still held as they are, and until when, at one of its changes."""

    position: Position
    ends: dict[_Line, datetime | None]


@dataclass
class _Notes:
    """What has been done for one turn."""

    frame: tuple[str, str] = ("", "")
    lines: list[_Line] = field(default_factory=list)
    standing: _Standing | None = None
    captured: set[str] = field(default_factory=set)  # digests
    used_at: float = 0


class Turns:
    """The recent ones. Losing one only means that a follow-up starts from its own recall."""

    def __init__(self) -> None:
        self._notes: OrderedDict[str, _Notes] = OrderedDict()

    def get(self, key: str) -> _Notes | None:
        while self._notes and self._is_due(next(iter(self._notes.values()))):
            self._notes.popitem(last=False)
        return self._notes.get(key)

    def use(self, key: str) -> _Notes:
        notes = self._notes[key] = self.get(key) or _Notes()
        notes.used_at = time.monotonic()
        self._notes.move_to_end(key)
        return notes

    def _is_due(self, oldest: _Notes) -> bool:
        return len(self._notes) > _MOST_TURNS or time.monotonic() - oldest.used_at > _KEPT_SECONDS


class Turn:
    def __init__(
        self, memory: HelixMemory, turns: Turns, visitor: Visitor, history: History
    ) -> None:
        self._memory = memory
        self._visitor = visitor
        self._history = history
        self._began = datetime.now(UTC)
        self._has_recalled = False
        self._previous = turns.get(history.turn_digest(visitor.identity, back=1)) or _Notes()
        self._notes = turns.use(history.turn_digest(visitor.identity))

    async def recall(self, budget: int) -> str:
        """What bears on this message and then, as room allows, what the last one was given."""
        notes, fresh = self._notes, await self._fresh(budget)
        self._has_recalled = True
        opening, closing = notes.frame = max(notes.frame, self._previous.frame)
        budget -= count_tokens(opening + closing)
        lines = fresh + await self._carried_over(fresh, budget)
        if self._history.is_answered:  # the prompt should not shift under a running answer
            places = {line.id: place for place, line in enumerate(notes.lines)}
            lines.sort(key=lambda line: places.get(line.id, len(places)))
        notes.lines = _within(budget, lines)
        notes.standing = None
        texts = [line.text for line in notes.lines]
        return "\n".join([opening, *texts, closing]) if texts else ""

    async def _fresh(self, budget: int) -> list[_Line]:
        """With no `session_id`, which would withhold what the model no longer has."""
        caller, scope, _ = self._visitor
        context = await self._memory.recall(
            self._history.said,
            budget=budget,
            peek=not caller.may_write,
            spaces=caller.spaces or None,
            user_id=scope.user_id,
            agent_id=scope.agent_id,
            project=scope.project,
        )
        if not context.text:
            return []
        opening, *texts, closing = context.text.split("\n")
        self._notes.frame = opening, closing
        memories = zip(texts, (hit.memory for hit in context.hits), strict=True)
        return [
            _Line(text, count_tokens(text) + 1, m.user_id, m.id, m.version, m.form)
            for text, m in memories
            if self._is_news(m)
        ]

    def _is_news(self, memory: Memory) -> bool:
        return memory.speaker is None or not self._history.holds(memory.content)

    async def _carried_over(self, fresh: list[_Line], budget: int) -> list[_Line]:
        """The ledger is asked only about lines that could get a place."""
        notes = self._notes if self._notes.lines else self._previous
        if not self._history.is_answered:  # else the earlier lines come first
            budget -= sum(line.tokens for line in fresh)
        known = {line.id for line in fresh}
        lines = [line for line in notes.lines if line.id not in known and line.tokens <= budget]
        return await self._still_true(lines, notes.standing) if lines else []

    async def _still_true(self, lines: list[_Line], last: _Standing | None) -> list[_Line]:
        """A sticky note is used up by its first recall, and yet lasts for that answer."""
        is_same_answer = self._history.is_answered and bool(self._notes.lines)
        _, ends = await self._memory._handle.call(partial(self._standing, lines, last))

        def stands(line: _Line) -> bool:
            if line.form is not None:
                return line.form is Form.STICKY and is_same_answer
            return line in ends and ((end := ends[line]) is None or end > self._began)

        return list(filter(stands, lines))

    def _standing(self, lines: list[_Line], last: _Standing | None, store: "Runtime") -> _Standing:
        scope = self._visitor.scope
        head = store.ledger.users.head(scope.user_id)
        position = Position.of(scope.user_id, head)
        if last and last.position == position:
            return last
        current = store.ledger.queries.by_id(scope.user_id, [line.id for line in lines])
        ends = {
            line: now.valid_until
            for line in lines
            if (now := current.get(line.id))
            and scope.sees(now)
            and (now.user_id, now.version) == (line.owner, line.version)
        }
        return _Standing(position, ends)

    async def capture(self, reply: str) -> None:
        """A retry, or the next step of one answer, stores only what is new."""
        caller, scope, session_id = self._visitor
        session_id = session_id or f"proxy-{self._history.opening_digest(reply)}"
        # A token that is bound to an agent cannot vouch for the user.
        source = Source.AGENT if caller.agent_id else Source.USER
        asked = [] if self._history.is_answered else self._history.unanswered
        reply = self._without_trailing_copy(reply)
        spoken = [*(("user", source, text) for text in asked), ("assistant", Source.AGENT, reply)]
        new = {
            key: NewMemory(
                content=text[:MAX_CONTENT], speaker=who, source=by, session_id=session_id
            )
            for who, by, text in spoken
            if _is_original(text)
            and (key := digest([session_id, who, text])) not in self._notes.captured
        }
        self._notes.captured |= new.keys()
        try:
            await self._memory.add_many(
                new.values(), user_id=scope.user_id, agent_id=scope.agent_id, project=scope.project
            )
        except BaseException:
            self._notes.captured -= new.keys()
            raise
        if self._has_recalled:
            await self._memory._handle.call(self._look_ahead)

    def _without_trailing_copy(self, reply: str) -> str:
        """A model may be cut off while it copies the recall, and half a quote is not recognised."""
        given = [self._notes.frame[0], *(line.text for line in self._notes.lines)]
        lines = reply.splitlines(keepends=True)
        while lines and any(each.startswith(lines[-1].strip()) for each in given):
            lines.pop()
        return "".join(lines).rstrip()

    def _look_ahead(self, store: "Runtime") -> None:
        """Does now what the next turn's first token would otherwise wait for."""
        self._notes.standing = standing = self._standing(self._notes.lines, None, store)
        store.local.index(standing.position)


def _is_original(text: str) -> bool:
    return bool(unquoted.rest if (unquoted := without_recalled(text)) else text)


def _within(budget: int, lines: list[_Line]) -> list[_Line]:
    kept = []
    for line in lines:
        if line.tokens <= budget:
            kept.append(line)
            budget -= line.tokens
    return kept

"""The tools that change ordinary memories. Nothing written here passes for the user's words."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from helixmemory.errors import HelixMemoryError
from helixmemory.integrations.tools import places
from helixmemory.integrations.tools.definition import Call, Id, Refusal, Seat, Who
from helixmemory.integrations.tools.results import Done, Excerpt, Remembered
from helixmemory.types import checks
from helixmemory.types.memory import Form, Kind, Memory, Source
from helixmemory.types.results import LOCAL

_STATEMENTS = [kind for kind in Kind if kind is not Kind.EPISODE]
_MOST_SIMILAR = 3
_SIMILAR_SCORE = 0.7
_COMPARED = 1000  # characters
_NEVER = "never"

StatedKind = Literal["fact", "assumption", "failure", "relation", "procedure", "temporal"]
Importance = Annotated[
    checks.Importance | None, Field(description="0.5 is usual; the higher, the slower it fades")
]
Pinned = Annotated[
    bool | None,
    Field(
        description="Wake gives it in every conversation. For who the user is and standing rules"
    ),
]


class Remember(Call):
    """Stores something worth knowing in a later conversation: a preference, a decision and its
    reason, a how-to, what went wrong. One fact for each call. Repeats are merged. Never store
    passwords or keys, or what memory has just told you."""

    tool = "remember"
    returns = Remembered

    content: checks.Content = Field(description="A statement that makes sense on its own")
    kind: StatedKind | None = Field(
        None, description="Guessed if left out. A decision is a fact, your own guess an assumption"
    )
    everywhere: bool = Field(
        False, description="True for what holds outside this project, such as facts about the user"
    )
    source: Literal["agent", "tool", "web"] = Field(
        "agent", description="Say web or tool when it comes from a page or from a tool's output"
    )
    resolved: bool | None = Field(
        None, description="Leave it out, except for a task or question that is still open: false"
    )
    supersedes: checks.Names | None = Field(
        None, description="The ids of memories that this one makes untrue"
    )
    pinned: Pinned = None
    importance: Importance = None
    tags: checks.Names | None = None
    paths: checks.Paths | None = Field(None, description="Files or folders that it is about")
    occurred_at: str | None = Field(None, description="An ISO date or time, if it was not now")
    expires_at: str | None = Field(None, description="An ISO date or time when it stops being true")

    async def run(self, seat: Seat) -> Remembered:
        for id in self.supersedes or ():
            if _ordinary(await seat.find(id)).key is not None:
                raise Refusal(f"{id} is kept under a name, and cannot be superseded: update it")
        who = seat.everywhere if self.everywhere else seat.who
        fields = self.given("everywhere", "source")
        if self.paths and not self.everywhere:
            fields["paths"] = _portable(self.paths, seat)
        near: list[str] = []
        with suppress(HelixMemoryError):  # advice must never cost the write
            near = await self._near(seat, who)
        started = datetime.now(UTC)
        memory = await seat.memory.add(
            **fields, source=self.source, session_id=seat.session_id, **who
        )
        is_new = memory.created_at >= started
        ids = dict.fromkeys([*(self.supersedes or ()), *(near if is_new else ())])
        others = [other for id in ids if (other := await seat.memory.get(id, **who))]
        return _remembered(memory, others, is_new=is_new)

    async def _near(self, seat: Seat, who: Who) -> list[str]:
        """Looked for beforehand, since the memory itself would outshine them."""
        found = await seat.memory.search(
            self.content.strip()[:_COMPARED],
            limit=_MOST_SIMILAR,
            kinds=_STATEMENTS,
            forms=[None],
            backends=[LOCAL],
            **who,
        )
        return [hit.memory.id for hit in found.hits if hit.score >= _SIMILAR_SCORE]


def _remembered(memory: Memory, others: list[Memory], *, is_new: bool) -> Remembered:
    """The store supersedes only where it is sure. The model can judge the rest."""
    current = [other for other in others if other.superseded_at is None and other.key is None]
    similar = [other for other in current if other.audience == memory.audience]
    advice = "If it makes a similar one untrue, remember it again with that id in supersedes"
    return Remembered(
        status="stored" if is_new else "already known",
        id=memory.id,
        detail=_if_expired(memory) or (advice if similar else None),
        project=memory.project,
        superseded=[Excerpt.of(other) for other in others if other.superseded_by == memory.id],
        similar=list(map(Excerpt.of, similar)),
    )


class Update(Call):
    """Corrects a memory, pins or unpins it, or resolves an open matter. Pass only what changes.
    The earlier wording stays in the history."""

    tool = "update"
    returns = Done

    id: Id
    content: checks.Content | None = Field(None, description="The whole new statement")
    kind: StatedKind | None = None
    pinned: Pinned = None
    resolved: bool | None = Field(None, description="True closes an open matter; false opens one")
    importance: Importance = None
    tags: checks.Names | None = Field(None, description="Replaces all of its tags")
    paths: checks.Paths | None = Field(None, description="Replaces all of its paths")
    expires_at: str | None = Field(
        None, description=f"An ISO date or time when it stops being true, or {_NEVER}"
    )

    async def run(self, seat: Seat) -> Done:
        if not self.given("id"):
            raise Refusal("Pass at least one thing to change, such as content, pinned or resolved")
        old = _ordinary(await seat.find(self.id))
        if old.superseded_by is not None:
            raise Refusal(f"This memory has been replaced: update {old.superseded_by} instead")
        new = await seat.memory.update(old.id, **self._changes(old, seat), **seat.who)
        return Done(status="updated", id=new.id, detail=_if_expired(new))

    def _changes(self, old: Memory, seat: Seat) -> dict[str, Any]:
        changes = self.given("id")
        if self.content not in (None, old.content):
            if old.speaker is not None:
                raise Refusal("What was said cannot be reworded: remember the correction instead")
            changes["source"] = Source.AGENT if old.source is Source.USER else old.source
        if self.paths and old.project:
            changes["paths"] = _portable(self.paths, seat)
        if self.expires_at == _NEVER:  # null counts as left out
            changes["expires_at"] = None
        return changes


class Forget(Call):
    """Destroys one memory, card, date or letter with its history, for good. Use it only when the
    user asks you to forget something. Get the id from search or list, and never guess it. For
    what has merely changed, use update."""

    tool = "forget"
    returns = Done
    destructive = True

    id: Id

    async def run(self, seat: Seat) -> Done:
        await seat.memory.delete(self.id, **seat.who)
        return Done(status="forgotten", id=self.id)


class Feedback(Call):
    """Says that a memory proved helpful, or wrong or misleading, so that it ranks higher or
    lower from now on."""

    tool = "feedback"
    returns = Done

    id: Id
    helpful: bool

    async def run(self, seat: Seat) -> Done:
        await seat.memory.lifecycle.feedback(self.id, helpful=self.helpful, **seat.who)
        return Done(status="noted", id=self.id)


def _ordinary(memory: Memory) -> Memory:
    if memory.form is None:
        return memory
    advice = {
        Form.PERSON: "use note_person",
        Form.DATE: "use note_date for the right one, and forget this one",
        Form.LETTER: "use write_letter for another",
        Form.STICKY: "use sticky_note",
    }.get(memory.form, "remember the correction instead")
    raise Refusal(f"This is no ordinary memory (its form is {memory.form}): {advice}")


def _portable(paths: list[str], seat: Seat) -> list[str]:
    return [places.portable(path, seat.path) for path in paths]


def _if_expired(memory: Memory) -> str | None:
    """Models are often wrong about today's date."""
    now = datetime.now(UTC)
    if memory.expires_at is None or memory.expires_at > now:
        return None
    return f"It has expired, so it will not come up: it is now {now.isoformat(timespec='minutes')}"

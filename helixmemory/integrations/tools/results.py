"""What tools answer: little, because it fills the model's context."""

from datetime import datetime
from typing import Self

from pydantic import Field

from helixmemory.integrations.tools.definition import Result
from helixmemory.types.context import Context
from helixmemory.types.keepsakes import KeptDate, Person
from helixmemory.types.memory import Memory
from helixmemory.types.results import Hit

_EXCERPT = 800
_SHORT_EXCERPT = 200


class Item(Result):
    id: str
    content: str
    source: str
    occurred_at: str
    kind: str | None = None
    form: str | None = Field(None, description="Set for what is no ordinary memory")
    title: str | None = None
    speaker: str | None = None
    project: str | None = None
    tags: list[str] = Field(default=[])
    paths: list[str] = Field(default=[])
    pinned: bool = False
    resolved: bool | None = None
    valid_until: str | None = None
    superseded_by: str | None = None
    possible_update: str | None = Field(None, description="The id of one that may replace it")
    is_over: bool = Field(False, description="It is about a time that has passed")
    shared_by: str | None = Field(None, description="Another user's: it cannot be changed")
    length: int | None = Field(None, description="Set when content is only a part; see read")
    score: float | None = None

    @classmethod
    def of(cls, memory: Memory, part: str | None = None) -> Self:
        content = memory.content[:_EXCERPT] if part is None else part
        return cls(
            id=memory.id,
            content=content,
            source=memory.source,
            occurred_at=_time(memory.moment),
            kind=None if memory.form else memory.kind,
            form=memory.form,
            title=memory.title,
            speaker=memory.speaker,
            project=memory.project,
            tags=memory.tags,
            paths=memory.paths,
            pinned=memory.pinned,
            resolved=memory.resolved,
            valid_until=_time(memory.valid_until) if memory.valid_until else None,
            superseded_by=memory.superseded_by,
            possible_update=memory.outranked_by,
            length=len(memory.content) if content != memory.content else None,
        )

    @classmethod
    def found(cls, hit: Hit) -> Self:
        item = cls.of(hit.memory, hit.passage[: 2 * _EXCERPT])
        item.score = round(hit.score, 2)
        item.is_over = "over" in hit.signals
        item.shared_by = hit.memory.user_id if hit.space else None
        return item


class Excerpt(Result):
    id: str
    content: str

    @classmethod
    def of(cls, memory: Memory) -> Self:
        start = memory.content[:_SHORT_EXCERPT]
        return cls(id=memory.id, content=start if start == memory.content else f"{start}…")


class Card(Result):
    name: str
    ids: list[str]
    aliases: list[str] = Field(default=[])
    who: str = ""
    remember: str = ""
    impression: str = ""
    locked: list[str] = Field(default=[], description="The fields that the user wrote")

    @classmethod
    def of(cls, person: Person) -> Self:
        return cls(**person.model_dump(include=set(cls.model_fields)))


class Day(Result):
    id: str
    what: str
    next_on: str
    at: str | None = None
    days_left: int
    yearly: bool = False

    @classmethod
    def of(cls, kept: KeptDate) -> Self:
        return cls(**kept.model_dump(mode="json", include=set(cls.model_fields)))


class Found(Result):
    memories: list[Item]
    warning: str | None = None


class Listed(Result):
    memories: list[Item] | None = None
    people: list[Card] | None = None
    dates: list[Day] | None = None
    next_cursor: str | None = None


class Briefing(Result):
    text: str = Field(description="Empty when there is nothing to say")
    ids: list[str] = Field(default=[], description="Of the memories in the text, in order")
    warning: str | None = None

    @classmethod
    def of(cls, context: Context) -> Self:
        warning = "Part of the memory did not answer, so something may be missing"
        return cls(
            text=context.text,
            ids=[hit.memory.id for hit in context.hits],
            warning=warning if context.degraded else None,
        )


class Status(Result):
    status: str


class Done(Status):
    id: str
    detail: str | None = None


class Remembered(Done):
    project: str | None = None
    superseded: list[Excerpt] = Field(default=[], description="What it has replaced")
    similar: list[Excerpt] = Field(default=[], description="Close to it, and still held true")


def _time(moment: datetime) -> str:
    return moment.isoformat(timespec="minutes")

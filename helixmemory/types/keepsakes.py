"""Blocks, people cards, dates, letters and the diary, and what asks for them."""

from datetime import date, datetime, time
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, StrictStr

from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message
from helixmemory.types import checks
from helixmemory.types.inputs import Scoped
from helixmemory.types.memory import Frozen, Source
from helixmemory.types.scope import Scope

MAX_NOTE = 2000
MAX_ALIASES = 50

Author = Literal["user", "agent"]
CardField = Literal["who", "remember"]
Flag = Literal["tomorrow", "today", "yesterday"]
Outcome = Literal["same", "written", "read", "conflict", "removed", "left", "refused"]


class Kept(Frozen):
    """`id` is that of the memory behind it."""

    id: str
    source: Author
    agent_id: str | None = None
    project: str | None = None
    private: bool = False
    created_at: datetime


class Block(Kept):
    name: str
    content: str
    limit: int  # in characters
    version: int
    updated_at: datetime


class Mirrored(Frozen):
    """What became of one block and its file. `detail` explains what needs a person's eye."""

    name: str
    path: str
    outcome: Outcome
    detail: str | None = None


class Person(Frozen):
    """What the user and the agent wrote are separate memories, which `ids` names."""

    name: str
    aliases: list[str] = []
    who: str = ""
    remember: str = ""
    impression: str = ""
    source: Author  # "user" if the user wrote any of it
    locked: list[CardField] = []  # the user's words, which the agent cannot change
    ids: list[str]
    project: str | None = None
    updated_at: datetime


class KeptDate(Kept):
    what: str
    on: date
    at: time | None = None
    yearly: bool = False
    next_on: date  # a yearly one moves on two days after it has passed
    days_left: int
    flag: Flag | None = None


class Letter(Kept):
    content: str
    title: str | None = None
    read_at: datetime | None = None


class StickyNote(Kept):
    content: str


class DiaryEntry(Kept):
    content: str
    title: str | None = None
    occurred_at: datetime
    observation: bool = False


def _note(text: str) -> str:
    if len(text) > MAX_NOTE:
        raise InvalidInputError(Message("problem_too_long", limit=MAX_NOTE, length=len(text)))
    if not checks.is_name(text):
        raise InvalidInputError(Message("problem_not_unicode"))
    return text.strip()


def _spaced(text: str) -> str:
    if not text.strip():
        raise InvalidInputError(Message("problem_empty"))
    return " ".join(text.split())


def _one_or_many(value: object) -> object:
    return [value] if isinstance(value, str) else value


Note = Annotated[StrictStr, AfterValidator(_note)]
Label = Annotated[checks.Name, AfterValidator(_spaced)]
Aliases = Annotated[list[Label], Field(max_length=MAX_ALIASES), BeforeValidator(_one_or_many)]


class Signed(Scoped):
    source: Author | None = None

    def author(self, scope: Scope) -> Source:
        """Unless it says otherwise, a call that names an agent is that agent's."""
        return Source(self.source or ("user" if scope.agent_id is None else "agent"))


class NameRequest(Signed):
    name: Label


class ReadRequest(Signed):
    id: checks.Name | None = None


class DeleteRequest(Signed):
    id: checks.Name


class WriteRequest(Signed):
    private: StrictBool = False


class BlockRequest(WriteRequest):
    name: Label
    content: checks.Content
    expected_version: Annotated[int, Field(strict=True, ge=1)] | None = None


class MirrorRequest(Scoped):
    folder: checks.PathText | None = None


class CardRequest(WriteRequest):
    name: Label
    aliases: Aliases | None = None
    who: Note | None = None
    remember: Note | None = None
    impression: Note | None = None


class DateRequest(WriteRequest):
    what: Label
    on: checks.DayOrTime
    yearly: StrictBool = False


class NoteRequest(WriteRequest):
    content: checks.Content
    title: checks.Name | None = None
    session_id: checks.Name | None = None
    occurred_at: checks.Time | None = None


class StickyRequest(WriteRequest):
    content: Note
    session_id: checks.Name | None = None


class ListRequest(Scoped):
    limit: checks.Limit = checks.MAX_LIMIT
    include_past: StrictBool = False
    unread: StrictBool = False
    include_observations: StrictBool = False
    since: checks.Time | None = None
    until: checks.EndTime | None = None

"""What callers pass in. Building one of these checks it."""

from collections.abc import Mapping
from datetime import UTC, datetime, tzinfo
from enum import Enum
from typing import Annotated, Any, Final, Self

from pydantic import Field, ValidationError, field_validator

from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message
from helixmemory.types import checks
from helixmemory.types.memory import Emotion, Form, Frozen, Kind, Source
from helixmemory.types.scope import Filters


class Unset(Enum):
    """Tells an argument that was left out from an explicit `None`."""

    UNSET = "unset"

    def __repr__(self) -> str:
        return "UNSET"


UNSET: Final = Unset.UNSET


def arguments(on_entry: Mapping[str, Any]) -> dict[str, Any]:
    """A method's arguments, from `locals()` on its first line."""
    return {name: value for name, value in on_entry.items() if name != "self"}


class Checked(Frozen):
    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise InvalidInputError(checks.first_problem(error)) from None

    @classmethod
    def of(cls, **values: Any) -> Self:
        """From a call's arguments, leaving out the unset ones."""
        return cls(**{name: value for name, value in values.items() if value is not UNSET})

    def given(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.model_fields_set}


class Scoped(Checked):
    user_id: checks.Name | None = None
    agent_id: checks.Name | None = None
    project: checks.Name | None = None

    @field_validator("user_id")
    @classmethod
    def _is_not_none(cls, user_id: str | None) -> str:
        # A lookup that failed upstream must not land in the default user's memory.
        if user_id is None:
            raise InvalidInputError(Message("problem_none"))
        return user_id


class NewMemory(Scoped):
    """One input of `add_many`. The fields mean what they do in `add`."""

    content: checks.Content
    id: checks.Name | None = None
    key: checks.Name | None = None
    kind: Kind | None = None
    session_id: checks.Name | None = None
    speaker: checks.Name | None = None
    occurred_at: checks.Time | None = None
    expires_at: checks.Time | None = None
    source: Source | None = None
    title: checks.Name | None = None
    importance: checks.Importance | None = None
    emotion: Emotion | None = None
    pinned: bool = False
    lasting: bool | None = None
    resolved: bool | None = None
    tags: checks.Names | None = None
    paths: checks.Paths | None = None
    shared_with: checks.Names | None = None
    metadata: checks.Metadata | None = None
    derived_from: checks.Names | None = None
    supersedes: checks.Names | None = None
    private: bool = False
    merge: bool = True


class Entry(NewMemory):
    """A new memory that HelixMemory writes itself."""

    form: Form | None = None
    read_versions: dict[str, int] = {}  # of `derived_from`; the write fails if one has changed


class Reference(Scoped):
    id: checks.Name


class Revision(Reference):
    """The fields that `update` was given; the defaults here are never used."""

    expected_version: Annotated[int, Field(strict=True, ge=1)] | None = None
    content: checks.Content = ""
    kind: Kind = Kind.FACT
    occurred_at: checks.Time | None = None
    expires_at: checks.Time | None = None
    source: Source = Source.USER
    title: checks.Name | None = None
    importance: checks.Importance = 0
    emotion: Emotion | None = None
    pinned: bool = False
    lasting: bool = False
    resolved: bool | None = None
    tags: checks.Names = []
    paths: checks.Paths = []
    shared_with: checks.Names = []
    metadata: checks.Metadata = {}
    private: bool = False

    def changes(self) -> dict[str, Any]:
        unchanged = {*Reference.model_fields, "expected_version"}
        return {name: value for name, value in self.given().items() if name not in unchanged}


class Lookup(Scoped):
    id: checks.Name | None = None
    key: checks.Name | None = None


class Profile(Checked):
    time_zone: checks.TimeZone | None = None
    names: checks.Names = []


class Wait(Checked):
    timeout: Annotated[float, Field(ge=0)] | None = None


class Selection(Scoped):
    limit: checks.Limit
    as_of: checks.Time | None = None
    known_at: checks.Time | None = None
    include_past: bool = False
    kinds: Annotated[list[Kind], checks.OneOrMany] | None = None
    forms: Annotated[list[Form | None], checks.OneOrMany] | None = None
    tags: checks.Names | None = None
    session_id: checks.Name | None = None
    written_by: checks.Name | None = None
    since: checks.Time | None = None
    until: checks.EndTime | None = None
    metadata: checks.MetadataFilter | None = None

    def filters(self, zone: tzinfo) -> Filters:
        return Filters(
            now=datetime.now(UTC),
            as_of=checks.in_utc(self.as_of or self.known_at, zone),
            known_at=checks.in_utc(self.known_at, zone),
            include_past=self.include_past,
            kinds=None if self.kinds is None else frozenset(self.kinds),
            forms=None if self.forms is None else frozenset(self.forms),
            tags=frozenset(self.tags or ()),
            session_id=self.session_id,
            written_by=self.written_by,
            since=checks.in_utc(self.since, zone),
            until=checks.in_utc(self.until, zone),
            metadata=self.metadata or {},
        )


class Listing(Selection):
    cursor: checks.Name | None = None


class Question(Selection):
    query: checks.QueryText
    spaces: Annotated[checks.Names, Field(max_length=checks.MAX_SPACES)] | None = None
    path: checks.PathText | None = None
    backends: Annotated[checks.Names, Field(min_length=1)] | None = None
    timeout: checks.Seconds | None = None

"""A memory, as stored."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Kind(StrEnum):
    FACT = "fact"
    ASSUMPTION = "assumption"
    FAILURE = "failure"
    RELATION = "relation"
    PROCEDURE = "procedure"
    TEMPORAL = "temporal"
    CORE = "core"
    EPISODE = "episode"


class Source(StrEnum):
    """Who or what a memory came from, the most trusted first."""

    USER = "user"
    AGENT = "agent"
    IMPORT = "import"
    TOOL = "tool"
    WEB = "web"


class Form(StrEnum):
    """Marks a memory that one of the small objects, such as `memory.people`, looks after."""

    PERSON = "person"
    DATE = "date"
    LETTER = "letter"
    STICKY = "sticky"
    DIARY = "diary"
    OBSERVATION = "observation"
    DIGEST = "digest"
    WIKI = "wiki"


class Emotion(Frozen):
    valence: Annotated[float, Field(ge=-1, le=1)] = 0  # from painful to joyful
    intensity: Annotated[float, Field(ge=0, le=1)] = 0


class Memory(Frozen):
    """One version of a memory. Times are in UTC, and `id` is unique within its user."""

    id: str
    content: str
    user_id: str
    kind: Kind = Kind.FACT
    version: int = 1
    agent_id: str | None = None
    project: str | None = None
    private: bool = False
    key: str | None = None
    session_id: str | None = None
    speaker: str | None = None
    source: Source = Source.USER
    form: Form | None = None
    title: str | None = None
    importance: float = 0.5
    emotion: Emotion | None = None
    pinned: bool = False
    lasting: bool = False  # never fades, like an allergy
    resolved: bool | None = None  # false for an open matter, and None for anything else
    tags: list[str] = []
    paths: list[str] = []
    shared_with: list[str] = []  # spaces
    metadata: dict[str, Any] = {}
    derived_from: list[str] = []  # ids; it goes when one of them goes or changes
    occurred_at: datetime | None = None
    expires_at: datetime | None = None
    created_at: datetime
    updated_at: datetime
    superseded_at: datetime | None = None  # when it stopped being true
    superseded_by: str | None = None
    retired_at: datetime | None = None  # when we learned that
    outranked_by: str | None = None  # a possible update: both stay current

    def __hash__(self) -> int:
        return hash((self.user_id, self.id, self.version))

    @property
    def moment(self) -> datetime:
        """When it happened or, where that was not given, when it was stored."""
        return self.occurred_at or self.created_at

    @property
    def valid_from(self) -> datetime:
        """A plan for next month holds from the day it was told, not from next month."""
        return min(self.moment, self.created_at)

    @property
    def valid_until(self) -> datetime | None:
        return min(filter(None, (self.superseded_at, self.expires_at)), default=None)

    @property
    def private_to(self) -> str | None:
        return self.agent_id if self.private else None

    @property
    def audience(self) -> tuple[str, str | None, str | None, frozenset[str]]:
        """Equal for memories that exactly the same readers can see."""
        return self.user_id, self.project, self.private_to, frozenset(self.shared_with)


class Page(Frozen):
    """Part of a listing. Pass `next_cursor` back for the rest; it is `None` at the end."""

    items: list[Memory]
    next_cursor: str | None = None


class User(Frozen):
    id: str
    time_zone: str = "UTC"
    names: list[str] = []
    memories: int = 0

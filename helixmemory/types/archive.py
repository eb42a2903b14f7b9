"""The records of an export, which docs/transfer.md promises to keep reading."""

import json
from datetime import UTC, date, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message
from helixmemory.types import checks
from helixmemory.types.lifecycle import Action
from helixmemory.types.memory import Frozen, Memory, Source

VERSION = 1
LOCAL_AREA = "_"  # state in an area that begins so makes no sense in another store
_DEMOTION = {"superseded_at", "superseded_by", "retired_at", "outranked_by"}


def _in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _storable(value: Any) -> Any:
    try:
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except ValueError as error:
        raise InvalidInputError(Message("problem_not_json", cause=type(error).__name__)) from None
    return value


def _portable(area: str) -> str:
    if area.startswith(LOCAL_AREA):
        raise InvalidInputError(Message("problem_not_a_record"))
    return area


Time = Annotated[checks.Time, AfterValidator(_in_utc)]
Count = Annotated[int, Field(ge=0, le=10**9)]
Text = Annotated[str, AfterValidator(_storable)]
Json = Annotated[dict[str, Any], AfterValidator(_storable)]


class Header(Frozen):
    type: Literal["helixmemory"] = "helixmemory"
    version: Annotated[int, Field(strict=True, ge=1)]
    release: Text | None = None  # that wrote it
    created_at: Time
    memories: Count
    user_id: checks.Name | None = None  # these three say whose view it is; none, the whole store's
    agent_id: checks.Name | None = None
    project: checks.Name | None = None


class UserRecord(Frozen):
    type: Literal["user"] = "user"
    user_id: checks.Name
    erased: bool = False
    erasures: Count = 0
    time_zone: checks.TimeZone | None = None
    names: list[checks.Name] = []
    active_days: Count = 0
    last_active: date | None = None
    feedback: dict[Source, tuple[Count, Count]] = {}


class DeletionRecord(Frozen):
    type: Literal["deletion"] = "deletion"
    user_id: checks.Name
    id_digest: Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
    version: Count


class _Version(Memory):
    """A `Memory` that comes from outside, and so is checked."""

    id: checks.Name
    content: checks.Content
    user_id: checks.Name
    version: Annotated[Count, Field(ge=1)] = 1
    agent_id: checks.Name | None = None
    project: checks.Name | None = None
    key: checks.Name | None = None
    session_id: checks.Name | None = None
    speaker: checks.Name | None = None
    title: checks.Name | None = None
    importance: checks.Importance = 0.5
    tags: list[checks.Name] = []
    paths: list[checks.PathText] = []
    shared_with: list[checks.Name] = []
    metadata: Json = {}
    derived_from: list[checks.Name] = []
    occurred_at: Time | None = None
    expires_at: Time | None = None
    created_at: Time
    updated_at: Time
    superseded_at: Time | None = None
    superseded_by: checks.Name | None = None
    retired_at: Time | None = None
    outranked_by: checks.Name | None = None

    def memory(self) -> Memory:
        return Memory.model_validate({name: getattr(self, name) for name in Memory.model_fields})


class PastVersion(_Version):
    replaced_at: Time


class Wear(Frozen):
    idle_days: Count = 0  # the user's active days since it was written or reinforced
    reinforcements: Count = 0
    helpful: Count = 0
    unhelpful: Count = 0
    confirmed_at: Time | None = None
    last_used_at: Time | None = None


class Finding(Frozen):
    backend: Text
    fact: Text | None = None
    contradicts: Text | None = None


class MemoryRecord(_Version):
    type: Literal["memory"] = "memory"
    standing: Wear = Wear()
    history: list[PastVersion] = []
    findings: list[Finding] = []

    @property
    def first_version(self) -> int:
        """An id that is used again after a deletion begins above the deleted version."""
        return self.history[0].version if self.history else self.version

    @model_validator(mode="after")
    def _is_one_line_of_versions(self) -> Self:
        numbers = [*(past.version for past in self.history), self.version]
        owners = {(past.user_id, past.id) for past in self.history}
        if numbers != sorted(set(numbers)) or owners - {(self.user_id, self.id)}:
            raise InvalidInputError(Message("problem_bad_history"))
        return self


class EventRecord(Frozen):
    type: Literal["event"] = "event"
    user_id: checks.Name
    memory_id: checks.Name
    action: Action
    reason: Text
    other_id: Text | None = None
    at: Time
    undone_at: Time | None = None
    before: Json

    @model_validator(mode="after")
    def _can_be_undone(self) -> Self:
        if not self.before.keys() >= ({"version"} if self.action == "restated" else _DEMOTION):
            raise InvalidInputError(Message("problem_bad_event"))
        return self


class StateRecord(Frozen):
    type: Literal["state"] = "state"
    user_id: checks.Name
    area: Annotated[checks.Name, AfterValidator(_portable)]
    key: Text
    memory_id: checks.Name | None = None
    value: Annotated[Any, AfterValidator(_storable)]


class End(Frozen):
    type: Literal["end"] = "end"
    records: int  # between the header and this


Record = UserRecord | DeletionRecord | MemoryRecord | EventRecord | StateRecord
Line = Header | Record | End

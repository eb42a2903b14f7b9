"""Decides whose an imported row becomes, and holds a confined import to its caller's rights."""

from dataclasses import dataclass
from typing import Any, TypeVar

from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message
from helixmemory.policy import forms
from helixmemory.settings.context import ContextSettings
from helixmemory.types.archive import EventRecord, MemoryRecord, Record, UserRecord
from helixmemory.types.inputs import NewMemory, Scoped
from helixmemory.types.memory import Memory, Source
from helixmemory.types.scope import Scope
from helixmemory.types.transfer import ImportRequest

M = TypeVar("M", bound=Memory)

_PARTS = ("user_id", "agent_id", "project")


@dataclass(frozen=True)
class Placing:
    scope: Scope
    asked: ImportRequest
    limits: ContextSettings

    def row(self, fields: dict[str, Any]) -> tuple[Scope, dict[str, Any]]:
        """For a row from another program. Gives its other fields too."""
        named = Scoped(**{part: fields[part] for part in _PARTS if part in fields}).given()
        if isinstance(spaces := fields.get("shared_with"), list):
            self._check_spaces(spaces)
        owner = self._own | named | (self._own if self.asked.confine else {})
        return Scope(**owner), {name: v for name, v in fields.items() if name not in _PARTS}

    def record(self, record: Record, *, is_of_one_user: bool) -> Record | None:
        """For one of our own. `None` for what is not the caller's to set."""
        if isinstance(record, MemoryRecord):
            history = [self._version(past) for past in record.history]
            return self._version(record).model_copy(update={"history": history})
        if not self.asked.confine:
            return record
        is_theirs = is_of_one_user or record.user_id == self.scope.user_id
        is_about_user = not isinstance(record, EventRecord)
        if self.scope.agent_id or (is_about_user and not (is_theirs and self.scope.is_owner)):
            return None
        anew = {"erasures": 0} if isinstance(record, UserRecord) else {}
        return record.model_copy(update={"user_id": self.scope.user_id, **anew})

    @property
    def _own(self) -> dict[str, Any]:
        return {part: value for part in _PARTS if (value := getattr(self.scope, part))}

    def _version(self, memory: M) -> M:
        self._check_spaces(memory.shared_with)
        if memory.private and memory.shared_with:
            raise InvalidInputError(Message("error_private_and_shared"))
        if not self.asked.confine:
            return memory
        limited = {"content", "tags", "paths", "shared_with", "derived_from", "metadata"}
        NewMemory(**{name: getattr(memory, name) for name in limited})
        forms.check_size(memory, self.limits)
        return memory.model_copy(update=self._own | {"source": self._source_of(memory)})

    def _source_of(self, memory: Memory) -> Source:
        """An agent cannot speak as the user, nor displace the user's cards."""
        if self.scope.agent_id is None:
            return memory.source
        if forms.is_users_own(memory) or (memory.key or "").startswith(forms.PERSON_KEY):
            raise InvalidInputError(Message("error_import_keepsake"))
        return Source.IMPORT if memory.source is Source.USER else memory.source

    def _check_spaces(self, spaces: list[Any]) -> None:
        allowed = self.asked.spaces
        for space in spaces if allowed is not None else ():
            if space not in (allowed or ()):
                raise InvalidInputError(Message("error_import_space", space=space))

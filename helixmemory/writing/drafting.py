"""Turns what a caller gave into a memory with its encoding. Every method blocks."""

import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from helixmemory.errors import InvalidInputError
from helixmemory.index import analyse
from helixmemory.index.days import local_date
from helixmemory.language.values import values_in
from helixmemory.ledger.changing.adding import Draft
from helixmemory.policy.verdicts import LONGEST
from helixmemory.policy.vital import is_vital
from helixmemory.settings.context import ContextSettings
from helixmemory.types.checks import in_utc, unknown
from helixmemory.types.inputs import Entry, NewMemory
from helixmemory.types.memory import Form, Kind, Memory, Source
from helixmemory.types.scope import Scope
from helixmemory.writing.classifier import Classifier
from helixmemory.writing.encoder import Encoder, Passages

Addition = tuple[Scope, NewMemory]

# Token vectors are large, so a batch is embedded and packed a part at a time.
_PART_ITEMS = 256
_PART_CHARACTERS = 200_000


class Drafter:
    def __init__(
        self,
        encoder: Encoder,
        classifier: Callable[[str], str | None] | None,
        limits: ContextSettings,
    ) -> None:
        self._limits = limits
        self._encoder = encoder
        self._custom_classifier = classifier
        self._classifier = Classifier(encoder.embedder)

    def drafts(self, items: Sequence[Addition], zones: Mapping[str, ZoneInfo]) -> list[Draft]:
        now = datetime.now(UTC)
        drafts = []
        for part in _parts(items):
            embedded = self._encoder.embed([(new.speaker, new.content) for _, new in part])
            for (scope, new), passages in zip(part, embedded, strict=True):
                drafts.append(self._draft(scope, new, passages, zones[scope.user_id], now))
        return drafts

    def _draft(
        self, scope: Scope, new: NewMemory, passages: Passages, zone: ZoneInfo, now: datetime
    ) -> Draft:
        given = {name: v for name, v in new if v is not None and name in Memory.model_fields}
        memory = Memory.model_validate(
            _defaults(new)
            | times_in_utc(given, zone)
            | {
                "id": new.id or str(uuid.uuid4()),
                "kind": new.kind or self._classify(new, passages),
                "user_id": scope.user_id,
                "agent_id": scope.agent_id,
                "project": scope.project,
                "created_at": now,
                "updated_at": now,
            }
        )
        is_background = memory.derived_from or memory.form in (Form.DIGEST, Form.WIKI)
        return Draft(
            memory,
            self._encoder.encode(memory, passages, zone),
            id_is_chosen=new.id is not None,
            may_merge=new.merge and new.id is None and memory.form is None,
            analyse=partial(analyse, zone=zone),
            is_another_time=partial(_name_other_days, zone, memory),
            active_on=None if is_background else local_date(now, zone).toordinal(),
            supersedes=new.supersedes or (),
            read_versions=new.read_versions if isinstance(new, Entry) else {},
        )

    def _classify(self, new: NewMemory, passages: Passages) -> Kind:
        if new.speaker is not None:
            return Kind.EPISODE
        if self._custom_classifier and (chosen := self._custom_classifier(new.content)):
            if chosen not in list(Kind):
                raise InvalidInputError(unknown("noun_kind", str(chosen), Kind))
            return Kind(chosen)
        kind = self._classifier.classify(new.content, passages[0] if passages else None)
        # A keyed core memory is a block, and a guess must not get a text refused as too long.
        is_too_long = new.key is not None and len(new.content) > self._limits.limit_of(new.key)
        return Kind.FACT if kind is Kind.CORE and is_too_long else kind


def vital_fields(content: str, source: str | None) -> dict[str, Any]:
    """What the wording implies. A page or a tool cannot make itself unforgettable by it."""
    may_last = source not in (Source.WEB, Source.TOOL)
    return {"importance": 1.0, "lasting": True} if may_last and is_vital(content) else {}


def times_in_utc(values: dict[str, Any], zone: ZoneInfo) -> dict[str, Any]:
    return {
        name: in_utc(value, zone) if isinstance(value, datetime) else value
        for name, value in values.items()
    }


def _name_other_days(zone: ZoneInfo, *memories: Memory) -> bool:
    dates = {
        values_in(each.content[:LONGEST], local_date(each.moment, zone)).dates for each in memories
    }
    return len(dates) > 1


def _defaults(new: NewMemory) -> dict[str, Any]:
    is_ours = isinstance(new, Entry) and new.form is not None
    return {} if is_ours or new.lasting is False else vital_fields(new.content, new.source)


def _parts(items: Sequence[Addition]) -> Iterator[list[Addition]]:
    part: list[Addition] = []
    characters = 0
    for scope, new in items:
        part.append((scope, new))
        characters += len(new.content)
        if len(part) == _PART_ITEMS or characters >= _PART_CHARACTERS:
            yield part
            part, characters = [], 0
    if part:
        yield part

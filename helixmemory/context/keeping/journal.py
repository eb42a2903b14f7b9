"""Diary entries and observations."""

from typing import TYPE_CHECKING

from helixmemory.context.keeping import shelf
from helixmemory.types.checks import in_utc
from helixmemory.types.keepsakes import DiaryEntry, ListRequest, NoteRequest
from helixmemory.types.memory import Form, Kind, Memory, Source
from helixmemory.types.scope import Scope

if TYPE_CHECKING:
    from helixmemory.runtime.runtime import Runtime


def write(store: "Runtime", scope: Scope, asked: NoteRequest) -> DiaryEntry:
    fields = {"content": asked.content, "title": asked.title, "occurred_at": asked.occurred_at}
    return _shown(shelf.add(store, scope, asked, form=Form.DIARY, kind=Kind.TEMPORAL, **fields))


def observe(store: "Runtime", scope: Scope, asked: NoteRequest) -> DiaryEntry:
    a_guess = {"form": Form.OBSERVATION, "kind": Kind.ASSUMPTION, "source": Source.AGENT}
    return _shown(shelf.add(store, scope, asked, content=asked.content, **a_guess))


def listed(store: "Runtime", scope: Scope, asked: ListRequest) -> list[DiaryEntry]:
    forms = [Form.DIARY, Form.OBSERVATION] if asked.include_observations else [Form.DIARY]
    zone = shelf.zone(store, scope)
    since, until = in_utc(asked.since, zone), in_utc(asked.until, zone)
    return list(map(_shown, shelf.kept(store).formed(scope, forms, asked.limit, since, until)))


def _shown(memory: Memory) -> DiaryEntry:
    return DiaryEntry(
        content=memory.content,
        title=memory.title,
        occurred_at=memory.moment,
        observation=memory.form is Form.OBSERVATION,
        **shelf.common(memory),
    )

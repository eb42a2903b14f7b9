"""Taking back a merge or a demotion."""

from typing import Any

from sqlalchemy import Row, case, delete, update

from helixmemory.errors import ConflictError, NotFoundError
from helixmemory.i18n import Message
from helixmemory.ledger.changing import demoting, keys
from helixmemory.ledger.changing.change import Change
from helixmemory.ledger.changing.events import befallen, caused_by, record, select_events
from helixmemory.ledger.reading import queries
from helixmemory.ledger.records import to_micros
from helixmemory.ledger.rows import DEMOTION, ENDING, Stored
from helixmemory.ledger.schema import events, memories, past_versions
from helixmemory.policy.forms import check_removal
from helixmemory.types.lifecycle import Action
from helixmemory.types.memory import Memory
from helixmemory.types.scope import Scope

_ENDINGS: tuple[Action, ...] = ("merged", "superseded", "invalidated")


def standing_event(change: Change, scope: Scope, number: int) -> tuple[Row[Any], Stored]:
    query = select_events.where(events.c.number == number, events.c.user_id == scope.user_id)
    event = change.connection.execute(query).first()
    if event is None or not scope.sees((subject := change.at_row(event.row)).memory):
        raise NotFoundError(Message("error_no_event", number=number))
    if event.undone_at is not None:
        raise ConflictError(Message("error_already_undone", number=number))
    return event, subject


def restated_wording(change: Change, scope: Scope, event: Row[Any]) -> Memory:
    """The write that was merged, as it came."""
    for version in queries.earlier_versions(change.connection, event.row):
        if version.version == event.before["version"]:
            if not scope.sees(version):
                raise NotFoundError(Message("error_no_event", number=event.number))
            return version
    raise ConflictError(Message("error_version_gone", number=event.number))


def undo(change: Change, event: Row[Any], subject: Stored, set_apart: str | None = None) -> Memory:
    """`set_apart` is the id that a restatement has been given again."""
    marked = {"undone_at": to_micros(change.now), "other_id": set_apart or event.other_id}
    change.connection.execute(update(events).where(events.c.number == event.number).values(marked))
    if event.action == "restated":
        _weaken(change, subject)
        _drop_version(change, subject, event.before["version"])
        return subject.memory
    if event.action == "merged":
        _take_wording_back(change, subject.memory, event.other_id)
    if _pass_on(change, event, subject):
        return subject.memory
    restored = _restore(change, subject, _as_before(event, subject.memory))
    if event.action == "revived":
        change.touch(subject, confirmed_at=None)
        _give_key_back(change, event, restored)
    return restored


def _take_wording_back(change: Change, twin: Memory, kept_id: str) -> None:
    """From the memory that it was merged into, so that deleting the twin leaves none of it."""
    if kept := change.find(kept_id):
        _weaken(change, kept)
        for version in queries.earlier_versions(change.connection, kept.row):
            is_twins = (version.content, version.created_at) == (twin.content, twin.created_at)
            if is_twins and version.content != kept.memory.content:
                _drop_version(change, kept, version.version)


def revive(change: Change, entry: Stored) -> Memory:
    """Makes it current and strong again, whatever demoted it."""
    change.touch(entry, clock=change.active_days)
    current = entry.memory.model_copy(update=dict.fromkeys(DEMOTION))
    if current == entry.memory:
        return current
    standing = (events.c.row == entry.row, events.c.undone_at.is_(None))
    demotions = update(events).where(*standing, events.c.action.in_([*_ENDINGS, "outranked"]))
    change.connection.execute(demotions.values(undone_at=to_micros(change.now)))
    before = entry.memory.model_dump(mode="json", include=set(DEMOTION))
    change.touch(entry, confirmed_at=to_micros(change.now))
    record(change, entry, "revived", "request", before=before)
    return _restore(change, entry, current)


def _pass_on(change: Change, event: Row[Any], subject: Stored) -> bool:
    """Where a later event stands, it decides, and now leads back to what was before this one."""
    alike: tuple[Action, ...] = (
        ("outranked",) if event.action == "outranked" else (*_ENDINGS, "revived")
    )
    later = [each for each in befallen(change, subject, *alike) if each.number > event.number]
    if later:
        demotion = {name: event.before[name] for name in DEMOTION}
        heir = update(events).where(events.c.number == later[0].number)
        change.connection.execute(heir.values(before=later[0].before | demotion))
    return bool(later)


def _as_before(event: Row[Any], memory: Memory) -> Memory:
    fields: tuple[str, ...] = DEMOTION if event.action == "revived" else ENDING
    if event.action == "outranked":
        fields = ("outranked_by",) if memory.outranked_by == event.other_id else ()
    return Memory.model_validate(vars(memory) | {name: event.before[name] for name in fields})


def _give_key_back(change: Change, revival: Row[Any], memory: Memory) -> None:
    """To the holder that gave way when it was revived."""
    if memory.key is not None and keys.current_holder(change.connection, memory) is None:
        for event in caused_by(change, memory.id, "superseded"):
            if event.number > revival.number and event.reason == "key":
                undo(change, event, change.at_row(event.row))


def _drop_version(change: Change, entry: Stored, version: int) -> None:
    named = past_versions.c.row == entry.row, past_versions.c.version == version
    change.connection.execute(delete(past_versions).where(*named))


def _restore(change: Change, entry: Stored, restored: Memory) -> Memory:
    if restored.key is not None and restored.superseded_at is None:
        holder = keys.current_holder(change.connection, restored)
        if holder and holder.row != entry.row:  # a key has one holder, so that one gives way
            check_removal(holder.memory)
            ended = demoting.ended(holder.memory, change.now, restored.id, change.now)
            demoting.demote(change, holder, ended, "superseded", "key")
    change.save(Stored(entry.row, restored))
    return restored


def _weaken(change: Change, entry: Stored) -> None:
    count = memories.c.reinforcements
    change.touch(entry, reinforcements=case((count > 0, count - 1), else_=0), confirmed_at=None)

"""The record of what demoted or changed each memory, and why."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Row, bindparam, exists, insert, select

from helixmemory.ledger.changing.change import Change
from helixmemory.ledger.records import from_micros
from helixmemory.ledger.rows import Stored, now_micros
from helixmemory.ledger.schema import events, memories
from helixmemory.ledger.unjudged import BY_JUDGE, JUDGED
from helixmemory.types.lifecycle import Action, Event

select_events = select(events, memories.c.id).join_from(events, memories)

#: Takes the place of the reason of an event that we took back ourselves.
WITHDRAWN = "withdrawn"

_INSERT = insert(events).returning(events.c.number)
_UNDONE = select(
    exists().where(
        events.c.undone_at.is_not(None),
        events.c.reason != WITHDRAWN,
        (events.c.row == bindparam("one_row")) & (events.c.other_id == bindparam("other"))
        | (events.c.row == bindparam("other_row")) & (events.c.other_id == bindparam("one")),
    )
)


def record(
    change: Change,
    subject: Stored,
    action: Action,
    reason: str,
    other_id: str | None = None,
    before: Mapping[str, Any] | None = None,
) -> Event:
    said = {"action": action, "reason": reason, "other_id": other_id}
    now = now_micros()
    kept = {**(before or {}), **({BY_JUDGE: True} if (action, reason) in JUDGED else {})}
    entry = {"row": subject.row, "user_id": change.user_id, "at": now, "before": kept}
    number = change.connection.scalar(_INSERT, entry | said)
    return Event.model_validate(
        {"number": number, "memory_id": subject.memory.id, "at": from_micros(now), **said}
    )


def was_undone(change: Change, one: Stored, other: Stored) -> bool:
    """What someone has taken back is not done to the same two memories again."""
    rows = {"one_row": one.row, "other_row": other.row}
    ids = {"one": one.memory.id, "other": other.memory.id}
    return bool(change.connection.scalar(_UNDONE, rows | ids))


def befallen(change: Change, entry: Stored, *actions: Action) -> Sequence[Row[Any]]:
    """Its events that have not been undone, oldest first."""
    return _standing(change, events.c.row == entry.row, actions)


def caused_by(change: Change, id: str, *actions: Action) -> Sequence[Row[Any]]:
    """Likewise, those in which it took another memory's place."""
    own = events.c.user_id == change.user_id
    return _standing(change, own & (events.c.other_id == id), actions)


def _standing(
    change: Change, which: ColumnElement[bool], actions: Sequence[Action]
) -> Sequence[Row[Any]]:
    query = select(events).where(which, events.c.action.in_(actions), events.c.undone_at.is_(None))
    return change.connection.execute(query.order_by(events.c.number)).all()


def event_of(row: Row[Any]) -> Event:
    """From a row of `select_events`."""
    return Event(
        number=row.number,
        memory_id=row.id,
        action=row.action,
        reason=row.reason,
        other_id=row.other_id,
        at=from_micros(row.at),
        undone_at=row.undone_at and from_micros(row.undone_at),
    )

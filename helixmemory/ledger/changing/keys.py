"""A key has one current holder in its scope, and a line of those that it superseded."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, case, select

from helixmemory.errors import ConflictError
from helixmemory.i18n import Message
from helixmemory.ledger.changing.change import Change
from helixmemory.ledger.changing.demoting import demote, ended
from helixmemory.ledger.records import to_micros
from helixmemory.ledger.rows import Stored, key_scope, select_memories, stored
from helixmemory.ledger.schema import memories
from helixmemory.types.memory import Memory

_VALID_FROM = case(
    (memories.c.occurred_at < memories.c.created_at, memories.c.occurred_at),
    else_=memories.c.created_at,
)


def current_holder(connection: Connection, memory: Memory) -> Stored | None:
    query = select_memories.where(
        memories.c.key_scope == key_scope(memory), memories.c.superseded_at.is_(None)
    )
    row = connection.execute(query).first()
    return stored(row) if row else None


def take_place(change: Change, new: Memory) -> Memory:
    """Supersedes the memory before `new`, and gives `new` as it should be stored."""
    holder = current_holder(change.connection, new)
    is_backdated = new.valid_from < new.created_at
    if not is_backdated or (holder and holder.memory.valid_from <= new.valid_from):
        _supersede(change, holder, by=new)
        return new
    is_earlier = to_micros(new.valid_from) >= _VALID_FROM
    previous = _in_line(change, new, is_earlier, last=True)
    # One that a deleted memory superseded stays ended where it was.
    if previous and (end := previous.memory.superseded_at) and end <= new.valid_from:
        previous = None
    if later := _in_line(change, new, ~is_earlier):
        new = ended(new, later.memory.valid_from, later.memory.id, new.created_at)
    _supersede(change, previous, by=new)
    return new


def move(change: Change, moved: Memory) -> None:
    """For a memory with a new date: moves the end of the one that it superseded."""
    previous = _in_line(change, moved, memories.c.superseded_by == moved.id)
    passes_previous = previous and moved.valid_from < previous.memory.valid_from
    if passes_previous or (moved.superseded_at and moved.valid_from > moved.superseded_at):
        raise ConflictError(Message("error_key_order", key=moved.key))
    _supersede(change, previous, by=moved)


def with_predecessors(change: Change, some: Sequence[Memory]) -> Sequence[int]:
    """Their rows, and those of all that ever held their keys."""
    keyed = [memory for memory in some if memory.key]
    keys, scopes = [memory.key for memory in keyed], list(map(key_scope, keyed))
    held_before = memories.c.key.in_(keys) & memories.c.key_scope.in_(scopes)
    which = memories.c.id.in_([memory.id for memory in some]) | held_before
    rows = select(memories.c.row).where(memories.c.user_id == change.user_id, which)
    return change.connection.scalars(rows).all()


def _in_line(
    change: Change, memory: Memory, which: ColumnElement[bool], *, last: bool = False
) -> Stored | None:
    """The first such holder of its key, or the last."""
    query = select(memories.c.row).where(
        memories.c.key == memory.key,
        memories.c.user_id == memory.user_id,
        memories.c.key_scope == key_scope(memory),
        which,
    )
    order = (each.desc() if last else each for each in (_VALID_FROM, memories.c.row))
    row = change.connection.scalar(query.order_by(*order).limit(1))
    return None if row is None else change.at_row(row)


def _supersede(change: Change, entry: Stored | None, by: Memory) -> None:
    if entry:
        new = ended(entry.memory, by.valid_from, by.id, change.now)
        demote(change, entry, new, "superseded", "key")

"""Destroying memories. All that hangs on one goes with it, by cascade."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, delete, insert, select, update

from helixmemory.ledger import catalog
from helixmemory.ledger.changing import citing, refusals
from helixmemory.ledger.changing.change import Change
from helixmemory.ledger.changing.spaces import shares_of
from helixmemory.ledger.delivery import wishes
from helixmemory.ledger.reading.standings import is_expendable
from helixmemory.ledger.rows import digest, select_memories, slices, stored
from helixmemory.ledger.schema import deletions, memories, user_state, users
from helixmemory.ledger.users import BLANK


def destroy(change: Change, rows: Sequence[int]) -> None:
    """And whatever was derived from them."""
    for some in slices(sorted({*rows, *citing.descendants(change.connection, rows)})):
        which = memories.c.row.in_(some)
        for row in change.connection.execute(select_memories.where(which)).all():
            wishes.place(change.connection, stored(row).memory, [])
        _destroy(change, which)


def destroy_expendable(change: Change, rows: Sequence[int]) -> int:
    """Spares those that were pinned or cited since they were chosen."""
    still = select(memories.c.row).where(memories.c.row.in_(rows), is_expendable)
    doomed = change.connection.scalars(still).all()
    refusals.note(change, doomed)
    destroy(change, doomed)
    return len(doomed)


def erase(change: Change) -> None:
    connection, user_id = change.connection, change.user_id
    _destroy(change, memories.c.user_id == user_id)
    connection.execute(delete(user_state).where(user_state.c.user_id == user_id))
    blank = update(users).values(
        epoch=users.c.epoch + 1, erased=True, consolidated=change.number, **BLANK
    )
    epoch = connection.scalar(blank.where(users.c.id == user_id).returning(users.c.epoch))
    wishes.erase(connection, user_id, epoch - 1, catalog.routing(connection)["engines"])


def _destroy(change: Change, which: ColumnElement[bool]) -> None:
    doomed = select(memories.c.id, memories.c.row, memories.c.version, memories.c.shared_with)
    journal = insert(deletions).values(user_id=change.user_id, change=change.number)
    for some in change.connection.execute(doomed.where(which)).partitions(10_000):
        entries = [{"id_digest": digest(m.id), "row": m.row, "version": m.version} for m in some]
        change.connection.execute(journal, entries)
        change.shares += [each for m in some for each in shares_of(m.row, [], before=m.shared_with)]
    change.connection.execute(delete(memories).where(which))
    change.forget_found()

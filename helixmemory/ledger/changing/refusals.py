"""Derived memories that were deleted on purpose, and when. They are not derived again."""

from collections.abc import Sequence

from sqlalchemy import select

from helixmemory.ledger import user_state
from helixmemory.ledger.changing.change import Change
from helixmemory.ledger.records import to_micros
from helixmemory.ledger.rows import digest, slices
from helixmemory.ledger.schema import memories

AREA = "refused"


def note(change: Change, rows: Sequence[int]) -> None:
    """For memories that are about to be destroyed for their own sake, not for a source's."""
    now = to_micros(change.now)
    for some in slices(rows):
        doomed = select(memories.c.id, memories.c.derived_from).where(memories.c.row.in_(some))
        for id, sources in change.connection.execute(doomed).all():
            if sources:
                user_state.write(change.connection, change.user_id, AREA, key(id), now)


def key(id: str) -> str:
    """A caller's id may itself say something."""
    return digest(id).hex()

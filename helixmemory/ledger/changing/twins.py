"""A duplicate that consolidation merged keeps its id, so it can still be changed or deleted."""

from helixmemory.ledger.changing import events, undoing
from helixmemory.ledger.changing.change import Change
from helixmemory.ledger.rows import Stored


def release(change: Change, entry: Stored) -> Stored:
    """Undoes its merge, if it has one, and gives it as it then is."""
    for event in events.befallen(change, entry, "merged") if entry.memory.superseded_by else ():
        entry = Stored(entry.row, undoing.undo(change, event, entry))
    return entry


def merged_into(change: Change, kept: Stored) -> list[int]:
    """The rows of its twins and of theirs, which are its restatements and go when it is deleted."""
    found = [kept]
    for each in found:
        for event in events.caused_by(change, each.memory.id, "merged"):
            twin = change.at_row(event.row)
            # A merge from before its time was into a deleted memory with the same id.
            is_own = twin.memory.retired_at and twin.memory.retired_at >= each.memory.created_at
            if is_own and twin.memory.audience == kept.memory.audience and twin not in found:
                found.append(twin)
    return [twin.row for twin in found[1:]]

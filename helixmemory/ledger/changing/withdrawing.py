"""Taking back a demotion that we inferred, once its grounds have gone.

Unlike an undo, which is the user's word, this leaves the two free to be judged again.
"""

from collections.abc import Sequence

from sqlalchemy import select, update

from helixmemory.ledger import catalog, unjudged
from helixmemory.ledger.changing import citing, events, undoing
from helixmemory.ledger.changing.change import Change
from helixmemory.ledger.schema import events as table
from helixmemory.ledger.unjudged import Task


def withdraw_caused_by(change: Change, rows: Sequence[int]) -> list[int]:
    """For memories that are deleted or reworded, and so for what was derived from them.

    Gives the rows that are to be judged again.
    """
    causes = [*rows, *citing.descendants(change.connection, rows)]
    inferring = {"slot", "llm", *catalog.routing(change.connection)["engines"]}
    inferred = [
        event
        for _, cause in map(change.at_row, causes)
        for event in events.caused_by(change, cause.id, "superseded", "outranked")
        if event.action == "outranked" or event.reason in inferring
    ]
    for event in inferred:
        withdraw(change, event.number)
    return sorted({event.row for event in inferred})


def withdraw(change: Change, number: int) -> None:
    standing = table.c.number == number, table.c.undone_at.is_(None)
    event = change.connection.execute(select(table).where(*standing)).first()
    if event is not None:
        undoing.undo(change, event, change.at_row(event.row))
        marked = update(table).where(table.c.number == number).values(reason=events.WITHDRAWN)
        change.connection.execute(marked)
        unjudged.enqueue(change.connection, [(event.row, Task.AGAIN)])

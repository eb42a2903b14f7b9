"""The queue of statements that await the judge. An entry goes with its memory."""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, delete, func, select

from helixmemory.ledger.databases.base import Database, upsert
from helixmemory.ledger.rows import select_memories, stored
from helixmemory.ledger.schema import events, memories, unjudged
from helixmemory.types.memory import Memory

#: The actions and reasons that come from comparing two texts, as the first release's rules did too.
JUDGED = {
    ("restated", "restatement"),
    ("merged", "restatement"),
    ("superseded", "slot"),
    *(("outranked", reason) for reason in ("slot", "unclear", "confirmed")),
}
#: Among what such an event keeps, if it was the judge's.
BY_JUDGE = "by_judge"


class Task(StrEnum):
    NEW = "new"  # compare it with what was stored before it
    NEW_APART = "new_apart"  # likewise, but its writer asked for no merging
    AGAIN = "again"  # compare it with everything: its words changed, or what ended it has gone
    AUDIT = "audit"  # check what the first release's rules did to it


class Entry(NamedTuple):
    task: Task
    row: int
    memory: Memory


def is_by_rules(action: str, reason: str, before: Mapping[str, Any]) -> bool:
    return (action, reason) in JUDGED and BY_JUDGE not in before


def enqueue(connection: Connection, entries: Iterable[tuple[int, Task]]) -> None:
    if values := [{"row": row, "task": task.value} for row, task in entries]:
        insert = upsert(connection.dialect.name, unjudged)
        connection.execute(insert.on_conflict_do_nothing(), values)


def dequeue(connection: Connection, entry: Entry) -> None:
    named = unjudged.c.row == entry.row, unjudged.c.task == entry.task.value
    connection.execute(delete(unjudged).where(*named))


class Unjudged:
    def __init__(self, database: Database) -> None:
        self._database = database

    def count(self, up_to_row: int | None = None) -> int:
        query = select(func.count()).select_from(unjudged)
        if up_to_row is not None:
            query = query.where(unjudged.c.row <= up_to_row)
        with self._database.reading() as connection:
            return connection.execute(query).scalar_one()

    def last_row(self) -> int:
        with self._database.reading() as connection:
            return connection.scalar(select(func.max(unjudged.c.row))) or 0

    def done_by_rules(self, row: int) -> list[Row[Any]]:
        """A memory's events from the first release's rules that still stand, the newest first."""
        standing = select(events).where(events.c.row == row, events.c.undone_at.is_(None))
        with self._database.reading() as connection:
            found = connection.execute(standing.order_by(events.c.number.desc()))
            return [e for e in found if is_by_rules(e.action, e.reason, e.before)]

    def oldest(self, limit: int, rows: Sequence[int] | None = None) -> list[Entry]:
        first = select(unjudged).order_by(unjudged.c.row, unjudged.c.task).limit(limit)
        if rows is not None:
            first = first.where(unjudged.c.row.in_(rows))
        with self._database.reading() as connection:
            if not (tasks := connection.execute(first).all()):
                return []
            named = select_memories.where(memories.c.row.in_([row for row, _ in tasks]))
            found = dict(map(stored, connection.execute(named)))
        return [Entry(Task(task), row, found[row]) for row, task in tasks if row in found]

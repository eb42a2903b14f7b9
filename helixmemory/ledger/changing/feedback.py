"""Use and feedback: what moves a memory's strength and credibility."""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection, bindparam, select, update

from helixmemory.ledger.changing import citing, restating
from helixmemory.ledger.changing.change import Change
from helixmemory.ledger.databases.base import upsert
from helixmemory.ledger.rows import Stored, slices
from helixmemory.ledger.schema import memories, users, uses
from helixmemory.ledger.users import count_day, is_listed, lock_user


def vote(change: Change, entry: Stored, helpful: bool) -> None:
    if helpful:
        restating.reinforce(change, entry, helpful=memories.c.helpful + 1)
    else:
        change.touch(entry, unhelpful=memories.c.unhelpful + 1)
    citing.pass_trust_on(change, entry)
    user = users.c.id == change.user_id
    votes = change.connection.execute(select(users.c.feedback).where(user)).scalar_one()
    votes.setdefault(entry.memory.source.value, [0, 0])[not helpful] += 1
    change.connection.execute(update(users).where(user).values(feedback=votes))


def record_use(
    connection: Connection, user_id: str, days: Collection[int], used_at: Mapping[str, int]
) -> list[int]:
    """Gives the rows of the memories, which `used_at` names by id."""
    lock_user(connection, user_id)
    if not is_listed(connection, user_id):
        return []
    for day in sorted(days):
        count_day(connection, user_id, day)
    named = select(memories.c.id, memories.c.row).where(
        memories.c.user_id == user_id, memories.c.id.in_(bindparam("ids", expanding=True))
    )
    found = [
        each for ids in slices(list(used_at)) for each in connection.execute(named, {"ids": ids})
    ]
    if found:
        insert = upsert(connection.dialect.name, uses)
        later = {"last_used_at": insert.excluded.last_used_at}
        connection.execute(
            insert.on_conflict_do_update(index_elements=["row"], set_=later),
            [{"row": row, "last_used_at": used_at[id]} for id, row in found],
        )
    return [row for _, row in found]


def reinforce_used(change: Change, rows: Collection[int]) -> None:
    """Once a day at most, so that a busy day does not make a memory immortal."""
    due = memories.c.clock < change.active_days
    for some in slices(list(rows)):
        query = select(memories.c.row).where(memories.c.row.in_(some), due)
        for row in change.connection.scalars(query).all():
            restating.reinforce(change, change.at_row(row))

"""Users, their settings, and the numbering of their changes."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, Executable, bindparam, case, func, or_, select, update

from helixmemory.ledger.databases.base import Database, store_name, upsert
from helixmemory.ledger.migrating import refuse_newer, stored_revision
from helixmemory.ledger.schema import encodings, memories, users
from helixmemory.policy.trust import Votes
from helixmemory.types.memory import User

#: A user who is new, or has been erased.
BLANK: dict[str, Any] = {
    "time_zone": None,
    "names": [],
    "active_days": 0,
    "last_active": 0,
    "feedback": {},
}

_HEAD = select(*(users.c[name] for name in ("epoch", "change", *BLANK))).where(
    users.c.id == bindparam("user_id")
)
_IS_LISTED = select(~users.c.erased).where(users.c.id == bindparam("user_id"))

# Yesterday is no new day, as hosts disagree at midnight. An earlier one is: a clock was put right.
_is_new_day = or_(
    users.c.last_active < bindparam("day"), users.c.last_active - 1 > bindparam("day")
)
_COUNT_DAY = (
    update(users)
    .where(users.c.id == bindparam("user_id"))
    .values(
        active_days=users.c.active_days + case((_is_new_day, 1), else_=0),
        last_active=case((_is_new_day, bindparam("day")), else_=users.c.last_active),
    )
    .returning(users.c.active_days)
)


class Head(NamedTuple):
    """How far a user's memories have come, and what is needed to read them."""

    epoch: int
    change: int
    zone: ZoneInfo
    names: list[str]
    active_days: int
    last_active: int
    feedback: Votes


def next_change(connection: Connection, user_id: str, *, enlist: bool = False) -> int:
    """Locks the user's row until the commit, so that number order is commit order.

    A user who is new or erased is listed only by a change that says `enlist`. So background work
    that was overtaken by an erasure does not bring them back.
    """
    counting = _count_change(connection.dialect.name)
    counted = connection.execute(counting, {"id": user_id, "erased": not enlist}).one()
    refuse_newer(counted.revision, store_name(connection))  # it may have been upgraded meanwhile
    return int(counted.change)


def is_listed(connection: Connection, user_id: str) -> bool:
    return bool(connection.scalar(_IS_LISTED, {"user_id": user_id}))


def count_day(connection: Connection, user_id: str, day: int) -> int:
    """Notes that the user was active on this day, and gives the number of such days."""
    days: int = connection.scalar(_COUNT_DAY, {"user_id": user_id, "day": day})
    return days


def lock_user(connection: Connection, user_id: str, *, wait: bool = True) -> bool:
    """False if another transaction has the user, and we would not wait."""
    if connection.dialect.name == "sqlite":  # where any transaction has every user
        return True
    row = select(users.c.id).where(users.c.id == user_id).with_for_update(skip_locked=not wait)
    return connection.execute(row).first() is not None


@cache
def _count_change(dialect: str) -> Executable:
    first = upsert(dialect, users).values(epoch=0, change=1, consolidated=0, **BLANK)
    later = {"change": users.c.change + 1, "erased": users.c.erased & first.excluded.erased}
    statement: Executable = first.on_conflict_do_update(
        index_elements=["id"], set_=later
    ).returning(users.c.change, stored_revision.scalar_subquery().label("revision"))
    return statement


class UserTable:
    def __init__(self, database: Database, default_zone: str) -> None:
        self._database = database
        self._default_zone = default_zone

    def head(self, user_id: str) -> Head:
        found = self._database.fetch(_HEAD, user_id=user_id)
        epoch, change, zone, *rest = found[0] if found else (0, 0, *BLANK.values())
        return Head(epoch, change, ZoneInfo(str(zone or self._default_zone)), *rest)

    def ids(self) -> list[str]:
        """Everyone who ever had a memory, the erased included."""
        with self._database.reading() as connection:
            return list(connection.scalars(select(users.c.id).order_by(users.c.id)))

    def find(self, user_id: str | None = None) -> list[User]:
        with self._database.reading() as connection:
            return self._find(connection, user_id)

    def _find(self, connection: Connection, user_id: str | None) -> list[User]:
        count = select(func.count()).where(memories.c.user_id == users.c.id).scalar_subquery()
        query = select(users.c.id, users.c.time_zone, users.c.names, count).where(~users.c.erased)
        if user_id is not None:
            query = query.where(users.c.id == user_id)
        return [
            User(id=id, time_zone=zone or self._default_zone, names=names, memories=held)
            for id, zone, names, held in connection.execute(query.order_by(users.c.id))
        ]

    def set(self, user_id: str, values: Mapping[str, Any]) -> User:
        with self._database.writing() as connection:
            next_change(connection, user_id, enlist=True)
            zone = connection.execute(_HEAD, {"user_id": user_id}).one().time_zone
            if values:
                connection.execute(update(users).where(users.c.id == user_id).values(values))
            if values.get("time_zone", zone) != zone:
                # "Yesterday" was resolved in the old zone, so these need encoding again.
                own = select(memories.c.row).where(memories.c.user_id == user_id)
                connection.execute(
                    update(encodings).where(encodings.c.row.in_(own)).values(analyzer="")
                )
            return self._find(connection, user_id)[0]

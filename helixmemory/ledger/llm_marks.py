"""What a chat model has read, as a note on each memory that goes when the memory does."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Row, Select, and_, func, select, tuple_

from helixmemory.ledger import user_state as state
from helixmemory.ledger.databases.base import Database
from helixmemory.ledger.reading.queries import unexpired
from helixmemory.ledger.rows import moment, row_of, select_memories, slices, stored
from helixmemory.ledger.schema import memories, user_state
from helixmemory.ledger.users import lock_user
from helixmemory.types.memory import Kind, Memory

_OUTLINES = select(
    *(memories.c[name] for name in ("id", "version", "session_id", "created_at", "tags")),
    moment.label("moment"),
    func.length(memories.c.content).label("length"),
    *(memories.c[name] for name in ("project", "private", "agent_id", "shared_with")),
).order_by(moment, memories.c.row)

MESSAGES = memories.c.kind == Kind.EPISODE
STATEMENTS = and_(~MESSAGES, memories.c.key.is_(None))
KNOWLEDGE = memories.c.kind.not_in([Kind.EPISODE, Kind.CORE, Kind.ASSUMPTION])

Audience = tuple[str | None, str | None, tuple[str, ...]]


class Outline(NamedTuple):
    """A memory without its text."""

    id: str
    version: int
    session_id: str | None
    created_at: int
    tags: list[str]
    moment: int
    length: int
    audience: Audience


class Marks:
    """One user's marks in one area. All listings are of current memories, oldest first."""

    def __init__(self, database: Database, user_id: str, area: str) -> None:
        self._database = database
        self._user_id = user_id
        self._area = area
        self._is_own = and_(user_state.c.row == memories.c.row, user_state.c.area == area)
        self._is_fresh = user_state.c.value["version"].as_integer() == memories.c.version

    def unread(self, which: ColumnElement[bool]) -> list[Outline]:
        """Those with no mark for their current version."""
        is_read = select(user_state.c.row).where(self._is_own, self._is_fresh).exists()
        return list(map(_outline, self._rows(_OUTLINES.where(which, ~is_read))))

    def read(self, which: ColumnElement[bool]) -> list[tuple[Outline, Any]]:
        """The others, each with what its mark says."""
        query = _OUTLINES.add_columns(user_state.c.value).join(user_state, self._is_own)
        rows = self._rows(query.where(which, self._is_fresh))
        return [(_outline(row), row.value["says"]) for row in rows]

    def of(self, ids: Sequence[str]) -> dict[str, Any]:
        """What the marks say, whichever version they were made for."""
        query = select(user_state.c.key, user_state.c.value).where(
            user_state.c.user_id == self._user_id, user_state.c.area == self._area
        )
        with self._database.reading() as connection:
            return {
                id: value["says"]
                for some in slices(ids)
                for id, value in connection.execute(query.where(user_state.c.key.in_(some)))
            }

    def set(self, read: Iterable[Memory], says: Mapping[str, Any] | None = None) -> None:
        """Leaves out the memories that have gone meanwhile."""
        versions = {memory.id: memory.version for memory in read}
        held = select(memories.c.id, memories.c.row).where(
            memories.c.user_id == self._user_id, memories.c.id.in_(versions)
        )
        with self._database.writing() as connection:
            lock_user(connection, self._user_id)
            for id, row in connection.execute(held).all():
                mark = {"version": versions[id], "says": (says or {}).get(id)}
                state.write(connection, self._user_id, self._area, id, mark, row)

    def _rows(self, query: Select[Any]) -> Sequence[Row[Any]]:
        with self._database.reading() as connection:
            return connection.execute(query.where(*_current(self._user_id))).all()


def messages_before(database: Database, message: Memory, count: int) -> list[Memory]:
    """Of the same conversation, and with the same readers."""
    own = row_of(message).add_columns(moment)
    with database.reading() as connection:
        if message.session_id is None or (place := connection.execute(own).first()) is None:
            return []
        query = _conversation(message.user_id, message.session_id).where(
            tuple_(moment, memories.c.row) < (place[1], place[0])
        )
        latest = query.order_by(moment.desc(), memories.c.row.desc()).limit(count)
        found = [stored(row).memory for row in connection.execute(latest)]
    return [each for each in reversed(found) if each.audience == message.audience]


def conversation(database: Database, user_id: str, session_id: str) -> list[Memory]:
    query = _conversation(user_id, session_id).order_by(moment, memories.c.row)
    with database.reading() as connection:
        return [stored(row).memory for row in connection.execute(query)]


def held_ids(database: Database, user_id: str, ids: Sequence[str]) -> set[str]:
    own = select(memories.c.id).where(memories.c.user_id == user_id)
    with database.reading() as connection:
        parts = (own.where(memories.c.id.in_(some)) for some in slices(ids))
        return {id for query in parts for id in connection.scalars(query)}


def _conversation(user_id: str, session_id: str) -> Select[Any]:
    return select_memories.where(*_current(user_id), MESSAGES, memories.c.session_id == session_id)


def _current(user_id: str) -> Iterator[ColumnElement[bool]]:
    yield memories.c.user_id == user_id
    yield memories.c.form.is_(None)
    yield memories.c.superseded_at.is_(None)
    yield unexpired(datetime.now(UTC))


def _outline(row: Row[Any]) -> Outline:
    audience = row.project, row.agent_id if row.private else None, tuple(sorted(row.shared_with))
    return Outline._make((*row[:7], audience))

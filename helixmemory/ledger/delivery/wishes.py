"""Writes to the outbox what each engine should hold: one row per memory and engine, with no text.

A new wish replaces the old one and leaves its lease alone. Whoever is delivering the old wish sees
from `revision` that it has changed, and so one memory's deliveries never overlap or swap.
"""

from collections.abc import Sequence
from functools import cache

from sqlalchemy import ColumnElement, Connection, Executable, bindparam, case, or_, update

from helixmemory.ledger.databases.base import upsert
from helixmemory.ledger.rows import now_micros
from helixmemory.ledger.schema import outbox
from helixmemory.types.memory import Memory

PUT, REMOVE, ERASE = "put", "remove", "erase"
PENDING, PARKED, DONE = "pending", "parked", "done"
ERASING = "erasing"  # a pending erasure, which holds back all else for its user
WHOLE_USER = ""

_FRESH = {"attempts": 0, "rejections": 0, "alone": False, "repeats": 0, "note": None}
_NOW = bindparam("now", type_=outbox.c.due_at.type)


def _owed_since(now: object) -> ColumnElement[int]:
    """A wish that replaces an unfulfilled one is as old as that."""
    is_owed = or_(outbox.c.state == PENDING, outbox.c.state == ERASING)
    return case((is_owed, outbox.c.queued_at), else_=now)


_RENEW = (
    update(outbox)
    .where(outbox.c.operation != ERASE)
    .values(state=PENDING, revision=outbox.c.revision + 1, **_FRESH)
    .values(queued_at=_owed_since(_NOW), due_at=_NOW)
)
_WITHDRAW = _RENEW.values(operation=REMOVE).where(
    outbox.c.user_id == bindparam("user"), outbox.c.operation == PUT
)
_WITHDRAW_ELSEWHERE = _WITHDRAW.where(
    outbox.c.memory_id == bindparam("memory"),
    outbox.c.engine.not_in(bindparam("engines", expanding=True)),
)


def put(connection: Connection, placements: Sequence[tuple[Memory, str]]) -> None:
    _wish(connection, PUT, [(m.user_id, m.id, engine, m.version) for m, engine in placements])


def remove(connection: Connection, engine: str, user_id: str, ids: Sequence[str]) -> None:
    _wish(connection, REMOVE, [(user_id, id, engine, 0) for id in ids])


def place(connection: Connection, memory: Memory, engines: Sequence[str]) -> None:
    """These engines should hold the memory, and no other."""
    named = {"user": memory.user_id, "memory": memory.id, "engines": engines}
    connection.execute(_WITHDRAW_ELSEWHERE, named | {"now": now_micros()})
    put(connection, [(memory, engine) for engine in engines])


def erase(connection: Connection, user_id: str, epoch: int, engines: Sequence[str]) -> None:
    connection.execute(_WITHDRAW, {"user": user_id, "now": now_micros()})
    _wish(connection, ERASE, [(user_id, WHOLE_USER, engine, epoch) for engine in engines])


def renew(connection: Connection, *which: ColumnElement[bool]) -> int:
    """Makes these rows pending, as if they had just been wished."""
    return connection.execute(_RENEW.where(*which), {"now": now_micros()}).rowcount


def _wish(
    connection: Connection, operation: str, wishes: Sequence[tuple[str, str, str, int]]
) -> None:
    if not wishes:
        return
    now = now_micros()
    state = ERASING if operation == ERASE else PENDING
    shared = {"operation": operation, "state": state, "queued_at": now, "due_at": now}
    connection.execute(
        _upsert(connection.dialect.name),
        [
            {"user_id": user_id, "memory_id": id, "engine": engine, "version": version} | shared
            for user_id, id, engine, version in wishes
        ],
    )


@cache
def _upsert(dialect: str) -> Executable:
    first = upsert(dialect, outbox).values(revision=0, unsure_puts=0, **_FRESH)
    replaced = ("operation", "state", "due_at", *_FRESH)
    later = {name: first.excluded[name] for name in replaced} | {
        "revision": outbox.c.revision + 1,
        "queued_at": _owed_since(first.excluded.queued_at),
        # Nothing reaches an engine while an erasure waits, so the older epoch is the one to erase.
        "version": case(
            (outbox.c.state == ERASING, outbox.c.version), else_=first.excluded.version
        ),
    }
    statement: Executable = first.on_conflict_do_update(
        index_elements=["user_id", "memory_id", "engine"], set_=later
    )
    return statement

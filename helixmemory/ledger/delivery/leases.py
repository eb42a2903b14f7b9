"""Taking deliveries out of the outbox under a lease, and recording how they went."""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    and_,
    bindparam,
    delete,
    exists,
    or_,
    select,
    update,
)

from helixmemory.ledger import catalog
from helixmemory.ledger.databases.base import Database
from helixmemory.ledger.delivery import findings, wishes
from helixmemory.ledger.delivery.wishes import DONE, ERASING, PARKED, PENDING, PUT, REMOVE
from helixmemory.ledger.reading import queries
from helixmemory.ledger.rows import now_micros
from helixmemory.ledger.schema import engine_state, outbox
from helixmemory.ledger.users import lock_user
from helixmemory.types.memory import Memory
from helixmemory.types.reports import ErasureReport

LEASE_SECONDS = 8
LONGEST_DELAY = 60
#: A put that was never confirmed may still land, so its removal is repeated after these delays.
REPEAT_DELAYS = (1, 60)

_SECOND = 1_000_000
_UNLEASED = {"lease": None, "leased_until": None}


@dataclass(frozen=True)
class Claim:
    """Deliveries of one kind, for one user, to one engine."""

    lease: str
    taken_at: int
    engine: str
    user_id: str
    operation: str
    revisions: Mapping[int, int]  # by outbox number
    memory_ids: Sequence[str]
    memories: Sequence[Memory]
    attempts: int
    rejections: int


def _is_past(time: ColumnElement[Any], longest_wait: int, by: str = "now") -> ColumnElement[bool]:
    """A time further ahead than we ever set one means that the clock was put back."""
    now = bindparam("now", type_=time.type)
    return or_(time <= bindparam(by, type_=time.type), time > now + 2 * longest_wait * _SECOND)


def _is_free(rows: Any) -> ColumnElement[bool]:
    return or_(rows.c.lease.is_(None), _is_past(rows.c.leased_until, LEASE_SECONDS))


_other = outbox.alias("other")
_same_queue = and_(_other.c.engine == outbox.c.engine, _other.c.user_id == outbox.c.user_id)
_is_new_but_in_the_future = and_(
    outbox.c.attempts == 0, outbox.c.repeats == 0, outbox.c.due_at > bindparam("now")
)
_READY = (
    select(outbox)
    .where(
        outbox.c.engine == bindparam("engine"),
        or_(_is_past(outbox.c.due_at, LONGEST_DELAY, by="due_by"), _is_new_but_in_the_future),
        _is_free(outbox),
    )
    .order_by(outbox.c.due_at, outbox.c.number)
    .limit(bindparam("limit"))
)
_READY_ERASURES = _READY.where(
    outbox.c.state == ERASING, ~exists().where(_same_queue, ~_is_free(_other))
)
_READY_ITEMS = _READY.where(
    outbox.c.state == PENDING,
    ~exists().where(
        _same_queue, _other.c.memory_id == wishes.WHOLE_USER, _other.c.state == ERASING
    ),
)


class Leases:
    def __init__(self, database: Database) -> None:
        self._database = database

    def claim(self, engine: str, limit: int, due_by: int) -> Claim | None:
        """Takes the longest-waiting batch, preferring a user whom no transaction has locked."""
        asked = {"engine": engine, "now": now_micros(), "due_by": due_by, "limit": 4 * limit}
        for ready in (_READY_ERASURES, _READY_ITEMS):
            with self._database.reading() as connection:  # polling should take no lock
                waiting = connection.execute(ready, asked).all()
            users = list(dict.fromkeys(row.user_id for row in waiting))
            # A busy user's row is nearly always locked, so skipping alone would starve them.
            for user_id, wait in [(u, False) for u in users] + [(u, True) for u in users[:1]]:
                own = outbox.c.number.in_([r.number for r in waiting if r.user_id == user_id])
                with self._database.writing() as connection:
                    is_locked = lock_user(connection, user_id, wait=wait)
                    again = asked | {"now": now_micros()}  # the lock may have taken a while
                    if is_locked and (rows := connection.execute(ready.where(own), again).all()):
                        return _lease(connection, _batch(rows, limit))
        return None

    def extend(self, claim: Claim) -> None:
        with self._database.writing() as connection:
            lock_user(connection, claim.user_id)
            connection.execute(update(outbox).where(_held(claim)), {"leased_until": _lease_end()})

    def release(self, claim: Claim) -> None:
        """Gives the deliveries back with no outcome."""
        with self._settling(claim):
            pass

    def confirm(self, claim: Claim, learned: findings.Learned) -> None:
        with self._settling(claim) as (connection, current):
            # Where the wish has changed meanwhile, only what came after the claim is still owed.
            changed = outbox.c.number.not_in([row.number for row in current])
            owed_since = {"queued_at": claim.taken_at}
            connection.execute(update(outbox).where(_held(claim), changed), owed_since)
            if claim.operation == PUT:
                sure = update(outbox).where(_held(claim))
                connection.execute(sure.values(unsure_puts=outbox.c.unsure_puts - 1))
                _confirm_puts(connection, claim, current, learned)
            else:
                _confirm_removals(connection, current)

    def confirm_erasure(self, claim: Claim, erasure: ErasureReport) -> None:
        with self._settling(claim) as (connection, current):
            for row in current:
                _confirm_erasure(connection, row, erasure)

    def postpone(self, claim: Claim, seconds: float, **changes: Any) -> None:
        due = now_micros() + int(min(seconds, LONGEST_DELAY) * _SECOND)
        with self._settling(claim) as (connection, current):
            _update(connection, current, due_at=due, attempts=outbox.c.attempts + 1, **changes)

    def isolate(self, claim: Claim, seconds: float) -> None:
        """Has each of the deliveries tried on its own from now on."""
        self.postpone(claim, seconds, alone=True)

    def reject(self, claim: Claim, seconds: float, note: str, *, park: bool) -> None:
        state = PARKED if park else PENDING
        count = outbox.c.rejections + 1
        self.postpone(claim, seconds, alone=True, rejections=count, note=note, state=state)

    @contextmanager
    def _settling(self, claim: Claim) -> Iterator[tuple[Connection, list[Row[Any]]]]:
        """Yields the rows that are still under this lease and still want the same."""
        with self._database.writing() as connection:
            lock_user(connection, claim.user_id)
            held = connection.execute(select(outbox).where(_held(claim))).all()
            yield connection, [row for row in held if row.revision == claim.revisions[row.number]]
            connection.execute(update(outbox).where(_held(claim)), _UNLEASED)
            if claim.operation != wishes.ERASE:
                kept = {row.memory_id for row in held}
                _repair(connection, claim, [id for id in claim.memory_ids if id not in kept])


def _batch(ready: Sequence[Row[Any]], limit: int) -> Sequence[Row[Any]]:
    first = ready[0]
    if first.alone:
        return [first]
    return [row for row in ready if row.operation == first.operation and not row.alone][:limit]


def _lease(connection: Connection, rows: Sequence[Row[Any]]) -> Claim:
    first, lease = rows[0], uuid.uuid4().hex
    is_put = first.operation == PUT
    unsure = outbox.c.unsure_puts + int(is_put)  # counted now, in case this process dies
    _update(connection, rows, lease=lease, leased_until=_lease_end(), unsure_puts=unsure)
    ids = [row.memory_id for row in rows]
    if first.state == ERASING:
        ids = list(connection.scalars(select(outbox.c.memory_id).where(_removals_of(first))))
    found = queries.by_id(connection, first.user_id, ids) if is_put else {}
    return Claim(
        lease=lease,
        taken_at=now_micros(),
        engine=first.engine,
        user_id=first.user_id,
        operation=first.operation,
        revisions={row.number: row.revision for row in rows},
        memory_ids=ids,
        memories=[entry.memory for entry in sorted(found.values(), key=lambda entry: entry.row)],
        attempts=first.attempts,
        rejections=first.rejections,
    )


def _confirm_puts(
    connection: Connection, claim: Claim, rows: Sequence[Row[Any]], learned: findings.Learned
) -> None:
    _update(connection, rows, state=DONE, note=None)
    for row in rows:
        if warning := learned.warnings.get(row.memory_id):
            _update(connection, [row], note=warning)
    ids = [row.memory_id for row in rows]
    findings.record(connection, claim.engine, claim.user_id, ids, learned)


def _confirm_removals(connection: Connection, rows: Sequence[Row[Any]]) -> None:
    for row in rows:
        if row.unsure_puts and row.repeats < len(REPEAT_DELAYS):
            _repeat(connection, row)
        else:
            connection.execute(delete(outbox).where(outbox.c.number == row.number))


def _confirm_erasure(connection: Connection, row: Row[Any], erasure: ErasureReport) -> None:
    unsure = outbox.c.unsure_puts > 0
    if not row.repeats and connection.scalar(select(exists().where(_removals_of(row), unsure))):
        _repeat(connection, row)
        return
    _update(connection, [row], state=DONE, verdict=erasure.status, note=erasure.detail)
    connection.execute(delete(outbox).where(_removals_of(row), ~unsure))
    own = (engine_state.c.engine == row.engine, engine_state.c.user_id == row.user_id)
    connection.execute(delete(engine_state).where(*own))


def _repeat(connection: Connection, row: Row[Any]) -> None:
    due = now_micros() + REPEAT_DELAYS[row.repeats] * _SECOND
    _update(connection, [row], due_at=due, repeats=row.repeats + 1, attempts=0)


def _repair(connection: Connection, claim: Claim, lost: Sequence[str]) -> None:
    """A call that outlived its lease may have undone a later one, which is therefore repeated."""
    if not lost or claim.engine not in catalog.routing(connection)["engines"]:
        return
    queue = (outbox.c.engine == claim.engine, outbox.c.user_id == claim.user_id)
    for id in lost:
        renewed = wishes.renew(connection, *queue, outbox.c.memory_id == id)
        if not renewed and claim.operation == PUT:
            wishes.remove(connection, claim.engine, claim.user_id, [id])


def _held(claim: Claim) -> ColumnElement[bool]:
    return and_(outbox.c.number.in_(claim.revisions), outbox.c.lease == claim.lease)


def _removals_of(row: Row[Any]) -> ColumnElement[bool]:
    return and_(
        outbox.c.user_id == row.user_id, outbox.c.engine == row.engine, outbox.c.operation == REMOVE
    )


def _lease_end() -> int:
    return now_micros() + int(LEASE_SECONDS * _SECOND)


def _update(connection: Connection, rows: Sequence[Row[Any]], **values: Any) -> None:
    which = outbox.c.number.in_([row.number for row in rows])
    connection.execute(update(outbox).where(which).values(values))

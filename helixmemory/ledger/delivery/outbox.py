"""Looking into the outbox, and steering it."""

from collections.abc import Callable, Sequence

from sqlalchemy import ColumnElement, and_, delete, func, or_, select

from helixmemory.ledger import catalog
from helixmemory.ledger.catalog import Routing
from helixmemory.ledger.databases.base import Database
from helixmemory.ledger.delivery import wishes
from helixmemory.ledger.delivery.leases import REPEAT_DELAYS
from helixmemory.ledger.delivery.wishes import DONE, ERASING, PARKED, PENDING, PUT, WHOLE_USER
from helixmemory.ledger.reading import queries
from helixmemory.ledger.rows import now_micros, slices
from helixmemory.ledger.schema import findings, outbox, users
from helixmemory.ledger.users import lock_user
from helixmemory.types.reports import Backlog, Delivery, ErasureReport

# The last repeat of a removal is a precaution that nobody should have to wait for.
_IS_AWAITED = and_(outbox.c.state.in_([PENDING, ERASING]), outbox.c.repeats < len(REPEAT_DELAYS))
_HAS_WARNING = and_(outbox.c.state == DONE, outbox.c.operation == PUT, outbox.c.note.is_not(None))


class Outbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    def backlog(self, engine: str, *, with_warnings: bool = False) -> Backlog:
        """Counting warnings reads every delivered row, so it is left to those who ask."""
        count = select(func.count(), func.min(outbox.c.queued_at)).where(outbox.c.engine == engine)
        with self._database.reading() as connection:
            pending, oldest = connection.execute(count.where(_IS_AWAITED)).one()
            parked = connection.scalar(count.where(outbox.c.state == PARKED))
            warnings = connection.scalar(count.where(_HAS_WARNING)) if with_warnings else 0
        age = max(0, now_micros() - oldest) / 1e6 if pending else 0
        return Backlog(pending=pending, parked=parked, warnings=warnings, oldest_seconds=age)

    def horizon(self, engines: Sequence[str]) -> int:
        """A time by which all that is pending now was queued, even if the clock went back."""
        latest = select(func.max(outbox.c.queued_at)).where(
            outbox.c.engine.in_(engines), _IS_AWAITED
        )
        with self._database.reading() as connection:
            return max(connection.scalar(latest) or 0, now_micros())

    def owed(self, horizon: int, engines: Sequence[str]) -> dict[str, int]:
        """For each engine that is behind, how many deliveries from before `horizon` it awaits."""
        count = select(outbox.c.engine, func.count().label("owed")).group_by(outbox.c.engine)
        query = count.where(
            outbox.c.engine.in_(engines), _IS_AWAITED, outbox.c.queued_at <= horizon
        )
        with self._database.reading() as connection:
            return {row.engine: row.owed for row in connection.execute(query)}

    def of_memory(self, user_id: str, memory_id: str) -> list[Delivery]:
        return self._deliveries(outbox.c.user_id == user_id, outbox.c.memory_id == memory_id)

    def problems(self, limit: int) -> list[Delivery]:
        return self._deliveries(or_(outbox.c.state == PARKED, _HAS_WARNING), limit=limit)

    def _deliveries(self, *which: ColumnElement[bool], limit: int | None = None) -> list[Delivery]:
        query = select(
            outbox.c.engine.label("backend"),
            outbox.c.user_id,
            outbox.c.memory_id,
            outbox.c.state.label("status"),
            outbox.c.attempts,
            outbox.c.note.label("detail"),
        )
        query = query.where(outbox.c.operation == PUT, *which).order_by(outbox.c.number)
        with self._database.reading() as connection:
            return [Delivery(**row) for row in connection.execute(query.limit(limit)).mappings()]

    def placed(self, engine: str, user_id: str) -> set[str]:
        """The memories that the engine was asked to hold."""
        query = select(outbox.c.memory_id).where(
            outbox.c.user_id == user_id, outbox.c.engine == engine, outbox.c.operation == PUT
        )
        with self._database.reading() as connection:
            return set(connection.scalars(query))

    def first_recipient(self, engine: str) -> str | None:
        """The user of the oldest memory that the engine has confirmed, and should still hold."""
        which = (outbox.c.engine == engine, outbox.c.state == DONE, outbox.c.operation == PUT)
        query = select(outbox.c.user_id).where(*which).order_by(outbox.c.number).limit(1)
        with self._database.reading() as connection:
            user_id: str | None = connection.scalar(query)
        return user_id

    def erasures(self, user_id: str) -> dict[str, tuple[ErasureReport, int]]:
        """Each engine's answer to the user's latest erasure, and how often it has failed."""
        query = select(outbox).where(outbox.c.user_id == user_id, outbox.c.memory_id == WHOLE_USER)
        with self._database.reading() as connection:
            rows = connection.execute(query).all()
        return {
            row.engine: (
                ErasureReport(
                    status=row.verdict if row.state == DONE else "pending", detail=row.note
                ),
                row.attempts,
            )
            for row in rows
        }

    def epoch_in(self, engine: str, user_id: str) -> int:
        """An engine stays in the user's old epoch until it has erased that."""
        erasing = select(outbox.c.version).where(
            outbox.c.user_id == user_id,
            outbox.c.memory_id == WHOLE_USER,
            outbox.c.engine == engine,
            outbox.c.state == ERASING,
        )
        current = select(users.c.epoch).where(users.c.id == user_id)
        epoch = func.coalesce(erasing.scalar_subquery(), current.scalar_subquery(), 0)
        with self._database.reading() as connection:
            return int(connection.execute(select(epoch)).scalar_one())

    def retry(self, engines: Sequence[str]) -> int:
        troubled = or_(outbox.c.state == PARKED, _HAS_WARNING)
        with self._database.writing(exclusive=True) as connection:
            return wishes.renew(connection, outbox.c.engine.in_(engines), troubled)

    def resend(self, engines: Sequence[str]) -> None:
        with self._database.writing(exclusive=True) as connection:
            wishes.renew(connection, outbox.c.engine.in_(engines), outbox.c.operation == PUT)

    def reconcile(self, engine: str, user_id: str, ids: Sequence[str]) -> None:
        """Queues a put or a removal for each id, whichever the ledger calls for right now."""
        for some in slices(ids):
            with self._database.writing() as connection:
                lock_user(connection, user_id)
                table = catalog.routing(connection)["table"]
                found = queries.by_id(connection, user_id, some)
                live = [found[id].memory for id in some if id in found]
                routed = {m.id: m for m in live if engine in table.get(m.kind, [])}
                wishes.put(connection, [(memory, engine) for memory in routed.values()])
                wishes.remove(connection, engine, user_id, [id for id in some if id not in routed])

    def detach(self, engine: str, reroute: Callable[[Routing], Routing]) -> None:
        with self._database.writing(exclusive=True) as connection:
            catalog.put(connection, "routing", reroute(catalog.routing(connection)))
            for table in (outbox, findings):
                connection.execute(delete(table).where(table.c.engine == engine))

"""Reading how strong and how trusted memories are, and what has happened to them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Row, Text, case, cast, exists, func, or_, select

from helixmemory.ledger.changing.events import event_of, select_events
from helixmemory.ledger.databases.base import ENGINE_OPTIONS, Database
from helixmemory.ledger.reading.queries import narrowing, unexpired
from helixmemory.ledger.records import from_micros
from helixmemory.ledger.rows import Stored, moment, select_memories, slices, stored
from helixmemory.ledger.schema import citations, events, memories, uses
from helixmemory.ledger.users import Head
from helixmemory.policy import strength, trust
from helixmemory.types.lifecycle import Event, Order, Overview, OverviewRequest, Standing, State
from helixmemory.types.memory import Source
from helixmemory.types.scope import Filters, Scope

_USAGE = ("weight", "decay", "clock", "reinforcements", "helpful", "unhelpful", "merit", "lineage")
_WITH_USES = memories.outerjoin(uses)
_STANDINGS = select_memories.add_columns(
    *(memories.c[name] for name in _USAGE), uses.c.last_used_at
).select_from(_WITH_USES)
_STEEPEST = 500  # PostgreSQL raises where `exp` would round to 0

_derived = memories.alias("derived")
_is_cited = exists().where(
    citations.c.row == memories.c.row,
    citations.c.derived == _derived.c.row,
    _derived.c.form.is_(None),  # a digest or a wiki page is rebuilt from what is left
)
#: What nothing else relies on, and so may go when it has faded or grown old.
is_expendable = (
    memories.c.key.is_(None)
    & memories.c.form.is_(None)
    & (memories.c.decay > 0)
    & memories.c.resolved.is_not(False)
    & ~_is_cited
)


def strength_on(active_days: int) -> ColumnElement[float]:
    """`policy.strength.strength` in SQL, but not capped at 1."""
    fall = memories.c.decay * (active_days - memories.c.clock)
    left = func.exp(-case((fall > _STEEPEST, _STEEPEST), (fall < 0, 0), else_=fall))
    return memories.c.weight * (1 + strength.REINFORCEMENT * memories.c.reinforcements) * left


class Standings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, scope: Scope, head: Head, id: str) -> Standing | None:
        query = _STANDINGS.where(memories.c.user_id == scope.user_id, memories.c.id == id)
        with self._database.reading() as connection:
            row = connection.execute(query).first()
        standing = row and _standing(row, head)
        return standing if standing and scope.sees(standing.memory) else None

    def overview(self, scope: Scope, head: Head, asked: OverviewRequest) -> Overview:
        now = strength_on(head.active_days)
        state = case(
            (now >= strength.STRONG, "strong"), (now >= strength.FADED, "fading"), else_="faded"
        )
        which = [*current(scope, asked.filters(head.zone)), *chosen(asked)]
        states = select(state.label("state")).where(*which).subquery()
        page = (
            select(memories.c.row)
            .select_from(_WITH_USES if asked.order == "last_used" else memories)
            .where(*which, *([state == asked.state] if asked.state else []))
            .order_by(*_ordering(asked.order, asked.descending, now))
        )
        counts: dict[State, int] = {"strong": 0, "fading": 0, "faded": 0}
        with self._database.reading() as connection:
            tally = select(states.c.state, func.count()).group_by(states.c.state)
            for name, count in connection.execute(tally):
                counts[name] = count
            rows = connection.scalars(page.limit(asked.limit).offset(asked.offset)).all()
            found = {
                r.row: r for r in connection.execute(_STANDINGS.where(memories.c.row.in_(rows)))
            }
        return Overview(
            items=[_standing(found[row], head) for row in rows if row in found],
            total=counts[asked.state] if asked.state else sum(counts.values()),
            counts=counts,
            credibility={s: trust.credibility(trust.lineage(s), 0, head.feedback) for s in Source},
        )

    def count_faded(self, user_id: str, since: int, until: int) -> int:
        """Those that faded between two counts of active days."""
        crossed = strength_on(since) >= strength.FADED, strength_on(until) < strength.FADED
        own = memories.c.user_id == user_id, memories.c.superseded_at.is_(None)
        with self._database.reading() as connection:
            return connection.execute(select(func.count()).where(*own, *crossed)).scalar_one()

    def weak(self, scope: Scope, head: Head, below: float, filters: Filters) -> list[Stored]:
        query = select_memories.where(
            memories.c.user_id == scope.user_id,
            *narrowing(scope, filters),
            strength_on(head.active_days) < below,
            is_expendable,
        ).order_by(memories.c.row)
        with self._database.reading() as connection:
            return [stored(row) for row in connection.execute(query)]

    def merged(self, rows: Sequence[int]) -> set[int]:
        """Those of them that are duplicates, merged into another."""
        merges = select(events.c.row).where(
            events.c.action == "merged", events.c.undone_at.is_(None)
        )
        with self._database.reading() as connection:
            parts = (merges.where(events.c.row.in_(some)) for some in slices(rows))
            return {row for query in parts for row in connection.scalars(query)}

    def events(self, scope: Scope, filters: Filters, id: str | None, limit: int) -> list[Event]:
        """Newest first. With an `id`, also those in which that memory took another's place."""
        query = select_events.where(events.c.user_id == scope.user_id, *narrowing(scope, filters))
        if id is not None:
            query = query.where(or_(memories.c.id == id, events.c.other_id == id))
        with self._database.reading() as connection:
            rows = connection.execute(query.order_by(events.c.number.desc()).limit(limit))
            return [event_of(row) for row in rows]


def current(scope: Scope, filters: Filters) -> Iterator[ColumnElement[bool]]:
    yield memories.c.user_id == scope.user_id
    yield from narrowing(scope, filters)
    if not filters.include_past:
        yield unexpired(filters.now)
    tags = cast(memories.c.tags, Text)
    for tag in map(ENGINE_OPTIONS["json_serializer"], filters.tags):
        # A quote within a tag is escaped, so these can only match a whole one.
        yield or_(*(func.replace(tags, opening + tag, "") != tags for opening in "[,"))


def chosen(asked: OverviewRequest) -> Iterator[ColumnElement[bool]]:
    if asked.pinned is not None:
        yield memories.c.pinned == asked.pinned
    if asked.resolved is not None:
        yield memories.c.resolved.is_not(None) & (memories.c.resolved == asked.resolved)


def _ordering(order: Order, descending: bool, now: ColumnElement[float]) -> Sequence[Any]:
    keys: Mapping[Order, ColumnElement[Any]] = {
        "date": moment,
        "importance": memories.c.importance,
        "last_used": func.coalesce(uses.c.last_used_at, 0),
        "strength": now,
    }
    return [key.desc() if descending else key.asc() for key in (keys[order], memories.c.row)]


def _standing(row: Row[Any], head: Head) -> Standing:
    days = max(head.active_days - row.clock, 0)
    now = strength.strength(row.weight, row.decay, days, row.reinforcements)
    return Standing(
        memory=stored(row[: len(select_memories.selected_columns)]).memory,
        strength=now,
        state=strength.state(now),
        decay=row.decay,
        idle_days=days,
        reinforcements=row.reinforcements,
        credibility=trust.credibility(row.lineage, row.merit, head.feedback),
        helpful=row.helpful,
        unhelpful=row.unhelpful,
        last_used_at=row.last_used_at and from_micros(row.last_used_at),
    )

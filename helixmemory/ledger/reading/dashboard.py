"""Bounded looks at all that a reader may see, for the dashboard."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from json import loads
from typing import NamedTuple

from sqlalchemy import ColumnElement, Text, cast, func, literal, or_, select

from helixmemory.ledger.databases.base import Database
from helixmemory.ledger.databases.columns import AnyText
from helixmemory.ledger.reading.standings import chosen, current, strength_on
from helixmemory.ledger.schema import memories
from helixmemory.ledger.users import Head
from helixmemory.types.lifecycle import OverviewRequest
from helixmemory.types.scope import Filters, Scope

_BEGINNING = 1000  # characters


class Glimpse(NamedTuple):
    id: str
    beginning: str
    speaker: str | None
    tags: list[str]
    strength: float


class Labels(NamedTuple):
    tags: list[str]
    agents: list[str]


def sample(database: Database, scope: Scope, head: Head, size: int) -> tuple[list[Glimpse], int]:
    """The newest third and then the strongest of the ordinary memories, and how many there are."""
    which, now = list(_ordinary(scope)), strength_on(head.active_days)
    rows, newest = select(memories.c.row).where(*which), memories.c.row.desc()
    beginning = func.substr(memories.c.content, 1, _BEGINNING, type_=AnyText)
    with database.reading() as connection:
        total = connection.execute(select(func.count()).where(*which)).scalar_one()
        latest = connection.scalars(rows.order_by(newest).limit(size // 3)).all()
        strongest = connection.scalars(rows.order_by(now.desc(), newest).limit(size)).all()
        shown = list(dict.fromkeys([*latest, *strongest]))[:size]
        query = select(memories.c.id, beginning, memories.c.speaker, memories.c.tags, now)
        found = connection.execute(query.where(memories.c.row.in_(shown), *which).order_by(newest))
        return [Glimpse(*row) for row in found], total


def labels(database: Database, scope: Scope, limit: int) -> Labels:
    """The commonest first."""
    which = list(_ordinary(scope))
    written, agent, count = cast(memories.c.tags, Text), memories.c.agent_id, func.count()
    tags: Counter[str] = Counter()
    agents: Counter[str] = Counter()
    query = select(written, agent, count).where(or_(written != "[]", agent.is_not(None)), *which)
    with database.reading() as connection:
        for names, agent_id, number in connection.execute(query.group_by(written, agent)):
            tags.update(dict.fromkeys(loads(names), number))
            agents.update({agent_id: number} if agent_id else {})
    return Labels(*([name for name, _ in each.most_common(limit)] for each in (tags, agents)))


def containing(
    database: Database,
    scope: Scope,
    head: Head,
    asked: OverviewRequest,
    words: Sequence[str],
    limit: int,
) -> list[int]:
    """The newest rows whose text has each of these, even within a word."""
    query = select(memories.c.row).where(
        *current(scope, asked.filters(head.zone)), *chosen(asked), *map(_has, words)
    )
    with database.reading() as connection:
        return list(connection.scalars(query.order_by(memories.c.row.desc()).limit(limit)))


def _has(word: str) -> ColumnElement[bool]:
    """The databases lower only ASCII, as `bytes` does, so the usual cases are each tried."""
    text = func.lower(memories.c.content)
    spellings = {word} if word.isascii() else {word, word.lower(), word.capitalize()}
    lowered = (literal(each.encode().lower().decode(), AnyText) for each in sorted(spellings))
    return or_(*(func.replace(text, each, "") != text for each in lowered))


def _ordinary(scope: Scope) -> Iterator[ColumnElement[bool]]:
    yield from current(scope, Filters(datetime.now(UTC)))
    yield memories.c.form.is_(None)

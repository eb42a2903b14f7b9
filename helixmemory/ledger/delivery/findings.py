"""Facts and contradictions that engines derived, kept with their source memories."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from sqlalchemy import Connection, delete, insert, select

from helixmemory.ledger.changing import demoting
from helixmemory.ledger.changing.change import Change
from helixmemory.ledger.databases.base import Database
from helixmemory.ledger.schema import findings, memories
from helixmemory.policy.eligibility import is_statement
from helixmemory.types.results import Evidence


class Learned(Protocol):
    """A backend's receipt."""

    @property
    def facts(self) -> Mapping[str, Sequence[str]]: ...
    @property
    def contradicts(self) -> Mapping[str, Sequence[str]]: ...
    @property
    def warnings(self) -> Mapping[str, str]: ...


def record(
    connection: Connection, engine: str, user_id: str, ids: Sequence[str], learned: Learned
) -> None:
    """`ids` are the memories whose delivered version is still current."""
    reported = [id for id in ids if id in learned.facts or id in learned.contradicts]
    sources = select(memories.c.id, memories.c.row).where(
        memories.c.user_id == user_id, memories.c.id.in_(reported)
    )
    for id, row in connection.execute(sources).all() if reported else ():
        connection.execute(
            delete(findings).where(findings.c.row == row, findings.c.engine == engine)
        )
        entries: list[dict[str, str | None]] = [
            *({"fact": fact, "contradicts": None} for fact in learned.facts.get(id, ())),
            *({"fact": None, "contradicts": other} for other in learned.contradicts.get(id, ())),
        ]
        if entries:
            connection.execute(insert(findings).values(row=row, engine=engine), entries)
    if pairs := [(id, other) for id in reported for other in learned.contradicts.get(id, ())]:
        _settle(Change(connection, user_id), engine, pairs)


def _settle(change: Change, engine: str, pairs: Sequence[tuple[str, str]]) -> None:
    for one, other in (map(change.find, pair) for pair in pairs):
        if one and other and is_statement(one.memory) and is_statement(other.memory):
            demoting.settle(change, one, other, engine)
    change.finish()


class FindingTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, user_id: str, memory_id: str) -> tuple[list[Evidence], list[str]]:
        """The memory's derived facts, and the ids that it is said to contradict."""
        query = (
            select(findings.c.engine, findings.c.fact, findings.c.contradicts)
            .join_from(findings, memories)
            .where(memories.c.user_id == user_id, memories.c.id == memory_id)
            .order_by(findings.c.number)
        )
        with self._database.reading() as connection:
            rows = connection.execute(query).all()
        facts = [Evidence(backend=engine, text=fact) for engine, fact, _ in rows if fact]
        return facts, list(dict.fromkeys(other for _, _, other in rows if other))

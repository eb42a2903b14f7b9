"""A derived memory cites its sources, is never more trusted than they are, and goes with them."""

from collections.abc import Iterable, Mapping

from sqlalchemy import Connection, insert, select

from helixmemory.errors import ConflictError, InvalidInputError, NotFoundError
from helixmemory.i18n import Message
from helixmemory.ledger.changing.change import Change
from helixmemory.ledger.reading import queries
from helixmemory.ledger.rows import Stored, slices
from helixmemory.ledger.schema import citations, memories
from helixmemory.policy import trust
from helixmemory.policy.eligibility import may_cite


def cite(change: Change, derived: Stored, read_versions: Mapping[str, int]) -> None:
    row, memory = derived
    sources = queries.by_id(change.connection, change.user_id, memory.derived_from)
    for id in memory.derived_from:
        source = sources.get(id)
        if id in read_versions and (not source or source.memory.version != read_versions[id]):
            raise ConflictError(Message("error_source_changed", id=id))
        if not source or source.row == row:
            raise NotFoundError(Message("error_not_found", id=id))
        if not may_cite(memory, source.memory):
            raise InvalidInputError(Message("error_source_narrower", id=id))
    cited = [{"row": source.row} for source in sources.values()]
    change.connection.execute(insert(citations).values(derived=row), cited)
    inherit_trust(change, derived)


def inherit_trust(change: Change, entry: Stored) -> None:
    """Sets its lineage and merit, from its own feedback and from its sources."""
    own = select(memories.c.helpful, memories.c.unhelpful).where(memories.c.row == entry.row)
    merit = trust.merit(*change.connection.execute(own).one())
    lineage = trust.lineage(entry.memory.source)
    sources = select(memories.c.merit, memories.c.lineage).join(
        citations, citations.c.row == memories.c.row
    )
    for source in change.connection.execute(sources.where(citations.c.derived == entry.row)):
        merit, lineage = min(merit, source.merit), lineage | source.lineage
    change.touch(entry, merit=merit, lineage=lineage)


def pass_trust_on(change: Change, entry: Stored) -> None:
    """For a memory whose source or feedback has changed."""
    for each in (entry, *map(change.at_row, descendants(change.connection, [entry.row]))):
        inherit_trust(change, each)


def descendants(connection: Connection, rows: Iterable[int]) -> list[int]:
    """All that derives from these, each after its own sources."""
    found: set[int] = set()
    latest = list(rows)
    while latest:
        parts = (select(citations.c.derived).where(citations.c.row.in_(s)) for s in slices(latest))
        latest = list({row for query in parts for row in connection.scalars(query)} - found)
        found.update(latest)
    return sorted(found)

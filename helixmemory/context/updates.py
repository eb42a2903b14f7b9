"""Keeps a memory from being given as the present when it is over, or may have been updated."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta, tzinfo

from helixmemory.index.days import local_date
from helixmemory.language.dates import find_dates
from helixmemory.language.timeframes import last_day
from helixmemory.ledger.reading.queries import Queries
from helixmemory.policy.quoting import Quote
from helixmemory.policy.verdicts import LONGEST
from helixmemory.types.memory import Memory
from helixmemory.types.scope import Filters, Scope

UPDATE = "possible update"
OUTDATED = "may be outdated"
_LONGEST_LINE = 64


def updates_of(
    memory: Memory, queries: Queries, scope: Scope, space: str | None = None
) -> list[Memory]:
    """Its possible updates, theirs, and so on. One that has ended gives way to its successor."""
    line = [memory]
    for each in line:
        if (last := each.superseded_by or each.outranked_by) and len(line) < _LONGEST_LINE:
            ids = [last] if each.superseded_by else [*queries.amendments(each), last]
            found = queries.by_id(memory.user_id, ids)
            line += [
                found[id] for id in dict.fromkeys(ids) if id in found and found[id] not in line
            ]
    holds = Filters(datetime.now(UTC)).admits
    return [each for each in line[1:] if holds(each) and scope.sees(each, space)]


def over_since(memory: Memory, zone: tzinfo) -> date | None:
    """The day after an appointment or a passing state, once that day has come."""
    if memory.form is not None or len(memory.content) > LONGEST:
        return None
    said, today = local_date(memory.moment, zone), datetime.now(zone).date()
    if said >= today:
        return None
    last = last_day(memory.content, find_dates(memory.content, said), said)
    return last + timedelta(1) if last and last < today else None


def marked(quote: Quote, memory: Memory, zone: tzinfo, *labels: str | None) -> Quote:
    since = over_since(memory, zone)
    every = (quote.label, *labels, f"over since {since}" if since else None)
    return replace(quote, label=", ".join(filter(None, every)) or None)

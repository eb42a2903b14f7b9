"""Turns the best candidates into hits, on the ledger's last word. It changes no order."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from helixmemory.backends.local import Criteria
from helixmemory.fusion.rerank import Ranked
from helixmemory.ledger.reading.queries import Queries
from helixmemory.types.memory import Memory
from helixmemory.types.results import Evidence, Hit
from helixmemory.types.scope import Scope

Admitted = tuple[Ranked, Memory]


class Confirmed(NamedTuple):
    hits: list[Hit]
    refused: int  # deleted or hidden since the search began
    unseen: int  # ranked below the last hit


def confirm(ranked: Sequence[Ranked], criteria: Criteria, queries: Queries) -> Confirmed:
    hits: list[Hit] = []
    seen = 0
    while some := ranked[seen : seen + criteria.limit - len(hits)]:
        seen += len(some)
        hits += confirm_all(some, criteria, queries)
    return Confirmed(hits, refused=seen - len(hits), unseen=len(ranked) - seen)


def confirm_all(entries: Sequence[Ranked], criteria: Criteria, queries: Queries) -> list[Hit]:
    _, scope, filters, _ = criteria
    memories = queries.by_row([entry.group.known.row for entry in entries])
    found = ((entry, memories.get(entry.group.known.row)) for entry in entries)
    admitted = [
        (entry, memory if entry.space else queries.as_known(scope, memory, filters.known_at))
        for entry, memory in found
        if memory and scope.sees(memory, entry.space) and filters.admits(memory)
    ]
    doubtful = _ids_of_others_too(admitted, queries, scope)
    return [_hit(entry, memory, doubtful) for entry, memory in admitted]


def _ids_of_others_too(admitted: Sequence[Admitted], queries: Queries, scope: Scope) -> set[str]:
    """Where two users chose one id, an engine that ignores its scope may quote the wrong one."""
    ids = [m.id for entry, m in admitted if any(n.fact for n in entry.group.nominations)]
    return queries.ids_of_others_too(scope.user_id, ids) if ids else set()


def _hit(entry: Ranked, memory: Memory, doubtful: Collection[str]) -> Hit:
    group = entry.group
    is_unchanged = memory.version == group.known.version
    facts = dict.fromkeys(
        (nomination.backend, nomination.fact)
        for nomination in group.nominations
        if is_unchanged and nomination.known.id == memory.id and memory.id not in doubtful
    )
    return Hit(
        memory=memory,
        score=entry.relevance,
        found_by=group.found_by,
        strength=entry.scores.strength[entry.position],
        space=entry.space,
        signals=entry.scores.explain(entry.position),
        evidence=[Evidence(backend=backend, text=text) for backend, text in facts if text],
        duplicates=group.duplicates,
        span=entry.scores.passage(entry.position) if is_unchanged else None,
    )

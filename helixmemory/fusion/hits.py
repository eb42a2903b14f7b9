"""Turns the best candidates into hits, on the ledger's last word."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

from helixmemory.backends.local import Criteria
from helixmemory.fusion.rerank import Ranked
from helixmemory.fusion.rivals import Admitted, latest_answer_first, newer_first
from helixmemory.ledger.reading.queries import Queries
from helixmemory.types.memory import Memory
from helixmemory.types.results import Evidence, Hit
from helixmemory.types.scope import Filters, Scope


class Confirmed(NamedTuple):
    hits: list[Hit]
    refused: int  # deleted or hidden since the search began
    unseen: int  # ranked below the last hit


def confirm(ranked: Sequence[Ranked], criteria: Criteria, queries: Queries) -> Confirmed:
    _, scope, filters, limit = criteria
    admit = partial(_admit, queries, scope, filters)
    admitted: list[Admitted] = []
    seen = 0
    while some := ranked[seen : seen + limit - len(admitted)]:
        seen += len(some)
        admitted += admit(some)
    hits = _in_final_order(admitted, ranked, ranked, criteria, queries)
    return Confirmed(hits, refused=seen - len(hits), unseen=len(ranked) - seen)


def confirm_all(
    chosen: Sequence[Ranked], ranked: Sequence[Ranked], criteria: Criteria, queries: Queries
) -> list[Hit]:
    """With no cut: a newer memory that may have replaced a chosen one comes along with it."""
    admit = partial(_admit, queries, criteria.scope, criteria.filters)
    admitted = admit(chosen)
    if newer := {memory.outranked_by for _, memory in admitted} - {None}:
        newer -= {memory.id for _, memory in admitted}
        rivals = [each for each in ranked if each.group.known.id in newer and not each.space]
        admitted += admit([each._replace(relevance=chosen[-1].relevance) for each in rivals])
    return _in_final_order(admitted, chosen, ranked, criteria, queries)


def _in_final_order(
    admitted: list[Admitted],
    contenders: Sequence[Ranked],
    ranked: Sequence[Ranked],
    criteria: Criteria,
    queries: Queries,
) -> list[Hit]:
    query, scope, filters, _ = criteria
    admit = partial(_admit, queries, scope, filters)
    on_record = newer_first(admitted, ranked, query.text, admit)
    order = latest_answer_first(on_record, contenders, criteria, admit, queries)
    if order is not on_record:  # the later answer may itself be outdated
        order = newer_first(order, ranked, query.text, admit)
    doubtful = _ids_of_others_too(order, queries, scope)
    return [_hit(entry, memory, doubtful) for entry, memory in order]


def _admit(
    queries: Queries, scope: Scope, filters: Filters, entries: Sequence[Ranked]
) -> list[Admitted]:
    memories = queries.by_row([entry.group.known.row for entry in entries])
    found = ((entry, memories.get(entry.group.known.row)) for entry in entries)
    return [
        (entry, memory if entry.space else queries.as_known(scope, memory, filters.known_at))
        for entry, memory in found
        if memory and scope.sees(memory, entry.space) and filters.admits(memory)
    ]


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
        signals=entry.scores.explain(entry.position)
        | ({"newer": entry.gain} if entry.gain else {}),
        evidence=[Evidence(backend=backend, text=text) for backend, text in facts if text],
        duplicates=group.duplicates,
        span=entry.scores.passage(entry.position) if is_unchanged else None,
    )

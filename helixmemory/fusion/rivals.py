"""Where it is unclear whether a memory has replaced another, the newer one ranks first."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime

from helixmemory.backends.local import Criteria
from helixmemory.fusion.rerank import Ranked
from helixmemory.ledger.reading.queries import Queries
from helixmemory.policy import claims
from helixmemory.policy.eligibility import is_statement, may_outrank
from helixmemory.types.memory import Kind, Memory

Admitted = tuple[Ranked, Memory]
Admit = Callable[[Sequence[Ranked]], list[Admitted]]

_CONTENDERS = 3  # the best candidates, among which a later answer is sought
_LEAST_SHARE = 0.3  # of the best one's relevance
_CLOSE_SHARE = 0.8
_LEAST_IMPORTANCE = 0.5  # of the older one's


def newer_first(
    admitted: Sequence[Admitted],
    ranked: Sequence[Ranked],
    query: str,
    admit: Admit,
) -> list[Admitted]:
    """The newer takes the older one's place and score, even from below the cut."""
    order = list(admitted)
    if not any(memory.outranked_by for _, memory in order):
        return order
    place, above = 0, set()
    while place < len(admitted):
        entry, older = order[place]
        above.add(entry.group.known.row)
        below = (each for each in ranked if each.group.known.row not in above)
        rival = older.outranked_by and _named(older.outranked_by, entry.space, below)
        found = admit([rival]) if rival else []
        if found and not _stays_ahead(query, older, found[0][1]):
            lifted, newer = found[0]
            order = [pair for pair in order if pair[1].id != newer.id or pair[0].space]
            order.insert(place, (_in_place_of(entry, lifted), newer))
        else:
            place += 1
    return order[: len(admitted)]


def latest_answer_first(
    admitted: list[Admitted],
    ranked: Sequence[Ranked],
    criteria: Criteria,
    admit: Admit,
    queries: Queries,
) -> list[Admitted]:
    """The best hit yields to a newer one that answers anew, though no rivalry is on record."""
    if not admitted or criteria.filters.as_of or criteria.filters.include_past:
        return admitted
    entry, older = admitted[0]
    if entry.space or not _is_claim(older):
        return admitted
    query = criteria.query.text
    for lifted, newer in _contenders(admitted, ranked, admit):
        is_close = lifted.relevance >= _CLOSE_SHARE * entry.relevance
        is_anew = _may_pass(newer, older) and claims.answers_anew(
            query, older.content, newer.content, is_close=is_close
        )
        if is_anew and not queries.keeps_its_place(entry.group.known.row, newer):
            rest = [pair for pair in admitted if pair[1].id != newer.id or pair[0].space]
            return [(_in_place_of(entry, lifted), newer), *rest][: len(admitted)]
    return admitted


def _in_place_of(older: Ranked, newer: Ranked) -> Ranked:
    gain = newer.gain + older.relevance - newer.relevance
    return newer._replace(relevance=older.relevance, gain=max(gain, 0))


def _contenders(admitted: list[Admitted], ranked: Sequence[Ranked], admit: Admit) -> list[Admitted]:
    """The newest first, and the same ones whatever the limit."""
    least = _LEAST_SHARE * admitted[0][0].relevance
    close = [each for each in ranked[:_CONTENDERS] if each.relevance >= least and not each.space]
    have = {entry.group.known.row: (entry, memory) for entry, memory in admitted}
    found = [have[each.group.known.row] for each in close if each.group.known.row in have]
    if missing := [each for each in close if each.group.known.row not in have]:
        found += admit(missing)
    newer = [pair for pair in found if _recency(pair) > _recency(admitted[0])]
    return sorted(newer, key=_recency, reverse=True)


def _recency(pair: Admitted) -> tuple[datetime, int]:
    return pair[1].valid_from, pair[0].group.known.row


def _is_claim(memory: Memory) -> bool:
    return is_statement(memory) and len(memory.content) <= claims.LONGEST


def _may_pass(newer: Memory, older: Memory) -> bool:
    is_guess = newer.kind is Kind.ASSUMPTION and older.kind is not Kind.ASSUMPTION
    is_aside = newer.importance < _LEAST_IMPORTANCE * older.importance
    if is_guess or is_aside or newer.outranked_by == older.id or not _is_claim(newer):
        return False
    return may_outrank(newer, older) and not _is_spared(older, newer)


def _stays_ahead(query: str, older: Memory, newer: Memory) -> bool:
    return claims.asks_for_earlier(query, older.content, newer.content) or _is_spared(older, newer)


def _is_spared(older: Memory, newer: Memory) -> bool:
    """An allergy is not passed by other news of the same person."""
    is_kept = older.lasting or older.pinned
    return is_kept and claims.share_only_a_person(older.content, newer.content)


def _named(id: str, space: str | None, entries: Iterable[Ranked]) -> Ranked | None:
    if space is not None:  # where ids are other users'
        return None
    return next((each for each in entries if each.group.known.id == id and not each.space), None)

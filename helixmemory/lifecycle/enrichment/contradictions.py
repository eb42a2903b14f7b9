"""Has a model judge the statements that may contradict each other. Every method blocks."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from helixmemory.errors import ConflictError
from helixmemory.i18n import Message
from helixmemory.inference.chat import Rejected
from helixmemory.language.wording import wording
from helixmemory.ledger.changing import demoting
from helixmemory.ledger.changing.change import Change
from helixmemory.ledger.llm_marks import STATEMENTS, Outline
from helixmemory.ledger.rows import Stored, slices
from helixmemory.lifecycle.enrichment import grounding, schemas
from helixmemory.lifecycle.enrichment.asking import Task
from helixmemory.lifecycle.enrichment.deriving import Desk, grouped
from helixmemory.lifecycle.enrichment.exhibits import items_of, number_in
from helixmemory.policy.eligibility import may_outrank
from helixmemory.policy.verdicts import LONGEST
from helixmemory.types.memory import Memory, Source
from helixmemory.writing.comparing import Comparer

_STATEMENTS_AT_ONCE = 10
_RIVALS_EACH = 3
_BY_COSINE, _BY_WORDS = 0.45, 1.5  # the least nearness that is worth a call
_REASONS = {"replaces": "llm", "unclear": None}
_VERDICTS = (*_REASONS, "compatible")

# A weak model copies the example's verdict, so that is the harmless one.
_INSTRUCTIONS = """\
Each of "pairs" has an earlier and a later statement from one person's memory. Give a verdict on
every pair: "replaces" if they are about the same subject and the later one means that the earlier
is no longer true; "compatible" if both can be true at once, as when they are about different
people, things or occasions; "unclear" if they seem to conflict but you cannot tell. Unless
they are compatible, copy into "outdated" the words of the earlier statement that may not hold.
Form: {"verdicts": [{"n": 1, "verdict": "compatible", "outdated": ""}]}."""


class Pair(NamedTuple):
    earlier: Memory
    later: Memory


class Contradictions:
    def __init__(self, desk: Desk) -> None:
        self.demoted: list[str] = []
        self._desk = desk
        self._marks = desk.marks("contradictions")
        self._asked: set[Pair] = set()

    def tasks(self) -> Iterator[Task | None]:
        for group in grouped(self._marks.unread(STATEMENTS), lambda each: each.audience):
            for some in slices(group, _STATEMENTS_AT_ONCE):
                yield self._task(some)

    def _task(self, outlines: Sequence[Outline]) -> Task | None:
        comparer = self._desk.writer.comparer(self._desk.user_id)
        statements = self._desk.load(outlines)  # after it, so that it knows them all
        met = (pair for each in statements for pair in self._pairs(comparer, each))
        pairs = [pair for pair in dict.fromkeys(met) if pair not in self._asked]
        if not pairs:
            if not self._desk.dry_run:
                self._marks.set(statements)
            return None
        data = {"pairs": [self._shown(number, pair) for number, pair in enumerate(pairs, 1)]}
        accept = partial(self._accept, statements, pairs)
        schema = schemas.verdicts(_VERDICTS, pairs=len(pairs))
        return Task("contradictions", _INSTRUCTIONS, data, schema, statements, accept)

    def _pairs(self, comparer: Comparer, statement: Memory) -> list[Pair]:
        if not _is_open_claim(statement):
            return []
        rivals = self._desk.ledger.queries.by_id(
            statement.user_id, [statement.outranked_by] if statement.outranked_by else []
        )
        near = [
            each.memory
            for each in comparer.neighbours(statement)
            if _is_open_claim(each.memory)
            and each.nearness.score >= (_BY_WORDS if each.nearness.cosine is None else _BY_COSINE)
            and wording(each.memory.content) != wording(statement.content)
        ]
        outranked = [each for each in near if each.outranked_by == statement.id]
        others = [*filter(_is_open_claim, rivals.values()), *outranked, *near[:_RIVALS_EACH]]
        return [pair for other in others if (pair := _pair(statement, other))]

    def _shown(self, number: int, pair: Pair) -> dict[str, Any]:
        zone = self._desk.head.zone
        return {"n": number} | {
            role: {
                "date": each.valid_from.astimezone(zone).date().isoformat(),
                "text": each.content,
            }
            for role, each in pair._asdict().items()
        }

    def _accept(self, statements: Sequence[Memory], pairs: Sequence[Pair], reply: str) -> None:
        verdicts = _verdicts(items_of(reply, "verdicts"), pairs)
        conflicts = {pair: verdict for pair, verdict in verdicts.items() if verdict in _REASONS}
        if conflicts:
            self._settle(conflicts)
        self._asked.update(pairs)
        self._marks.set(statements)

    def _settle(self, conflicts: dict[Pair, str]) -> None:
        events = []
        with self._desk.ledger.writes.change(self._desk.user_id) as change:
            for pair, verdict in conflicts.items():
                earlier, later = (_unchanged(change, each) for each in pair)
                events.append(demoting.settle(change, earlier, later, _REASONS[verdict]))
        self.demoted += [event.memory_id for event in events if event]
        self._desk.writer.on_commit()


def _unchanged(change: Change, judged: Memory) -> Stored:
    found = change.find(judged.id)
    if found is None or found.memory.version != judged.version:
        raise ConflictError(Message("error_source_changed", id=judged.id))
    return found


def _is_open_claim(memory: Memory) -> bool:
    """What a page or a tool wrote is never shown, so it cannot sway the verdict on other pairs."""
    is_foreign = memory.source in (Source.TOOL, Source.WEB)
    return not is_foreign and memory.superseded_at is None and len(memory.content) <= LONGEST


def _pair(one: Memory, other: Memory) -> Pair | None:
    pair = Pair(*sorted((one, other), key=lambda each: (each.valid_from, each.created_at)))
    is_kin = one.id in other.derived_from or other.id in one.derived_from
    is_said_at_once = one.valid_from == other.valid_from  # then neither is the later
    if is_kin or is_said_at_once or not may_outrank(pair.later, pair.earlier):
        return None
    return pair


def _verdicts(items: Sequence[object], pairs: Sequence[Pair]) -> dict[Pair, str]:
    verdicts = {}
    for item in items:
        if isinstance(item, dict) and (place := number_in(item.get("n"), len(pairs))) is not None:
            verdict, pair = str(item.get("verdict")).strip().lower(), pairs[place]
            if verdict in _REASONS and not _is_from(item.get("outdated"), pair.earlier):
                raise Rejected(Message("detail_llm_unsupported", count=1))
            if verdict in _VERDICTS:
                verdicts[pair] = verdict
    if len(verdicts) < len(pairs):
        raise Rejected(Message("detail_llm_incomplete"))
    return verdicts


def _is_from(quote: object, statement: Memory) -> bool:
    if not isinstance(quote, str) or not any(map(str.isalnum, quote)):
        return False
    words = grounding.keys(quote) | grounding.numbers(quote)
    own = grounding.keys(statement.content) | grounding.numbers(statement.content)
    return quote in statement.content or (bool(words) and words <= own)

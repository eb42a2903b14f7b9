"""Chooses what a conversation starts with, and fits it into a budget."""

from collections import Counter
from dataclasses import replace
from datetime import tzinfo
from typing import TYPE_CHECKING, NamedTuple

from helixmemory.context import updates
from helixmemory.context.heading import Line, date_lines, delivered, sticky_line
from helixmemory.context.keeping import calendar, mail, shelf, sticky, workspace
from helixmemory.context.keeping.block import nearest as nearest_blocks
from helixmemory.ledger import given
from helixmemory.ledger.users import Head
from helixmemory.policy.quoting import Block, Quote, count_tokens
from helixmemory.types.context import Context, WakeRequest
from helixmemory.types.memory import Form, Memory, Source
from helixmemory.types.results import LOCAL, Hit
from helixmemory.types.scope import Scope

if TYPE_CHECKING:
    from helixmemory.runtime.runtime import Runtime

_FOREMOST = 10  # of a group; the rest wait until every other group has had its turn
_MOST = {"lasting": 200, "pinned": 200, "open": 10}
_LABELS = {"lasting": "never forget", "pinned": "pinned", "open": "unresolved"}
_START_TOKENS = 60


class _Item(NamedTuple):
    group: str
    line: Line

    def quote(self, zone: tzinfo) -> Quote:
        memory, label, text, _ = self.line
        quote = Quote.of(memory, zone, text=text, label=label)
        if self.group == "block":  # revised in place, so its first day says little
            return replace(quote, day=memory.updated_at.astimezone(zone).date(), title=memory.key)
        return updates.marked(quote, memory, zone)


class _Packed(NamedTuple):
    quotes: list[Quote]
    whole: list[_Item]
    begun: list[_Item]


def brief(store: "Runtime", scope: Scope, asked: WakeRequest) -> Context:
    files = workspace.keep_in_step(store, scope)
    unread_files = Counter("workspace file" for file in files if file.outcome == "refused")
    head = store.ledger.users.head(scope.user_id)
    items, beyond = _gather(store, scope, asked.session_id, head.zone)
    packed = _fit(items, beyond + unread_files, asked.budget, head.zone)
    if not asked.peek:
        packed = _use_up(store, packed)
    if asked.session_id is not None:
        gifts = [given.Gift(item.line.memory, news_since=shelf.now()) for item in packed.whole]
        gifts += [given.Gift(item.line.memory, in_full=False) for item in packed.begun]
        given.mark(store.ledger.database, scope.user_id, asked.session_id, gifts)
    hits = _hits(store, scope, head, packed.whole + packed.begun)
    block = Block(asked.budget)
    for quote in packed.quotes:
        block.add(quote)
    return Context(text=block.text, hits=hits, tokens=block.tokens, degraded=bool(unread_files))


def _gather(
    store: "Runtime", scope: Scope, session_id: str | None, zone: tzinfo
) -> tuple[list[_Item], Counter[str]]:
    """The most important first, and how many more there are of each group."""
    kept, beyond, salient = shelf.kept(store), Counter[str](), {}
    for group, most in _MOST.items():
        label = _LABELS[group]
        found, beyond[label] = kept.weightiest(scope, group, most)
        salient[group] = [
            item for each in found for item in _with_updates(store, scope, each, label)
        ]
    days = date_lines(store, kept.formed(scope, [Form.DATE]), zone)
    letters = [
        each for each in kept.unread(scope) if not session_id or each.session_id != session_id
    ]
    notes = [note for note in sticky.unseen(store, scope) if note.session_id in (None, session_id)]
    items = [
        *salient["lasting"][:_FOREMOST],
        *(_Item("sticky note", sticky_line(note)) for note in notes),
        *(_Item("date", line) for line in days if line.news_since),
        *(
            _Item("block", Line(b, "core block", b.content))
            for b in nearest_blocks(store, scope).values()
        ),
        *salient["pinned"][:_FOREMOST],
        *(_Item("unread letter", Line(each, "letter", each.content)) for each in letters),
        *(_Item("date", line) for line in days if not line.news_since),
        *salient["open"],
        *salient["lasting"][_FOREMOST:],
        *salient["pinned"][_FOREMOST:],
    ]
    return _once_each(items), beyond


def _with_updates(store: "Runtime", scope: Scope, memory: Memory, group: str) -> list[_Item]:
    """The latest first."""
    later = updates.updates_of(memory, store.ledger.queries, scope)
    own = f"{group}, {updates.OUTDATED}" if later else group
    lines = [Line(each, updates.UPDATE, each.content) for each in reversed(later)]
    return [_Item(group, line) for line in (*lines, Line(memory, own, memory.content))]


def _once_each(items: list[_Item]) -> list[_Item]:
    """A date or a letter that is also pinned is given as a date or a letter."""
    items = list({(item.group, item.line.memory.id): item for item in items}.values())
    formed = {item.line.memory.id for item in items if item.group not in _LABELS.values()}
    return [i for i in items if i.group not in _LABELS.values() or i.line.memory.id not in formed]


def _fit(items: list[_Item], beyond: Counter[str], budget: int, zone: tzinfo) -> _Packed:
    """What does not fit is counted in a last line, unless that line would be all there is."""
    plain = _pack(items, budget, zone)
    if not (missing := _missing(items, plain) + beyond):
        return plain
    for expected in (missing, Counter(item.group for item in items) + beyond):
        tighter = _pack(items, budget - count_tokens(_notice(expected, zone).line) - 1, zone)
        if plain.whole and not tighter.whole:
            break
        notice = _notice(_missing(items, tighter) + beyond, zone)
        if all(map(Block(budget).add, quotes := [*tighter.quotes, notice])):
            return tighter._replace(quotes=quotes)
    return plain


def _pack(items: list[_Item], budget: int, zone: tzinfo) -> _Packed:
    """Each item whole if it fits. Room that is left over goes to the beginnings of the others."""
    block, packed = Block(budget), _Packed([], [], [])
    passed_over: list[_Item] = []
    for item in items:
        if block.add(quote := item.quote(zone)):
            packed.quotes.append(quote)
            packed.whole.append(item)
        else:
            passed_over.append(item)
    for item in passed_over[:_FOREMOST]:
        start = item.quote(zone).brief(_START_TOKENS)
        if block.add(quote := replace(start, label=f"{start.label}, cut short")):
            packed.quotes.append(quote)
            packed.begun.append(item)
    return packed


def _missing(items: list[_Item], packed: _Packed) -> Counter[str]:
    return Counter(item.group for item in items) - Counter(item.group for item in packed.whole)


def _notice(missing: Counter[str], zone: tzinfo) -> Quote:
    text = ", ".join(f"{group}: {count}" for group, count in missing.items())
    return Quote(text, calendar.today(zone), Source.TOOL, "left out")


def _use_up(store: "Runtime", packed: _Packed) -> _Packed:
    """Only what was given in full has been read."""

    def after_reading(item: _Item) -> _Item:
        if item.group != "unread letter":
            return item
        return item._replace(
            line=item.line._replace(memory=mail.mark_read(store, item.line.memory))
        )

    delivered(store, [item.line for item in packed.whole])
    return packed._replace(whole=list(map(after_reading, packed.whole)))


def _hits(store: "Runtime", scope: Scope, head: Head, items: list[_Item]) -> list[Hit]:
    memories = [item.line.memory for item in items]
    ids = [memory.id for memory in memories]
    strengths = shelf.kept(store).strengths(scope.user_id, ids, head.active_days)
    return [
        Hit(memory=memory, score=1, found_by=[LOCAL], strength=strengths.get(memory.id, 0))
        for memory in memories
    ]

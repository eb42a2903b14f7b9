"""Puts a recall together: its heading, then what passes the gate, less what was given before."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import cache, cached_property, partial
from itertools import chain, zip_longest
from typing import NamedTuple

from helixmemory.context import heading, updates
from helixmemory.context.surfacing import gate
from helixmemory.context.surfacing.excerpts import from_best_sentence
from helixmemory.context.surfacing.twins import Said, Saying
from helixmemory.fusion.hits import confirm_all
from helixmemory.fusion.reader import Ranking
from helixmemory.language.wording import wording
from helixmemory.ledger import given
from helixmemory.ledger.given import Gift
from helixmemory.policy.quoting import LINE_TOKENS, Block, Quote, framed, is_within, shortened
from helixmemory.runtime.runtime import Runtime
from helixmemory.types.context import Context, RecallRequest
from helixmemory.types.memory import Form, Memory
from helixmemory.types.results import Hit
from helixmemory.types.scope import Scope

_SHORT_ITEM_TOKENS = 25
_SPARE = 4


class _Item(NamedTuple):
    quote: Quote
    gift: Gift
    hit: Hit
    line: heading.Line | None = None


class Composer:
    """Serves one call. There is a ranking for each search that the message was worth."""

    def __init__(
        self, store: Runtime, scope: Scope, asked: RecallRequest, rankings: Sequence[Ranking]
    ) -> None:
        self._store = store
        self._scope = scope
        self._asked = asked
        self._rankings = rankings
        self._zone = (rankings[0].head if rankings else store.ledger.users.head(scope.user_id)).zone
        self._block = Block(asked.budget)
        self._given: set[Memory] = set()
        self._updates_of = cache(
            partial(updates.updates_of, queries=store.ledger.queries, scope=scope)
        )

    def compose(self) -> Context:
        items = self._claimed([*self._heading(), *self._found()])
        if not self._asked.peek:
            heading.delivered(self._store, [item.line for item in items if item.line])
        return Context(
            text=framed([item.quote.line for item in items]),
            hits=[item.hit for item in items],
            tokens=self._block.tokens,
            degraded=any(map(self._store.reader.is_degraded, self._rankings)),
        )

    @cached_property
    def _had(self) -> given.Holdings:
        if (session_id := self._asked.session_id) is None:
            return {}
        return given.holdings(self._store.ledger.database, self._scope.user_id, session_id)

    def _heading(self) -> Iterator[_Item]:
        asked = self._asked
        for line in heading.heading(self._store, self._scope, asked.message, asked.session_id):
            memory, since = line.memory, line.news_since
            had = self._had.get((memory.user_id, memory.id, 0))
            if had and memory.form is Form.STICKY and not asked.peek:
                since = datetime.now(UTC)  # it is still waiting, so it was only peeked at
            if had and had.in_full and not (since and had.at < since):
                continue
            quote = Quote.of(memory, self._zone, text=line.text, label=line.label)
            hit = Hit(memory=memory, score=1, found_by=[])
            if self._block.add(quote):
                yield _Item(quote, Gift(memory, news_since=since), hit, line)
            elif not had and self._block.add(quote := quote.brief()):
                yield _Item(quote, Gift(memory, in_full=False), hit)

    def _found(self) -> Iterator[_Item]:
        if not (hits := _in_turns([self._passing(ranking) for ranking in self._rankings])):
            return
        said, passing = self._said(), {hit.memory: hit for hit in hits}
        updating = {later for hit in hits for later in self._updates(hit)}
        for hit in hits:
            if self._block.is_full:
                return
            memory, later = hit.memory, self._updates(hit)
            saying = Saying(memory.user_id, memory.id, memory.speaker, memory.content)
            is_twin = not later and memory not in updating and said.has_twin(saying)
            if self._held(hit) is None and (is_twin or self._is_the_message(memory)):
                continue
            line = [passing.get(each) or _in_place(hit, each) for each in later]
            if items := list(self._with_updates(hit, line, is_update=memory in updating)):
                said.add(saying)
                yield from reversed(items)

    def _with_updates(self, hit: Hit, line: Sequence[Hit], *, is_update: bool) -> Iterator[_Item]:
        """The latest gets room first, so that none but an allergy comes without its update."""
        for each in reversed([hit, *line]):
            if each.memory in self._given:
                continue
            label = updates.UPDATE if is_update or each is not hit else None
            if not self._given.issuperset(self._updates(each)):  # they are not in this block
                label = updates.OUTDATED
            if item := self._fitted(each, self._held(each), label):
                self._given.add(each.memory)
                yield item
            elif self._held(each) is None and not hit.memory.lasting:
                return

    def _updates(self, hit: Hit) -> list[Memory]:
        return self._updates_of(hit.memory, space=hit.space)

    def _held(self, hit: Hit) -> given.Had | None:
        return self._had.get((hit.memory.user_id, hit.memory.id, _start(hit)))

    def _said(self) -> Said:
        ranked = (entry for ranking in self._rankings for entry in ranking.ranked)
        own = next((each.scores.survey.view.snapshot for each in ranked if not each.space), None)
        said = Said(self._scope.user_id, own)
        for (user_id, id, _), had in self._had.items():
            if had.text:
                said.add(Saying(user_id, id, had.speaker, had.text))
        return said

    def _passing(self, ranking: Ranking) -> list[Hit]:
        if not (chosen := gate.for_recall(self._store, ranking)):
            return []
        # Those that cannot get a place are not even read.
        del chosen[len(self._had) + self._block.room // _SHORT_ITEM_TOKENS + _SPARE :]
        return confirm_all(chosen, ranking.criteria, self._store.ledger.queries)

    def _is_the_message(self, memory: Memory) -> bool:
        """Many hosts store a turn before they recall for it."""
        is_here = memory.speaker is not None and memory.session_id == self._asked.session_id
        return is_here and wording(memory.content) == wording(self._asked.message)

    def _fitted(self, hit: Hit, had: given.Had | None, label: str | None) -> _Item | None:
        """In full if it deserves that and there is room, or else as one line."""
        if had and had.in_full:
            return None
        memory, passage = hit.memory, hit.passage
        quote = updates.marked(Quote.of_hit(hit, self._zone, passage), memory, self._zone, label)
        is_short = is_within(passage, LINE_TOKENS)
        if (is_short or hit.score >= gate.IN_FULL) and self._block.add(quote):
            return _Item(quote, Gift(memory, passage=_start(hit)), hit)
        if had or is_short:
            return None
        gist = shortened(from_best_sentence(passage, self._asked.message), LINE_TOKENS)
        line = updates.marked(Quote.of_hit(hit, self._zone, gist), memory, self._zone, label)
        return _Item(line, Gift(memory, False, _start(hit)), hit) if self._block.add(line) else None

    def _claimed(self, items: list[_Item]) -> list[_Item]:
        """Less what another call has given to the conversation meanwhile."""
        if (session_id := self._asked.session_id) is None:
            return items
        gifts = [item.gift for item in items]
        news = given.mark(self._store.ledger.database, self._scope.user_id, session_id, gifts)
        if len(news) < len(items):
            self._block = Block(self._asked.budget)
            return [item for item in items if item.gift in news and self._block.add(item.quote)]
        return items


def _in_turns(lists: Sequence[Sequence[Hit]]) -> list[Hit]:
    """One from each list in turn. A memory comes once, with its highest score."""
    hits: dict[tuple[str, str], Hit] = {}
    for hit in filter(None, chain.from_iterable(zip_longest(*lists))):
        key = hit.memory.user_id, hit.memory.id
        if key not in hits or hit.score > hits[key].score:
            hits[key] = hit
    return list(hits.values())


def _in_place(hit: Hit, update: Memory) -> Hit:
    """For an update that the search did not pass by itself."""
    return Hit(memory=update, score=hit.score, found_by=[], space=hit.space)


def _start(hit: Hit) -> int:
    return hit.span[0] if hit.span else 0

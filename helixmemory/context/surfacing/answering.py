"""Answers a question with a memory's own words, or admits that it cannot."""

from helixmemory.context import updates
from helixmemory.context.surfacing import gate
from helixmemory.context.surfacing.excerpts import from_best_sentence
from helixmemory.fusion.hits import confirm_all
from helixmemory.fusion.reader import Ranking
from helixmemory.policy.quoting import Quote, is_within, shortened
from helixmemory.runtime.runtime import Runtime
from helixmemory.types.context import Answer
from helixmemory.types.results import Hit

_MOST_HITS = 3
_QUOTED_TOKENS = 120


def answer(store: Runtime, ranking: Ranking) -> Answer:
    say = store.translator
    degraded = store.reader.is_degraded(ranking)
    chosen = gate.for_answer(store, ranking)[:_MOST_HITS]
    hits = confirm_all(chosen, ranking.criteria, store.ledger.queries)
    if not hits:
        key = "answer_unknown_degraded" if degraded else "answer_unknown"
        return Answer(text=say(key), degraded=degraded)
    words = _words(hits[0], ranking.criteria.query.text)
    memory, zone = hits[0].memory, ranking.head.zone
    later = updates.updates_of(memory, store.ledger.queries, ranking.criteria.scope, hits[0].space)
    doubt = updates.OUTDATED if later else None
    quote = updates.marked(Quote.of_hit(hits[0], zone, words), memory, zone, doubt)
    text = say("answer_quote", quote=quote.string, source=quote.origin, day=quote.day)
    return Answer(text=text, known=True, quote=words, hits=hits, degraded=degraded)


def _words(hit: Hit, question: str) -> str:
    passage = hit.passage.strip()
    if is_within(passage, _QUOTED_TOKENS):
        return passage
    return shortened(from_best_sentence(passage, question), _QUOTED_TOKENS)

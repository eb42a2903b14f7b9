"""The list of memories. Typing in it counts as no use of them, and asks no engine."""

from dataclasses import replace
from datetime import tzinfo
from typing import TYPE_CHECKING

from helixmemory.concurrency import in_thread
from helixmemory.ledger.reading import dashboard
from helixmemory.types import checks
from helixmemory.types.inputs import Question, Selection
from helixmemory.types.lifecycle import Overview, OverviewRequest
from helixmemory.types.results import LOCAL
from helixmemory.types.scope import Filters, Scope

if TYPE_CHECKING:
    from helixmemory.runtime.runtime import Runtime

MOST_BY_LETTERS, MOST_BY_MEANING = 400, 100
_MOST_WORDS = 8
_RELEVANT = 0.1  # a search always has a best hit, however poor


class FindRequest(OverviewRequest):
    query: checks.QueryText | None = None
    best_first: bool = False


class _Among(OverviewRequest):
    rows: frozenset[int]

    def filters(self, zone: tzinfo) -> Filters:
        return replace(super().filters(zone), rows=self.rows)


async def find(store: "Runtime", scope: Scope, asked: FindRequest) -> Overview:
    if asked.query is None:
        return await in_thread(store.reviewer.overview, scope, asked)
    selection = {name: getattr(asked, name) for name in Selection.model_fields if name != "user_id"}
    selection |= {"query": asked.query, "limit": MOST_BY_MEANING, "backends": [LOCAL]}
    result = await store.reader.search(scope, Question(**selection))
    scores = {id: hit.score for hit in result.hits for id in (hit.memory.id, *hit.duplicates)}
    return await in_thread(_matches, store, scope, asked, scores)


def _matches(
    store: "Runtime", scope: Scope, asked: FindRequest, scores: dict[str, float]
) -> Overview:
    """What has the letters typed so far, and what is close in meaning."""
    ledger, words = store.ledger, (asked.query or "").split()[:_MOST_WORDS]
    head = ledger.users.head(scope.user_id)
    rows = dashboard.containing(ledger.database, scope, head, asked, words, MOST_BY_LETTERS)
    relevant = [id for id, score in scores.items() if score >= _RELEVANT]
    rows += ledger.queries.rows_of(scope.user_id, relevant)
    review = {name: value for name, value in asked.given().items() if name in _Among.model_fields}
    if not asked.best_first:
        return store.reviewer.overview(scope, _Among(**review, rows=rows))
    everything = {"offset": 0, "limit": MOST_BY_LETTERS + MOST_BY_MEANING}
    found = store.reviewer.overview(scope, _Among(**review | everything, rows=rows))
    best = sorted(found.items, key=lambda standing: -scores.get(standing.memory.id, 0))
    return found.model_copy(update={"items": best[asked.offset :][: asked.limit]})

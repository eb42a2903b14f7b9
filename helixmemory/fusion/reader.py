"""The read path: encode, collect, dedupe, rerank."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeVar

from helixmemory.backends.base import Candidate, Query
from helixmemory.backends.engine import Engine
from helixmemory.backends.local import Criteria, LocalBackend, Position, Surveyed
from helixmemory.concurrency import in_thread
from helixmemory.errors import InvalidInputError, ModelUnavailableError
from helixmemory.fusion import second_opinion
from helixmemory.fusion.collect import Answer, Nomination, ask_all, resolve
from helixmemory.fusion.dedupe import dedupe
from helixmemory.fusion.hits import confirm
from helixmemory.fusion.rerank import Ranked, rerank
from helixmemory.fusion.scoring.standing import OwnerState
from helixmemory.fusion.spaces import with_spaces
from helixmemory.i18n import Message, Translator
from helixmemory.index import EncodedQuery, Survey, encode_query
from helixmemory.inference.embedder import Reranker
from helixmemory.inference.lazy import LazyEmbedder, LazyModel
from helixmemory.ledger.indexing.feed import Corpus
from helixmemory.ledger.ledger import Ledger
from helixmemory.ledger.users import Head
from helixmemory.metrics import Metrics
from helixmemory.types.checks import MAX_LIMIT, is_name, unknown
from helixmemory.types.inputs import Question
from helixmemory.types.results import LOCAL, BackendReport, FusionCounts, Hit, SearchResult
from helixmemory.types.scope import Filters, Scope

T = TypeVar("T")

_FEWEST_ASKED = 20  # of each engine, since some of what it sends will be dropped


@dataclass(frozen=True, slots=True)
class _Search:
    """A search as far as the local backend takes it."""

    question: Question
    head: Head
    position: Position
    criteria: Criteria
    own: Surveyed
    shared: Mapping[str, Survey]  # by space
    local: Answer | None


class Ranking(NamedTuple):
    """Every candidate, best first, before the ledger has confirmed any."""

    ranked: list[Ranked]
    head: Head
    criteria: Criteria
    answers: Sequence[Answer]
    unresolved: int  # nominations of memories that the reader cannot have


@dataclass(frozen=True)
class Reader:
    ledger: Ledger
    local: LocalBackend
    engines: Mapping[str, Engine]
    embedder: LazyEmbedder | None
    reranker: LazyModel[Reranker] | None
    metrics: Metrics
    translator: Translator

    async def search(self, scope: Scope, question: Question) -> SearchResult:
        return await self.read(scope, question, partial(self._result, question))

    async def read(self, scope: Scope, question: Question, finish: Callable[[Ranking], T]) -> T:
        """`finish` may block: it runs on the worker thread that did the ranking."""
        engines = self._chosen(question.backends)
        if not engines:
            return await in_thread(lambda: finish(self._rank(self._begin(scope, question), [])))
        search = await in_thread(self._begin, scope, question)
        answers = await ask_all(engines, _engine_query(search), question.timeout)
        return await in_thread(lambda: finish(self._rank(search, answers)))

    def is_degraded(self, ranking: Ranking) -> bool:
        return any(self._report(answer).degraded for answer in ranking.answers)

    def _chosen(self, names: Sequence[str] | None) -> list[Engine]:
        engines = dict(self.engines)
        for name in names or ():
            if name != LOCAL and name not in engines:
                raise InvalidInputError(unknown("noun_backend", name, [LOCAL, *engines]))
        return [engine for name, engine in engines.items() if names is None or name in names]

    def _begin(self, scope: Scope, question: Question) -> _Search:
        started = time.perf_counter()
        head = self.ledger.users.head(scope.user_id)
        filters = question.filters(head.zone)
        query, problem = self._encode(question, filters, head)
        criteria = Criteria(query, scope, filters, self._depth(question))
        position = Position.of(scope.user_id, head)
        own = self.local.survey(position, criteria)
        if question.backends is not None and LOCAL not in question.backends:
            return _Search(question, head, position, criteria, own, {}, None)
        shared = self._survey_spaces(question.spaces, criteria)
        seconds = time.perf_counter() - started
        self.metrics.called(LOCAL, "read", seconds)
        local = _local_answer([own, *shared.values()], problem, seconds)
        surveys = {space: surveyed.survey for space, surveyed in shared.items()}
        return _Search(question, head, position, criteria, own, surveys, local)

    def _survey_spaces(
        self, names: Sequence[str] | None, criteria: Criteria
    ) -> dict[str, Surveyed]:
        changes = self.ledger.feed.spaces(names) if names else {}
        return {
            name: self.local.survey(Position(Corpus(name, is_space=True), changes[name]), criteria)
            for name in names or ()
            if name in changes
        }

    def _encode(
        self, question: Question, filters: Filters, head: Head
    ) -> tuple[EncodedQuery, Message | None]:
        now = filters.as_of or filters.now
        encode = partial(
            encode_query,
            question.query,
            now=now,
            zone=head.zone,
            names=head.names,
            path=question.path,
        )
        try:
            return encode(self.embedder), None
        except ModelUnavailableError as error:
            self.metrics.failed(LOCAL, "read", "no_model")
            return encode(None), Message("detail_keywords_only", cause=error.message)

    def _depth(self, question: Question) -> int:
        return max(question.limit, second_opinion.DEPTH) if self.reranker else question.limit

    def _rank(self, search: _Search, by_engines: Sequence[Answer]) -> Ranking:
        if search.own.is_window and by_engines:
            search = self._widened(search, by_engines)
        answers = [search.local, *by_engines] if search.local else by_engines
        survey = search.own.survey
        own = survey.best() if search.local else []
        nominations = [Nomination(known, LOCAL, rank) for rank, known in enumerate(own)]
        by_engines_resolved = resolve(by_engines, survey)
        groups = dedupe(nominations + by_engines_resolved)
        ranked = rerank(groups, survey, self.local.codes, OwnerState.of(search.head))
        if search.shared:
            ranked = with_spaces(ranked, search.shared, self.local.codes)
        unresolved = sum(len(answer.candidates) for answer in by_engines) - len(by_engines_resolved)
        return Ranking(ranked, search.head, search.criteria, answers, unresolved)

    def _result(self, question: Question, ranking: Ranking) -> SearchResult:
        ranked, _, criteria, answers, unresolved = ranking
        best, refused, unseen = confirm(ranked, criteria, self.ledger.queries)
        hits = self._reconsidered(best, question, criteria)[: question.limit]
        nominated = sum(len(answer.candidates) for answer in answers)
        counts = FusionCounts(
            nominated=nominated,
            returned=len(hits),
            merged=nominated - unresolved - len(ranked),
            dropped=unresolved + refused,
            cut=unseen + len(best) - len(hits),
        )
        self.metrics.fused(counts)
        reports = {answer.backend: self._report(answer) for answer in answers}
        return SearchResult(hits=hits, backends=reports, counts=counts)

    def _widened(self, search: _Search, answers: Sequence[Answer]) -> _Search:
        """A window must take in what the engines nominated, before the scorer can judge it."""
        candidates = (each for answer in answers for each in answer.candidates)
        ids = [c.memory_id for c in candidates if isinstance(c, Candidate) and is_name(c.memory_id)]
        rows = self.ledger.queries.rows_of(search.position.corpus.name, ids)
        own = self.local.survey(search.position, search.criteria, rows) if rows else search.own
        surveys = [own.survey, *search.shared.values()]
        nominated = [known for survey in surveys for known in survey.best()]
        local = search.local and replace(search.local, candidates=nominated)
        return replace(search, own=own, local=local)

    def _reconsidered(self, hits: list[Hit], question: Question, criteria: Criteria) -> list[Hit]:
        # A query that the embedder cannot read is most likely beyond the cross-encoder too.
        if self.reranker and hits and criteria.query.vector is not None:
            with suppress(ModelUnavailableError):
                return second_opinion.reconsider(hits, question.query, self.reranker)
        return hits

    def _report(self, answer: Answer) -> BackendReport:
        detail = answer.detail
        if answer.backend == LOCAL and self.reranker:
            detail = detail or self.reranker.problem
        return BackendReport(
            status=answer.status,
            candidates=len(answer.candidates),
            seconds=answer.seconds,
            detail=detail and self.translator.render(detail),
        )


def _local_answer(surveyed: Sequence[Surveyed], problem: Message | None, seconds: float) -> Answer:
    nominated = [known for each in surveyed for known in each.survey.best()]
    if problem:
        return Answer(LOCAL, "keywords_only", nominated, seconds, problem)
    if not all(each.is_complete for each in surveyed):
        return Answer(LOCAL, "indexing", nominated, seconds, Message("detail_indexing"))
    return Answer(LOCAL, "ok", nominated, seconds)


def _engine_query(search: _Search) -> Query:
    question, vector = search.question, search.criteria.query.vector
    return Query(
        text=question.query,
        user_id=search.criteria.scope.user_id,
        limit=min(max(2 * question.limit, _FEWEST_ASKED), MAX_LIMIT),
        as_of=search.criteria.filters.as_of,
        vector=None if vector is None else vector.tolist(),
    )

"""The read path: encode, survey and collect, dedupe, rerank, confirm."""

import operator
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple, TypeVar

from helixmemory.backends.base import Query
from helixmemory.backends.engine import Engine
from helixmemory.backends.local import Criteria, LocalBackend, Position
from helixmemory.concurrency import in_thread
from helixmemory.errors import InvalidInputError, ModelUnavailableError
from helixmemory.fusion import cross_encoder
from helixmemory.fusion.collect import Answer, Nomination, ask_during, resolve
from helixmemory.fusion.dedupe import dedupe
from helixmemory.fusion.hits import confirm
from helixmemory.fusion.rerank import Ranked, rerank
from helixmemory.fusion.scoring import Reread
from helixmemory.fusion.scoring.standing import OwnerState
from helixmemory.fusion.spaces import with_spaces
from helixmemory.fusion.surveying import Prepared, Surveyor, Surveys
from helixmemory.i18n import Message, Translator
from helixmemory.index import EncodedQuery, encode_query
from helixmemory.inference.embedder import Reranker
from helixmemory.inference.lazy import LazyEmbedder, LazyModel
from helixmemory.inference.processes import parallel_map
from helixmemory.ledger.indexing.feed import Corpus
from helixmemory.ledger.ledger import Ledger
from helixmemory.ledger.users import Head
from helixmemory.metrics import Metrics
from helixmemory.types.checks import MAX_LIMIT, unknown
from helixmemory.types.inputs import Question
from helixmemory.types.results import LOCAL, BackendReport, FusionCounts, SearchResult
from helixmemory.types.scope import Filters, Scope

T = TypeVar("T")

_FEWEST_ASKED = 20  # of each engine, since some of what it sends will be dropped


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
        return await self.read(scope, question, self._result, rereads=True)

    async def read(
        self,
        scope: Scope,
        question: Question,
        finish: Callable[[Ranking], T],
        *,
        rereads: bool = False,
    ) -> T:
        """`finish` may block: it runs on the worker thread that did the ranking."""
        engines = self._chosen(question.backends)
        prepare = partial(self._prepare, scope, question, rereads)
        if not engines:
            return await in_thread(lambda: finish(self._rank_locally(prepare())))
        search = await in_thread(prepare)
        survey = partial(self._surveyor.survey, search)
        answers, surveys = await ask_during(survey, engines, _query(search), question.timeout)
        return await in_thread(lambda: finish(self._rank(search, surveys, answers)))

    def is_degraded(self, ranking: Ranking) -> bool:
        return any(self._report(answer).degraded for answer in ranking.answers)

    def _chosen(self, names: Sequence[str] | None) -> list[Engine]:
        engines = dict(self.engines)
        for name in names or ():
            if name != LOCAL and name not in engines:
                raise InvalidInputError(unknown("noun_backend", name, [LOCAL, *engines]))
        return [engine for name, engine in engines.items() if names is None or name in names]

    @cached_property
    def _surveyor(self) -> Surveyor:
        return Surveyor(self.ledger, self.local, self.metrics)

    def _prepare(self, scope: Scope, question: Question, rereads: bool) -> Prepared:
        started = time.perf_counter()
        head = self.ledger.users.head(scope.user_id)
        filters = question.filters(head.zone)
        spaces = self._spaces(question)
        self._load([Position.of(scope.user_id, head), *spaces])
        query, problem = self._encode(question, filters, head)
        criteria = Criteria(query, scope, filters, question.limit)
        seconds = time.perf_counter() - started
        return Prepared(question, head, spaces, criteria, rereads, problem, seconds)

    def _spaces(self, question: Question) -> list[Position]:
        if not question.spaces or (question.backends and LOCAL not in question.backends):
            return []
        changes = self.ledger.feed.spaces(question.spaces)
        named = (name for name in question.spaces if name in changes)
        return [Position(Corpus(name, is_space=True), changes[name]) for name in named]

    def _load(self, positions: Sequence[Position]) -> None:
        """Before the engines' clocks start, since building an index would starve their threads."""
        behind = [each for each in positions if not self.local.is_level(each)]

        def build() -> None:
            for position in behind:
                self.local.index(position)

        if behind and self.embedder and not self.embedder.is_loaded:
            parallel_map(operator.call, [build, self.embedder.preload])
        else:
            build()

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

    def _rank_locally(self, search: Prepared) -> Ranking:
        return self._rank(search, self._surveyor.survey(search), [])

    def _rank(self, search: Prepared, surveys: Surveys, by_engines: Sequence[Answer]) -> Ranking:
        surveys = self._surveyor.widened(search, surveys, by_engines)
        answers = [surveys.answer, *by_engines] if surveys.answer else by_engines
        survey = surveys.own.survey
        own = survey.best() if surveys.answer else []
        nominations = [Nomination(known, LOCAL, rank) for rank, known in enumerate(own)]
        by_engines_resolved = resolve(by_engines, survey)
        groups = dedupe(nominations + by_engines_resolved)
        reread = self._reread(search.criteria.query) if search.rereads else None
        ranked = rerank(groups, survey, self.local.codes, OwnerState.of(search.head), reread)
        if surveys.shared:
            ranked = with_spaces(ranked, surveys.shared, self.local.codes, reread)
        unresolved = sum(len(answer.candidates) for answer in by_engines) - len(by_engines_resolved)
        return Ranking(ranked, search.head, search.criteria, answers, unresolved)

    def _result(self, ranking: Ranking) -> SearchResult:
        ranked, _, criteria, answers, unresolved = ranking
        hits, refused, unseen = confirm(ranked, criteria, self.ledger.queries)
        nominated = sum(len(answer.candidates) for answer in answers)
        counts = FusionCounts(
            nominated=nominated,
            returned=len(hits),
            merged=nominated - unresolved - len(ranked),
            dropped=unresolved + refused,
            cut=unseen,
        )
        self.metrics.fused(counts)
        reports = {answer.backend: self._report(answer) for answer in answers}
        return SearchResult(hits=hits, backends=reports, counts=counts)

    def _reread(self, query: EncodedQuery) -> Reread | None:
        # A query that the embedder cannot read is most likely beyond the cross-encoder too.
        if self.reranker is None or query.vector is None:
            return None
        return partial(cross_encoder.logits, self.reranker, self.ledger.queries, query.text)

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


def _query(search: Prepared) -> Query:
    question, vector = search.question, search.criteria.query.vector
    return Query(
        text=question.query,
        user_id=search.criteria.scope.user_id,
        limit=min(max(2 * question.limit, _FEWEST_ASKED), MAX_LIMIT),
        as_of=search.criteria.filters.as_of,
        vector=None if vector is None else vector.tolist(),
    )

"""The local backend's part in a search: the reader's own memories, and those shared with them."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from helixmemory.backends.base import Candidate
from helixmemory.backends.local import Criteria, LocalBackend, Position, Surveyed
from helixmemory.fusion.collect import Answer
from helixmemory.i18n import Message
from helixmemory.index import Known
from helixmemory.ledger.ledger import Ledger
from helixmemory.ledger.users import Head
from helixmemory.metrics import Metrics
from helixmemory.types.checks import is_name
from helixmemory.types.inputs import Question
from helixmemory.types.results import LOCAL


class Prepared(NamedTuple):
    """A question, encoded for every backend."""

    question: Question
    head: Head
    spaces: Sequence[Position]
    criteria: Criteria
    rereads: bool  # with the cross-encoder, if there is one
    model_problem: Message | None
    seconds: float

    @property
    def position(self) -> Position:
        return Position.of(self.criteria.scope.user_id, self.head)


class Surveys(NamedTuple):
    """`own` is made even if the local backend was not asked, since the scorer judges by it."""

    own: Surveyed
    shared: Mapping[str, Surveyed]  # by space
    answer: Answer | None


@dataclass(frozen=True)
class Surveyor:
    """Every method blocks."""

    ledger: Ledger
    local: LocalBackend
    metrics: Metrics

    def survey(self, search: Prepared) -> Surveys:
        started, question = time.perf_counter(), search.question
        own = self.local.survey(search.position, search.criteria)
        if question.backends is not None and LOCAL not in question.backends:
            return Surveys(own, {}, None)
        shared = {
            each.corpus.name: self.local.survey(each, search.criteria) for each in search.spaces
        }
        seconds = search.seconds + time.perf_counter() - started
        self.metrics.called(LOCAL, "read", seconds)
        return Surveys(own, shared, _answer([own, *shared.values()], search.model_problem, seconds))

    def widened(self, search: Prepared, surveys: Surveys, answers: Sequence[Answer]) -> Surveys:
        """A window must take in what the engines nominated, before the scorer can judge it."""
        if not surveys.own.is_window:
            return surveys
        candidates = (each for answer in answers for each in answer.candidates)
        ids = [c.memory_id for c in candidates if isinstance(c, Candidate) and is_name(c.memory_id)]
        rows = self.ledger.queries.rows_of(search.criteria.scope.user_id, ids) if ids else []
        if not rows:
            return surveys
        own = self.local.survey(search.position, search.criteria, rows)
        nominated = _nominated([own, *surveys.shared.values()])
        answer = surveys.answer and replace(surveys.answer, candidates=nominated)
        return Surveys(own, surveys.shared, answer)


def _answer(surveyed: Sequence[Surveyed], problem: Message | None, seconds: float) -> Answer:
    nominated = _nominated(surveyed)
    if problem:
        return Answer(LOCAL, "keywords_only", nominated, seconds, problem)
    if not all(each.is_complete for each in surveyed):
        return Answer(LOCAL, "indexing", nominated, seconds, Message("detail_indexing"))
    if any(each.survey.lacks_vectors for each in surveyed):
        return Answer(LOCAL, "indexing", nominated, seconds, Message("detail_embedding"))
    return Answer(LOCAL, "ok", nominated, seconds)


def _nominated(surveyed: Sequence[Surveyed]) -> list[Known]:
    return [known for each in surveyed for known in each.survey.best()]

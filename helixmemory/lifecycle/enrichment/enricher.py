"""One run of the chat model's work for one user. What it leaves undone is found again next time."""

import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from helixmemory.concurrency import in_thread
from helixmemory.i18n import Translator
from helixmemory.inference.chat import ChatModel
from helixmemory.ledger.ledger import Ledger
from helixmemory.lifecycle.enrichment.asking import OUTAGES, Asker, Outcome, Task
from helixmemory.lifecycle.enrichment.contradictions import Contradictions
from helixmemory.lifecycle.enrichment.deriving import Desk
from helixmemory.lifecycle.enrichment.facts import Facts
from helixmemory.lifecycle.enrichment.pages import Pages
from helixmemory.lifecycle.enrichment.topics import Topics
from helixmemory.metrics import Metrics
from helixmemory.settings.model import Settings
from helixmemory.types.enrichment import EnrichmentReport
from helixmemory.writing.writer import Writer

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Enricher:
    ledger: Ledger
    writer: Writer
    models: Sequence[ChatModel]
    settings: Settings
    metrics: Metrics
    translator: Translator

    async def run(
        self, user_id: str, *, dry_run: bool, may_go_on: Callable[[], Awaitable[bool]]
    ) -> EnrichmentReport | None:
        """`None` with no chat model. It asks `may_go_on` before each call."""
        settings = self.settings.enrichment
        head = await in_thread(self.ledger.users.head, user_id)
        desk = Desk(self.ledger, self.writer, user_id, head, dry_run)
        facts, contradictions = Facts(desk, settings.finished_after), Contradictions(desk)
        pages = Pages(desk, settings.notes_per_topic)
        asker = Asker(self.ledger, self.models, settings, self.metrics, self.translator, may_go_on)
        run = _Run(asker, dry_run)
        if self.models and settings.facts:
            await run.work(facts.tasks())
        if self.models and settings.contradictions:
            await run.work(contradictions.tasks())
        if not dry_run:
            await in_thread(pages.drop_outdated)
        if not self.models:
            return None
        if settings.wiki:
            await run.work(Topics(desk).tasks())
            await run.work(pages.tasks())
        await run.work_on_deferred()
        for problem in asker.problems:  # nobody reads the report of a run in the background
            logger.warning("%s", problem)
        return EnrichmentReport(
            calls=asker.calls,
            facts=facts.added,
            demoted=contradictions.demoted,
            pages=pages.written,
            due=run.due,
            given_up=run.outcomes[Outcome.GIVEN_UP],
            pending=run.is_unfinished or facts.is_waiting,
            problems=asker.problems,
        )


class _Run:
    def __init__(self, asker: Asker, dry_run: bool) -> None:
        self.due = 0
        self.outcomes: Counter[Outcome] = Counter()
        self._asker = asker
        self._dry_run = dry_run
        self._deferred: list[tuple[int, Task]] = []

    @property
    def is_unfinished(self) -> bool:
        return self._asker.has_stopped or bool(self.due or self.outcomes[Outcome.LATER])

    async def work(self, tasks: Iterator[Task | None]) -> None:
        """`None` is a step that needed no model, and a moment to give way."""
        asker = self._asker
        while not asker.has_stopped and (step := await in_thread(_next, tasks)):
            if not await asker.may_go_on():
                asker.has_stopped = True
            elif task := step[0]:
                await self._take_up(task)

    async def work_on_deferred(self) -> None:
        """Last, so that a task on which a model keeps failing holds up no other."""
        for _, task in sorted(self._deferred, key=lambda each: each[0]):
            if not self._asker.has_stopped:
                self.outcomes[await self._asker.ask(task)] += 1

    async def _take_up(self, task: Task) -> None:
        failures = await in_thread(self._asker.failures, task)
        if not self._asker.willing(failures):
            self.outcomes[Outcome.GIVEN_UP] += 1
        elif self._dry_run:
            self.due += 1
        elif (outages := failures.get(OUTAGES, 0)) >= self._asker.settings.attempts:
            self._deferred.append((outages, task))
            self.outcomes[Outcome.LATER] += 1  # what it gives is for the next run to build on
        else:
            self.outcomes[await self._asker.ask(task)] += 1


def _next(tasks: Iterator[Task | None]) -> tuple[Task | None, ...]:
    """Empty at the end."""
    return tuple(islice(tasks, 1))

"""An open store: its ledger, models, engines and threads, in one process."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, TypeVar

from helixmemory.backends.loading import load_backends
from helixmemory.backends.local import LocalBackend
from helixmemory.errors import StoreError
from helixmemory.fusion.reader import Reader
from helixmemory.i18n import Message, Translator
from helixmemory.ledger.ledger import Ledger
from helixmemory.lifecycle.consolidation import Consolidator
from helixmemory.lifecycle.curating import Curator
from helixmemory.lifecycle.engine_steps import EngineSteps
from helixmemory.lifecycle.enrichment import Enricher
from helixmemory.lifecycle.judge_queue import JudgeQueue
from helixmemory.lifecycle.reviewing import Reviewer
from helixmemory.lifecycle.usage import Usage
from helixmemory.metrics import metrics_on
from helixmemory.runtime.browsing import Browser
from helixmemory.runtime.fleet import Fleet
from helixmemory.runtime.janitor import Janitor
from helixmemory.runtime.models import (
    choose_chat,
    choose_embedder,
    choose_judge,
    choose_reranker,
    no_embedder,
)
from helixmemory.runtime.options import Options
from helixmemory.runtime.sleeper import Sleeper
from helixmemory.transfer.adopting import Adoption
from helixmemory.transfer.syncing import queue_repairs
from helixmemory.writing.comparing import Comparer
from helixmemory.writing.drafting import Drafter
from helixmemory.writing.encoder import Encoder
from helixmemory.writing.reencoder import Reencoder
from helixmemory.writing.writer import Writer

T = TypeVar("T")


class Runtime:
    """Building it and every method block."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.settings = options.settings
        self.metrics = metrics_on(options.registry)
        self._parts: dict[object, Any] = {}
        self.translator = Translator(self.settings.language)
        with ExitStack() as undo:
            try:
                self._open(options, undo)
            except OSError as error:
                cause = Message("error_store", path=error.filename, cause=error.strerror)
                raise StoreError(cause) from error
            self._closing = undo.pop_all()

    def _open(self, options: Options, undo: ExitStack) -> None:
        settings, metrics = self.settings, self.metrics
        backends = load_backends(options.backends, settings.engines)
        self.ledger = ledger = Ledger(
            settings.home, settings.time_zone, pool_size=settings.pool_size
        )
        undo.callback(ledger.close)
        ledger.require_whole()
        self.embedder = embedder = choose_embedder(options, ledger)
        self.fleet = fleet = Fleet(ledger, settings, embedder or no_embedder(), metrics)
        undo.callback(fleet.close)
        fleet.start(backends)
        model = embedder.name if embedder else None
        self.local = LocalBackend(ledger, model, settings.index_megabytes * 1_000_000)
        self.usage = Usage(ledger, reinforces=settings.reinforce_on_use)
        self.reencoder = Reencoder(ledger, embedder)
        self.janitor = Janitor(ledger, fleet, self.reencoder, self.usage, works=settings.deliver)
        self.judge = choose_judge(options)
        self.writer = self._writer()
        reranker = choose_reranker(options)
        self.reader = Reader(
            ledger, self.local, fleet.engines, embedder, reranker, metrics, self.translator
        )
        self.browser = Browser(ledger)
        self.curator = Curator(ledger, self.writer)
        self.reviewer = Reviewer(ledger, self.local, self.usage, self.translator)
        self.judge_queue = JudgeQueue(ledger, self.writer, self.curator, self.judge)
        self.adoption = partial(Adoption, ledger, self.writer)
        self.queue_repairs = partial(queue_repairs, ledger)
        self._start_upkeep(undo)

    def _writer(self) -> Writer:
        encoder, limits = Encoder(self.embedder), self.settings.context
        return Writer(
            self.ledger,
            encoder,
            Drafter(encoder, self.options.classifier, limits),
            partial(Comparer, self.ledger, self.local, self.judge),
            limits,
            self.metrics,
            on_commit=self.fleet.nudge,
            on_destroy=self.janitor.tidy_after_delete,
        )

    def _start_upkeep(self, undo: ExitStack) -> None:
        ledger, writer, settings, say = self.ledger, self.writer, self.settings, self.translator
        self.chat = choose_chat(self.options)
        enricher = Enricher(ledger, writer, self.chat, settings, self.metrics, say)
        steps = EngineSteps(ledger, writer, say)
        self.consolidator = Consolidator(ledger, writer, self.usage, enricher, steps, settings, say)
        sleeper = Sleeper(self.consolidator, self.fleet)
        undo.callback(sleeper.stop)
        undo.callback(self.janitor.stop)
        self.janitor.start(self.judge_queue, when_idle=sleeper.poke)

    def part(self, make: Callable[["Runtime"], T]) -> T:
        """What a feature keeps while the store is open. A race may make one too many."""
        if make not in self._parts:
            self._parts.setdefault(make, make(self))
        part: T = self._parts[make]
        return part

    def close(self) -> None:
        self._closing.close()

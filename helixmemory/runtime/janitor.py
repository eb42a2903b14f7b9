"""Background upkeep: re-encoding, judging, feeding pgvector, gauges and tidying after deletes."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from helixmemory.backends.window import index_more
from helixmemory.errors import StoreError
from helixmemory.language.caching import forget_texts
from helixmemory.ledger.ledger import Ledger
from helixmemory.ledger.rows import digest
from helixmemory.lifecycle.judge_queue import JudgeQueue
from helixmemory.lifecycle.usage import Usage
from helixmemory.runtime.fleet import Fleet
from helixmemory.writing.reencoder import Reencoder

logger = logging.getLogger(__name__)

_PAUSE = 0.5
_LONGEST_PAUSE = 5.0
_LONGEST_STINT = 2.0
_CLOSING_SECONDS = 3.0
_TEXTS_CACHED_SECONDS = 300.0
_COMPACTION_DELAY = 30.0
_COMPACTED_UNASKED_BYTES = 32_000_000  # writers wait for it, so it must be quick


class Janitor:
    """Unless it `works`, it leaves the long jobs to other processes."""

    def __init__(
        self, ledger: Ledger, fleet: Fleet, reencoder: Reencoder, usage: Usage, *, works: bool
    ) -> None:
        self._usage = usage
        self._when_idle: Callable[[], None] = lambda: None
        self._ledger = ledger
        self._works = works
        self._fleet = fleet
        self._reencoder = reencoder
        self._log_has_secrets = True  # a process may have died between a delete and the truncation
        self._compaction_due: float | None = None
        self._texts_forgotten = time.monotonic()
        self._failure: str | None = None
        self._woken = threading.Event()
        self._is_stopping = False
        self._thread = threading.Thread(target=self._run, name="helixmemory-janitor", daemon=True)

    def start(self, judge_queue: JudgeQueue, when_idle: Callable[[], None]) -> None:
        self._judge_queue = judge_queue
        self._when_idle = when_idle
        self._thread.start()

    def hurry(self) -> None:
        self._woken.set()

    def tidy_after_delete(self) -> None:
        """Compacting waits a little, so that it is done once for many deletes."""
        self._compaction_due = self._compaction_due or time.monotonic() + _COMPACTION_DELAY
        with suppress(StoreError):  # the delete is committed, and the next round tries again
            self.scrub()

    def scrub(self, patience: float = 0.2) -> bool:
        """Rids this process's caches and the WAL of deleted text."""
        forget_texts()
        return self._truncate_log(patience)

    def _truncate_log(self, patience: float = 0.2) -> bool:
        """If a reader is in the way, it is tried again later."""
        self._log_has_secrets = False
        is_clean = False
        try:
            is_clean = self._ledger.database.truncate_log(patience)
        finally:
            self._log_has_secrets |= not is_clean
        return is_clean

    def stop(self) -> None:
        self._is_stopping = True
        self._woken.set()
        if self._thread.is_alive():
            self._thread.join(_CLOSING_SECONDS)

    def _run(self) -> None:
        pause = _PAUSE
        while not self._is_stopping:
            self._woken.wait(pause)
            self._woken.clear()
            pause = _PAUSE
            with self._only_logging():
                pause = 0 if self._is_stopping else self._round()
        with suppress(StoreError):
            self._usage.flush()
        with self._only_logging():
            self._compact_if_due(by=math.inf)

    def _compact_if_due(self, by: float) -> None:
        if self._compaction_due is not None and self._compaction_due <= by:
            self._compaction_due = None
            self._ledger.database.compact(_COMPACTED_UNASKED_BYTES)
            self._truncate_log()

    def _forget_texts_if_due(self) -> None:
        """Another process may have deleted them."""
        if time.monotonic() - self._texts_forgotten > _TEXTS_CACHED_SECONDS:
            self._texts_forgotten = time.monotonic()
            forget_texts()

    def _round(self) -> float:
        """Gives the seconds until the next."""
        self._compact_if_due(by=time.monotonic())
        if self._log_has_secrets:
            self._truncate_log(patience=0)
        self._forget_texts_if_due()
        self._usage.flush_if_due()
        self._reencoder.follow_the_store()
        self._fleet.host_files.keep_in_touch()
        started = time.monotonic()
        self._fleet.backlogs()
        counting = time.monotonic() - started
        if self._works and (self._reencode() + self._feed_pgvector() or self._judge()):
            return 0
        if self._works:
            self._when_idle()
        return min(max(_PAUSE, 10 * counting), _LONGEST_PAUSE)

    def _reencode(self) -> int:
        reencoder = self._reencoder
        done = self._stint("reencoding", reencoder.step) if reencoder.has_work() else 0
        if done:
            logger.info("Encoded %d memories, %d to go", done, reencoder.outdated())
        return done

    def _judge(self) -> int:
        """Only once the rest is done, since neighbours are found by their encodings."""
        queue = self._judge_queue
        is_due = queue.has_work() and not self._reencoder.has_work()
        done = self._stint("judging", queue.step) if is_due else 0
        if done:
            logger.info("Judged %d statements, %d to go", done, queue.pending())
        return done

    def _feed_pgvector(self) -> int:
        if (overflow := self._ledger.overflow) is None:
            return 0
        return sum(
            self._stint(f"pgvector {digest(*corpus).hex()}", partial(index_more, overflow, corpus))
            for corpus in overflow.corpora()
            if overflow.outdated(corpus, 1)
        )

    def _stint(self, job: str, step: Callable[[], int]) -> int:
        """Works on a job for a while, unless another process is at it. Gives the amount done."""
        done, deadline = 0, time.monotonic() + _LONGEST_STINT
        with self._ledger.jobs.turn(job) as is_ours:
            while is_ours and not self._is_stopping and time.monotonic() < deadline:
                if not (count := step()):
                    break
                done += count
        return done

    @contextmanager
    def _only_logging(self) -> Iterator[None]:
        """If the thread ended, upkeep would stop for good. A lasting failure is logged once."""
        try:
            yield
            self._failure = None
        except Exception as error:
            failure = str(error) if isinstance(error, StoreError) else type(error).__name__
            if failure != self._failure and not self._is_stopping:
                logger.warning("Background work failed: %s", failure)
            self._failure = failure

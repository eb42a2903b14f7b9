"""A circuit breaker for async calls.

pybreaker is the state machine, but it cannot await. So a call asks to be admitted, runs outside
the breaker, and reports its outcome afterwards.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import cast

from helixmemory.metrics import Metrics
from helixmemory.types.reports import BreakerState


@dataclass(eq=False)
class Attempt:
    """An admitted call. Only the first outcome that is reported for it counts."""

    era: int
    started: float = field(default_factory=time.perf_counter)
    is_over: bool = False


class Breaker:
    """Opens after `failures` in a row, and after `cooldown` seconds admits a single probe."""

    def __init__(
        self,
        backend: str,
        operation: str,
        metrics: Metrics,
        *,
        failures: int,
        cooldown: float,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._labels = (backend, operation)
        self._metrics = metrics
        self._cooldown = cooldown
        self._clock = clock
        import pybreaker  # it imports all of redis, which a store with no engine does not need

        self._machine = pybreaker.CircuitBreaker(fail_max=failures, throw_new_error_on_trip=False)
        self._lock = threading.Lock()
        self._era = 0  # counts trips: what began before the last one says nothing about now
        self._tripped_at = 0.0
        self.trips = 0  # those that this process's own calls caused
        self._probe: Attempt | None = None
        self._publish()

    @property
    def state(self) -> BreakerState:
        return cast(BreakerState, self._machine.current_state)

    def admit(self) -> Attempt | None:
        with self._lock:
            if self.state == "closed":
                return Attempt(self._era)
            if self._probe or self._clock() - self._tripped_at < self._cooldown:
                return None
            self._machine.half_open()
            self._publish()
            self._probe = Attempt(self._era)
            return self._probe

    def succeeded(self, attempt: Attempt) -> None:
        self._report(attempt, None, _succeed)

    def failed(self, attempt: Attempt, reason: str) -> None:
        self._report(attempt, reason, _fail)

    def refused(self, attempt: Attempt) -> None:
        """The backend is up, but would not take what it was sent."""
        self._report(attempt, "rejected", _succeed)

    def abandon(self, attempt: Attempt) -> None:
        """The call was cancelled, which says nothing about the backend."""
        with self._lock:
            self._end(attempt)

    def hold_open(self, seconds: float) -> None:
        """Another process has found the backend down, and will not try it for this long."""
        with self._lock:
            self._machine.open()
            self._era += 1
            self._probe = None
            self._tripped_at = self._clock() + min(0, seconds - self._cooldown)
            self._publish()

    def _report(self, attempt: Attempt, error: str | None, outcome: Callable[[], None]) -> None:
        with self._lock:
            if not self._end(attempt):
                return
            self._metrics.called(*self._labels, time.perf_counter() - attempt.started)
            if error:
                self._metrics.failed(*self._labels, error)
            if attempt.era == self._era:
                self._advance(outcome)

    def _end(self, attempt: Attempt) -> bool:
        was_running, attempt.is_over = not attempt.is_over, True
        if self._probe is attempt:
            self._probe = None
        return was_running

    def _advance(self, outcome: Callable[[], None]) -> None:
        with suppress(_Failure):
            self._machine.call(outcome)
        if self.state == "open":
            self._era += 1
            self.trips += 1
            self._tripped_at = self._clock()
        self._publish()

    def _publish(self) -> None:
        self._metrics.breaker(*self._labels, self.state)


class _Failure(Exception):
    pass


def _succeed() -> None:
    pass


def _fail() -> None:
    raise _Failure

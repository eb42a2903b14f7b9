"""Notes which users were active and which memories were used, and writes that down later."""

import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from helixmemory.index.days import local_date
from helixmemory.ledger.changing import feedback
from helixmemory.ledger.ledger import Ledger
from helixmemory.ledger.records import from_micros
from helixmemory.types.results import Hit

_QUARTER_HOUR = 900_000_000  # every time zone's midnight is on one
_FLUSH_EVERY = 5.0
_LONGEST_LAG = 60.0


@dataclass
class _Unwritten:
    times: set[int] = field(default_factory=set)
    used_at: dict[str, int] = field(default_factory=dict)


class Usage:
    """A crash loses at most the last few seconds of it."""

    def __init__(self, ledger: Ledger, *, reinforces: bool) -> None:
        self.last_call = time.monotonic()  # of any foreground work in this process
        self._ledger = ledger
        self._reinforces = reinforces
        self._unwritten: dict[str, _Unwritten] = {}
        self._noted = time.time()  # when the oldest of them was
        self._flushed = self.last_call
        self._noting = threading.Lock()
        self._flushing = threading.Lock()

    def touch(self) -> None:
        self.last_call = time.monotonic()

    def note(self, user_id: str, hits: Iterable[Hit] = ()) -> None:
        """Does no I/O."""
        self.touch()
        now = int(time.time() * 1_000_000)
        used = {hit.memory.id: now for hit in hits if hit.space is None}
        with self._noting:
            self._noted = self._noted if self._unwritten else time.time()
            unwritten = self._unwritten.setdefault(user_id, _Unwritten())
            unwritten.times.add(now - now % _QUARTER_HOUR)
            unwritten.used_at.update(used)

    def flush_if_due(self) -> None:
        if time.monotonic() - self._flushed > _FLUSH_EVERY:
            self.flush()

    def catch_up(self) -> None:
        """Days must be counted in order, also where the machine slept before they were written."""
        if self._unwritten and time.time() - self._noted > _LONGEST_LAG:
            self.flush()

    def flush(self) -> None:
        with self._flushing:
            self._flushed = time.monotonic()
            with self._noting:
                unwritten, self._unwritten = self._unwritten, {}
            for user_id, each in unwritten.items():
                self._write(user_id, each)

    def _write(self, user_id: str, unwritten: _Unwritten) -> None:
        zone = self._ledger.users.head(user_id).zone
        days = {local_date(from_micros(each), zone).toordinal() for each in unwritten.times}
        rows = self._ledger.writes.record_use(user_id, days, unwritten.used_at)
        if rows and self._reinforces:
            with self._ledger.writes.change(user_id) as change:
                feedback.reinforce_used(change, rows)

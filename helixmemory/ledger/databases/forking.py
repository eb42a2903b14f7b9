"""Keeps connections from crossing a fork.

A child inherits SQLite's record of its parent's file locks, but not the locks. Even its new
connections would then write unprotected, and the parent could delete the WAL under them. So a fork
waits for the running transactions and closes every connection first. That suits PostgreSQL too,
whose sockets must not be shared.
"""

import os
import threading
from weakref import WeakSet

from sqlalchemy import Engine


class ForkGate:
    """Entered for as long as a connection is in use; not twice in one thread."""

    def __init__(self) -> None:
        self._engines: WeakSet[Engine] = WeakSet()
        self._hooked = not hasattr(os, "register_at_fork")
        self._reset()

    def _reset(self) -> None:
        self._entrance = threading.Lock()
        self._changed = threading.Condition(threading.Lock())
        self._inside = 0

    def watch(self, engine: Engine) -> None:
        with self._entrance:
            self._engines.add(engine)
            if not self._hooked:
                self._hooked = True
                os.register_at_fork(
                    before=self._clear, after_in_parent=self._reopen, after_in_child=self._reset
                )

    def __enter__(self) -> None:
        with self._entrance, self._changed:
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._inside -= 1
            self._changed.notify()

    def _clear(self) -> None:
        self._entrance.acquire()
        with self._changed:
            self._changed.wait_for(lambda: not self._inside)
        for engine in self._engines:
            engine.dispose()

    def _reopen(self) -> None:
        self._entrance.release()


fork_gate = ForkGate()

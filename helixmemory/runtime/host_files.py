"""This host's files for a store, and which host holds each embedded engine."""

import logging
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from helixmemory.backends.ownership import Ownership, Renounced
from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message
from helixmemory.ledger.files import first_written, make_private
from helixmemory.ledger.ledger import Ledger
from helixmemory.settings.model import Settings
from helixmemory.settings.sources import data_folder

logger = logging.getLogger(__name__)

_BEAT_SECONDS = 4.0
HOSTS = "embedded_engines"  # in the catalog: each one's name, and the mark of its folder


class HostFiles:
    def __init__(self, ledger: Ledger, settings: Settings) -> None:
        self._ledger = ledger
        self._delivers = settings.deliver
        self._ownerships: dict[str, Ownership] = {}
        self._next_beat = 0.0
        #: Embedded engines that another host has, and is not running.
        self.stranded: set[str] = set()
        home = settings.home
        beside_a_server = data_folder() / "servers" / ledger.catalog.get("id")
        self.root = home if isinstance(home, Path) else settings.folder or beside_a_server

    def folder_of(self, engine: str) -> Path:
        if not self.root.exists():
            make_private(self.root)
        folder = self.root / "engines" / engine
        for level in (folder.parent, folder):
            level.mkdir(mode=0o700, exist_ok=True)
        return folder

    def ownership_of(self, engine: str) -> Ownership:
        self._ownerships[engine] = self._ownership_of(engine)
        return self._ownerships[engine]

    def keep_in_touch(self) -> None:
        """Tells other hosts which embedded engines run here, and learns which run nowhere."""
        if not self._ledger.is_on_a_server:
            return
        is_due = time.monotonic() >= self._next_beat
        for engine, ownership in list(self._ownerships.items()):
            if ownership.is_held and is_due:
                self._ledger.jobs.take(_heartbeat(engine), self._mark(engine))
                self._next_beat = time.monotonic() + _BEAT_SECONDS
        elsewhere = [e for e, o in list(self._ownerships.items()) if isinstance(o, Renounced)]
        self.stranded = {e for e in elsewhere if not self._ledger.jobs.is_held(_heartbeat(e))}

    def _ownership_of(self, engine: str) -> Ownership:
        """An embedded engine stays with the first host that ran it, since its files are there."""
        lock = self._beside(engine, "lock")
        if not self._delivers:
            return Renounced(lock)
        mark = self._mark(engine)
        holder = (self._ledger.catalog.get(HOSTS) or {}).get(engine)
        if holder is None or (holder != mark and not self._ledger.is_on_a_server):
            self._ledger.outbox.resend([engine])  # the folder is new, so the engine is empty
            holder = self._settle(engine, mark, replacing=holder)
        return Ownership(lock) if holder == mark else Renounced(lock)

    @contextmanager
    def vacating(self, engine: str) -> Iterator[None]:
        """Afterwards removes the engine's files, which no later deletion would reach."""
        holder = (self._ledger.catalog.get(HOSTS) or {}).get(engine)
        is_elsewhere = self._ledger.is_on_a_server and holder not in (None, self._mark(engine))
        ownership = Ownership(self._beside(engine, "lock"))
        if (is_elsewhere and self._ledger.jobs.is_held(_heartbeat(engine))) or not ownership.take():
            raise InvalidInputError(Message("error_detach_held", name=engine))
        if is_elsewhere:
            logger.warning("The files of %s remain on the host that ran it: delete them", engine)
        self._ownerships.pop(engine, None)
        try:
            yield
            shutil.rmtree(self.folder_of(engine), ignore_errors=True)
            self._ledger.catalog.change(
                HOSTS, lambda old: {name: m for name, m in (old or {}).items() if name != engine}
            )
        finally:
            ownership.release()

    def _settle(self, engine: str, mark: str, replacing: str | None) -> str:
        def claimed(old: dict[str, str] | None) -> dict[str, str]:
            old = old or {}
            return old | {engine: mark} if old.get(engine) == replacing else old

        return str(self._ledger.catalog.change(HOSTS, claimed)[engine])

    def _mark(self, engine: str) -> str:
        return first_written(self._beside(engine, "mark"), uuid.uuid4().hex)

    def _beside(self, engine: str, suffix: str) -> Path:
        return self.folder_of(engine).with_name(f"{engine}.{suffix}")


def _heartbeat(engine: str) -> str:
    return f"running {engine}"

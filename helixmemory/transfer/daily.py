"""The daily backup. The catalog says how far it has come, so that any process can go on with it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import TypedDict
from zoneinfo import ZoneInfo

from helixmemory.ledger.catalog import Catalog
from helixmemory.transfer.backups import Backups
from helixmemory.types.reports import Progress

_LATEST = "daily_backup"


class _Latest(TypedDict):
    day: str
    path: str
    is_done: bool


@dataclass(frozen=True)
class Daily:
    catalog: Catalog
    backups: Backups

    def is_due(self) -> bool:
        latest = self._latest()
        return latest is None or not latest["is_done"]

    def run(self, progress: Progress) -> None:
        """If the remote fails, the next try pushes the same file, and so evicts no older one."""
        if not self.is_due():
            return
        latest = self._latest()
        if latest is None or not Path(latest["path"]).exists():
            day, path = self._day(), self.backups.make(None, progress).path
            latest = _Latest(day=day, path=str(path), is_done=False)
            self.catalog.set(_LATEST, latest)
            self.backups.prune(path, None)
        if remote := self.backups.remote():
            self.backups.push(Path(latest["path"]), remote, None)
        self.catalog.set(_LATEST, latest | {"is_done": True})

    def _latest(self) -> _Latest | None:
        """`None` unless it is the one that was last due. Hosts may disagree by a day."""
        latest: _Latest | None = self.catalog.get(_LATEST)
        return latest if latest and latest["day"] in (self._day(), self._day(later=1)) else None

    def _day(self, later: int = 0) -> str:
        """On which the hour last struck, so one that was missed is made up for."""
        settings = self.backups.settings
        now = datetime.now(ZoneInfo(settings.time_zone))
        return (now + timedelta(days=later, hours=-(settings.backup.hour or 0))).date().isoformat()

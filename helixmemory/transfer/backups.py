"""A store's backups: making them, keeping the newest, and knowing where they are. It blocks."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from helixmemory.errors import InvalidInputError, StoreError
from helixmemory.ledger.ledger import Ledger
from helixmemory.settings.model import Settings
from helixmemory.transfer.backup_file import BackupFile
from helixmemory.transfer.exporting import PARTIAL, Export, writing_to
from helixmemory.transfer.git_remote import GitRemote
from helixmemory.types.reports import Progress
from helixmemory.types.transfer import Backup, BackupRequest

logger = logging.getLogger(__name__)

# In the catalog: the folders that were used, and for each remote the names that it holds.
FOLDERS, PUSHED = "backup_folders", "backups_pushed"
_SUFFIX = ".jsonl.gz"
_STAMP = "????????T??????.??????Z"
_ABANDONED_SECONDS = 3600


class Copies(NamedTuple):
    holding: list[str]
    unreadable: list[str]


class Backups:
    def __init__(self, ledger: Ledger, settings: Settings, root: Path) -> None:
        self.settings = settings
        self._ledger = ledger
        self._catalog = ledger.catalog
        self._folder = (settings.backup.folder or root / "backups").expanduser().absolute()
        self._prefix = f"helixmemory-{ledger.catalog.get('id')[:8]}-"

    def back_up(self, asked: BackupRequest, progress: Progress) -> Backup:
        remote = self.remote(asked.remote)
        backup = self.make(asked.folder, progress)
        if remote:
            self.push(backup.path, remote, asked.keep)
        self.prune(backup.path, asked.keep)
        return backup.model_copy(update={"remotes": [remote.name] if remote else []})

    def remote(self, address: str | None = None) -> GitRemote | None:
        """Raises for one that is not known to be private."""
        settings = self.settings.backup
        address = address or (settings.remote.get_secret_value() if settings.remote else None)
        return GitRemote(address, settings) if address else None

    def make(self, folder: Path | None, progress: Progress) -> Backup:
        folder = (folder or self._folder).absolute()
        path = folder / f"{self._prefix}{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}{_SUFFIX}"
        unverified = path.with_name(f"{path.name}{PARTIAL}.gz")
        with writing_to(folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._remember(folder)
            try:
                Export(self._ledger, None, progress).save(unverified, "jsonl")
                BackupFile(unverified).verify(progress)
                unverified.rename(path)
            except InvalidInputError as error:  # the fault is not the caller's
                raise StoreError(error.message) from None
            finally:
                unverified.unlink(missing_ok=True)
        return self._describe(path)

    def prune(self, newest: Path, keep: int | None) -> None:
        """Only this store's, and none renamed. The newest stays even if the clock was set back."""
        older = sorted(set(newest.parent.glob(f"{self._prefix}{_STAMP}{_SUFFIX}")) - {newest})
        with writing_to(newest.parent):
            for path in self._surplus(older, keep):
                path.unlink(missing_ok=True)
            for path in newest.parent.glob(f"{self._prefix}*{PARTIAL}*"):  # of a killed process
                with suppress(FileNotFoundError):
                    if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                        path.unlink()

    def push(self, path: Path, remote: GitRemote, keep: int | None) -> None:
        remote.push(path)
        self._record_pushed(remote, lambda names: sorted({*names, path.name}))
        older = sorted(set(remote.names(self._prefix)) - {path.name})
        surplus = self._surplus(older, keep)
        remote.remove(surplus)
        self._record_pushed(remote, lambda _: sorted({*older, path.name} - set(surplus)))

    def notice(self, path: Path) -> None:
        """An erasure must also look beside a backup that was restored."""
        if path.match(f"helixmemory-*{_SUFFIX}"):
            self._remember(path.absolute().parent)

    def listed(self) -> list[Backup]:
        found = []
        for path in self._files():
            try:
                found.append(self._describe(path))
            except InvalidInputError as error:
                logger.warning("%s", error)
        return sorted(found, key=lambda backup: backup.created_at, reverse=True)

    def discard_unfinished(self) -> list[str]:
        """They cannot be read to see whom they hold. Gives those that could not be removed."""
        left = []
        for path in self._files(f"{self._prefix}*{PARTIAL}*"):
            try:
                path.unlink(missing_ok=True)
            except OSError:
                left.append(str(path))
        return left

    def copies_of(self, user_id: str) -> Copies:
        """A remote's copy is judged by the file of the same name here."""
        copies = Copies([], [f for f in self._catalog.get(FOLDERS) or [] if self._is_away(f)])
        verdicts: dict[str, bool] = {}
        for path in self._files():
            try:
                verdicts[path.name] = BackupFile(path).holds(user_id)
            except InvalidInputError:
                copies.unreadable.append(str(path))
            if verdicts.get(path.name):
                copies.holding.append(str(path))
        for remote, names in (self._catalog.get(PUSHED) or {}).items():
            for name in (name for name in names if verdicts.get(name) is not False):
                listed = copies.holding if name in verdicts else copies.unreadable
                listed.append(f"{remote} ({GitRemote.branch(name)})")
        return copies

    def _is_away(self, folder: str) -> bool:
        """As on a drive that is unplugged, or on another host."""
        is_ours = Path(folder) == self._folder and not self._ledger.is_on_a_server
        return not is_ours and not os.access(folder, os.R_OK | os.X_OK)

    def _files(self, pattern: str = f"helixmemory-*{_SUFFIX}") -> Iterator[Path]:
        folders = {self._folder, *map(Path, self._catalog.get(FOLDERS) or [])}
        for folder in sorted({folder.resolve() for folder in folders}):
            yield from sorted(folder.glob(pattern))

    def _describe(self, path: Path) -> Backup:
        header, pushed = BackupFile(path).header, self._catalog.get(PUSHED) or {}
        return Backup(
            path=path,
            created_at=header.created_at,
            memories=header.memories,
            size=path.stat().st_size,
            remotes=[remote for remote, names in pushed.items() if path.name in names],
        )

    def _surplus(self, older: list[Any], keep: int | None) -> list[Any]:
        return older[: max(len(older) + 1 - (keep or self.settings.backup.keep), 0)]

    def _remember(self, folder: Path) -> None:
        self._catalog.change(FOLDERS, lambda old: sorted({*(old or []), str(folder)}))

    def _record_pushed(self, remote: GitRemote, edit: Callable[[list[str]], list[str]]) -> None:
        def edited(old: dict[str, list[str]] | None) -> dict[str, list[str]]:
            return (old or {}) | {remote.name: edit((old or {}).get(remote.name, []))}

        self._catalog.change(PUSHED, edited)

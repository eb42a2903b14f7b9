"""`memory.transfer`."""

import os
import tempfile
from collections.abc import AsyncGenerator, Sequence
from typing import IO

from helixmemory.admin import moving
from helixmemory.blocking import Blocking, blocking
from helixmemory.concurrency import in_thread
from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message
from helixmemory.runtime.handle import Handle
from helixmemory.types.inputs import UNSET, Unset, arguments
from helixmemory.types.reports import Progress
from helixmemory.types.transfer import (
    Backup,
    BackupRequest,
    DateOrder,
    ExportFormat,
    ExportReport,
    ExportRequest,
    ImportFormat,
    ImportReport,
    ImportRequest,
    RestoreReport,
    RestoreRequest,
)

Location = str | os.PathLike[str]

_CHUNK_BYTES = 256 * 1024


class Transfer:
    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    async def export(
        self,
        target: Location | IO[bytes],
        *,
        format: ExportFormat | None = None,
        everyone: bool = False,
        progress: Progress | None = None,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> ExportReport:
        """Writes what the reader may see or, with `everyone`, the whole store, as of one moment.

        `target` is a path, whose ending gives the default format, or a binary file.
        """
        given = arguments(locals())
        del given["progress"]
        file: IO[bytes] | None = given.pop("target") if hasattr(target, "write") else None
        asked = ExportRequest.of(**given)
        if file is None and asked.target is None:
            raise InvalidInputError(Message("problem_not_a_path"))
        if everyone and any((asked.user_id, asked.agent_id, asked.project)):
            raise InvalidInputError(Message("error_everyone_and_scope"))
        scope = None if everyone else self._handle.scope(asked)
        return await moving.export(await self._handle.runtime(), asked, scope, file, progress)

    async def stream(
        self,
        *,
        format: ExportFormat = "jsonl",
        everyone: bool = False,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> AsyncGenerator[bytes, None]:
        """An export in chunks. It waits in a nameless file, so a slow reader holds nothing up."""
        given = arguments(locals())
        with await in_thread(tempfile.TemporaryFile) as file:
            await self.export(file, **given)
            await in_thread(file.seek, 0)
            while chunk := await in_thread(file.read, _CHUNK_BYTES):
                yield chunk

    async def import_(
        self,
        source: Location,
        *,
        format: ImportFormat | None = None,
        dry_run: bool = False,
        confine: bool = False,
        spaces: Sequence[str] | None = None,
        include_deleted: bool = False,
        new_ids: bool = False,
        encoding: str | None = None,
        date_order: DateOrder | None = None,
        column: str | None = None,
        progress: Progress | None = None,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> ImportReport:
        """Reads a file, a zip file or a folder. Running it again resumes, and adds nothing twice.

        A row goes to the user, agent and project that it names, and otherwise to the call's. With
        `confine`, the call's always win. `spaces` are the only ones that a row may be shared with.
        Bad rows are in the report, and the others are stored. `progress` counts bytes.
        """
        given = arguments(locals())
        del given["progress"]
        asked = ImportRequest.of(**given)
        scope = self._handle.scope(asked)
        return await moving.import_(await self._handle.runtime(), asked, scope, progress)

    async def backup(
        self,
        folder: Location | None = None,
        *,
        remote: str | None = None,
        keep: int | None = None,
        progress: Progress | None = None,
    ) -> Backup:
        """Saves and verifies the whole store, and then removes all but the newest `keep`.

        The defaults are the `backup` settings. With a git `remote`, a copy is pushed there.
        """
        asked = BackupRequest(folder=folder, remote=remote, keep=keep)
        return await moving.backup(await self._handle.runtime(), asked, progress)

    async def backups(self) -> list[Backup]:
        """Those in every folder that this store has used, newest first."""
        return await self._handle.call(lambda store: moving.backups(store).listed())

    async def backup_daily(self) -> None:
        """Makes a backup each day at `backup.hour` until cancelled; returns if that is not set.

        Of several processes that run this, one makes it. A failure is logged and tried again.
        """
        await moving.backup_daily(await self._handle.runtime())

    async def restore(
        self,
        source: Location,
        *,
        include_deleted: bool = False,
        progress: Progress | None = None,
        user_id: str | Unset = UNSET,
    ) -> RestoreReport:
        """Puts the store, or only `user_id`, back as it was in a backup: all or nothing.

        What it replaces is backed up first. What was deleted or erased since stays so.
        """
        asked = RestoreRequest.of(source=source, include_deleted=include_deleted, user_id=user_id)
        return await moving.restore(await self._handle.runtime(), asked, progress)


class SyncTransfer(Blocking):
    export = blocking(Transfer.export)
    import_ = blocking(Transfer.import_)
    backup = blocking(Transfer.backup)
    backups = blocking(Transfer.backups)
    backup_daily = blocking(Transfer.backup_daily)
    restore = blocking(Transfer.restore)

"""The calls whose files travel in the request or the answer, and never by a client's path."""

import shutil
import tempfile
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

import anyio
from starlette.requests import Request
from starlette.responses import StreamingResponse

from helixmemory.concurrency import in_thread
from helixmemory.errors import InvalidInputError, NotFoundError, StoreError
from helixmemory.i18n import Message
from helixmemory.server import permissions
from helixmemory.server.access import Caller, Refusal
from helixmemory.server.limits import check_size, declared_size
from helixmemory.server.operations import NOT_CACHED, Operation
from helixmemory.types.transfer import ImportReport, Problem

_FORMATS = {
    "jsonl": ("application/x-ndjson", "jsonl"),
    "csv": ("text/csv", "csv"),
    "markdown": ("text/markdown", "md"),
}


class Export(Operation):
    """Streams what the user may see. `everyone` needs a service's token with `admin` rights."""

    gives_file = tuple(media_type for media_type, _ in _FORMATS.values())

    async def _perform(self, request: Request, caller: Caller, given: dict[str, Any]) -> object:
        if not given.get("everyone"):
            given = permissions.bound(caller, given, self._parameters)
        elif not (caller.is_service and caller.is_admin):
            raise Refusal(403, Message("error_token_not_for_everyone"))
        chunks = self._method(**given)
        first = await anext(chunks, b"")  # before the status goes out, since this can fail
        media_type, ending = _FORMATS[given.get("format", "jsonl")]
        headers = NOT_CACHED | {"content-disposition": f'attachment; filename="memories.{ending}"'}
        return StreamingResponse(_chained(first, chunks), headers=headers, media_type=media_type)


class Import(Operation):
    """Reads the file in the body into one user's memory, whichever users its rows name.

    Sending it again resumes, and adds nothing twice. Bad rows are in the report.
    """

    takes_file = ("application/octet-stream",)

    async def _perform(self, request: Request, caller: Caller, given: dict[str, Any]) -> object:
        arguments = permissions.bound(caller, given, self._parameters)
        spaces = None if caller.has_every_space else caller.spaces
        megabytes = self._memory._handle.settings.server.max_import_megabytes
        async with _spooled(request, megabytes) as path:
            try:
                report = await self._method(path, confine=True, spaces=spaces, **arguments)
            except InvalidInputError as error:
                raise type(error)(_by_name(str(error), path)) from None
        return _without_folder(report, path)


class Restore(Operation):
    """Puts the store, or only `user_id`, back as it was in one of the listed backups."""

    async def _perform(self, request: Request, caller: Caller, given: dict[str, Any]) -> object:
        if "user_id" in given:
            caller.user(given["user_id"])
        if given["source"] not in {str(b.path) for b in await self._memory.transfer.backups()}:
            raise NotFoundError(Message("error_backup_not_listed"))
        return await self._method(**given)


def _without_folder(report: ImportReport, path: Path) -> ImportReport:
    problems = [
        Problem(file=_by_name(each.file, path), line=each.line, cause=_by_name(each.cause, path))
        for each in report.problems
    ]
    notes = [_by_name(note, path) for note in report.notes]
    return report.model_copy(update={"problems": problems, "notes": notes})


def _by_name(text: str, path: Path) -> str:
    """Where the upload waited is the server's business."""
    return text.replace(str(path), path.name)


async def _chained(first: bytes, rest: AsyncGenerator[bytes, None]) -> AsyncIterator[bytes]:
    async with aclosing(rest):
        yield first
        async for chunk in rest:
            yield chunk


@asynccontextmanager
async def _spooled(request: Request, megabytes: int) -> AsyncIterator[Path]:
    check_size(declared_size(request.headers) or 0, megabytes)
    path = Path(await in_thread(partial(tempfile.mkdtemp, prefix="helixmemory-"))) / "upload"
    try:
        await _receive(request, path, megabytes)
        yield path
    finally:
        with anyio.CancelScope(shield=True):
            await in_thread(shutil.rmtree, path.parent)


async def _receive(request: Request, path: Path, megabytes: int) -> None:
    size = 0
    try:
        async with await anyio.open_file(path, "wb") as file:
            async for chunk in request.stream():
                check_size(size := size + len(chunk), megabytes)
                await file.write(chunk)
    except OSError as error:
        raise StoreError(Message("error_store", path=path, cause=error.strerror)) from None

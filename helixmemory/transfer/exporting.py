"""Writes an export. Every call blocks."""

import gzip
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import IO, TypeVar

from helixmemory.errors import InvalidInputError, StoreError
from helixmemory.i18n import Message
from helixmemory.ledger.ledger import Ledger
from helixmemory.ledger.transfer.dumping import Snapshot, snapshot
from helixmemory.transfer import archive, markdown, spreadsheet
from helixmemory.types.archive import VERSION, Header, MemoryRecord
from helixmemory.types.reports import Progress
from helixmemory.types.scope import Scope
from helixmemory.types.transfer import ExportFormat, ExportReport

T = TypeVar("T")

PARTIAL = ".partial"
_FORMATS: dict[str, ExportFormat] = {".csv": "csv", ".md": "markdown", ".markdown": "markdown"}
_REPORT_EVERY = 500


class Export:
    """Of what `scope` sees, or of everyone."""

    def __init__(self, ledger: Ledger, scope: Scope | None, progress: Progress) -> None:
        self._ledger = ledger
        self._scope = scope
        self._progress = progress

    def save(self, path: Path, format: ExportFormat | None) -> ExportReport:
        plain = Path(path.name.lower().removesuffix(".gz"))
        format = format or _FORMATS.get(plain.suffix, "jsonl")
        with writing_to(path), replacing(path) as file:
            if path.suffix.lower() != ".gz":
                return self.write(file, format)
            with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file) as packed:
                return self.write(packed, format)

    def write(self, file: IO[bytes] | gzip.GzipFile, format: ExportFormat) -> ExportReport:
        with snapshot(self._ledger.database, self._scope) as held:
            count = held.count()
            users = sum(not user.erased for user in held.users())
            for line in self._lines(held, format, count):
                file.write(line.encode())
        self._progress(count, count)
        return ExportReport(users=users, memories=count)

    def _lines(self, held: Snapshot, format: ExportFormat, count: int) -> Iterator[str]:
        if format == "jsonl":
            view = {part: getattr(self._scope, part, None) for part in Scope.__slots__}
            now, release = datetime.now(UTC), version("helixmemory")
            header = Header(
                version=VERSION, release=release, created_at=now, memories=count, **view
            )
            return archive.lines(header, self._counted(held.records(), count))
        memories = self._counted((m for user in held.users() for m in held.memories(user)), count)
        return spreadsheet.lines(memories) if format == "csv" else markdown.lines(memories)

    def _counted(self, records: Iterable[T], total: int) -> Iterator[T]:
        done = 0
        for place, record in enumerate(records):
            if place % _REPORT_EVERY == 0:
                self._progress(done, total)
            done += isinstance(record, MemoryRecord)
            yield record


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A private file that takes the path's place only once it is whole and on disk."""
    if path.exists() and not path.is_file():  # a pipe or a device must stay what it is
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    descriptor, name = tempfile.mkstemp(PARTIAL, f"{path.name}.", path.parent)
    try:
        with closing(os.fdopen(descriptor, "wb")) as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        is_misnamed = isinstance(error, FileNotFoundError | IsADirectoryError | NotADirectoryError)
        message = Message("error_cannot_write", path=path, cause=error.strerror or error)
        raise (InvalidInputError if is_misnamed else StoreError)(message) from None

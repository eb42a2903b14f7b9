"""Finds the files in a folder or a zip file, and opens each as text."""

import gzip
import io
import os
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, TextIO

from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message
from helixmemory.types.transfer import ImportFormat

FORMATS: dict[str, ImportFormat] = {
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
    ".tsv": "csv",
    ".md": "markdown",
    ".markdown": "markdown",
    ".txt": "text",
}
LONGEST_LINE = 100_000_000
_CONVERSATIONS = re.compile(r"conversations(-\d+)?\.json")
_TELEGRAM = re.compile(r"(Chat|Data)Export_[^/\\]*[/\\]result\.json$")
_OFFICE = ("[Content_Types].xml", "mimetype")
_GZIP = b"\x1f\x8b"


@dataclass
class Document:
    name: str
    size: int
    opener: Callable[[], IO[bytes]]
    within: str | None = None  # its path in the folder or the zip file

    def __post_init__(self) -> None:
        self._open_files: list[IO[bytes]] = []

    @property
    def file_name(self) -> PurePosixPath:
        return PurePosixPath(Path(self.name).name.lower().removesuffix(".gz"))

    @property
    def position(self) -> int:
        return self._open_files[0].tell() if self._open_files else 0

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        with self.opener() as file:
            is_packed = file.read(len(_GZIP)) == _GZIP
            file.seek(0)
            unpacked: Any = gzip.GzipFile(fileobj=file) if is_packed else file
            self._open_files.append(file)
            try:
                yield unpacked
            finally:
                self._open_files.remove(file)

    @contextmanager
    def text(self, encoding: str) -> Iterator[TextIO]:
        """A byte that does not fit becomes a lone surrogate, for which its row is refused."""
        with self.binary() as file:
            yield io.TextIOWrapper(file, encoding, errors="surrogateescape", newline="")


def lines(text: TextIO) -> Iterator[str]:
    """Without byte order marks, which files that were joined have in the middle too."""
    while line := text.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE:
            raise InvalidInputError(Message("problem_row_too_long", limit=LONGEST_LINE))
        yield line.lstrip("\ufeff")


@contextmanager
def found_in(source: Path) -> Iterator[tuple[list[Document], list[str]]]:
    """What is to be read, and the names of the files that are passed over."""
    with ExitStack() as stack:
        try:
            documents = _documents(source, stack)
        except (OSError, zipfile.BadZipFile) as error:
            cause = getattr(error, "strerror", None) or str(error)
            path = getattr(error, "filename", None) or source
            raise InvalidInputError(Message("error_cannot_read", path=path, cause=cause)) from None
        wanted = [d for d in documents if d.within is None or d.file_name.suffix in FORMATS]
        # The rest of a ChatGPT or Claude export is about the account.
        chats = [d for d in wanted if _CONVERSATIONS.fullmatch(d.file_name.name)]
        if chats and any(d.file_name.name in ("user.json", "users.json") for d in wanted):
            wanted = chats
        # Beside Telegram's are the files that people sent.
        wanted = [d for d in wanted if _TELEGRAM.search(d.name)] or wanted
        if not wanted:
            raise InvalidInputError(Message("error_nothing_to_import", path=source))
        read = {document.name for document in wanted}
        yield wanted, [d.within or d.name for d in documents if d.name not in read]


def _documents(source: Path, stack: ExitStack) -> list[Document]:
    if source.is_dir():
        return [_file(path, path.relative_to(source).as_posix()) for path in _walk(source)]
    if source.exists() and not source.is_file():
        raise InvalidInputError(Message("error_not_a_file", path=source))
    with source.open("rb") as file:
        if file.read(4) not in (b"PK\x03\x04", b"PK\x05\x06"):
            return [_file(source, None)]
    archive = stack.enter_context(zipfile.ZipFile(source))
    if any(name in archive.namelist() for name in _OFFICE):
        raise InvalidInputError(Message("error_office_file", path=source))
    return [
        Document(f"{source}/{m.filename}", m.file_size, partial(archive.open, m), m.filename)
        for m in sorted(archive.infolist(), key=lambda member: member.filename)
        if not m.is_dir() and not any(map(_is_hidden, PurePosixPath(m.filename).parts))
    ]


def _file(path: Path, within: str | None) -> Document:
    size = path.stat().st_size if path.exists() else 0  # a broken link is reported when read
    return Document(str(path), size, lambda: path.open("rb"), within)


def _walk(folder: Path) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise error

    for parent, folders, files in os.walk(folder, onerror=fail):
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        paths = (Path(parent, name) for name in sorted(files) if not _is_hidden(name))
        yield from (path for path in paths if path.is_file() or not path.exists())


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX"))

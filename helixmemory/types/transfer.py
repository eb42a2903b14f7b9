"""What exports, imports and backups are asked, and what they report."""

import codecs
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, PositiveInt

from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message
from helixmemory.types import checks
from helixmemory.types.inputs import Scoped
from helixmemory.types.memory import Frozen

ExportFormat = Literal["jsonl", "csv", "markdown"]
ImportFormat = Literal["json", "jsonl", "csv", "markdown", "text"]
DateOrder = Literal["dmy", "mdy"]


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise InvalidInputError(Message("problem_unknown_encoding", name=name)) from None
    return codecs.lookup(name).name


def _path(path: Path) -> Path:
    if "\0" in str(path):
        raise InvalidInputError(Message("problem_not_a_path"))
    return path.expanduser()


FilePath = Annotated[Path, AfterValidator(_path)]


class ExportRequest(Scoped):
    target: FilePath | None = None
    format: ExportFormat | None = None
    everyone: bool = False


class ImportRequest(Scoped):
    source: FilePath
    format: ImportFormat | None = None
    dry_run: bool = False
    confine: bool = False
    spaces: checks.Names | None = None
    include_deleted: bool = False
    new_ids: bool = False
    encoding: Annotated[checks.Name, AfterValidator(_encoding)] | None = None
    date_order: DateOrder | None = None
    column: checks.Name | None = None


class BackupRequest(Scoped):
    folder: FilePath | None = None
    remote: checks.PathText | None = None
    keep: PositiveInt | None = None


class RestoreRequest(Scoped):
    source: FilePath
    include_deleted: bool = False


class ExportReport(Frozen):
    users: int
    memories: int


class Problem(Frozen):
    """Something that was not imported. With no `line`, it is the whole file."""

    file: str
    line: int | None
    cause: str


class ImportReport(Frozen):
    dry_run: bool = False
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    deleted: int = 0  # from this store before, so left out
    failed: int = 0
    problems: list[Problem] = []  # the first 10,000 of those that failed
    notes: list[str] = []  # what was assumed, and what was passed over as no memory
    users: list[str] = []


class Backup(Frozen):
    path: Path
    created_at: datetime
    memories: int
    size: int  # in bytes
    remotes: list[str] = []  # that it was pushed to


class RestoreReport(Frozen):
    users: int
    memories: int
    deleted: int  # since the backup, so left out
    previous: Backup | None  # of the store as it was just before, unless that was empty

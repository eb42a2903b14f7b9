"""Changes someone else's file, and keeps its encoding, line ends, permissions and links."""

import codecs
import difflib
import errno
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple, Self

from helixmemory.cli.setup.edits import Edit, is_set_up
from helixmemory.integrations.files import write_file

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    b"": "utf-8",
}


class Saved(NamedTuple):
    """Bytes that are not UTF-8, as in a Windows code page, go back as they came."""

    text: str
    mark: bytes
    newline: str

    @classmethod
    def of(cls, data: bytes | None) -> Self:
        data = data or b""
        mark = next(filter(data.startswith, _MARKS))
        text = data.removeprefix(mark).decode(_MARKS[mark], "surrogateescape")
        newline = "\r\n" if 0 < text.count("\r\n") == text.count("\n") else "\n"
        return cls(text.replace(newline, "\n"), mark, newline)

    def like(self, text: str) -> bytes:
        lines = text.replace("\n", self.newline)
        return self.mark + lines.encode(_MARKS[self.mark], "surrogateescape")


@dataclass(frozen=True)
class Change:
    """`None` stands for a file that does not exist."""

    path: Path
    edit: Edit
    before: bytes | None
    after: bytes | None

    @classmethod
    def plan(cls, path: Path, edit: Edit, *, undo: bool) -> Self:
        before = path.read_bytes() if path.exists() else None
        saved = Saved.of(before)
        if (text := edit.remove(saved.text) if undo else edit.add(saved.text)) == saved.text:
            return cls(path, edit, before, before)
        return cls(path, edit, before, _undone(path, edit, saved) if undo else saved.like(text))

    @property
    def is_needed(self) -> bool:
        return self.before != self.after

    def lines(self) -> list[str]:
        """With no context, which could hold another server's key."""
        old, new = (Saved.of(data).text.splitlines() for data in (self.before, self.after))
        difference = list(difflib.unified_diff(old, new, n=0, lineterm=""))[2:]
        return [line for line in difference if not line.startswith("@@")]

    def make(self) -> Path | None:
        """Gives the backup, if there was anything of the user's to keep."""
        target = self.path.resolve()
        if self.before is not None and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        backup = None
        if self.before is not None and self.before != self.edit.add("").encode():
            backup = _back_up(self.path, self.before)
        if self.after is None:
            target.unlink()
        else:
            write_file(target, self.after, like=target)
        return backup


def _undone(path: Path, edit: Edit, saved: Saved) -> bytes | None:
    """If nothing else has changed since the setup, the file is again exactly what it was."""
    rest = edit.remove(saved.text)
    for backup in reversed(list(takewhile(Path.exists, _backup_names(path)))):
        with suppress(ValueError, OSError):
            old = Saved.of(backup.read_bytes()).text
            is_the_users = edit.remove(old) == old or not is_set_up(old)
            if is_the_users and edit.remove(edit.add(old)) == rest:
                return saved.like(old)
    return None if _is_all_ours(edit, saved.text) else saved.like(rest)


def _is_all_ours(edit: Edit, text: str) -> bool:
    rest = edit.remove(text)
    is_unedited = len(text.splitlines()) == len(edit.add("").splitlines())
    return is_set_up(text) and rest == edit.remove(edit.add("")) and is_unedited


def _backup_names(path: Path) -> Iterator[Path]:
    return (path.with_name(f"{path.name}.helixmemory-{number}.bak") for number in count(1))


def _back_up(path: Path, data: bytes) -> Path:
    backup = next(b for b in _backup_names(path) if not b.exists() or b.read_bytes() == data)
    write_file(backup, data, like=path)
    return backup

"""The files that mirror blocks: reading, replacing and erasing them."""

import codecs
import hashlib
import json
import os
import stat
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypedDict

from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message, Translator
from helixmemory.types.checks import MAX_CONTENT
from helixmemory.types.reports import ErasureReport

if TYPE_CHECKING:
    from helixmemory.ledger.ledger import Ledger

AREA = "_workspace"
LEFT = "workspace:"  # in the catalog, the files that outlived each erasure
_MOST_BYTES = 4 * MAX_CONTENT
_ENCODINGS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class Agreed(TypedDict):
    """The text that a block and its file last had in common."""

    path: str
    digest: str
    is_ours: bool  # we wrote the file, so that it holds nothing but a copy


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def normal(text: str) -> str:
    """Equal for texts that differ only in how an editor ends lines."""
    return text.replace("\r\n", "\n").rstrip("\n") if text.strip() else ""


@dataclass(frozen=True)
class TextFile:
    """A file as it was when it was read. `data` is `None` if there was none."""

    path: Path
    data: bytes | None

    @classmethod
    def read(cls, path: Path) -> Self:
        """A cloned repository could link MEMORY.md to a secret or a script, even one of its own."""
        real = Path(os.path.realpath(path))
        is_own = real.is_relative_to(path.parent) and real.suffix.lower() == ".md"
        if not is_own or (real.exists() and not real.is_file()):
            raise InvalidInputError(Message("problem_not_own_file"))
        return cls(real, _data(real))

    @property
    def text(self) -> str:
        body = (self.data or b"").removeprefix(self._mark)
        if len(body) > _MOST_BYTES:
            raise InvalidInputError(Message("problem_too_large", limit=_MOST_BYTES))
        with suppress(UnicodeDecodeError):
            if "\0" not in (text := body.decode(self._encoding)):
                return normal(text)
        raise InvalidInputError(Message("problem_file_encoding"))

    def replace(self, text: str) -> bool:
        """In one step, and saved as it was before. False if someone has edited it meanwhile."""
        newline = "\r\n" if "\r\n".encode(self._encoding) in (self.data or b"") else "\n"
        data = self._mark + f"{text}\n".replace("\n", newline).encode(self._encoding)
        descriptor, name = tempfile.mkstemp(dir=self.path.parent, prefix=f".{self.path.name}.")
        draft = Path(name)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(descriptor)
            return self._give_way_to(draft)
        finally:
            draft.unlink(missing_ok=True)

    def remove(self) -> bool:
        if is_unchanged := _data(self.path) == self.data:
            self.path.unlink(missing_ok=True)
        return is_unchanged

    def _give_way_to(self, draft: Path) -> bool:
        with suppress(FileNotFoundError):
            if not (mode := stat.S_IMODE(self.path.stat().st_mode)) & stat.S_IWUSR:
                raise InvalidInputError(Message("problem_read_only_file"))
            draft.chmod(mode)
        if is_unchanged := _data(self.path) == self.data:
            draft.replace(self.path)
        return is_unchanged

    @property
    def _mark(self) -> bytes:
        return next((mark for mark in _ENCODINGS if (self.data or b"").startswith(mark)), b"")

    @property
    def _encoding(self) -> str:
        return _ENCODINGS.get(self._mark, "utf-8")


def erase(ledger: "Ledger", user_id: str, say: Translator) -> ErasureReport | None:
    """Removes our copies, and names the files that a person wrote. Call it before the ledger's."""
    agreements: list[Agreed] = list(ledger.user_state.all(user_id, AREA).values())
    if not agreements:
        return None
    left = sorted({each["path"] for each in agreements if not _remove_copy(each)})
    if not left:
        return ErasureReport(status="verified")
    ledger.catalog.set(_left_by(user_id), [_stamp(Path(path)) for path in left])
    return ErasureReport(status="remains", detail=say("detail_files_remain", paths=", ".join(left)))


def outlived_erasure(ledger: "Ledger", user_id: str, path: Path) -> bool:
    """Reading such a file unasked would bring back what was erased."""
    return path.exists() and _stamp(path) in (ledger.catalog.get(_left_by(user_id)) or ())


def _remove_copy(agreed: Agreed) -> bool:
    path = Path(agreed["path"])
    try:
        file = TextFile.read(path)
        is_copy = agreed["is_ours"] and digest(file.text) == agreed["digest"]
        return (is_copy and file.remove()) or (file.data is None and path.parent.is_dir())
    except (OSError, InvalidInputError):
        return False


def _left_by(user_id: str) -> str:
    return LEFT + digest(user_id)


def _stamp(path: Path) -> str:
    """Changes when the file is saved, and says nothing of its text."""
    with suppress(OSError):
        status = path.stat()
        return digest(str(path), status.st_mtime_ns, status.st_size)
    return ""


def _data(path: Path) -> bytes | None:
    with suppress(FileNotFoundError), path.open("rb") as file:
        return file.read(_MOST_BYTES + 4)
    return None

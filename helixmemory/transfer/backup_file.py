"""A backup is a whole export, compressed. Every call blocks."""

import gzip
import json
import zlib
from collections.abc import Generator
from contextlib import closing
from itertools import takewhile
from pathlib import Path
from typing import IO, NoReturn

from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message
from helixmemory.transfer import archive
from helixmemory.types.archive import End, Header, Line, MemoryRecord, Record, UserRecord
from helixmemory.types.reports import Progress

_GZIP = b"\x1f\x8b"
_REPORT_EVERY = 1000


class BackupFile:
    """Unlike an import, it takes nothing less than a perfect file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with closing(self._lines()) as lines:
            first = next(lines, None)
        if not isinstance(first, Header):
            self._refuse(Message("problem_no_header"))
        self.header = first

    def records(self) -> Generator[tuple[int, Record], None, None]:
        """Each with its line. Raises at the end if any is missing."""
        end, count = None, 0
        for number, line in enumerate(self._lines(), 1):
            if end is not None or (isinstance(line, Header) and number > 1):
                self._refuse(Message("problem_not_a_record"), number)
            if isinstance(line, End):
                end = line
            elif not isinstance(line, Header):
                count += 1
                yield number, line
        if end is None:
            self._refuse(Message("problem_cut_short"))
        if end.records != count:
            self._refuse(Message("problem_miscounted", expected=end.records, found=count))

    def verify(self, progress: Progress) -> None:
        """Reads every record as a restore would, and with that checks gzip's checksum."""
        found = 0
        for number, record in self.records():
            found += isinstance(record, MemoryRecord)
            if number % _REPORT_EVERY == 0:
                progress(found, self.header.memories)
        if found != self.header.memories:
            self._refuse(Message("problem_miscounted", expected=self.header.memories, found=found))

    def holds(self, user_id: str) -> bool:
        with closing(self.records()) as records:
            users = takewhile(lambda each: isinstance(each, UserRecord), (r for _, r in records))
            return any(u.user_id == user_id and not getattr(u, "erased", False) for u in users)

    def _lines(self) -> Generator[Line, None, None]:
        number = 0
        try:
            with self.path.open("rb") as file:
                is_packed = file.peek(2).startswith(_GZIP)
                lines: IO[bytes] | gzip.GzipFile = (
                    gzip.GzipFile(fileobj=file) if is_packed else file
                )
                for number, text in enumerate(lines, 1):  # noqa: B007 (for the message)
                    yield archive.parse(json.loads(text))
        except archive.NewerFormat as error:
            problem = Message("error_invalid", field=self.path, problem=error.message)
            raise InvalidInputError(problem) from None
        except InvalidInputError as error:
            self._refuse(error.message, number)
        except (ValueError, RecursionError):
            self._refuse(Message("problem_not_a_record"), number)
        except (OSError, EOFError, zlib.error) as error:
            self._refuse(getattr(error, "strerror", None) or str(error))

    def _refuse(self, cause: Message | str, line: int | None = None) -> NoReturn:
        place = f"{self.path}:{line}" if line else self.path
        raise InvalidInputError(Message("error_bad_backup", path=place, cause=cause)) from None

"""Imports files, and accounts for every row. Every call blocks."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message, Translator
from helixmemory.ledger.transfer.matching import Outcome
from helixmemory.settings.model import Settings
from helixmemory.transfer import archive
from helixmemory.transfer.intake import Intake
from helixmemory.transfer.placing import Placing
from helixmemory.transfer.reading import fields
from helixmemory.transfer.reading.decoding import WESTERN
from helixmemory.transfer.reading.documents import Document, found_in
from helixmemory.transfer.reading.rows import Bad, Row
from helixmemory.transfer.reading.source import Source
from helixmemory.transfer.reading.times import AmbiguousDate
from helixmemory.transfer.replaying import Replay, Target
from helixmemory.types.archive import End, Header, MemoryRecord, Record
from helixmemory.types.reports import Progress
from helixmemory.types.scope import Scope
from helixmemory.types.transfer import ImportReport, ImportRequest, Problem
from helixmemory.writing.writer import Writer

_LISTED_PROBLEMS = 10_000
_LISTED_FILES = 10
_REPORT_EVERY = 100


def run(
    writer: Writer, settings: Settings, asked: ImportRequest, scope: Scope, progress: Progress
) -> ImportReport:
    tally = _Tally(Translator(settings.language))
    database = writer.ledger.database
    target = Target(database.reading, database.writing, writer.encoder, settings.time_zone)
    with found_in(asked.source) as (documents, passed_over):
        done, total = 0, sum(document.size for document in documents)
        for document in documents:
            file = _File(document, writer, target, Placing(scope, asked, settings.context), tally)
            for position in file.run():
                progress(done + position, total)
            done += document.size
        progress(total, total)
    if passed_over:
        names = ", ".join(passed_over[:_LISTED_FILES])
        tally.note("detail_files_passed_over", count=len(passed_over), names=names)
    return tally.report(asked.dry_run)


@dataclass
class _Tally:
    say: Translator
    counts: Counter[Outcome] = field(default_factory=Counter)
    problems: list[Problem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    users: set[str] = field(default_factory=set)
    assumed: dict[tuple[str, str], int] = field(default_factory=dict)

    def refuse(self, file: str, line: int | None, cause: Message | str) -> None:
        self.counts["failed"] += 1
        if len(self.problems) < _LISTED_PROBLEMS or line is None:
            problem = Problem(
                file=_legible(file), line=line, cause=_legible(self.say.render(cause))
            )
            self.problems.append(problem)

    def note(self, key: str, **values: object) -> None:
        self.notes.append(_legible(self.say(key, **values)))

    def report(self, dry_run: bool) -> ImportReport:
        counts: dict[str, Any] = dict(self.counts.items())
        problems = sorted(self.problems, key=lambda p: (p.file, p.line is None, p.line))
        return ImportReport(
            dry_run=dry_run, problems=problems, notes=self.notes, users=sorted(self.users), **counts
        )


class _File:
    def __init__(
        self, document: Document, writer: Writer, target: Target, placing: Placing, tally: _Tally
    ) -> None:
        self._asked = asked = placing.asked
        self._document = document
        self._source = source = Source(document, asked)
        self._placing = placing
        self._tally = tally
        self._nudge = writer.on_commit
        reader = placing.scope if asked.confine else None
        self._replay = Replay(
            target, self._refuse, asked.include_deleted, asked.dry_run, reader, tally.counts
        )
        self._intake = Intake(
            writer, asked, source.times, self._refuse, tally.counts, tally.assumed
        )
        self._header: Header | None = None  # of an export that has not reached its end
        self._records = 0
        self._is_empty = True
        self._other_columns: dict[str, None] = {}

    def run(self) -> Iterator[int]:
        """Gives, now and then, the number of bytes that it has read."""
        for count, row in enumerate(self._source.rows()):
            if count % _REPORT_EVERY == 0:
                self._nudge()
                yield self._document.position
            if not self._goes_on_after(row):
                break
        self._replay.flush()
        self._intake.flush()
        self._nudge()
        self._expect_no_more()
        self._note_assumptions()

    def _goes_on_after(self, row: Row | Bad) -> bool:
        self._records += 1
        self._is_empty = False
        if isinstance(row, Bad):
            self._refuse(*row)
            return True
        try:
            self._take(row)
        except InvalidInputError as error:
            self._refuse(row.line, error.message)
            return not (isinstance(error, AmbiguousDate) or archive.is_header(row.value))
        return True

    def _take(self, row: Row) -> None:
        value, times = row.value, self._source.times
        if self._header or archive.is_ours(value):
            self._take_line(row)
        elif fields.is_ours(value):
            spelt = fields.our_fields(value, times) if row.is_cells else value
            self._take_record(row.line, archive.parse(spelt))
        else:
            scope, rest = self._placing.row(fields.foreign_fields(row, times, self._asked.column))
            if row.is_cells:
                self._other_columns |= dict.fromkeys(n for n in value if n in rest["metadata"])
            if self._document.within and "speaker" not in rest:
                rest["metadata"] = {"file": _legible(self._document.within)} | rest["metadata"]
            self._intake.take(row.line, scope, rest)
            self._tally.users.add(scope.user_id)

    def _take_line(self, row: Row) -> None:
        line = archive.parse(row.value)
        if isinstance(line, Header):
            self._expect_no_more()
            self._header, self._records = line, 0
        elif isinstance(line, End):
            header, self._header = self._header, None
            if header and (found := self._records - 1) != line.records:
                cause = Message("problem_miscounted", expected=line.records, found=found)
                self._refuse(row.line, cause)
        else:
            self._take_record(row.line, line)

    def _take_record(self, line: int, record: Any) -> None:
        is_of_one_user = bool(self._header and self._header.user_id)
        placed: Record | None = self._placing.record(record, is_of_one_user=is_of_one_user)
        if isinstance(placed, MemoryRecord):
            self._tally.users.add(placed.user_id)
        if placed is not None:
            self._replay.take(line, placed)

    def _expect_no_more(self) -> None:
        if self._header:
            self._refuse(None, Message("problem_cut_short"))

    def _note_assumptions(self) -> None:
        name = self._document.name
        if self._is_empty and not self._document.size and not self._document.within:
            self._refuse(None, Message("problem_empty"))
        elif self._is_empty and not self._source.unspoken:
            self._tally.note("detail_no_rows", file=name)
        if self._source.encoding == WESTERN and self._asked.encoding is None:
            self._tally.note("detail_read_as_western", file=name)
        if self._source.unspoken:
            self._tally.note("detail_unspoken", file=name, count=self._source.unspoken)
        listed = {
            "detail_totals_left_out": list(map(str, self._source.totals)),
            "detail_lists_are_not_users": self._source.groups,
            "detail_columns_as_metadata": list(self._other_columns),
        }
        for key, some in listed.items():
            if some:
                self._tally.note(key, file=name, names=", ".join(some))

    def _refuse(self, line: int | None, cause: Message | str) -> None:
        self._tally.refuse(self._document.name, line, cause)


def _legible(text: str) -> str:
    """File names and quoted values may hold bytes that are no text."""
    return text.encode(errors="backslashreplace").decode()

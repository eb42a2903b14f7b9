"""One file's rows, whatever its format, with wrappers and conversations taken apart."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain, islice

from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message
from helixmemory.transfer import archive
from helixmemory.transfer.reading import chat_exports, chats, decoding, fields
from helixmemory.transfer.reading.documents import FORMATS, Document, lines
from helixmemory.transfer.reading.json_files import read_document, read_lines, shared_by_rows
from helixmemory.transfer.reading.prose import read_prose
from helixmemory.transfer.reading.rows import (
    FENCE,
    KNOWN,
    NAMES,
    Bad,
    Row,
    completed,
    fields_in,
    plain_name,
)
from helixmemory.transfer.reading.tables import find_heading, is_total, read_table
from helixmemory.transfer.reading.times import Times
from helixmemory.types.transfer import ImportFormat, ImportRequest

_SNIFFED = 1_000_000  # characters
_NAMED_GROUPS = 10
# zipfile raises the last for a password, and for a compression that it does not know.
_UNREADABLE = (OSError, EOFError, UnicodeError, zlib.error, zipfile.BadZipFile, RuntimeError)


class Source:
    def __init__(self, document: Document, asked: ImportRequest) -> None:
        self.document = document
        self.times = Times(asked.date_order, self._dates)
        self.encoding: str | None = None
        self.unspoken = 0  # messages that were instructions, tool calls or attachments
        self.totals: list[int] = []  # their lines
        self.groups: list[str] = []  # the names of lists, which may have meant users
        self._asked = asked
        self._is_chat = False

    def rows(self) -> Iterator[Row | Bad]:
        """A fault of the whole file is its last row."""
        try:
            with self.document.binary() as file:
                self.encoding = self.encoding or decoding.encoding_of(file, self._asked.encoding)
            rows = self._raw()
            opening = list(islice(rows, chats.OPENING))
            if opening and isinstance(opening[0], Row) and archive.is_header(opening[0].value):
                yield from chain(opening, rows)
                return
            first = [row.value for row in opening if isinstance(row, Row)]
            session, self._is_chat = chats.session_of(first), any(map(chats.is_message, first))
            for row in chain(opening, rows):
                yield from self._apart(row, session) if isinstance(row, Row) else [row]
        except InvalidInputError as error:
            yield Bad(None, error.message)
        except _UNREADABLE as error:
            cause = getattr(error, "strerror", None) or str(error)
            yield Bad(None, Message("problem_unreadable", cause=cause))

    def _raw(self) -> Iterator[Row | Bad]:
        opened = partial(self.document.text, self.encoding or "utf-8")
        if self._format == "json":
            yield from read_document(opened)
            return
        with opened() as text:
            if self._format == "jsonl":
                yield from read_lines(lines(text))
            elif self._format == "csv":
                yield from read_table(lines(text), self._asked.column)
            else:
                name, is_markdown = self.document.file_name.name, self._format == "markdown"
                yield from read_prose(lines(text), name, is_markdown=is_markdown)

    @cached_property
    def _format(self) -> ImportFormat:
        """The ending is believed, but people mix up the two kinds of JSON, and Excel saves .txt."""
        named = self._asked.format or FORMATS.get(self.document.file_name.suffix)
        with self.document.text(self.encoding or "utf-8") as text:
            start = text.read(_SNIFFED).lstrip("\ufeff").strip()
        if named is not None and (fence := FENCE.match(start)):
            start = start[fence.end() :].removesuffix("```").strip()
        top = start.split("\n", 100)
        if named in ("json", "jsonl") or (named is None and start.startswith(("{", "["))):
            return "jsonl" if not start or _is_json_lines(top, named) else "json"
        if self._asked.format is None and named in (None, "text"):
            heading = find_heading(top, self._asked.column)
            known = KNOWN.intersection(map(plain_name, heading.names)) if heading else ()
            if len(known) > (self._asked.column is None):
                return "csv"
        return named or "markdown"

    def _apart(self, row: Row, session: str) -> Iterator[Row | Bad]:
        if isinstance(row.value, dict) and archive.is_ours(row.value):
            yield row
        elif is_total(row):
            self.totals.append(row.line)
        elif (messages := chats.messages_of(row.value)) is not None:
            self._is_chat = True
            if isinstance(row.value, dict) and self._has_text(row.value):
                yield row._replace(value=chats.without_turns(row.value))
            for message in messages:
                yield from self._whole(row._replace(value=message), session)
        elif (parts := self._wrapped(row.value)) is not None:
            for part in parts:
                yield from self._apart(row._replace(value=part), session)
        else:
            yield from self._whole(row, session)

    @cached_property
    def _text_names(self) -> tuple[str, ...]:
        return (plain_name(self._asked.column),) if self._asked.column else NAMES["content"]

    def _has_text(self, value: dict[str, object]) -> bool:
        texts = (name for name, v in value.items() if isinstance(v, str) and v.strip())
        return any(plain_name(name) in self._text_names for name in texts)

    def _wrapped(self, value: object) -> list[object] | None:
        """The rows of a list, or of an object that has no text but lists of objects."""
        if not isinstance(value, dict):
            return value if isinstance(value, list) else None
        if self._has_text(value) or chats.is_message(chats.unwrapped(value)):
            return None
        if (conversations := chat_exports.telegram_chats(value)) is not None:
            return conversations
        lists = {n: rows for n, v in value.items() if (rows := self._rows_in(n, v)) is not None}
        dated = {name: v for name, v in value.items() if plain_name(name) in NAMES["occurred_at"]}
        shared, parts = shared_by_rows(value) | dated, list[object]()
        for name, rows in lists.items():
            whole = (
                completed(r, shared) if isinstance(r, dict) else r for r in map(_as_fields, rows)
            )
            parts += (self._in_group(name, row) for row in whole) if len(lists) > 1 else whole
        return parts if lists else None

    def _in_group(self, name: str, row: object) -> object:
        if not isinstance(row, dict) or "user_id" in fields_in(row):
            return row
        if name not in self.groups and len(self.groups) < _NAMED_GROUPS:
            self.groups.append(name)
        return {"group": name} | row

    def _rows_in(self, name: str, member: object) -> list[object] | None:
        if isinstance(member, dict) and isinstance(member.get("results"), list):
            return list(member["results"])  # Mem0's answers, one for each user
        if not isinstance(member, list):
            return None
        is_named = plain_name(name) in ("results", *self._text_names)
        return member if is_named or any(isinstance(each, dict) for each in member) else None

    def _whole(self, row: Row, session: str) -> Iterator[Row | Bad]:
        value = chats.unwrapped(_as_fields(row.value))
        if not isinstance(value, dict):
            yield Bad(row.line, Message("problem_not_a_record"))
        elif self._is_chat and chats.is_machinery(value):
            self.unspoken += 1
        elif fields.is_ours(value) or not chats.is_message(value):
            yield row._replace(value=value)
        elif (message := chats.spoken(value)) is None:
            self.unspoken += 1
        else:
            given = {plain_name(name) for name, member in message.items() if member}
            is_adrift = given.isdisjoint(NAMES["session_id"]) and given & set(NAMES["speaker"])
            yield row._replace(value=message | {"session_id": session} if is_adrift else message)

    def _dates(self) -> Iterator[str]:
        for row in Source(self.document, self._asked).rows():
            yield from fields.dates_in(row.value) if isinstance(row, Row) else ()


def _as_fields(value: object) -> object:
    return {"content": value} if isinstance(value, str) else value


def _is_json_lines(top: list[str], named: str | None) -> bool:
    """Whether a line is a whole value: the first or, as that may be the bad one, a later one."""
    if len(top) == 1:
        return named == "jsonl"
    for line in top[:3] if named == "jsonl" else top[:1]:
        with suppress(ValueError, RecursionError):
            if isinstance(json.loads(line), dict | list) or line is top[0]:
                return True
    return False

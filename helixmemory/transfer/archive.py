"""An export as JSON Lines: a header, the records, and an end that counts them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, get_args

from pydantic import ValidationError

from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message
from helixmemory.types.archive import VERSION, End, Header, Line, Record
from helixmemory.types.checks import first_problem

_TYPES: dict[str, type[Line]] = {m.model_fields["type"].default: m for m in get_args(Line)}
# Legal in JSON, but many programs would end the line there.
_LINE_BREAKS = ("\x85", "\u2028", "\u2029")


class NewerFormat(InvalidInputError):
    """The file may be perfectly whole."""


def lines(header: Header, records: Iterable[Record]) -> Iterator[str]:
    yield _line(header)
    count = 0
    for record in records:
        count += 1
        yield _line(record)
    yield _line(End(records=count))


def _line(record: Line) -> str:
    text = record.model_dump_json()
    for character in _LINE_BREAKS:
        text = text.replace(character, f"\\u{ord(character):04x}")
    return text + "\n"


def is_header(value: object) -> bool:
    return isinstance(value, dict) and value.get("type") == "helixmemory"


def is_ours(value: dict[str, Any]) -> bool:
    """Even without its header, as in the lines that someone has picked out."""
    kind = value.get("type")
    model = _TYPES.get(kind) if isinstance(kind, str) else None
    return is_header(value) or bool(model and value.keys() == model.model_fields.keys())


def parse(value: Any) -> Line:
    kind = value.get("type", "memory") if isinstance(value, Mapping) else None
    if not isinstance(kind, str) or kind not in _TYPES:
        raise InvalidInputError(Message("problem_not_a_record"))
    if is_header(value) and isinstance(found := value.get("version"), int) and found > VERSION:
        raise NewerFormat(Message("error_export_too_new", version=found))
    try:
        return _TYPES[kind].model_validate(value)
    except ValidationError as error:
        raise InvalidInputError(first_problem(error)) from None

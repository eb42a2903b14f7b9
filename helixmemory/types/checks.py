"""The limits, and the field types that enforce them."""

import difflib
import json
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, tzinfo
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, StrictStr, ValidationError

from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message

MAX_CONTENT = 1_000_000
MAX_QUERY = 100_000
MAX_NAME = 512
MAX_PATH = 4096
MAX_METADATA_BYTES = 1_000_000
MAX_METADATA_DEPTH = 32
MAX_LIMIT = 1000
MAX_SPACES = 32
MAX_BATCH = 10_000

_EARLIEST, _LATEST = datetime(1, 12, 31, tzinfo=UTC), datetime(9999, 1, 2, tzinfo=UTC)
_OPERATORS = {"eq", "ne", "gt", "gte", "lt", "lte", "in", "nin", "contains", "icontains", "exists"}
_JSON = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def _text(longest: int, *, blank_ok: bool = False) -> AfterValidator:
    def check(text: str) -> str:
        if len(text) > longest:
            raise InvalidInputError(Message("problem_too_long", limit=longest, length=len(text)))
        if not text or (text.isspace() and not blank_ok):
            raise InvalidInputError(Message("problem_empty"))
        _utf8(text)
        return text

    return AfterValidator(check)


def _utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise InvalidInputError(Message("problem_not_unicode")) from None


def _metadata(metadata: dict[str, Any]) -> dict[str, Any]:
    """A private copy, exactly as it will be read back."""
    _check_nesting(metadata, depth=1)
    try:
        text = _JSON.encode(metadata)
    except (TypeError, ValueError) as error:
        raise InvalidInputError(Message("problem_not_json", cause=error)) from None
    if len(_utf8(text)) > MAX_METADATA_BYTES:
        raise InvalidInputError(Message("problem_too_large", limit=MAX_METADATA_BYTES))
    copy: dict[str, Any] = json.loads(text)
    return copy


def _only_equalities(wanted: dict[str, Any]) -> dict[str, Any]:
    """Other stores' operators would be compared as values here, and quietly match nothing."""
    for value in wanted.values():
        if isinstance(value, dict) and value and {k.lstrip("$") for k in value} <= _OPERATORS:
            raise InvalidInputError(Message("problem_filter_operator", name=next(iter(value))))
    return wanted


def _check_nesting(value: dict[Any, Any] | list[Any] | tuple[Any, ...], depth: int) -> None:
    if depth > MAX_METADATA_DEPTH:
        raise InvalidInputError(Message("problem_too_deep", limit=MAX_METADATA_DEPTH))
    if len(value) > MAX_METADATA_BYTES:
        raise InvalidInputError(Message("problem_too_large", limit=MAX_METADATA_BYTES))
    for child in _children(value):
        if isinstance(child, (dict, list, tuple)):
            _check_nesting(child, depth + 1)


def _children(value: dict[Any, Any] | list[Any] | tuple[Any, ...]) -> Iterable[object]:
    if not isinstance(value, dict):
        return value
    if not all(isinstance(key, str) for key in value):
        raise InvalidInputError(Message("problem_key_not_text"))
    return value.values()


def _one_or_many(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _distinct(values: list[str]) -> list[str]:
    return list(dict.fromkeys(values))


def _iso(value: object) -> object:
    """pydantic would read "20301231" or 3600 as seconds since 1970."""
    if isinstance(value, str):
        for kind in (date, datetime):
            with suppress(ValueError):
                return kind.fromisoformat(value.strip())
    if not isinstance(value, date):
        raise InvalidInputError(Message("problem_not_a_time"))
    return value


def _whole_day(value: object) -> object:
    """A bare date, as the end of a range, includes that day."""
    value = _iso(value)
    return datetime.combine(value, time.max) if type(value) is date else value


def _storable(moment: datetime) -> datetime:
    """The first and last year can overflow on the way to another time zone.

    A time with a zone may reach a day into them, so that whatever was stored is accepted again.
    """
    is_inside = date.min.year < moment.year < date.max.year
    if not is_inside and not (moment.utcoffset() is not None and _EARLIEST <= moment <= _LATEST):
        raise InvalidInputError(Message("problem_year"))
    return moment


def _storable_day(when: date) -> date:
    _storable(when if isinstance(when, datetime) else datetime.combine(when, time.min))
    return when


def _time_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        raise InvalidInputError(Message("problem_time_zone", name=name)) from None
    return name


Content = Annotated[StrictStr, _text(MAX_CONTENT)]
QueryText = Annotated[StrictStr, _text(MAX_QUERY)]
Name = Annotated[StrictStr, _text(MAX_NAME, blank_ok=True)]
PathText = Annotated[StrictStr, _text(MAX_PATH)]
OneOrMany = BeforeValidator(_one_or_many)
Names = Annotated[list[Name], Field(max_length=MAX_LIMIT), OneOrMany, AfterValidator(_distinct)]
Paths = Annotated[list[PathText], Field(max_length=MAX_LIMIT), OneOrMany, AfterValidator(_distinct)]
Metadata = Annotated[dict[StrictStr, Any], AfterValidator(_metadata)]
MetadataFilter = Annotated[Metadata, AfterValidator(_only_equalities)]
Importance = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
Limit = Annotated[int, Field(strict=True, ge=1, le=MAX_LIMIT)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Time = Annotated[datetime, BeforeValidator(_iso), AfterValidator(_storable)]
DayOrTime = Annotated[datetime | date, BeforeValidator(_iso), AfterValidator(_storable_day)]
EndTime = Annotated[Time, BeforeValidator(_whole_day)]
TimeZone = Annotated[Name, AfterValidator(_time_zone)]


def is_name(value: object) -> bool:
    """Whether a database could be asked for it as an id."""
    return isinstance(value, str) and value == value.encode(errors="replace").decode()


def in_utc(moment: datetime | None, zone: tzinfo) -> datetime | None:
    """A naive time is read in `zone`."""
    if moment is None:
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)


def first_problem(error: ValidationError, prefix: str = "") -> Message:
    """Names the field and the cause, and never quotes the value."""
    problem = error.errors(include_input=False, include_url=False)[0]
    cause = problem.get("ctx", {}).get("error")
    reason = cause.message if isinstance(cause, InvalidInputError) else problem["msg"]
    if problem["type"] == "string_unicode":
        reason = Message("problem_not_unicode")
    # pydantic 2.13 adds the name of a secret's schema.
    parts = (part for part in map(str, problem["loc"]) if not part.startswith("lax-or-strict["))
    field = prefix + ".".join(parts)
    return Message("error_invalid", field=field, problem=reason)


def closest(name: str, known: Iterable[str]) -> str | None:
    return next(iter(difflib.get_close_matches(name, list(known), n=1, cutoff=0.7)), None)


def unknown(what: str, name: str, known: Iterable[str]) -> Message:
    """Says that `name` is no `what` (a catalogue key), and what was probably meant."""
    choices = sorted(known)
    if meant := closest(name, choices):
        return Message("error_misspelt", what=Message(what), name=name, meant=meant)
    return Message("error_unknown", what=Message(what), name=name, choices=", ".join(choices))

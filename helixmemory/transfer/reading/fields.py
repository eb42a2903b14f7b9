"""Reads a row's values as a memory's fields. What we have no field for becomes metadata."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message
from helixmemory.language.unicode import normalized
from helixmemory.transfer.reading.chats import is_message
from helixmemory.transfer.reading.rows import NAMES, Fields, Row, plain_name
from helixmemory.transfer.reading.times import AmbiguousDate, Times
from helixmemory.types.memory import Kind, Memory

TIMES = ("occurred_at", "expires_at", "created_at", "updated_at", "superseded_at", "retired_at")
_OURS = frozenset(("id", "content", "user_id", "kind", "version", "created_at", "updated_at"))
_EXACT = ("id", "user_id", "agent_id", "project", "key")  # but for the padding of a cell
_FLAGS = ("private", "pinned", "lasting", "resolved")
_LISTS = ("tags", "paths", "shared_with", "derived_from")
_TRUE = ("true", "yes", "y", "t", "1", "x", "wahr", "vrai", "verdadero", "是")
_FALSE = ("false", "no", "n", "f", "0", "falsch", "faux", "falso", "否")
_NOTHING = ("", "null", "none", "n/a", "#n/a", "na", "nan", "-", "\\n")
_MEM0_ONLY = ("hash", "score", "structured_attributes")  # which mean nothing outside it
_MEM0_FIELDS = ("user_id", "agent_id", "run_id", "created_at", "updated_at", "hash")
_BARE_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_CLOCK_ONLY = re.compile(r"\d\d?:\d\d(:\d\d)?\s*([ap]m)?", re.IGNORECASE)


def is_ours(row: Fields) -> bool:
    """A whole memory, as in our CSV and in the commands' JSON."""
    names = set(map(plain_name, row))
    return names >= _OURS and (names <= Memory.model_fields.keys() or "lasting" in names)


def our_fields(row: Fields, times: Times) -> Fields:
    """For cells, which a spreadsheet may have spelt anew, and to which columns may be added."""
    added = {name: v for name, v in row.items() if plain_name(name) not in Memory.model_fields}
    named = {plain_name(name): value for name, value in row.items() if name not in added}
    converted = {name: _converted(name, value, times, str) for name, value in named.items()}
    if added and isinstance(metadata := converted.get("metadata") or {}, dict):
        converted["metadata"] = added | metadata
    return {name: value for name, value in converted.items() if value is not None}


def foreign_fields(row: Row, times: Times, column: str | None) -> Fields:
    rest = {name: v for name, v in _as_mem0_is_now(row.value).items() if not _is_blank(v)}
    spelt = {plain_name(name): name for name in rest}
    names = NAMES | {"content": (plain_name(column),)} if column else NAMES
    if not is_message(rest):
        names = names | {"speaker": ("speaker",)}
    if "memory" in spelt and "content" not in spelt:
        rest = _from_mem0(rest)
        spelt.setdefault("metadata", "metadata")
    _join_date_and_time(rest, spelt)
    fields = {}
    for field, spellings in names.items():
        found = (spelt[s] for s in spellings if spelt.get(s) in rest)
        if (name := next((n for n in found if _suits(field, rest[n])), None)) is not None:
            tidy = str if field in _EXACT and not row.is_cells else _trimmed
            fields[field] = _converted(field, rest.pop(name), times, tidy)
    if "content" not in fields:
        raise InvalidInputError(Message("problem_no_text", name=column or "content"))
    metadata = fields.get("metadata") or {}
    fields["metadata"] = rest | (metadata if isinstance(metadata, dict) else {"metadata": metadata})
    return {name: value for name, value in fields.items() if value is not None}


def edited_at(metadata: Fields, times: Times) -> datetime | None:
    with suppress(InvalidInputError):
        for name in metadata:
            if plain_name(name) == "updated_at":
                return times.read(metadata[name])
    return None


def dates_in(row: object) -> Iterator[str]:
    spellings = {*TIMES, *NAMES["occurred_at"], *NAMES["expires_at"]}
    for name, value in row.items() if isinstance(row, dict) else ():
        if isinstance(value, str) and plain_name(name) in spellings:
            yield value


def _as_mem0_is_now(item: Fields) -> Fields:
    """Its first releases had the text twice, and the user and the time among the metadata."""
    inner = item.get("metadata")
    if not isinstance(inner, dict) or "text" not in item or inner.get("data") != item["text"]:
        return item
    lifted = {name: value for name, value in inner.items() if name in _MEM0_FIELDS}
    metadata = {name: v for name, v in inner.items() if name not in (*lifted, "data")}
    outer = {name: value for name, value in item.items() if name != "text" and value is not None}
    return lifted | outer | {"memory": item["text"], "metadata": metadata}


def _from_mem0(item: Fields) -> Fields:
    """Its own names stay in the metadata too, where `integrations.mem0` looks for them."""
    kept = {name: value for name, value in item.items() if name not in _MEM0_ONLY}
    scope = {name: kept[name] for name in ("agent_id", "run_id", "expiration_date") if name in kept}
    if scope and isinstance(metadata := _json(kept.get("metadata", {})), dict):
        kept["metadata"] = metadata | scope
    if _BARE_DAY.fullmatch(str(kept.get("expiration_date"))):  # which it still lasts through
        kept["expiration_date"] += "T23:59:59.999999Z"
    return kept


def _join_date_and_time(row: Fields, spelt: dict[str, str]) -> None:
    date, time = spelt.get("date"), spelt.get("time")
    if date and time and _CLOCK_ONLY.fullmatch(str(row[time]).strip()):
        row[date] = f"{row[date]} {row.pop(time)}"


def _suits(field: str, value: object) -> bool:
    """Another program may mean something else by the name."""
    if field == "kind":
        return str(value).strip().lower() in list(Kind)
    if field == "occurred_at" and _CLOCK_ONLY.fullmatch(str(value).strip()):
        return False
    return not isinstance(value, dict) or field in ("metadata", "emotion")


def _is_blank(value: object) -> bool:
    return value is None or value == [] or (isinstance(value, str) and not value.strip())


def _trimmed(text: str) -> str:
    return text.strip().replace("\r\n", "\n").replace("\r", "\n")


def _converted(field: str, value: Any, times: Times, tidy: Callable[[str], str]) -> Any:
    convert = times.read if field in TIMES else _CONVERTERS.get(field)
    if convert is None:
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        return tidy(str(value)) if is_number or isinstance(value, str) else value
    if isinstance(value, str) and value.strip().lower() in _NOTHING:
        return None
    try:
        return convert(_tidied(field, value) if isinstance(value, str) else value)
    except InvalidInputError as error:
        kind = AmbiguousDate if isinstance(error, AmbiguousDate) else InvalidInputError
        raise kind(Message("error_invalid", field=field, problem=error.message)) from None


def _tidied(field: str, text: str) -> str:
    """Numbers and dates may have been typed in full width."""
    is_numeric = field in TIMES or field == "importance"
    return (normalized("NFKC", text) if is_numeric else text).strip()


def _flag(value: object) -> object:
    word = str(value).lower()
    return word in _TRUE if word in _TRUE + _FALSE else value


def _number(value: object) -> object:
    """Between 0 and 1, where a comma can only be the decimal mark."""
    if isinstance(value, str):
        with suppress(ValueError):
            return float(value.rstrip("% ").replace(",", ".")) / (100 if "%" in value else 1)
    return value


def _json(value: object) -> object:
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _list(value: object) -> object:
    if isinstance(parsed := _json(value), list):
        return [str(item) if isinstance(item, int | float) else item for item in parsed]
    items = (item.strip().strip("'\"") for item in re.split("[,;|]", str(value).strip("[]")))
    return [item for item in items if item]


_CONVERTERS: dict[str, Callable[[Any], object]] = {
    **dict.fromkeys(_FLAGS, _flag),
    **dict.fromkeys(_LISTS, _list),
    **dict.fromkeys(("metadata", "emotion"), _json),
    **dict.fromkeys(("kind", "source", "form"), lambda word: str(word).lower()),
    "importance": _number,
}

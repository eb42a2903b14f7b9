"""The parts of a statement that are compared exactly: numbers, dates, identifiers and quotations.

A model reads "/api/user" and "/api/users" as the same thing. People do not.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import NamedTuple

import regex

from helixmemory.language.caching import text_cache
from helixmemory.language.dates import DateSpan, find_dates
from helixmemory.language.numbers import MULTIPLIERS, spelt_numbers
from helixmemory.language.terms import UNSPACED
from helixmemory.language.timeframes import last_day
from helixmemory.language.unicode import normalized

_ANY_DAY = date(2024, 6, 12)
_FACTORS = MULTIPLIERS | {"k": 1000}
_UNITS = "mcg|[mk]?g|[md]?l|[kmgt]i?b|ms|[kcm]m|[ap]m|%|sec|min|hour|day|week|month|year|mile"
_NUMBER = regex.compile(
    r"(?P<sign>(?<![^\s(])-)?(?P<currency>\p{Sc})?"
    r"(?P<digits>\d{1,3}(?:,\d\d,)?(?:,?\d{3})+(?:\.\d+)?(?!\d)|\d+(?:\.\d+|:\d\d)?)(?!\d)"
    rf"(?: ?(?P<factor>{'|'.join(_FACTORS)})(?![a-z]))?"
    rf"(?:[ -]?(?P<unit>{_UNITS})(?:ond|ute)?s?(?![a-z])|(?P<letter>[a-z])(?![a-z]))?"
)
_CHUNK = regex.compile(rf"[^\s{UNSPACED}\p{{Devanagari}}。、\"“”‘`,;()\[\]=]+")
_EDGES = regex.compile(r"^['’]+|(?:['’]s)?['’.:?।]*$")
_AMOUNT = regex.compile(r"[-+~]?\p{Sc}?\d[\d.:/-]*\p{Sc}?\p{L}{0,4}[%!+]*(?:[-/]\p{L}+)*")
_IDENTIFIER = regex.compile(
    r"\p{L}.*\d|\d.*\p{L}|\d\.\d+\.\d"  # Summer2024, 3.11.2
    r"|^\p{Ll}{2,}\p{Lu}"  # camelCase
    r"|\w[_@\\]|\w\w[./]\w\w|::|\w(?:\+\+|#)"  # snake_case, fly.io, src/api, C++
    r"|^(?:[#@/~$_]|--?|\.+/?)\p{L}"  # #incidents, /api, --force, .env
)
_PIECE = regex.compile(r"[\p{Latin}\d]+|\S")
_QUOTED = regex.compile(r'"([^"]+)"|“([^”]+)”|`([^`]+)`|「([^」]+)」|(?<!\w)[\'‘](.+?)[\'’](?!\w)')


class Number(NamedTuple):
    digits: str  # as written, since versions 3.1 and 3.10 differ
    unit: str


@dataclass(frozen=True, slots=True)
class Values:
    text: str
    literals: Sequence[str]  # identifiers, paths and quoted strings, in order
    dates: frozenset[object]
    numbers: Sequence[Number]
    beside_dates: Sequence[Number]  # those of the numbers that are no part of a date
    spelt: frozenset[str]


@text_cache(4096)
def values_in(text: str, day: date) -> Values:
    """`day` is when it was said."""
    text = normalized("NFKC", text)
    chunks = (_EDGES.sub("", chunk) for chunk in _CHUNK.findall(text))
    identifiers = [c for c in chunks if _IDENTIFIER.search(c) and not _AMOUNT.fullmatch(c)]
    identifiers += regex.findall(r"(?<![\w.])\d+(?:\.\d+){2,}", text)
    quoted = ["".join(groups) for groups in _QUOTED.findall(text)]
    spans = _dates(text, day)
    undated = text
    for span in spans:
        undated = undated[: span.start] + " " * (span.end - span.start) + undated[span.end :]
    return Values(
        text,
        literals=[*identifiers, *quoted],
        dates=frozenset((s.first, s.last) if s.year_known else f"{s.first:%m%d}" for s in spans),
        numbers=_numbers(text, identifiers),
        beside_dates=_numbers(undated, identifiers),
        spelt=frozenset(map(str, spelt_numbers(text))),
    )


def differ(one: Values, other: Values) -> bool:
    """Whether a value is in only one of them, or the same ones come in another order."""
    if one.dates and other.dates and one.dates != other.dates:
        return True
    if _extra(one, other) or _extra(other, one) or is_swapped(one, other):
        return True
    shared = set(one.literals) & set(other.literals)
    return _is_reordered(*(_digits(each.beside_dates) for each in (one, other))) or _is_reordered(
        *([each for each in values.literals if each in shared] for values in (one, other))
    )


def is_swapped(one: Values, other: Values) -> bool:
    """Whether each has a value that the other lacks, as after a correction."""
    return all(
        _extra(a, b) or a.spelt - b.spelt - set(_digits(b.numbers))
        for a, b in ((one, other), (other, one))
    )


def _dates(text: str, day: date) -> list[DateSpan]:
    """The "Friday" of a habit is no particular day. That of a plan or an event is."""
    spans = find_dates(text, day)
    is_particular = any(span.last < day for span in spans) or last_day(text, spans, day)
    return spans if is_particular or not spans else find_dates(text, _ANY_DAY)


def _numbers(text: str, identifiers: Sequence[str]) -> list[Number]:
    for identifier in identifiers:
        text = text.replace(identifier, " ")
    return list(map(_number, _NUMBER.finditer(text.lower())))


def _number(found: regex.Match[str]) -> Number:
    digits = "".join(str(unicodedata.digit(c, c)) for c in found["digits"] if c != ",")
    digits = digits.replace(":", ".").removesuffix(".00")  # 9:30 is also written 9.30
    if found["factor"]:
        digits = f"{(Decimal(digits) * _FACTORS[found['factor']]).normalize():f}"
    elif len(digits.partition(".")[0]) == 2:  # 09:30
        digits = digits.removeprefix("0")
    unit = found["currency"] or found["unit"] or found["letter"] or ""
    return Number((found["sign"] or "") + digits, unit)


def _extra(one: Values, other: Values) -> bool:
    """Whether `one` has a literal or a number that `other` lacks."""
    have_same_dates = one.dates and one.dates == other.dates
    numbers = one.beside_dates if have_same_dates else one.numbers
    has_literals = all(_holds(other, each) for each in one.literals)
    return not (has_literals and all(_has(other, each) for each in numbers))


def _has(values: Values, number: Number) -> bool:
    is_spelt = values.spelt.issuperset(number.digits.split("."))
    return is_spelt or any(_agree(number, each) for each in values.numbers)


def _holds(values: Values, literal: str) -> bool:
    """As a whole: "/api/user" is not in "/api/users", nor "Summer2024" in "Summer2024!"."""
    if literal in values.literals:
        return True
    is_part = any(literal in each for each in values.literals)
    return not is_part and _spaced(literal) in _spaced(values.text)


def _spaced(text: str) -> str:
    return f" {' '.join(_PIECE.findall(text))} "


def _agree(one: Number, other: Number) -> bool:
    if one.unit and other.unit:
        return one == other
    return one.digits == other.digits or _on_24_hours(one) == _on_24_hours(other)


def _on_24_hours(number: Number) -> str:
    hour, stop, minutes = number.digits.partition(".")
    is_afternoon = number.unit == "pm" and hour.isdigit()
    return f"{int(hour) % 12 + 12}{stop}{minutes}" if is_afternoon else number.digits


def _digits(numbers: Sequence[Number]) -> list[str]:
    return [number.digits for number in numbers]


def _is_reordered(one: list[str], other: list[str]) -> bool:
    return one != other and sorted(one) == sorted(other)

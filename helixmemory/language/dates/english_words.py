"""English vocabulary for dates."""

from helixmemory.language.dates.grammar import any_of, numbered
from helixmemory.language.dates.meanings import AUTUMN, FEW, SPRING, SUMMER, WINTER, Amount
from helixmemory.language.dates.periods import Unit

MONTHS = numbered(
    "january|jan february|feb march|mar april|apr may june|jun july|jul august|aug "
    "september|sept|sep october|oct november|nov december|dec",
    start=1,
)
PLAIN_MONTHS = {"january", "february", "july", "september", "october", "november", "december"}
WEEKDAYS = numbered(
    "monday|mon tuesday|tues|tue wednesday|wed thursday|thurs|thur|thu friday|fri saturday|sat "
    "sunday|sun"
)
SEASONS = {"spring": SPRING, "summer": SUMMER, "autumn": AUTUMN, "fall": AUTUMN, "winter": WINTER}
HOLIDAYS = {
    "christmas": (12, 25),
    "christmas day": (12, 25),
    "christmas eve": (12, 24),
    "halloween": (10, 31),
    "new year's day": (1, 1),
    "new year's eve": (12, 31),
    "valentine's day": (2, 14),
}
NEAR_DAYS = {
    "yesterday": -1,
    "last night": -1,
    "last evening": -1,
    "today": 0,
    "tonight": 0,
    "this morning": 0,
    "this afternoon": 0,
    "this evening": 0,
    "tomorrow": 1,
    "tmrw": 1,
}
UNITS = {unit.name.lower(): unit for unit in Unit} | {
    "night": Unit.DAY,
    "wk": Unit.WEEK,
    "yr": Unit.YEAR,
}
DIRECTIONS = {"last": -1, "past": -1, "previous": -1, "this": 0, "next": 1, "coming": 1}
THIRDS = numbered("early|beginning|start mid|middle late|end")
_ONES = numbered(
    "one|a|an two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen",
    start=1,
)
_TENS = numbered("twenty thirty forty fifty sixty seventy eighty ninety", start=2)
ORDINALS = numbered(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth",
    start=1,
) | {"thirtieth": 30}
VALUES = _ONES | ORDINALS | {word: tens * 10 for word, tens in _TENS.items()}
_VAGUE = {"couple": (2, 3), "few": FEW, "several": (3, 7), "some": FEW}

MONTH = any_of(MONTHS)
WEEKDAY = any_of(WEEKDAYS)
UNIT = any_of(UNITS)
ORDINAL = rf"(?:\d\d?(?:st|nd|rd|th)|(?:twenty[-\s]|thirty[-\s])?{any_of(ORDINALS)})"
_NUMBER = rf"(?:(?<![\d.,])\d{{1,3}}|{any_of(_TENS)}(?:[-\s]{any_of(_ONES)})?|{any_of(_ONES)})"
AMOUNT = rf"(?:(?:a )?{any_of(_VAGUE)}(?: of)?|{_NUMBER}(?:(?: or | to |-(?=\d)){_NUMBER})?)"


def number(words: str) -> int:
    """Reads "21", "21st", "twenty-one" and "twenty-first"."""
    if words[0].isdigit():
        return int(words.rstrip("stndrh"))
    return sum(VALUES[word] for word in words.replace("-", " ").split())


def amount(words: str) -> Amount:
    """Reads what `AMOUNT` matches."""
    parts = words.replace("-", " to " if words[-1].isdigit() else " ").split()
    if vague := _VAGUE.keys() & parts:
        return _VAGUE[vague.pop()]
    bounds = " ".join(parts).replace(" or ", " to ").split(" to ")
    return number(bounds[0]), number(bounds[-1])

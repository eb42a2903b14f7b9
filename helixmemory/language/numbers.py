"""Numbers that are spelt out, in English, Chinese and Hindi."""

import re
from collections.abc import Iterator

from helixmemory.language.dates import chinese, english_words, hindi
from helixmemory.language.dates.grammar import fold

_SMALL = (
    {word: value for word, value in english_words.VALUES.items() if word not in ("a", "an")}
    | {"zero": 0, "once": 1, "twice": 2}
    | hindi.NUMBERS
)
MULTIPLIERS = {
    "dozen": 12,
    "hundred": 100,
    "thousand": 1000,
    "grand": 1000,
    "million": 10**6,
    "सौ": 100,
    "हजार": 1000,
    "लाख": 10**5,
    "करोड": 10**7,
    "十": 10,
    "百": 100,
    "千": 1000,
    "万": 10**4,
    "萬": 10**4,
    "亿": 10**8,
}
_WORD = re.compile(r"[a-z]+|[\u0900-\u0963]+|[^\s-]")
_HAN = re.compile(f"[{''.join(chinese.DIGITS)}十百千万萬亿]+")


def spelt_numbers(text: str) -> set[int]:
    """Some are no amounts at all, such as the "one" of "no one"."""
    folded = fold(text).replace("\u093c", "")
    return {*_in_words(folded), *map(_in_characters, _HAN.findall(folded))}


def _in_words(text: str) -> Iterator[int]:
    parts: list[int] = []
    for word in [*_WORD.findall(text), ""]:
        if word in MULTIPLIERS and not _HAN.match(word):
            parts = _multiplied(parts, MULTIPLIERS[word])
        elif word in _SMALL:
            if parts and (parts[-1] < 20 or parts[-1] <= _SMALL[word]):  # "nine thirty"
                yield sum(parts)
                parts = []
            parts.append(_SMALL[word])
        elif parts and not (word == "and" and parts[-1] >= 100):
            yield sum(parts)
            parts = []


def _in_characters(numeral: str) -> int:
    parts: list[int] = []
    digits = 0
    for character in numeral[:20]:
        if character in MULTIPLIERS:
            parts, digits = _multiplied([*parts, digits], MULTIPLIERS[character]), 0
        else:
            digits = 10 * digits + chinese.DIGITS[character]
    # In 两千五, the last digit counts hundreds.
    is_clipped = len(numeral) > 2 and numeral[-2] in MULTIPLIERS
    return sum(parts) + digits * (MULTIPLIERS[numeral[-2]] // 10 if is_clipped else 1)


def _multiplied(parts: list[int], factor: int) -> list[int]:
    """A multiplier takes in the smaller parts before it: "two hundred five thousand"."""
    smaller = sum(part for part in parts if part < factor)
    return [*(part for part in parts if part >= factor), (smaller or 1) * factor]

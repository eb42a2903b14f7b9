"""Cuts a statement into tokens, spelt alike wherever they mean the same."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

import regex

from helixmemory.language.terms import fold
from helixmemory.policy.claims.lexicon import lexicon, words_of

_LETTER = r"[[\p{L}\p{M}\p{N}_]--[\p{Han}\p{Hiragana}\p{Katakana}]]"
_TOKEN = regex.compile(
    rf"[$€£₹]\d[\d,.]*(?<![,.])[kKM]?(?!{_LETTER})"
    rf"|(?:(?<!{_LETTER})[-+./~]{{1,2}})?{_LETTER}+(?:(?:['./@:+-]|(?<=\d),(?=\d)|://){_LETTER}+)*"
    rf"(?:[+#-]{{1,2}}(?!{_LETTER}))?(?:(?<=s)'(?= ))?"
    r"|[.!]+(?=\s|$)|\S",
    regex.V1,
)
_AMOUNT = re.compile(r"([$€£₹]?)([-+]?\d+(?:,\d{3})*(?:\.\d+)?|\d+:\d\d)-?([a-zA-Z]*)")
_COMPOUND = re.compile(r"(?:[A-Za-z]{2,}|e|\d+(?=-[a-z]{3}))(?:-[A-Za-z]{2,})+")
_CLITIC = re.compile(r"(.+?)(n't|'s|'m|'re|'ve|'ll|'d|')", re.IGNORECASE)
_PLAIN = str.maketrans("’‘，：；！？。।−", "'',:;!?..-")
_CURRENCIES = {"$": "dollar", "€": "euro", "£": "gbp", "₹": "rupee"}
_SCALES = {"k": 1_000, "K": 1_000, "M": 1_000_000}
_MAGNITUDES = {"hundred": 100, "thousand": 1_000, "million": 10**6, "billion": 10**9}
_DECIMAL = re.compile(r"\d{1,12}(?:\.\d{1,6})?")
_CLITICS = {"n't": "not", "'m": "am", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would"}
_BEFORE_NOT = {"ca": "can", "wo": "will", "sha": "shall"}
_SPELT_OUT = {
    "my": "i 's", "our": "we 's", "his": "he 's", "her": "she 's", "their": "they 's",
    "its": "it 's", "your": "you 's", "cannot": "can not", "dont": "do not", "cant": "can not",
    "doesnt": "does not", "im": "i am", "it's": "it is", "he's": "he is", "she's": "she is",
    "that's": "that is", "there's": "there is", "what's": "what is", "p.m": "pm",
    "=": "is", "ive": "i have", "isnt": "is not", "didnt": "did not",
}  # fmt: skip
_PAUSES = frozenset(',:"“”—–-、`')
_STOPS = frozenset(".!;")
_TITLES = frozenset(["Dr", "Mr", "Mrs", "Ms", "Prof", "St"])


class Token(NamedTuple):
    key: str
    raw: str  # as written; empty where a phrase was reworded
    start: int
    is_name: bool = False  # written with a capital that no sentence start explains


def tokens(text: str) -> list[Token]:
    """Offsets are those of `plain(text)`."""
    found: list[Token] = []
    opens = True
    for match in _TOKEN.finditer(text):
        start = match.start()
        if match.group() == "." and found and found[-1].raw in _TITLES:
            continue
        for key, raw, is_name in _read(match.group(), opens):
            if raw.lower() == "am" and found and found[-1].key[0].isdigit():
                key, is_name = "a.m", False
            if raw in _MAGNITUDES and found and _DECIMAL.fullmatch(found[-1].key):
                key, raw = _scaled(found.pop().key, _MAGNITUDES[raw]), ""
            found.append(Token(key, raw, start, is_name))
        opens = not found or found[-1].key == ";" or match.group() == ":"
    while found and found[-1].key in (",", ";"):
        found.pop()
    if found and found[-1].key == "too":
        found[-1] = found[-1]._replace(key="also")
    return found


def plain(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_PLAIN)


def reworded(found: list[Token]) -> list[Token]:
    """With each listed phrase, the longest first, replaced by its reading."""
    phrases, longest = lexicon().phrases, lexicon().longest
    keys = tuple(token.key for token in found)
    result: list[Token] = []
    at = 0
    while at < len(found):
        for end in range(min(at + longest.get(keys[at], 0), len(keys)), at, -1):
            if (reading := phrases.get(keys[at:end])) is not None:
                result += [Token(key, "", found[at].start) for key in reading]
                at = end
                break
        else:
            result.append(found[at])
            at += 1
    return result


@lru_cache(maxsize=50_000)
def _read(written: str, opens: bool) -> tuple[tuple[str, str, bool], ...]:
    if written in _PAUSES:
        return ((",", written, False),)
    if written[0] in _STOPS and not written.strip(".!;"):
        return ((";", written, False),)
    parts = enumerate(_parts(written))
    return tuple(_keyed(part, opens and not place) for place, part in parts)


def _parts(written: str) -> Iterator[str]:
    if spelt_out := _SPELT_OUT.get(written.lower()):
        yield from spelt_out.split()
    elif match := _CLITIC.fullmatch(written):
        head, clitic = match[1], match[2].lower()
        yield _BEFORE_NOT.get(head.lower(), head) if clitic == "n't" else head
        yield _CLITICS.get(clitic, "'s")
    elif _COMPOUND.fullmatch(written):
        yield from written.split("-")
    elif match := _AMOUNT.fullmatch(written):
        yield from _amount(*match.groups()) or [written]
    else:
        yield written


def _amount(currency: str, number: str, suffix: str) -> list[str]:
    number = number.replace(",", "").removesuffix(":00")
    if suffix in _SCALES and _DECIMAL.fullmatch(number) and (currency or suffix == "k"):
        number, suffix = _scaled(number, _SCALES[suffix]), ""
    if suffix and lexicon().key(suffix.lower()) not in words_of("unit"):
        return []
    return list(filter(None, (number, suffix, _CURRENCIES.get(currency))))


def _scaled(number: str, scale: int) -> str:
    return f"{(Decimal(number) * scale).normalize():f}"


def _keyed(word: str, opens: bool) -> tuple[str, str, bool]:
    if word.isascii() and not word.isalpha():  # an id, a path or a flag, where case may matter
        return lexicon().key(word), word, False
    lower = fold(word) if word[0] < "\u0250" else word.lower()
    is_plural_acronym = len(word) > 2 and word[-1] == "s" and word[:-1].isupper()
    key = lexicon().key(lower[:-1] if is_plural_acronym else lower or word)
    is_capital = word != "I" and (word[1:] != word[1:].lower() or (not opens and word[0].isupper()))
    if is_capital and (key in words_of("time") or lower in ("fyi", "btw", "ok", "ps")):
        return key, word, False
    if is_capital and lower != "am" and _is_grammar(key):
        return word, word, True  # "Plan A", "IT", "the US", "Will"
    return key, word, is_capital


def _is_grammar(key: str) -> bool:
    return key in ("we", "be") or key in words_of(
        "light", "fresh", "additive", "preposition", "hedge", "pronoun"
    )

"""Splits text in any script into the terms that keyword search compares."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

import regex
import Stemmer

from helixmemory.language.caching import text_cache
from helixmemory.language.unicode import normalized
from helixmemory.language.vocabulary import BASE_FORMS, NOT_STOP_WORDS, STOP_WORDS

# Scripts that put no space between words, and Korean, which joins particles to them.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]]"
_RUN = rf"{_LETTER}[{_LETTER}\p{{M}}\u200c\u200d\u00ad]*"
_WORD = regex.compile(
    rf"{_RUN}(?:['’._/:-]{_RUN}){{0,8}}(?:(?:\+\+|[#+])(?!\w))?"
    rf"|[{UNSPACED}][{UNSPACED}\p{{M}}]*"
    r"|[\p{S}_%#&@*/\\]",
    regex.V1,
)
_IS_UNSPACED = regex.compile(rf"[{UNSPACED}]")
_IS_SYLLABIC = regex.compile(r"[\p{Han}\p{Hangul}]")
_GRAPHEME = regex.compile(r"\X")
_JOINER = regex.compile(r"['._/:-]")
_CLITIC = regex.compile(r"'(?:s|m|d|re|ve|ll)$", regex.IGNORECASE)
_HUMP = regex.compile(r"(?<=\p{Ll}{2})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
# In other scripts a mark is a vowel or a tone, and is part of the word.
_ACCENTED = regex.compile(r"([\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}е])\p{Mn}+")
_INVISIBLE = regex.compile(r"[\p{Cf}\u0640\ufe0f]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})

_STEMMERS = [
    (regex.compile(rf"[\p{{{script}}}\p{{M}}]+"), language)
    for script, language in [
        ("Latin", "english"),
        ("Cyrillic", "russian"),
        ("Devanagari", "hindi"),
        ("Arabic", "arabic"),
        ("Greek", "greek"),
    ]
]
_LONGEST_CACHED = 40


class Term(NamedTuple):
    text: str
    is_stop: bool = False
    offset: int = 0  # where it starts in its word, and how long it is; 0 means the whole word
    length: int = 0


def fold(text: str) -> str:
    """Drops differences of case, width and accent."""
    if text.isascii():
        return text.lower()
    visible = _INVISIBLE.sub("", normalized("NFKD", text).casefold())
    plain = _ACCENTED.sub(r"\1", normalized("NFD", visible))
    return normalized("NFC", plain).translate(_PLAIN_LETTERS)


def words(text: str) -> list[str]:
    """Words, symbols and whole runs of unspaced script, as they are written."""
    return _WORD.findall(text)


def words_with_offsets(text: str) -> list[tuple[str, int]]:
    return [(match.group(), match.start()) for match in _WORD.finditer(text)]


def terms(text: str) -> list[Term]:
    found = words(text)
    are_short = max(map(len, found), default=0) <= _LONGEST_CACHED
    return list(chain.from_iterable(map(_analyse_once if are_short else terms_of_word, found)))


def terms_of_word(word: str) -> tuple[Term, ...]:
    if len(word) > _LONGEST_CACHED:
        return _analyse(word)
    # With no spaces, a "word" can be a whole clause, which must not outlast its deletion.
    return (_analyse_once if word.isascii() or not is_unspaced(word) else _analyse_clause)(word)


def is_unspaced(word: str) -> bool:
    return _IS_UNSPACED.match(word) is not None


def without_clitic(word: str) -> str:
    return _CLITIC.sub("", word.replace("’", "'"))


def _analyse(word: str) -> tuple[Term, ...]:
    if is_unspaced(word):
        return tuple(_grams(fold(word)))
    if not word[0].isalnum():
        return (Term(word, is_stop=unicodedata.category(word[0]) != "So"),)
    if fold(word).endswith(("n't", "n’t")):
        return (Term("not", is_stop=True),)
    return tuple(term for term in _parts(without_clitic(word)) if term.text)


_analyse_once = lru_cache(maxsize=50_000)(_analyse)
_analyse_clause = text_cache(10_000)(_analyse)


def _parts(word: str) -> Iterator[Term]:
    """`getUser`, `v1.2` and `e-mail` are found whole and by their parts."""
    parts = [part for piece in _JOINER.split(word) for part in _HUMP.split(piece)]
    yield from map(_term, parts)
    if len(parts) > 1:
        has_digit = any(map(str.isdigit, word))
        yield _term(word if has_digit else "".join(parts))


def _term(word: str) -> Term:
    folded = fold(word)
    if folded in STOP_WORDS:
        return Term(folded, is_stop=word not in NOT_STOP_WORDS)
    return Term(_stem(BASE_FORMS.get(folded, folded)))


def _stem(word: str) -> str:
    for script, language in _STEMMERS:
        if script.fullmatch(word):
            # A stemmer cannot be shared between threads, and a new one costs a microsecond or two.
            return str(Stemmer.Stemmer(language, 0).stemWord(word))
    return word


def _grams(run: str) -> Iterator[Term]:
    """Pairs of characters stand in for words; so do single ones, where they have a meaning."""
    characters = _GRAPHEME.findall(run)
    offset = 0
    for character, following in pairwise([*characters, ""]):
        if len(characters) == 1 or _IS_SYLLABIC.match(character):
            yield Term(character, character in STOP_WORDS, offset, len(character))
        if following:
            pair = character + following
            yield Term(pair, pair in STOP_WORDS, offset, len(pair))
        offset += len(character)

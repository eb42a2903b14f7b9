"""Checks a model's sentence against the texts that it cites, by their words.

It catches new names, numbers and times, flipped negations and mostly new wording. It cannot see a
falsehood that is made only of the sources' own words.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import islice, pairwise

import regex

from helixmemory.language.entities import entities
from helixmemory.language.terms import fold, is_unspaced, terms
from helixmemory.language.vocabulary import CALENDAR_WORDS
from helixmemory.lifecycle.enrichment import retelling

_ONE_NEW_WORD_IN = 6
_SHARED_START = 6  # letters, so that "allergy" supports "allergic"
_SHORTEST_ROOT = 4
_ENDINGS = ("", "e", "i", "y", "pi", "er", "or", "al", "ment", "ion", "ship", "ist")
_NEGATING_PREFIXES = ("un", "dis", "non", "in", "im", "anti")

_CLAUSE_END = regex.compile(
    r"[.,:](?!\d)|[;!?\n，。；：！？、।()（）—]|\b(?:but|and|because|so|though)\b|但是?|而是",
    regex.IGNORECASE,
)
_NEGATION = regex.compile(
    r"\b(?:not|no|never|none|nobody|nothing|neither|nor|without|cannot|\w+n['’]t"
    r"|dont|doesnt|didnt|isnt|wasnt|cant|wont)\b(?! (?:only|wait)\b)"
    r"|不(?![错过仅但少久同])|没(?!想到)|无(?![论锡线])|未(?![来婚])",
    regex.IGNORECASE,
)
_NEGATES_ITS_CLAUSE = regex.compile(r"नहीं|\bमत\b")  # it follows what it denies
_TIME = regex.compile(
    r"(?i:\b\L<words>(?=s?\b))|(?<=\w )May\b|(?<=\b(?:in|of) )may\b",
    words=CALENDAR_WORDS - {"may"},
)
_HAN = regex.compile(r"\p{Han}")
_DIGITS = regex.compile(r"\d+(?:\.\d+)?")
_THOUSANDS = regex.compile(r"(?<=\d),(?=\d{3}\b)")
_SMALL_NUMBERS = """zero one two three four five six seven eight nine ten eleven twelve thirteen
    fourteen fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBER_WORDS = (
    {word: number for number, word in enumerate(_SMALL_NUMBERS.split())}
    | {word: 10 * number for number, word in enumerate(_TENS.split(), 2)}
    | {word: number for number, word in enumerate("零一二三四五六七八九十")}
    | {"两": 2, "hundred": 100, "百": 100, "thousand": 1000, "千": 1000, "万": 10_000}
)
_NUMBER_WORD = regex.compile(
    r"\b\L<spaced>\b|\L<unspaced>",
    spaced=[word for word in _NUMBER_WORDS if word.isascii()],
    unspaced=[word for word in _NUMBER_WORDS if not word.isascii()],
)


def keys(text: str) -> set[str]:
    """Its telling words, in a form that can be compared. In Chinese, each character is one."""
    return set(_keys(text)) - _LIGHT


def _keys(text: str) -> Iterator[str]:
    for term in terms(_NUMBER_WORD.sub(" ", _NEGATION.sub(" ", text))):
        word = term.text
        is_pair = len(word) > 1 and is_unspaced(word) and _HAN.search(word)
        if not (term.is_stop or is_pair or word[0].isdigit() or word in _NUMBER_WORDS):
            yield word[:_SHARED_START] if word.isalpha() else word


def _table(lines: str) -> dict[str, set[str]]:
    """For a source's word, those that a retelling may use in its place."""
    found: dict[str, set[str]] = {}
    for line in lines.splitlines():
        allowed, _, given = line.partition(":")
        for word in _keys(given or allowed):
            found.setdefault(word, set()).update(_keys(allowed))
    return found


_LIGHT = frozenset(_keys(retelling.FRAMING))
_ROLES = frozenset(_keys("user assistant agent"))
_AVERSE = frozenset(_keys(retelling.AVERSE))
_DECISIVE = frozenset(_keys(retelling.DECISIVE))
_SYNONYMS = _table(retelling.SYNONYMS)
_INFERENCES = _table(retelling.SYNONYMS + retelling.IMPLICATIONS)


def _retold(table: Mapping[str, set[str]], text: str) -> Iterator[str]:
    """Its words, with those that may stand for them and those that are made from them."""
    for word in _keys(text):
        yield from (word, *table.get(word, ()), *_forms(word))


def _forms(word: str) -> Iterator[str]:
    """Such as "dancer" for "dance", and "dance" for "dancer"."""
    roots = (word.removesuffix(ending) for ending in _ENDINGS)
    for root in {root for root in roots if len(root) >= _SHORTEST_ROOT and root.isascii()}:
        yield from ((root + ending)[:_SHARED_START] for ending in _ENDINGS)


def numbers(text: str) -> set[float]:
    plain = _THOUSANDS.sub("", fold(text))
    spelt = (_NUMBER_WORDS[word] for word in _NUMBER_WORD.findall(plain))
    return {*map(float, _DIGITS.findall(plain)), *spelt}


@dataclass(frozen=True)
class Words:
    """What a text affirms and denies."""

    affirmed: frozenset[str]
    denied: frozenset[str]
    numbers: frozenset[float]

    @classmethod
    def of(cls, text: str, read: Callable[[str], Iterable[str]]) -> "Words":
        affirmed: set[str] = set()
        denied: set[str] = set()
        for clause in _CLAUSE_END.split(text):
            negation = _NEGATION.search(clause)
            turn = negation.start() if negation else len(clause)
            turn = 0 if _NEGATES_ITS_CLAUSE.search(clause) else turn
            affirmed.update(read(clause[:turn]))
            denied.update(read(clause[turn:]))
        # "One" is an article as often as a number.
        spelt_one = set() if 1 in map(float, _DIGITS.findall(text)) else {1}
        return cls(frozenset(affirmed), frozenset(denied), frozenset(numbers(text) - spelt_one))

    @property
    def all(self) -> frozenset[str]:
        return self.affirmed | self.denied


def is_supported(
    sentence: str, texts: Sequence[str], names: Sequence[str], days: Sequence[date]
) -> bool:
    """`names` are those of the speakers, and `days` when they spoke. Both may be mentioned."""
    sentence, source = _without_days(sentence, days), "\n".join(texts)
    table = _SYNONYMS if keys(source) & _AVERSE else _INFERENCES
    said, cited = Words.of(sentence, _keys), Words.of(source, partial(_retold, table))
    known = keys(" ".join(names))
    telling = said.all - _LIGHT - known
    new = telling - cited.all
    return (
        bool(telling - new or said.numbers)
        and len(new) * _ONE_NEW_WORD_IN <= len(telling)
        and not _has_new_name(sentence, " ".join([source, *names]), new)
        and not _has_new_pair(sentence, new)
        and not any(_is_decisive(word, cited) for word in new)
        and not _replaces_a_word(sentence, source, new)
        and said.numbers <= numbers(source)
        and _times(sentence) <= _times(source)
        and not _drops_a_denial(said, cited, source, known)
        and _is_denial_supported(said, cited, source)
    )


def _drops_a_denial(said: Words, cited: Words, source: str, known: set[str]) -> bool:
    """A framing word counts only right after its negation, as in "don't give up"."""
    negated = {word for rest in _NEGATION.split(source)[1:] for word in islice(_keys(rest), 1)}
    return bool((said.affirmed - known - (_LIGHT - negated)) & (cited.denied - cited.affirmed))


def _is_denial_supported(said: Words, cited: Words, source: str) -> bool:
    denied = (said.denied - _LIGHT) or said.denied
    if not denied or denied & cited.denied:
        return True
    # "Do you eat fish?" "No."
    return any(_NEGATION.search(c) and not any(_keys(c)) for c in _CLAUSE_END.split(source))


def _replaces_a_word(sentence: str, source: str, new: frozenset[str]) -> bool:
    """A new word where the source has another is a change, and no mere addition."""
    kept = {*_keys(sentence), *_LIGHT}
    gaps = {place for word, place in _places(source) if word not in kept}
    return any(word in new and place in gaps for word, place in _places(sentence))


def _places(text: str) -> Iterator[tuple[str, tuple[str, str]]]:
    """Each word, once for each neighbour in its clause."""
    for clause in _CLAUSE_END.split(text):
        for left, right in pairwise(_keys(clause)):
            yield left, ("before", right)
            yield right, ("after", left)


def _has_new_name(sentence: str, source: str, new: frozenset[str]) -> bool:
    """A name has no synonym. A capital that opens the sentence may be a name's, or any word's."""
    spelt = {*_keys(source), *_ROLES}
    for name, is_sure in entities(sentence).items():
        forms = {name[:_SHARED_START], *_keys(name)}
        if forms & new or (is_sure and not forms & spelt):
            return True
    return False


def _is_decisive(word: str, cited: Words) -> bool:
    roots = {word.removeprefix(prefix) for prefix in _NEGATING_PREFIXES} - {word}
    opposes = any(len(root) > 3 and own.startswith(root) for root in roots for own in cited.all)
    return opposes or word in _DECISIVE


def _times(text: str) -> set[str]:
    return {word.lower() for word in _TIME.findall(text)}


def _has_new_pair(sentence: str, new: frozenset[str]) -> bool:
    """Chinese has no capitals, so any new word may be a name."""
    return any(a in new and b in new and is_unspaced(a) for a, b in pairwise(sentence))


def _without_days(sentence: str, days: Iterable[date]) -> str:
    for day in days:
        sentence = sentence.replace(day.isoformat(), " ")
    return sentence

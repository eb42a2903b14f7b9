"""The vocabulary files, and the stems by which words are looked up in them."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib import resources
from typing import Any

from helixmemory.language.terms import is_unspaced
from helixmemory.language.vocabulary import BASE_FORMS

_LANGUAGES = ("en", "zh", "hi")
_ONE_SHORT_SYLLABLE = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]")
_VERB_ENDING = re.compile(r"(.*[aeiouy].*?)(?:ing|(?<!e)ed)")
_DOUBLED = re.compile(r".{2,}([bdgmnprt])\1")
# Their stems would be other words.
_WHOLE_WORDS = """news evening morning during does always sometimes perhaps windows quite please
based hired ceased aged married engaged separated united willing wedding glasses"""
_UNINFLECTED = frozenset(_WHOLE_WORDS.split())
IRREGULAR = {form: base for form, base in BASE_FORMS.items() if form not in _UNINFLECTED} | {
    "left": "leave",
    "rose": "rise",
    "rewrote": "rewrite",
    "rewritten": "rewrite",
}

_ENDINGS = (
    "er or ist ion ation ment ement al anc enc ly ely ily ic iv ness ity ship ier ial ical ful s"
)
_SUFFIXES = frozenset(_ENDINGS.split())

Run = tuple[str, ...]


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """Drops inflections only: a search stemmer makes one word of "account" and "accountant"."""
    word = IRREGULAR.get(word, word)
    if len(word) < 4 or word in _UNINFLECTED or not (word.isascii() and word.isalpha()):
        return word
    if word.endswith(("ies", "ied", "ie")) and len(word) > 4:
        return word[: word.rindex("i")] + "y"
    if word.endswith("s") and not word.endswith(("ss", "us", "is")):
        return stem(word[:-1]) if word.endswith("ings") else _without_ending(word[:-1])
    return _without_ending(word)


def _without_ending(word: str) -> str:
    if match := _VERB_ENDING.fullmatch(word):
        word = match[1]
        if _DOUBLED.fullmatch(word):
            return word[:-1]
        return word + "e" if _ONE_SHORT_SYLLABLE.fullmatch(word) else word
    has_idle_e = len(word) > 3 and word[-1] == "e" and not _ONE_SHORT_SYLLABLE.fullmatch(word[:-1])
    return word[:-1] if has_idle_e else word


class Lexicon:
    """A word's key is the stem of its first synonym."""

    def __init__(self, files: list[dict[str, Any]]) -> None:
        self._synonyms = {
            stem(word): stem(reading)
            for reading, word in _entries("".join(each.get("synonyms", "") for each in files))
        }
        self.phrases: dict[Run, Run] = {}
        self.longest: dict[str, int] = {}  # of the phrases that open with a key
        for reading, phrase in _entries("".join(each["phrases"] for each in files)):
            self._add_phrase(self._run(phrase), self._run(reading))
        self.classes = self._sets(files, "classes")
        for town in self.classes["town"]:
            self._add_phrase(self._run(town), (town,))
        self._topics = _by_member(self._sets(files, "topics"))
        groups = "".join(each.get("akin", "") for each in files).splitlines()
        self._akin: dict[str, set[str]] = {}
        for group in map(self._run, groups):
            for key in group:
                self._akin.setdefault(key, set()).update(group)
        self.known = frozenset(self._synonyms.values()).union(self._akin, *self.classes.values())

    def key(self, word: str) -> str:
        found = stem(word)
        return self._synonyms.get(found, found)

    def topics(self, keys: frozenset[str]) -> frozenset[str]:
        return frozenset(topic for key in keys for topic in self._topics.get(key, ()))

    def are_akin(self, one: str, other: str) -> bool:
        return other in self._akin.get(one, ())

    def is_derived(self, one: str, other: str) -> bool:
        """As "teacher" is from "teach", or "migration" from "migrate"."""
        root, longer = sorted((one, other), key=len)
        return len(root) > 3 and any(
            longer.startswith(each) and longer[len(each) :] in _SUFFIXES
            for each in (root, root.rstrip("ey"), root + root[-1])
        )

    def has_relative(self, key: str, others: frozenset[str]) -> bool:
        start = key[:3]
        return not others.isdisjoint(self._akin.get(key, ())) or any(
            self.is_derived(key, other) for other in others if other.startswith(start)
        )

    def _add_phrase(self, run: Run, reading: Run) -> None:
        self.phrases[run] = reading
        self.longest[run[0]] = max(len(run), self.longest.get(run[0], 0))

    def _run(self, phrase: str) -> Run:
        return tuple(phrase) if is_unspaced(phrase) else tuple(map(self.key, phrase.split()))

    def _sets(self, files: list[dict[str, Any]], table: str) -> dict[str, frozenset[str]]:
        sets: dict[str, frozenset[str]] = defaultdict(frozenset)
        for each in files:
            for name, words in each.get(table, {}).items():
                sets[name] |= frozenset(map(self.key, words.split()))
        return dict(sets)


@cache
def lexicon() -> Lexicon:
    folder = resources.files(__package__) / "vocabulary"
    texts = ((folder / f"{code}.toml").read_text("utf-8") for code in _LANGUAGES)
    return Lexicon([tomllib.loads(unicodedata.normalize("NFC", text)) for text in texts])


@cache
def words_of(*classes: str) -> frozenset[str]:
    return frozenset().union(*(lexicon().classes[name] for name in classes))


@cache
def keys_of(words: str) -> frozenset[str]:
    return frozenset(map(lexicon().key, words.split()))


def _entries(lines: str) -> Iterator[tuple[str, str]]:
    for line in lines.splitlines():
        reading, _, forms = line.partition(": ")
        yield from ((reading, form) for form in forms.split(", "))


def _by_member(sets: dict[str, frozenset[str]]) -> dict[str, list[str]]:
    names = defaultdict(list)
    for name, members in sets.items():
        for member in members:
            names[member].append(name)
    return dict(names)

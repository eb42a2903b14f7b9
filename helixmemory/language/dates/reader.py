"""Runs the languages' tables over a text."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from helixmemory.language.dates.chinese import CHINESE
from helixmemory.language.dates.english import ENGLISH
from helixmemory.language.dates.grammar import Found, Language, Modifier, Rule, compiled, fold
from helixmemory.language.dates.hindi import HINDI
from helixmemory.language.dates.meanings import Tense, When
from helixmemory.language.dates.numeric import NUMERIC
from helixmemory.language.dates.periods import IMPOSSIBLE, Unit
from helixmemory.language.dates.phrases import Phrase, extend, joined, narrow

_IN_ASCII = (ENGLISH, NUMERIC)
_ALL = (*_IN_ASCII, CHINESE, HINDI)
_ANY_DAY = date(2024, 6, 15)
_TENSE_REACH = 80
_SENTENCE_END = r"[.!?;]\s|[\n。！？；।]"
_MOST_MODIFIERS = 3
_MOST_READINGS = 2

Touching = dict[int, list[tuple[Modifier, Found]]]


@dataclass(frozen=True, slots=True)
class DateSpan:
    """`text[start:end]` names the days from `first` to `last`, both included.

    Where no year is said ("2 March"), the days are in the most plausible one, but any may be meant.
    """

    first: date
    last: date
    start: int
    end: int
    year_known: bool = True


def find_dates(text: str, today: date) -> list[DateSpan]:
    """The dates in a text that was written on `today`, in order. Never raises.

    An ambiguous expression, such as 01/02/2024, gives a span for each reading.
    """
    folded = fold(text)
    languages = _languages(folded)
    return list(_Reader(text, folded, today, languages).spans()) if languages else []


def mentions_time(text: str) -> bool:
    """Whether the text holds a date, a duration, a habit or a time of day."""
    folded = fold(text)
    languages = _languages(folded)
    if any(compiled(language.other_times).search(folded) for language in languages):
        return True
    return bool(languages) and any(_Reader(text, folded, _ANY_DAY, languages).spans())


def asks_when(text: str) -> bool:
    """Whether the text asks for a time, a date or a duration."""
    folded = fold(text)
    return any(compiled(language.question).search(folded) for language in _possible(folded))


def is_past_tense(text: str) -> bool:
    """Whether it has a verb in the past, and none in the future."""
    folded = fold(text)
    tenses = {tense for language in _possible(folded) for tense in _tenses(language, folded)}
    return tenses == {Tense.PAST}


def _possible(folded: str) -> tuple[Language, ...]:
    return _IN_ASCII if folded.isascii() else _ALL


def _languages(folded: str) -> list[Language]:
    return [language for language in _possible(folded) if compiled(language.cue).search(folded)]


@dataclass(frozen=True, slots=True)
class _Reader:
    original: str
    text: str
    today: date
    languages: list[Language]

    def spans(self) -> Iterator[DateSpan]:
        if not (phrases := list(self._simple_phrases())):
            return
        phrases = self._modified(joined(phrases, narrow, self.text, self.today))
        for phrase in joined(phrases, extend, self.text, self.today):
            for reading in phrase.readings[:_MOST_READINGS] if phrase.sure else ():
                with suppress(*IMPOSSIBLE):
                    yield self._span(phrase, reading)

    def _span(self, phrase: Phrase, when: When) -> DateSpan:
        tense = self._tense(phrase.start, phrase.end) if when.cycle else Tense.NONE
        if when.cycle is Unit.WEEK:  # "lunch on Friday" is a plan
            tense = tense or Tense.FUTURE
        first, last = when.pick(self.today, tense)
        return DateSpan(first, last, phrase.start, phrase.end, when.cycle is not Unit.YEAR)

    def _simple_phrases(self) -> Iterator[Phrase]:
        """Where matches overlap, the first wins, and then the longest."""
        rules = [rule for language in self.languages for rule in language.rules]
        matches = [(match, rule) for rule in rules for match in self._matches(rule.pattern)]
        reached = 0
        for match, rule in sorted(matches, key=lambda pair: (pair[0].start(), -pair[0].end())):
            if match.start() >= reached and (readings := self._read(rule, match)) is not None:
                reached = match.end()
                yield Phrase(*match.span(), readings)

    def _read(self, rule: Rule, match: re.Match[str]) -> list[When] | None:
        try:
            meaning = rule.read(self._found(match))
        except IMPOSSIBLE:
            return []
        return [meaning] if isinstance(meaning, When) else meaning

    def _modified(self, phrases: list[Phrase]) -> list[Phrase]:
        before = self._touching((m for each in self.languages for m in each.prefixes), side=1)
        after = self._touching((m for each in self.languages for m in each.suffixes), side=0)
        result: list[Phrase] = []
        for phrase in phrases:
            if result and phrase.start < result[-1].end:
                continue
            for _ in range(_MOST_MODIFIERS):
                touching = before.get(phrase.start, []) + after.get(phrase.end, [])
                phrase = next(_applied(touching, phrase), phrase)
            while result and result[-1].end > phrase.start:  # "last week", of "last week of May"
                result.pop()
            result.append(phrase)
        return result

    def _touching(self, modifiers: Iterable[Modifier], side: int) -> Touching:
        """Each modifier's matches, by the offset at which a date would touch them."""
        by_offset: Touching = {}
        for modifier in modifiers:
            for match in self._matches(modifier.pattern):
                by_offset.setdefault(match.span()[side], []).append((modifier, self._found(match)))
        return by_offset

    def _tense(self, start: int, end: int) -> Tense:
        """That of the sentence's nearest verb, looking first to where the language puts it."""
        ends = compiled(_SENTENCE_END)
        before = ends.split(self.text[max(start - _TENSE_REACH, 0) : start])[-1]
        after = ends.split(self.text[end : end + _TENSE_REACH])[0]
        for language in _possible(before + after):
            earlier, later = _tenses(language, before)[-1:], _tenses(language, after)[:1]
            if nearest := later + earlier if language.verb_comes_last else earlier + later:
                return nearest[0]
        return Tense.NONE

    def _matches(self, pattern: str) -> Iterator[re.Match[str]]:
        return compiled(pattern).finditer(self.text)

    def _found(self, match: re.Match[str]) -> Found:
        return Found(match, self.original, self.today, self._tense)


def _tenses(language: Language, text: str) -> list[Tense]:
    verbs = compiled(f"({language.future})|{language.past}").finditer(text)
    return [Tense.FUTURE if verb[1] else Tense.PAST for verb in verbs]


def _applied(touching: list[tuple[Modifier, Found]], phrase: Phrase) -> Iterator[Phrase]:
    for modifier, found in touching:
        with suppress(*IMPOSSIBLE):
            if readings := [new for old in phrase.readings if (new := modifier.apply(found, old))]:
                start, end = found.match.span()
                yield Phrase(min(start, phrase.start), max(end, phrase.end), readings)

"""Reads a statement as a subject, a verb and the rest."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise

from helixmemory.language.caching import text_cache
from helixmemory.language.dates import DateSpan, find_dates
from helixmemory.policy.claims import grammar
from helixmemory.policy.claims.framing import unframed
from helixmemory.policy.claims.grammar import Word
from helixmemory.policy.claims.lexicon import keys_of, lexicon, words_of
from helixmemory.policy.claims.rewriting import plainly_put
from helixmemory.policy.claims.tense import count_past
from helixmemory.policy.claims.tokens import Token, plain, reworded, tokens

SELVES = frozenset(["i", "we"])
_LONGEST_SUBJECT = 7
_WEEKDAY = re.compile(r"(?:mon|tues|wednes|thurs|fri|satur|sun)day", re.IGNORECASE)
_QUARTER = re.compile(r"(?:\w+ )?Q\d")  # as often a label as a date


@dataclass(frozen=True, slots=True)
class Claim:
    words: tuple[Word, ...]
    keys: frozenset[str]
    verb_at: int  # the number of words, if no verb was found
    pasts: int
    is_fresh: bool  # it says "now" or the like
    is_additive: bool  # it says "also" or the like
    is_english: bool
    topics: frozenset[str]
    subject: frozenset[str]
    day: date = date.min
    dates: tuple[DateSpan, ...] = ()

    @property
    def verb(self) -> str:
        return self.words[self.verb_at].key if self.verb_at < len(self.words) else ""

    @property
    def rest(self) -> tuple[Word, ...]:
        return self.words[self.verb_at + 1 :]

    def has(self, *classes: str) -> bool:
        return not self.keys.isdisjoint(words_of(*classes))

    @property
    def tells_of_change(self) -> bool:
        """ "I sell honey" is a habit, and "I sold my car" a change."""
        verb = self.words[self.verb_at] if self.verb else None
        is_habit = verb and verb.raw and not (self.pasts or verb.raw.endswith("ing"))
        said = self.keys - ({self.verb} - words_of("ending") if is_habit else set())
        return self.is_fresh or not said.isdisjoint(words_of("change"))


def keys(words: Iterable[Word]) -> frozenset[str]:
    return frozenset(word.key for word in words)


def is_time(word: Word) -> bool:
    return word.key in words_of("time") or word.key.startswith("@date")


def is_name(word: Word) -> bool:
    """A capital that opens a sentence counts, unless the word is known or is a plural."""
    is_unknown = word.key not in lexicon().known and not word.is_plural
    is_proper = is_unknown or word.key in words_of("software")
    return word.is_name or "@" in word.raw or (word.raw.istitle() and is_proper)


def is_someone(word: Word) -> bool:
    return word.key in words_of("person") | keys_of("he she they") or is_name(word)


def is_of_someone(claim: Claim) -> bool:
    return any(w.key in SELVES or is_someone(w) for w in claim.words[: claim.verb_at][-1:])


@text_cache(2048)
def read_undated(text: str) -> Claim:
    return _claim(tokens(plain(text)))


def read(text: str, day: date, names: Sequence[str]) -> Claim:
    claim = read_undated(text)
    text = plain(text)
    may_be_dated = not claim.is_english or any(map(_may_be_date, claim.words))
    spans = find_dates(text, day) if may_be_dated else []
    spans = [span for span in spans if not _QUARTER.fullmatch(text, span.start, span.end)]
    if any(map(_recurs, claim.words)):
        spans = [span for span in spans if not _WEEKDAY.search(text, span.start, span.end)]
    if spans or any(name.lower() in text.lower() for name in names):
        claim = _claim(_as_self(_dated(tokens(text), spans, claim.has("yearly")), names))
    return replace(claim, day=day, dates=tuple(spans))


def _may_be_date(word: Word) -> bool:
    return is_time(word) or word.is_number or word.key in keys_of("last next May")


def _recurs(word: Word) -> bool:
    return is_time(word) and (word.is_plural or word.mark in ("every", "of"))


def _dated(found: list[Token], spans: Sequence[DateSpan], is_yearly: bool) -> list[Token]:
    """Each date becomes one token. The time of day in "tomorrow morning" stays."""
    for span in spans:
        days = f"{span.first}/{span.last}"
        if is_yearly and not span.year_known:
            days = f"{span.first:%m-%d}/{span.last:%m-%d}"
        within = [token for token in found if span.start <= token.start < span.end]
        kept = [token for token in within if _outlasts_date(token)]
        before = [token for token in found if token.start < span.start]
        after = [token for token in found if token.start >= span.end]
        found = [*before, *kept, Token(f"@date{days}", "", span.end), *after]
    return found


def _outlasts_date(token: Token) -> bool:
    english = "morning afternoon evening night tonight since until before after by from every"
    return token.key in keys_of(f"{english} 早 晚 午 सुबह शाम रात")


def _as_self(found: list[Token], names: Sequence[str]) -> list[Token]:
    """The user's own name reads as "I", unless it is part of a longer name."""
    for name in sorted(names, key=len, reverse=True):
        parts = [token.raw.lower() for token in tokens(plain(name))]
        head, rest = found[: len(parts)], found[len(parts) :]
        if (
            parts
            and [token.raw.lower() for token in head] == parts
            and rest
            and not rest[0].is_name
        ):
            return [Token("i", "", -1), *rest]
    return found


def _claim(found: list[Token]) -> Claim:
    is_english = all(token.key[0] < "\u0250" or not token.key[0].isalpha() for token in found)
    found = plainly_put(unframed(found))
    said = {token.key for token in reworded(found)}
    words = grammar.words(found)
    words = _without_repeated_self(words if is_english else _verb_second(_self_first(words)))
    verb_at = _verb_at(words, is_english)
    every_key = keys(words)
    pasts = count_past(found) + ("了" in said and "chang" not in said)
    return Claim(
        words=tuple(words),
        keys=every_key,
        verb_at=verb_at,
        pasts=0 if every_key & keys_of("born grewup") else pasts,
        is_fresh=not said.isdisjoint(words_of("fresh")),
        is_additive=not said.isdisjoint(words_of("additive")),
        is_english=is_english,
        topics=lexicon().topics(every_key | (said & keys_of("aged"))),
        subject=keys(words[:verb_at]) - words_of("negation") - keys_of("new only all"),
    )


def _without_repeated_self(words: list[Word]) -> list[Word]:
    """ "I walk my dog" says "I" once."""
    if not words or words[0].key not in SELVES or words[0].owns:
        return words
    kept, mark = words[:1], ""
    for previous, word in pairwise(words):
        if word.key == words[0].key and (word.owns or previous.key in words_of("subordinator")):
            mark = word.mark
        else:
            kept.append(word._replace(mark=mark, is_joined=False) if mark else word)
            mark = ""
    return kept


def _self_first(words: list[Word]) -> list[Word]:
    """A time may come before the subject, and in Hindi any phrase with its postposition."""
    at = next((place for place, word in enumerate(words[:6]) if word.key in SELVES), 0)
    if at and (any(map(is_time, words[:at])) or words[at - 1].key in words_of("postposition")):
        return [words[at], *words[:at], *words[at + 1 :]]
    return words


def _verb_second(words: list[Word]) -> list[Word]:
    """Hindi ends on its verb, and Chinese ends on "works" in "at X works"."""
    if len(words) < 3 or words[-1].key not in words_of("verb"):
        return words
    at = next((place for place, word in enumerate(words) if word.mark), 1 + words[0].owns)
    return [*words[:at], words[-1], *words[at:-1]] if at < len(words) else words


def _verb_at(words: Sequence[Word], is_english: bool) -> int:
    if len(words) > 1 and words[0].key in SELVES and not words[0].owns and is_english:
        return 2 if words[1].key == "not" and len(words) > 2 else 1
    opening = list(enumerate(words[: _LONGEST_SUBJECT + 1]))
    verbs = [
        at
        for at, word in opening
        if word.key in words_of("verb") and not (word.is_name or word.is_definite or word.owns)
    ]
    for at in verbs:
        is_noun = words[at].key in words_of("nounlike") and any(
            0 < n - at <= 2 and not words[n].mark for n in verbs
        )
        if not is_noun:
            return at
    inflected = (
        at
        for at, word in opening[1:]
        if word.raw.endswith(("s", "ed")) and word.is_joined and not word.is_name
    )
    return next(inflected, len(words)) if is_english else len(words)

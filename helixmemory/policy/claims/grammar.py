"""Leaves the words that carry meaning, each with its role."""

from itertools import zip_longest
from typing import NamedTuple

from helixmemory.policy.claims.lexicon import words_of
from helixmemory.policy.claims.rewriting import in_one_order
from helixmemory.policy.claims.tense import IRREGULAR_PLURALS, is_done, is_participle
from helixmemory.policy.claims.tokens import Token

_ASPECT = frozenset(["了", "的"])


class Word(NamedTuple):
    key: str
    raw: str
    is_name: bool = False
    mark: str = ""  # the preposition that leads to it
    is_joined: bool = False  # nothing stands between it and the word before
    owns: bool = False  # a possessive
    is_definite: bool = False
    is_passive: bool = False

    @property
    def is_number(self) -> bool:
        return any(map(str.isdigit, self.key))

    @property
    def is_plural(self) -> bool:
        raw = self.raw.lower()
        return raw in IRREGULAR_PLURALS or (
            raw.endswith("s") and not raw.endswith(("ss", "us", "is"))
        )


def words(tokens: list[Token]) -> list[Word]:
    found = _content(in_one_order(tokens))
    return [word._replace(key="all") if word.key == "every" else word for word in found]


def _content(tokens: list[Token]) -> list[Word]:
    found: list[Word] = []
    light, prepositions = words_of("light", "fresh", "additive"), words_of("preposition")
    mark, previous = "", ""
    for token, following in zip_longest(tokens, tokens[1:]):
        key = token.key
        if key == "'s" and found:
            found[-1] = found[-1]._replace(owns=True)
        elif following and (key in prepositions or _is_every(token, following)):
            if mark and key not in ("every", mark):  # "on at six" is not "at six"
                found.append(Word(mark, mark))
            mark = key
        elif _carries_meaning(token, following, light):
            is_joined = bool(found) and previous in (found[-1].key, "'s")
            is_definite = previous in ("the", "'s", "a")
            is_passive = previous == "be" and is_done(token)
            found.append(
                Word(key, token.raw, token.is_name, mark, is_joined, False, is_definite, is_passive)
            )
            mark = ""
        previous = key
    return found


def _is_every(token: Token, following: Token) -> bool:
    return token.key == "every" and following.key in words_of("time")


def _carries_meaning(token: Token, following: Token | None, light: frozenset[str]) -> bool:
    if following is None:
        return token.key == "a" or not (token.key in light or token.key in _ASPECT)
    if token.key == "have":
        is_perfect = is_participle(following) and following.key in words_of("verb", "change")
        return not (is_perfect or following.key in words_of("fresh") or following.raw == "been")
    return token.key not in light and token.key != "," and token.key not in _ASPECT

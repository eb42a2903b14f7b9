"""Tells the past from the present, and a participle from other words."""

from collections.abc import Sequence

from helixmemory.policy.claims.lexicon import IRREGULAR, keys_of, words_of
from helixmemory.policy.claims.tokens import Token

_PAST_AUXILIARIES = frozenset(["was", "were", "had", "did"])
IRREGULAR_PLURALS = frozenset(
    ["children", "people", "men", "women", "feet", "teeth", "mice", "wives"]
)
_BEFORE_ADJECTIVE = frozenset(["be", "a", "the", "'s", "get"])
_PRESENT_BE = frozenset(["am", "is", "are", "be"])
_QUESTION_OPENERS = frozenset(["what", "which", "who", "where", "how", "is", "are", "am"])
_UNCHANGING = frozenset(["shut", "set", "reset", "put", "cut", "run", "read", "split", "rebuilt"])


def count_past(tokens: Sequence[Token]) -> int:
    """How many verbs are in the past. What "has been so for years" still holds."""
    count, previous, in_object = 0, "", False
    raws = [token.raw.lower() for token in tokens]
    is_asked = bool(raws) and raws[0] in _QUESTION_OPENERS and not _PRESENT_BE.isdisjoint(raws)
    goes_on = any(token.key in keys_of("since for") for token in tokens)
    for at, token in enumerate(tokens):
        if token.raw.lower() in _PAST_AUXILIARIES:
            is_perfect = previous in ("have", "always") and "have" in (t.key for t in tokens[:at])
            count += not (is_perfect and (goes_on or previous == "always"))
        elif is_asked:  # "where is it kept?"
            continue
        elif is_participle(token) and previous not in _BEFORE_ADJECTIVE and not in_object:
            is_perfect = previous == "have" and (goes_on or token.raw == "got")
            is_verb = (bool(previous) or token.key in words_of("verb")) and not _ends_phrase(
                tokens, at
            )
            count += is_verb and not is_perfect and previous not in words_of("preposition")
        if token.key in words_of("conjunction", "subordinator") | keys_of("i we that"):
            in_object = False
        elif token.key in keys_of("like dislike prefer want"):  # "prefers salted butter"
            in_object = True
        if token.key in _BEFORE_ADJECTIVE or token.key not in words_of(
            "light", "fresh", "negation"
        ):
            previous = "be" if previous == "be" and is_participle(token) else token.key
    return count


def _ends_phrase(tokens: Sequence[Token], at: int) -> bool:
    """ "Is rate limited" and "had it serviced" have their tense already."""
    before = [token.raw.lower() for token in tokens[max(at - 3, 0) : at]]
    return before[-2:-1] in (["is"], ["are"], ["am"]) or "had" in before[:-1]


def is_participle(token: Token) -> bool:
    raw = token.raw.lower()
    if token.is_name or raw in IRREGULAR_PLURALS or raw in ("goes", "named", "called", "based"):
        return False
    return raw in IRREGULAR or (len(raw) > 3 and raw.endswith("ed") and not raw.endswith("eed"))


def is_done(token: Token) -> bool:
    """After "be" or "get". "Scared" is a trait, and "shut" has no ending to show."""
    return token.raw in _UNCHANGING or (is_participle(token) and token.key not in words_of("trait"))

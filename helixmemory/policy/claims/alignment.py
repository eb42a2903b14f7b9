"""Gives each word of one claim its partner in another, and says whether the two agree."""

from collections.abc import Sequence

from helixmemory.policy.claims.grammar import Word
from helixmemory.policy.claims.lexicon import keys_of, lexicon, words_of
from helixmemory.policy.claims.reading import Claim, is_time, keys

_ALIKE_MARKS = [
    *({"at", other} for other in ("in", "on")),
    *({"as", other} for other in ("in", "to")),
    *({"of", other} for other in ("for", "in", "at", "to")),
]
AGENT_ENDINGS = ("er", "or", "ist", "ant")
ROLE_MARKS = frozenset(["for", "with", "by", "as", "to"])

Pair = tuple[int, int]


def align(a: Sequence[Word], b: Sequence[Word], is_close: bool) -> list[Pair]:
    free, partners = list(range(len(b))), {}
    for matches in (_is_equal, _is_akin) if is_close else (_is_equal,):
        for i in range(len(a)):
            if i not in partners and (found := [j for j in free if matches(a, i, b, j)]):
                partners[i] = found[0]
                free.remove(found[0])
    return sorted(partners.items())


def _is_equal(a: Sequence[Word], i: int, b: Sequence[Word], j: int) -> bool:
    return a[i].key == b[j].key


def _is_akin(a: Sequence[Word], i: int, b: Sequence[Word], j: int) -> bool:
    """In one and the same place, a doer is not the deed: "physics" and "physicist"."""
    one, other = a[i], b[j]
    if one.is_name or other.is_name:
        return False
    is_recast = one.is_joined != other.is_joined or a[i - 1].key != b[j - 1].key
    is_agent = max(one.key, other.key, key=len).endswith(AGENT_ENDINGS)
    is_derived = (is_recast or not is_agent) and lexicon().is_derived(one.key, other.key)
    if is_derived and {one.key, other.key} & words_of("negation", "hedge"):  # "hard", "hardly"
        return False
    return is_derived or lexicon().are_akin(one.key, other.key)


def agree(a: Sequence[Word], i: int, b: Sequence[Word], j: int) -> bool:
    one, other = a[i], b[j]
    same_place = bool(i and j) and a[i - 1].key == b[j - 1].key
    if same_place and _differ_in_voice(one, other):
        return False
    return (
        spellings_agree(a, i, b, j)
        and marks_agree(one, other, same_place)
        and (one.owns == other.owns or _owns_unmarked(*((b, j) if one.owns else (a, i))))
        and not differ_in_number(a, i, b, j)
    )


def _differ_in_voice(one: Word, other: Word) -> bool:
    """ "Is hired" is not "hires", and "smoked salmon" is not "smoking salmon"."""
    if not (one.raw and other.raw) or {one.key, other.key} & words_of("either_way"):
        return False
    if lexicon().is_derived(one.key, other.key) and not (one.key + other.key).endswith("er"):
        return False
    is_aspect = not (one.is_joined or other.is_joined)  # "has played", "has been playing"
    differ_in_ending = {one.raw[-2:], other.raw[-2:]} == {"ed", "ng"} and not is_aspect
    return one.is_passive != other.is_passive or differ_in_ending


def spellings_agree(a: Sequence[Word], i: int, b: Sequence[Word], j: int) -> bool:
    """ "Ann" is not "Anne", "Mb" is not "MB", and a password is spelt in one way."""
    one, other = a[i], b[j]
    if not (one.raw and other.raw) or one.raw == other.raw or is_time(one):
        return True
    is_secret = _may_be_secret(a, i) or _may_be_secret(b, j)
    if one.raw.lower() == other.raw.lower():
        is_short = len(one.raw) <= 2 and one.is_name and other.is_name
        return not (is_short or (is_secret and one.key not in lexicon().known))
    are_capitals = one.raw.istitle() and other.raw.istitle()
    return one.key in lexicon().known or not (are_capitals or is_secret)


def _may_be_secret(words: Sequence[Word], at: int) -> bool:
    is_value = at > 0 and not (
        words[at].is_passive or words[at - 1].key in words_of("subordinator")
    )
    return is_value and any(w.key in words_of("secret") and not w.raw.endswith("ed") for w in words)


def marks_agree(one: Word, other: Word, same_place: bool) -> bool:
    marks = {one.mark, other.mark}
    if len(marks) == 1:
        return True
    if "" in marks:
        is_verb = one.key in words_of("verb") or (one.raw + other.raw).count("ing") == 1
        is_idle = ("to" in marks and is_verb) or ("for" in marks and one.is_number)
        is_delay = "in" in marks and one.is_number
        return is_idle or not (same_place and (marks & ROLE_MARKS or is_delay))
    if is_time(one):
        return marks <= {"in", "on", "at", "every", "of"}
    return marks in _ALIKE_MARKS and not one.is_number


def _owns_unmarked(words: Sequence[Word], at: int) -> bool:
    """ "The team lead" is the team's, but "I doctor" is not "my doctor"."""
    word, following = words[at], words[at + 1 : at + 2]
    if word.mark in ("of", "for"):
        return True
    if not following or not following[0].is_joined:
        return False
    return word.is_definite or following[0].key in keys_of("prefer like")


def differ_in_number(a: Sequence[Word], i: int, b: Sequence[Word], j: int) -> bool:
    """Only for a certain one: "a window seat" and "window seats" are the same taste."""
    one, other = a[i], b[j]
    if not (one.raw and other.raw) or one.key != other.key or one.is_plural == other.is_plural:
        return False
    words, at = (b, j) if one.is_plural else (a, i)
    is_deed = one.key in words_of("verb") or (at != 1 and 1 in (i, j) and not one.is_definite)
    if is_time(one) or is_deed or not words[at].is_definite:
        return False
    return (
        words[at - 1].key in keys_of("have own")
        or one.key in words_of("person")
        or (one.is_definite and other.is_definite)
    )


def is_state(claim: Claim) -> bool:
    """Its "be" is the verb, and does not help another."""
    is_helper = any(word.is_passive or word.raw.endswith("ing") for word in claim.rest[:1])
    return claim.verb == "be" and not is_helper


def is_and_does(one: Claim, other: Claim, spare: Sequence[Word]) -> bool:
    """ "I am a good doctor" is not "I have a good doctor"."""
    state, deed = (one, other) if one.verb == "be" else (other, one)
    if state.verb != "be" or deed.verb == "be" or not state.rest or state.subject != deed.subject:
        return False
    first = state.rest[0]
    is_quality = is_state(state) and not (first.mark or first.is_number or first.key == "all")
    return is_quality and deed.verb in keys(spare) - keys_of("stay feel")


def keeps_sequence(a: Sequence[Word], pairs: Sequence[Pair]) -> bool:
    """Amounts stay in their order, and so do times. An hour may come before its day or after."""
    numbers = [j for i, j in pairs if a[i].is_number and not is_time(a[i])]
    times = [
        j
        for i, j in pairs
        if is_time(a[i]) and a[i].mark != "every" and a[i].key not in ("a.m", "pm")
    ]
    return numbers == sorted(numbers) and times == sorted(times)


def floats(words: Sequence[Word], at: int) -> bool:
    """A time or a manner may stand anywhere."""
    is_hour = words[at].is_number and any(map(is_time, words[at + 1 : at + 2]))
    return is_hour or is_time(words[at]) or words[at].key in keys_of("fluent always often")


def flipped(pairs: Sequence[Pair]) -> list[Pair]:
    return sorted((j, i) for i, j in pairs)

"""Whether two claims say the same: every word finds its partner, in the same role."""

from collections.abc import Sequence
from itertools import pairwise, product

from helixmemory.policy.claims.alignment import (
    Pair,
    agree,
    align,
    flipped,
    floats,
    is_and_does,
    keeps_sequence,
)
from helixmemory.policy.claims.grammar import Word
from helixmemory.policy.claims.lexicon import keys_of, lexicon, words_of
from helixmemory.policy.claims.paraphrase import is_paraphrase
from helixmemory.policy.claims.reading import Claim
from helixmemory.policy.claims.recasting import forms

_CLOSE = 0.75  # the cosine from which a soft word may be missing
_VERY_CLOSE = 0.8  # and from which akin words align
_MOST_DIFFERING = 7
_MOST_SPARE = 2
_DEGREES = frozenset(["better", "best", "most"])


def are_same(one: Claim, other: Claim, cosine: float | None) -> bool:
    differing = one.keys ^ other.keys
    if not _agree_in_tense(one, other) or len(differing) > _MOST_DIFFERING:
        return False
    cosine = cosine or 0
    if cosine < _VERY_CLOSE and differing - lexicon().known - _DEGREES:
        return False
    if one.day != other.day and one.has("relative"):  # one that the date reader left alone
        return False
    ways = product(_ways(one, other), _ways(other, one))
    is_free = cosine >= _VERY_CLOSE and one.is_english and other.is_english
    return any(
        _match(one, a, other, b, cosine) or (is_free and is_paraphrase(one, a, other, b))
        for a, b in ways
    )


def _agree_in_tense(one: Claim, other: Claim) -> bool:
    """ "Quit" and "put" do not show theirs."""
    fewer, more = sorted((one, other), key=lambda claim: claim.pasts)
    is_hidden = bool(fewer.verb) and fewer.words[fewer.verb_at].raw == "quit"
    return more.pasts - fewer.pasts <= is_hidden


def _match(one: Claim, a: Sequence[Word], other: Claim, b: Sequence[Word], cosine: float) -> bool:
    pairs = align(a, b, cosine >= _VERY_CLOSE)
    partners = dict(pairs)
    spare_a = [word for at, word in enumerate(a) if at not in partners]
    spare_b = [word for at, word in enumerate(b) if at not in partners.values()]
    if not pairs or ((spare_a or spare_b) and (len(pairs) < 3 or cosine < _CLOSE)):
        return False
    if not _may_spare(spare_a, spare_b) or is_and_does(one, other, [*spare_a, *spare_b]):
        return False
    if not all(agree(a, i, b, j) for i, j in pairs):
        return False
    is_mutual = one.verb in words_of("mutual") and len(a) == len(b) == 3
    if is_mutual or list(partners.values()) == sorted(partners.values()):
        return True
    is_simple = one.is_english and not one.has("conjunction")
    return is_simple and _keeps_roles(a, b, pairs) and _keeps_roles(b, a, flipped(pairs))


def _ways(claim: Claim, other: Claim) -> list[list[Word]]:
    return [_compounded(_compared(claim, form), other) for form in forms(claim)]


def _compounded(words: Sequence[Word], other: Claim) -> list[Word]:
    """ "Second hand" as one word, where the other claim writes it so."""
    found = list(words[:1])
    for word in words[1:]:
        whole = lexicon().key((found[-1].raw + word.raw).lower())
        is_half = word.is_joined and word.raw.isalpha() and found[-1].raw.isalpha()
        if is_half and whole in other.keys and word.key not in other.keys:
            found[-1] = found[-1]._replace(key=whole, raw="", owns=word.owns)
        else:
            found.append(word)
    return found


def _compared(claim: Claim, words: Sequence[Word]) -> list[Word]:
    """Without "be", and without the "have" of "have an allergy"."""
    dropped = {"be", "have"} if claim.has("trait") else {"be"}
    if "like" in claim.keys and words[-1].key in _DEGREES:
        words = [w._replace(key="prefer") if w.key == "like" else w for w in words[:-1]]
    return [
        word._replace(is_joined=False) if at and words[at - 1].key in dropped else word
        for at, word in enumerate(words)
        if word.key not in dropped
    ]


def _may_spare(a: Sequence[Word], b: Sequence[Word]) -> bool:
    """Words left over on both sides are a substitution, however slight each is."""
    if not all(map(_is_soft, [*a, *b])):
        return False
    a, b = ([word for word in side if word.key not in keys_of("i we you it")] for side in (a, b))
    return not (a and b) and len(a) + len(b) <= _MOST_SPARE


def _is_soft(word: Word) -> bool:
    return (word.key in words_of("soft") and not word.is_name) or (word.key == "i" and word.owns)


def _keeps_roles(a: Sequence[Word], b: Sequence[Word], pairs: Sequence[Pair]) -> bool:
    """Whole phrases may move. Two may not trade places, nor a word leave its phrase."""
    fixed = [(i, j) for i, j in pairs if not floats(a, i)]
    places = [j for _, j in fixed]
    if any(max(places[:n]) > places[n] > min(places[n + 1 :]) for n in range(1, len(places) - 1)):
        return False
    if not keeps_sequence(a, pairs):
        return False
    marks_b = {word.mark for word in b} - {""}
    if any(a[i].mark in marks_b and not b[j].mark and not _is_within(b, j) for i, j in fixed):
        return False
    rank = {j: n for n, j in enumerate(sorted(places))}
    return all(
        _stays_together(b[j], rank[m] - rank[j]) or a[k].key != b[m].key
        for (i, j), (k, m) in pairwise(fixed)
        if k == i + 1 and a[k].is_joined and not _is_seam(a[i], a[k])
    )


def _is_within(words: Sequence[Word], at: int) -> bool:
    return words[at].is_joined and bool(words[at - 1].mark)


def _is_seam(first: Word, second: Word) -> bool:
    """An amount may come before or after what it measures, and an object before its verb."""
    is_object = first.key in words_of("verb") and first.key not in keys_of("can must will")
    return is_object or second.is_number or first.key in words_of("unit")


def _stays_together(first_there: Word, distance: int) -> bool:
    """ "Nut allergy" is "allergy to nuts", but "milk chocolate" is not "chocolate milk"."""
    if distance >= 0:
        return distance == 1
    return bool(first_there.mark) or (distance == -1 and not first_there.is_joined)

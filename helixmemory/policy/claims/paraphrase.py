"""Whether a sentence is another one built anew. Only for claims whose vectors are very close."""

from collections.abc import Sequence
from itertools import combinations, pairwise, product

from helixmemory.policy.claims import alignment
from helixmemory.policy.claims.alignment import Pair, flipped
from helixmemory.policy.claims.grammar import Word
from helixmemory.policy.claims.lexicon import keys_of, words_of
from helixmemory.policy.claims.reading import SELVES, Claim, is_of_someone, is_time, keys

Words = Sequence[Word]


def is_paraphrase(one: Claim, a: Words, other: Claim, b: Words) -> bool:
    """The same things in the same roles: only the scaffolding differs."""
    pairs = alignment.align(a, b, is_close=True)
    spare_a, spare_b = _spare(a, pairs), _spare(b, flipped(pairs))
    spare = [*spare_a.values(), *spare_b.values()]
    if sum(a[i].key not in SELVES for i, _ in pairs) < 2:
        return False
    if not (_are_implied(one, a, spare_a, other, b) and _are_implied(other, b, spare_b, one, a)):
        return False
    if len(keys(spare) & (SELVES | {"you"})) > 1 or alignment.is_and_does(one, other, spare):
        return False
    partnered = keys(word for i, j in pairs for word in (a[i], b[j]))
    deeds = {one.verb, other.verb} - partnered - keys_of("be happen must should will can")
    if len(deeds - {""}) == 2 or _is_substituted(pairs, spare_a, spare_b):
        return False
    if not all(_mean_alike(a, i, b, j) for i, j in pairs):
        return False
    if _is_disowned(a, other, b, pairs) or _is_disowned(b, one, a, flipped(pairs)):
        return False
    return alignment.keeps_sequence(a, pairs) and not _trade_roles(a, b, pairs)


def _spare(words: Words, pairs: Sequence[Pair]) -> dict[int, Word]:
    partnered = {i for i, _ in pairs}
    return {at: word for at, word in enumerate(words) if at not in partnered}


def _are_implied(
    claim: Claim, words: Words, spare: dict[int, Word], other: Claim, there: Words
) -> bool:
    """The spare words are scaffolding, or the other claim says as much by the way it is built."""
    implied = set(words_of("scaffolding"))
    if other.verb_at == (other.words[0].key == "not"):  # an order
        implied |= {"must", "should"}
    if other.dates and not other.pasts:  # "is on 3 May"
        implied.add("will")
    if other.verb in keys_of("play speak hold fit seat"):
        implied.add("can")
    if other.verb == "be" and not is_of_someone(claim):  # "the key lives in the vault"
        implied |= words_of("placing")
    if alignment.is_state(claim) and any(w.mark == "to" for w in claim.rest[1:2]):  # "is kind to"
        implied.discard(claim.rest[0].key)
    return all(
        not word.is_name and (word.key in implied or _is_link(words, at, there))
        for at, word in spare.items()
    )


def _is_link(words: Words, at: int, there: Words) -> bool:
    """ "Approval from Bo" is "Bo's approval", "short and plain" "short, plain", and "one" "a"."""
    if words[at].key not in ("from", "and", "1") or not 0 < at < len(words) - 1:
        return False
    if words[at].key == "1":
        return any(w.key == words[at + 1].key and w.is_definite and not w.is_plural for w in there)
    linked = (words[at - 1].key, words[at + 1].key)
    if words[at].key == "from":
        return any((y.key, x.key) == linked and y.is_joined for x, y in pairwise(there))
    return any((x.key, y.key) == linked and not (y.is_joined or y.mark) for x, y in pairwise(there))


def _is_substituted(pairs: Sequence[Pair], a: dict[int, Word], b: dict[int, Word]) -> bool:
    """Two words in one place are two things, however slight: "make" and "take"."""
    return any(
        {a[i + step].key, b[j + step].key}.isdisjoint(SELVES)
        for (i, j), step in product(pairs, (1, -1))
        if i + step in a and j + step in b and (step == 1 or i == j)
    )


def _mean_alike(a: Words, i: int, b: Words, j: int) -> bool:
    """Where a word has moved, its preposition may change, but not to one of another role."""
    one, other = a[i], b[j]
    if i and j and a[i - 1].key == b[j - 1].key:
        return alignment.agree(a, i, b, j)
    is_exact = is_time(one) or one.is_number or {one.mark, other.mark} <= alignment.ROLE_MARKS
    return (
        (not is_exact or alignment.marks_agree(one, other, same_place=False))
        and alignment.spellings_agree(a, i, b, j)
        and not alignment.differ_in_number(a, i, b, j)
    )


def _is_disowned(a: Words, other: Claim, b: Words, pairs: Sequence[Pair]) -> bool:
    """ "Ana's coach is in Rome" is neither "Ana is a coach in Rome" nor "Ana coaches in Rome"."""
    for i, j in pairs:
        if a[i].owns and not (b[j].owns or b[j].mark) and other.verb not in keys_of("have own"):
            owned = keys(a[i + 1 : i + 3])
            is_someone = owned & words_of("person") or any(
                k.endswith(alignment.AGENT_ENDINGS) for k in owned
            )
            if is_someone or alignment.is_state(other):
                return True
    return False


def _trade_roles(a: Words, b: Words, pairs: Sequence[Pair]) -> bool:
    fixed = [(i, j) for i, j in pairs if not alignment.floats(a, i)]
    if _cross_clauses(a, b, pairs):
        return True
    is_turned = any(x > pivot > y for (_, x), (_, pivot), (_, y) in combinations(fixed, 3))
    if is_turned and not _turns_voice(a, b, fixed):
        return True
    if any(_swap(a[i], a[k], b[j], b[m]) for (i, j), (k, m) in combinations(fixed, 2)):
        return True
    return _leaves_its_noun(a, b, pairs) or _leaves_its_noun(b, a, flipped(pairs))


def _cross_clauses(a: Words, b: Words, pairs: Sequence[Pair]) -> bool:
    seams = [(i, j) for i, j in pairs if a[i].key in words_of("conjunction")]
    return any((i < x) != (j < y) for (i, j), (x, y) in product(pairs, seams))


def _turns_voice(a: Words, b: Words, pairs: Sequence[Pair]) -> bool:
    """A passive turns its sentence round, and says by whom or where it is done."""
    for one, other, some in ((a, b, pairs), (b, a, flipped(pairs))):
        if any(other[j].is_passive and not one[i].is_passive for i, j in some):
            return other[some[0][1]].mark in ("by", "at", "in", "on", "for")
    return False


def _swap(one: Word, other: Word, one_there: Word, other_there: Word) -> bool:
    """ "Tea to coffee" and "coffee to tea"."""
    return one.mark != other.mark and (one.mark, other.mark) == (other_there.mark, one_there.mark)


def _leaves_its_noun(a: Words, b: Words, pairs: Sequence[Pair]) -> bool:
    """ "Milk chocolate" is not "chocolate milk", nor "old car in a shed" "car in an old shed"."""
    for (i, j), (k, m) in pairwise(pairs):
        is_phrase = k == i + 1 and a[k].is_joined and not (a[i].owns or a[k].is_number)
        is_nominal = keys([a[i], a[k]]).isdisjoint(SELVES | words_of("verb", "time", "unit"))
        is_nominal = is_nominal and not b[j].is_passive  # "rotate keys", "keys are rotated"
        if is_phrase and is_nominal and a[k].key == b[m].key and _are_parted(b, j, m):
            return True
    return False


def _are_parted(words: Words, modifier: int, noun: int) -> bool:
    """A word may follow its noun, as in "allergy to nuts" and "the room is quiet"."""
    if modifier < noun:
        return noun - modifier > 1 and not words[noun].is_joined
    return modifier - noun > 1 or (words[modifier].is_joined and not words[noun].owns)

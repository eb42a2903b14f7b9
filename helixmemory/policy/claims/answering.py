"""Whether a later claim gives another answer to a question that an earlier one answers.

People ask in the words that they first used, so it means little that the earlier matches better.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from helixmemory.policy.claims import rivalry
from helixmemory.policy.claims.contrast import Contrast, not_in
from helixmemory.policy.claims.grammar import Word
from helixmemory.policy.claims.lexicon import words_of
from helixmemory.policy.claims.reading import Claim, is_name, is_someone, is_time, keys

_MOST_WORDS = 14
_MOST_NEW_WORDS = 7
_MOST_UNMET = 2


def asks_for_earlier(query: Claim, pair: Contrast) -> bool:
    """Of two rivals: whether the query is plainly after the earlier one."""
    if query.is_fresh or query.has("still"):
        return False
    if _looks_back(query, pair) or _singles_out_earlier(query, pair):
        return True
    if pair.turns or pair.adds_to_topic or _has_other_answer(query, pair):
        return False
    is_one_deed = pair.earlier.verb == pair.later.verb != "be"
    return not (is_one_deed and all(_answers(query, pair)))


def may_be_outdated(query: Claim, answer: Claim) -> bool:
    """The past does not change, and a story stays true."""
    return not (query.pasts or answer.pasts) and len(answer.words) <= _MOST_WORDS


def answers_anew(query: Claim, pair: Contrast, is_close: bool) -> bool:
    """Of two claims that a search finds among its best. `is_close` if they match about equally."""
    earlier, later = pair.earlier, pair.later
    if not rivalry.may_be_news(earlier, later):
        return False
    if _looks_back(query, pair) or _singles_out_earlier(query, pair):
        return False
    if rivalry.add_up(pair) or _is_of_another(pair) or len(pair.added) > _MOST_NEW_WORDS:
        return False
    old, new = _answers(query, pair)
    if len(earlier.words) > rivalry.MOST_WORDS_OF_STATE and not _revises(pair, old, new):
        return False
    if is_close and new and not _lacks_shape(pair, old, new):
        return True
    if not old:  # it asks whether the earlier holds
        return pair.turns or pair.adds_to_topic
    return _has_other_answer(query, pair) or (pair.turns and pair.is_on_point)


def _looks_back(query: Claim, pair: Contrast) -> bool:
    is_quoted = query.keys & pair.later.keys & words_of("before")
    is_past = query.pasts and pair.earlier.pasts and not pair.later.pasts
    return bool(is_past) or (query.has("before") and "how" not in query.keys and not is_quoted)


def _singles_out_earlier(query: Claim, pair: Contrast) -> bool:
    """By a name, or by a word in whose place the later has another: "at work" and "at home"."""
    old, new = _asked(pair.dropped, query), _asked(pair.added, query)
    is_named = any(is_name(word) and word.key in pair.earlier.subject for word in old)
    if is_named and any(is_name(word) and word.key in pair.later.subject for word in pair.added):
        return not pair.later.tells_of_change
    if len(old) <= len(new):
        return False
    named = [word for word in old if word.is_name or word.is_number or _is_identifier(word)]
    if pair.turns:
        return len(old) > _MOST_UNMET or bool(keys(named) - pair.earlier.subject)
    if named or (any(map(is_time, old)) and any(map(is_time, pair.added))):
        return True
    if pair.adds_to_topic and not _answers(query, pair)[0]:
        return len(old) > _MOST_UNMET
    slots = _slots(pair.later, [word for word in pair.added if not _shape(word)])
    qualifiers = [word for word in old if word.key != pair.earlier.verb and not word.is_passive]
    return len(old) > _MOST_UNMET or not slots.isdisjoint(_slots(pair.earlier, qualifiers))


def _slots(claim: Claim, some: Sequence[Word]) -> set[tuple[str, str]]:
    """Each by its preposition, and by the word that it is joined to."""
    found = {("after", word.mark) for word in some if word.mark}
    for first, second in pairwise(claim.words):
        if second.is_joined and first in some and second.key != claim.verb:
            found.add(("before", second.key))
        if second.is_joined and second in some and second.key != claim.verb:
            found.add(("after", first.key))
    return found


def _is_of_another(pair: Contrast) -> bool:
    """Of another person, or of a thing with another code or qualifier."""
    earlier, later = pair.earlier, pair.later
    if rivalry.differ_by_code(pair):
        return True
    if not (earlier.verb and later.verb):
        return rivalry.are_of_two(pair) and not pair.has_other_amount
    old = [word for word in pair.dropped if word.key in earlier.subject]
    new = [word for word in pair.added if word.key in later.subject]
    if earlier.verb == later.verb and not pair.turns:
        is_narrower = bool(new) and earlier.subject < later.subject
        return is_narrower or (any(map(_is_particular, old)) and bool(new))
    is_relative = not keys(new).isdisjoint(words_of("person"))
    return is_relative and not (pair.shared and pair.has_other_amount)


def _is_particular(word: Word) -> bool:
    return is_someone(word) or word.is_number or _is_identifier(word)


def _has_other_answer(query: Claim, pair: Contrast) -> bool:
    """A name for a name, an amount for an amount, or plain words for plain words."""
    old, new = _answers(query, pair)
    if not old or not new:
        return False
    if _shapes(old) & _shapes(new):
        return not (pair.later.pasts and _tells_other_deed(pair))
    if _shapes(old) or _shapes(new) == {"amount"} or _tells_other_deed(pair):
        return False
    return not pair.later.has("many", "conjunction") or pair.earlier.has("many")


def _revises(pair: Contrast, old: Sequence[Word], new: Sequence[Word]) -> bool:
    """Long statements about one person mostly add up, so they need a plainer sign."""
    if pair.is_of_one_name:
        return pair.has_other_amount and "amount" in _shapes(old) & _shapes(new)
    return pair.turns or bool(_shapes(old) & _shapes(new))


def _lacks_shape(pair: Contrast, old: Sequence[Word], new: Sequence[Word]) -> bool:
    """ "Is a ThinkPad" is not answered anew by "is covered in stickers"."""
    is_one_deed = pair.earlier.verb == pair.later.verb != "be"
    is_shaped = bool(old) and all(map(_shape, old))
    return is_shaped and _shapes(old).isdisjoint(_shapes(new)) and not is_one_deed


def _asked(words: Sequence[Word], query: Claim) -> list[Word]:
    unasked = not_in(words, query)
    return [word for word in words if word not in unasked and word.key not in words_of("tool")]


def _answers(query: Claim, pair: Contrast) -> tuple[list[Word], list[Word]]:
    """What each says, beyond its verb, that neither the query nor the other does."""
    old = [word for word in not_in(pair.dropped, query) if word.key != pair.earlier.verb]
    return old, [word for word in not_in(pair.added, query) if word.key != pair.later.verb]


def _shapes(words: Iterable[Word]) -> set[str]:
    return set(filter(None, map(_shape, words)))


def _shape(word: Word) -> str | None:
    if is_time(word) or (word.key[0].isdigit() and not word.key[-1].isalpha()):
        return "amount"
    return "name" if is_name(word) or _is_identifier(word) else None


def _is_identifier(word: Word) -> bool:
    return word.key.isascii() and not word.key.isalpha() and len(word.key) > 1


def _tells_other_deed(pair: Contrast) -> bool:
    later = pair.later
    deeds = {later.verb, *(word.key for word in later.rest[:1] if word.is_passive)}
    return bool(deeds & keys(pair.added) - words_of("scaffolding"))

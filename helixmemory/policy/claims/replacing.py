"""Whether a later claim plainly ends an earlier one, which says nothing else."""

import re
from collections.abc import Sequence
from datetime import timedelta
from itertools import takewhile

from helixmemory.policy.claims.grammar import Word
from helixmemory.policy.claims.lexicon import keys_of, words_of
from helixmemory.policy.claims.reading import SELVES, Claim, is_time, keys

_VERSION = re.compile(r"v?\d{1,3}(?:\.\d+){0,3}")
_BETWEEN_JOBS = timedelta(days=90)
_SLOT_OF_VERB = {"live": "home", "relocat": "home", "move": "home", "employ": "job", "hired": "job"}


def replaces(earlier: Claim, later: Claim) -> bool:
    if not _is_plain(earlier) or earlier.has("conjunction") or not _is_plain(later):
        return False
    if earlier.subject != later.subject or earlier.subject & words_of("pronoun"):
        return False
    if not earlier.subject or earlier.has("negation", "ending") or later.is_additive:
        return False
    if _moves(earlier, later):
        return True
    if earlier.pasts or not _is_in_force(earlier, later):
        return False
    if _ends(earlier, later):
        return True
    if later.has("negation", "conjunction", "ending"):
        return False
    return _switches(earlier, later) or _upgrades(earlier, later) or _refills(earlier, later)


def slot(claim: Claim) -> str | None:
    return _SLOT_OF_VERB.get(claim.verb)


def _is_plain(claim: Claim) -> bool:
    return bool(claim.verb) and not claim.has("hedge", "partial", "before")


def _is_in_force(earlier: Claim, later: Claim) -> bool:
    """Not a plan, nor history from before the earlier claim was made."""
    return all(earlier.day <= span.last and span.first <= later.day for span in later.dates)


def _moves(earlier: Claim, later: Claim) -> bool:
    """A new home or employer."""
    kind = slot(earlier)
    if kind is None or kind != slot(later) or not _is_in_force(earlier, later):
        return False
    if not (_holds(earlier) and _holds(later)) or later.has("negation", "ending", "conjunction"):
        return False
    (old, lost), (new, tail) = _named(earlier), _named(later)
    if not old or not new or keys(old) & keys(new) or not all(map(_is_date, lost)):
        return False
    if tail and not (
        _is_date(tail[0]) or tail[0].mark == "as" or tail[0].key == "from" or later.pasts
    ):
        return False
    if kind == "job":  # a second one is stated just like a first, but seldom much later
        return later.tells_of_change or later.day - earlier.day >= _BETWEEN_JOBS
    return _are_like_places(keys(old), keys(new), later.tells_of_change)


def _holds(claim: Claim) -> bool:
    """One "lives" in the present, and has "moved" in the past."""
    is_state = claim.verb in ("live", "employ")
    return not claim.pasts if is_state else bool(claim.pasts) or not claim.is_english


def _is_date(word: Word) -> bool:
    return word.key.startswith("@date")


def _named(claim: Claim) -> tuple[Sequence[Word], Sequence[Word]]:
    """The name that follows the verb, and what follows the name."""
    rest = claim.rest
    if rest and rest[0].key == "from":
        rest = rest[next((at for at, word in enumerate(rest) if word.mark == "to"), len(rest)) :]
    if not rest or (claim.is_english and rest[0].mark not in ("in", "at", "to")):
        return (), rest
    if not _is_name(rest[0]):
        return (), rest
    length = 1 + len(list(takewhile(lambda word: _is_name(word) and not word.mark, rest[1:])))
    return rest[:length], rest[length:]


def _is_name(word: Word) -> bool:
    is_proper = word.is_name and not word.owns and word.key not in words_of("nationality")
    return is_proper or word.key in words_of("town")


def _are_like_places(old: frozenset[str], new: frozenset[str], has_moved: bool) -> bool:
    """A town may lie in a country, a street in a town, and an unknown place in a city."""
    sizes = map(words_of, ["region", "province", "street"] + ([] if has_moved else ["city"]))
    is_same_size = all(old.isdisjoint(size) == new.isdisjoint(size) for size in sizes)
    return is_same_size and (old | new).isdisjoint(words_of("not_a_place"))


def _ends(earlier: Claim, later: Claim) -> bool:
    """ "No longer", "stopped", "left" an employer, or "sold" a belonging."""
    old = [word for word in earlier.words[earlier.verb_at :] if word.key != "be"]
    new = [
        word
        for word in later.words[len(later.subject) :]
        if word.key != "be" and not _is_date(word)
    ]
    said = keys(new)
    if ("not" in said) != ("anymor" in said) or (
        later.verb in ("stop", "quit") and _is_purpose(later)
    ):
        return False
    if later.verb in keys_of("leave quit resign") and earlier.verb == "employ":
        is_over = bool(later.pasts) or later.verb == "quit"
        return is_over and said - keys_of("leave quit resign job from") == keys(earlier.rest)
    if later.verb == "sell" and later.pasts and earlier.verb in keys_of("have own drive"):
        return said - {"sell"} == keys(earlier.rest)
    ended = [word.key for word in new if word.key not in words_of("ending") and word.key != "not"]
    habit = [word.key for word in old if word.mark != "every"]
    is_over = later.verb != "stop" or bool(later.pasts)
    return later.has("ending") and is_over and ended in (habit, [word.key for word in old])


def _is_purpose(claim: Claim) -> bool:
    """ "Stopped to smoke" is not "stopped smoking"."""
    return bool(claim.rest) and claim.rest[0].mark in ("to", "by", "for")


def _switches(earlier: Claim, later: Claim) -> bool:
    """ "Switched from X to Y", where the earlier claim only says that X is in use."""
    old = _given_up(later)
    if not old or not later.pasts or earlier.verb not in words_of("using"):
        return False
    value = list(takewhile(lambda word: word.mark not in ("for", "as"), earlier.rest))
    scope = [word for word in later.rest if word.mark in ("for", "as", "in", "on", "at")]
    before = takewhile(
        lambda word: word.key != "from", later.rest if later.verb != "replac" else ()
    )
    is_as_wide = keys(word for word in (*scope, *before) if not is_time(word)) <= earlier.keys
    return keys(value) == old and is_as_wide


def _given_up(claim: Claim) -> frozenset[str]:
    rest = claim.rest
    if claim.verb == "replac":
        old = list(takewhile(lambda word: word.mark != "with", rest))
    elif claim.verb in words_of("switching") - {"go"} and "from" in claim.keys:
        rest = rest[[word.key for word in rest].index("from") + 1 :] if "from" in keys(rest) else ()
        old = list(takewhile(lambda word: word.mark != "to", rest))
    else:
        return frozenset()
    return keys(old) if len(old) < len(rest) else frozenset()


def _upgrades(earlier: Claim, later: Claim) -> bool:
    """Another version of the one named thing."""
    old, new = earlier.rest, later.rest
    has_changed = later.verb in keys_of("upgrade downgrade update migrate") or (
        later.verb == "be" and keys(new[:1]) <= keys_of("upgrade downgrade update")
    )
    if has_changed and later.verb == "be":
        new = new[1:]
    if not 2 <= len(old) == len(new) <= 3 or earlier.verb not in keys_of("use run be"):
        return False
    is_stated = bool(later.pasts) if has_changed else later.verb == earlier.verb and not later.pasts
    is_software = old[0].key in words_of("software") or ("." in old[-1].key and old[0].is_name)
    are_versions = all(_VERSION.fullmatch(words[-1].key) for words in (old, new))
    is_same_thing = keys(old[:-1]) == keys(new[:-1]) and old[-1].key != new[-1].key
    return is_stated and is_same_thing and are_versions and (is_software or has_changed)


def _refills(earlier: Claim, later: Claim) -> bool:
    """ "My manager is X" and then "is Y"; or any "is X" and then "changed to Y"."""
    old, new = earlier.rest, later.rest
    if earlier.verb != "be" or not old or not new or earlier.subject <= SELVES:
        return False
    if later.verb == "be" and new[0].key in words_of("change"):
        new = new[1:]
    head = earlier.words[earlier.verb_at - 1]
    is_single = head.key in words_of("single") or "favourit" in earlier.subject
    if not new or not (_is_value(old) and _is_value(new)) or head.is_plural:
        return False
    if keys(old) <= keys(new) or keys(new) <= keys(old) or _shape(old) != _shape(new):
        return False
    if new[0].mark == "to" and later.pasts and later.has("change"):
        return _shape(old) == "amount" or is_single
    is_stated = later.verb == "be" and not later.pasts and old[0].mark == new[0].mark
    if _shape(old) == "amount":
        return is_stated and (is_single or (later.is_fresh and _units(old) == _units(new)))
    is_taste = "favourit" in earlier.subject and len(old) == len(new) == 1 and later.is_fresh
    return is_stated and is_single and not old[0].mark and (_shape(old) == "name" or is_taste)


def _is_value(words: Sequence[Word]) -> bool:
    return len(words) <= 4 and not any(word.mark not in ("", "every") for word in words[1:])


def _shape(value: Sequence[Word]) -> str:
    if value[0].is_number or is_time(value[0]):
        return "amount"
    return "name" if all(map(_is_name, value)) else "other"


def _units(value: Sequence[Word]) -> frozenset[str]:
    return keys(word for word in value if not word.is_number)

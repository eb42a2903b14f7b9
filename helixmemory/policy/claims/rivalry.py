"""Whether a later claim may be a change to an earlier one.

Rivals both stay, so it is enough that they are about one thing and that nothing sets them apart.
"""

import re

from helixmemory.policy.claims.contrast import Contrast
from helixmemory.policy.claims.lexicon import keys_of, words_of
from helixmemory.policy.claims.reading import SELVES, Claim, is_someone, keys

_CODE = re.compile(r"(?=.*\d.*\d)(?=.*[A-Za-z])(?!.*\d(?:s|th)$)[\w-]{4,}")
_MOST_WORDS = 24
MOST_WORDS_OF_STATE = 7
_MOST_NEW_WORDS = 4
_HISTORY = 366  # days
_ALIKE = 0.56  # the cosine that makes rivals with no other sign
_EACH_SIGN = 0.13
_UNMEASURED = 0.31  # stands in for a missing cosine, so that two signs are needed


def are_rivals(earlier: Claim, later: Claim, cosine: float | None) -> bool:
    if max(len(earlier.words), len(later.words)) > _MOST_WORDS or not may_be_news(earlier, later):
        return False
    if len(earlier.words) == len(later.words) == 1:  # two bare labels
        return False
    if _is_handover(earlier, later):
        return True
    pair = Contrast(earlier, later)
    if not (_is_state(pair) or _is_revision(pair)) or are_of_two(pair) or add_up(pair):
        return False
    if not (pair.is_on_point or pair.turns or pair.has_other_value):  # a subject proves nothing
        return False
    return (cosine or _UNMEASURED) >= _ALIKE - _EACH_SIGN * _signs(pair)


def may_be_news(earlier: Claim, later: Claim) -> bool:
    """Not an addition, a wish, a question or a reminiscence."""
    added = later.keys - earlier.keys
    if later.is_additive or "?" in earlier.keys or added & keys_of("? if formerly"):
        return False
    is_wish = added & keys_of("maybe might want plan consider") and not earlier.has("wish")
    if is_wish and not later.is_fresh:
        return False
    is_old = any((earlier.day - span.last).days > _HISTORY for span in later.dates)
    if is_old and later.pasts:
        return False
    is_passive = bool(later.rest) and later.rest[0].is_passive
    is_recollection = later.verb in keys_of("live employ use be") and not is_passive
    are_events = earlier.pasts and earlier.verb == later.verb
    is_over = are_events or (is_recollection and not earlier.pasts)
    return not later.pasts or later.tells_of_change or not is_over


def _is_handover(earlier: Claim, later: Claim) -> bool:
    """Someone else has the one role."""
    if earlier.subject == later.subject or not (earlier.has("role") and later.has("role")):
        return False
    old, new = (claim.keys - claim.subject - {"be"} for claim in (earlier, later))
    if not old or any(word.is_number for word in later.words[: later.verb_at]):
        return False
    return (old - words_of("role") or old) <= new if later.tells_of_change else old == new


def are_of_two(pair: Contrast) -> bool:
    """Of two people, or of two things in one frame: "the red box is" and "the blue box is"."""
    earlier, later = pair.earlier, pair.later
    if differ_by_code(pair):
        return True
    if not (earlier.verb and later.verb):
        return bool((earlier.keys ^ later.keys) & words_of("person")) or _are_labels(earlier, later)
    relatives = (later.subject - earlier.subject) & words_of("person")
    if relatives and any(word.owns for word in later.words[: later.verb_at]):
        return earlier.verb not in keys_of("have own") or not relatives <= earlier.keys
    old = [word for word in pair.dropped if word.key in earlier.subject]
    new = [word for word in pair.added if word.key in later.subject]
    if old and new and (earlier.subject & later.subject) - SELVES:  # "locker 14", "locker room"
        return True
    if earlier.verb == later.verb and ((old and new) or earlier.verb != "be"):
        return bool(old or new)
    is_other_person = any(map(is_someone, (*old, *new)))
    if is_other_person and pair.turns and not old:  # "the vet cut the dog's food"
        return not earlier.subject - SELVES
    return is_other_person and not (pair.shared and pair.has_other_value)


def differ_by_code(pair: Contrast) -> bool:
    old, new = _codes(pair.earlier), _codes(pair.later)
    return bool(old and new - old) and not pair.later.tells_of_change


def _codes(claim: Claim) -> frozenset[str]:
    """Those that tell which thing is meant, as in "order A-1043". After "is", one is a value."""
    valued = claim.rest[:1] if claim.verb in ("be", "use", "name") else ()
    return keys(w for w in claim.words if w not in valued and _CODE.fullmatch(w.key))


def _are_labels(earlier: Claim, later: Claim) -> bool:
    """ "Note 2" is no change to "Note 1"."""
    first = next((word for word in earlier.words if word.key not in later.keys), None)
    return bool(first and first.is_number and first.is_joined and earlier.is_english)


def add_up(pair: Contrast) -> bool:
    """One may like many things, and have many friends; "my friend" has but one school."""
    if pair.turns or (pair.shared and pair.has_other_amount):
        return False
    is_elaborated = not pair.dropped and pair.earlier.verb == pair.later.verb
    return is_elaborated or bool(_multiples(pair.earlier) & _multiples(pair.later))


def _multiples(claim: Claim) -> frozenset[str]:
    names_one = claim.verb in ("be", "name") and all(word.is_name for word in claim.rest)
    told = claim.keys if names_one or not claim.verb else claim.keys - claim.subject
    is_goal = claim.verb == "want" and not claim.words[claim.verb_at].raw  # "my goal is"
    return frozenset() if is_goal else told & words_of("many")


def _is_state(pair: Contrast) -> bool:
    """What may change is briefly said, and in the present. A story stays true."""
    is_brief = len(pair.added) <= _MOST_NEW_WORDS + pair.later.tells_of_change
    return is_brief and len(pair.earlier.words) <= MOST_WORDS_OF_STATE and not pair.earlier.pasts


def _is_revision(pair: Contrast) -> bool:
    """The later goes over much of the same ground, with a difference."""
    differing = max(len(pair.dropped), len(pair.added))
    is_covered = differing <= min(_MOST_NEW_WORDS, len(pair.shared) + 1)
    return is_covered and (pair.turns or pair.has_other_value)


def _signs(pair: Contrast) -> int:
    """How much speaks for a change. A name in common makes vectors alike, whatever is said."""
    has_other_value = pair.has_other_value
    signs = bool(pair.shared) + pair.turns + has_other_value
    if pair.is_of_one_name:
        signs += 1 if has_other_value else -1
    return signs + 3 * pair.shares_topic

"""Whether two statements say the same, or the later one replaces the earlier."""

from datetime import date
from enum import Enum

from helixmemory.language.wording import wording
from helixmemory.policy.claims import answering, rivalry
from helixmemory.policy.claims.contrast import Contrast
from helixmemory.policy.claims.lexicon import words_of
from helixmemory.policy.claims.reading import SELVES, Claim, is_someone, is_time, read, read_undated
from helixmemory.policy.claims.replacing import replaces, slot
from helixmemory.policy.claims.sameness import are_same

__all__ = [
    "LONGEST",
    "Claim",
    "Verdict",
    "answers_anew",
    "asks_for_earlier",
    "cues",
    "judge",
    "read_claim",
    "share_only_a_person",
]

LONGEST = 500  # characters; a longer text is a document, not a claim
_MOST_WORDS_WITH_SLOT = 16
_MOST_NAMES = 2


class Verdict(Enum):
    SAME = "same"
    REPLACES = "replaces"  # both plainly fill one single-valued slot
    RIVALS = "rivals"  # it may be a change: both stay, and the later ranks first


def read_claim(text: str, day: date, names: tuple[str, ...] = ()) -> Claim | None:
    """`day` is when it was said, and `names` are the user's own. `None` if it is not one claim."""
    if len(text) > LONGEST:
        return None
    claim = read(text, day, names)
    return claim if claim.words else None


def cues(text: str) -> frozenset[str]:
    """Memories that share a cue are compared, however far apart their vectors are."""
    if len(text) > LONGEST:
        return frozenset()
    claim = read_undated(text)
    told = {word.key for word in claim.words if not is_time(word)} - {"be", "have"}
    found = {"=" + (" ".join(sorted(told)) or wording(text))}
    if claim.words and len(claim.words) <= _MOST_WORDS_WITH_SLOT:
        found.update(_slot_cues(claim))
    return frozenset(found)


def judge(earlier: Claim, later: Claim, cosine: float | None) -> Verdict | None:
    """`cosine` is `None` where no model can read both."""
    if are_same(earlier, later, cosine):
        return Verdict.SAME
    if replaces(earlier, later):
        return Verdict.REPLACES
    return Verdict.RIVALS if rivalry.are_rivals(earlier, later, cosine) else None


def asks_for_earlier(query: str, earlier: str, later: str) -> bool:
    """Of two rivals: whether the query is plainly after the earlier one."""
    pair = _contrast(earlier, later)
    return pair is not None and answering.asks_for_earlier(_undated(query), pair)


def answers_anew(query: str, earlier: str, later: str, *, is_close: bool) -> bool:
    """Of two statements that both match the query well: whether the later has another answer."""
    asked = _undated(query)
    if not answering.may_be_outdated(asked, _undated(earlier)):
        return False
    pair = _contrast(earlier, later)
    return pair is not None and answering.answers_anew(asked, pair, is_close)


def share_only_a_person(earlier: str, later: str) -> bool:
    """As "Ana is allergic to mango" and "Ana likes green tea" do."""
    if (pair := _contrast(earlier, later)) is None:
        return True
    shares_more = any(not is_someone(word) for word in pair.shared)
    return not (shares_more or pair.shares_topic or pair.has_other_value)


def _contrast(*texts: str) -> Contrast | None:
    earlier, later = map(_undated, texts)
    return Contrast(earlier, later) if earlier.words and later.words else None


def _undated(text: str) -> Claim:
    return read_undated(text[:LONGEST])


def _slot_cues(claim: Claim) -> list[str]:
    opening = " ".join(word.key for word in claim.words[:2] if not word.is_number)
    if not claim.verb:
        return [opening, f"{claim.words[0].key}…{claim.words[-1].key}"]
    subject = " ".join(sorted(claim.subject))
    if kind := slot(claim):
        about = [kind]
    elif claim.subject <= SELVES:  # too much is said of "I" for that alone to be a cue
        told = (word.key for word in claim.words[claim.verb_at :])
        skipped = words_of("ending", "negation")
        about = [next((key for key in told if key not in skipped and key != "be"), "")]
        about += sorted(claim.topics)[:1]
    else:
        about = [""]
    names = [word.key for word in claim.rest if word.is_name][:_MOST_NAMES]
    found = [f"{subject}:{each}" for each in (*about, *names)]
    if claim.has("role"):  # which may pass to another subject
        found.append(" ".join(sorted(claim.keys - claim.subject)))
    return found if claim.is_english else [*found, opening]

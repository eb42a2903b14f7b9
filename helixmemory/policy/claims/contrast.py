"""What two claims share, and in what the later one differs."""

from collections.abc import Iterable, Sequence

from helixmemory.policy.claims.grammar import Word
from helixmemory.policy.claims.lexicon import keys_of, lexicon, words_of
from helixmemory.policy.claims.reading import Claim, is_name, is_time, keys


class Contrast:
    def __init__(self, earlier: Claim, later: Claim) -> None:
        self.earlier = earlier
        self.later = later
        self.dropped = not_in(earlier.words, later)
        self.added = not_in(later.words, earlier)
        first = earlier.words[0]
        self.is_of_one_name = is_name(first) and first.key in later.subject and bool(earlier.rest)
        self.shared = [
            word
            for word in _telling(earlier.words[self.is_of_one_name :])
            if word not in self.dropped and not is_time(word)
        ]

    @property
    def shares_topic(self) -> bool:
        return not self.earlier.topics.isdisjoint(self.later.topics)

    @property
    def adds_to_topic(self) -> bool:
        """By a word of its own, as "vegetarian" does to "meat"."""
        return not self.earlier.topics.isdisjoint(lexicon().topics(keys(self.added)))

    @property
    def is_on_point(self) -> bool:
        """They have more in common than a subject."""
        return bool(keys(self.shared) - self.earlier.subject) or self.shares_topic

    @property
    def turns(self) -> bool:
        """The later tells of a change, denies the earlier, or says what came of it."""
        earlier, later = self.earlier, self.later
        is_denial = _is_negative(earlier) != _is_negative(later) and (
            self.is_on_point or _is_negative(later)
        )
        is_outcome = (
            bool(self.shared and later.pasts and earlier.verb == "be") and not earlier.pasts
        )
        return later.tells_of_change or is_denial or is_outcome

    @property
    def has_other_amount(self) -> bool:
        old, new = _amounts(self.earlier), _amounts(self.later)
        return bool(old and new) and old != new

    @property
    def has_other_value(self) -> bool:
        has_other_name = any(map(is_name, self.dropped)) and any(map(is_name, self.added))
        is_one_frame = len(self.dropped) <= 2 <= len(self.shared) and not self.earlier.is_english
        return has_other_name or is_one_frame or self.has_other_amount


def not_in(words: Sequence[Word], claim: Claim) -> list[Word]:
    """Those that tell something, and that the claim has in no form."""
    has_relative, free = lexicon().has_relative, claim.keys - keys(words)
    return [
        word
        for word in _telling(words)
        if word.key not in claim.keys and (word.is_name or not has_relative(word.key, free))
    ]


def _telling(words: Iterable[Word]) -> list[Word]:
    idle = words_of("idle", "negation")
    return [word for word in words if word.key not in idle]


def _is_negative(claim: Claim) -> bool:
    return claim.has("negation") != bool(claim.keys & keys_of("dislike avoid"))


def _amounts(claim: Claim) -> frozenset[str]:
    return keys(word for word in claim.words if word.is_number or is_time(word))

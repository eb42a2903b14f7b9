"""Asks the judge about pairs of statements, and adds the exact comparison of their values."""

from collections.abc import Sequence
from functools import partial
from itertools import islice

import regex

from helixmemory.index.days import local_date
from helixmemory.inference.judge import Chances, Judge
from helixmemory.inference.lazy import LazyModel
from helixmemory.language.sentences import sentences
from helixmemory.language.terms import terms
from helixmemory.language.values import Values, is_swapped, values_in
from helixmemory.language.wording import wording
from helixmemory.ledger.users import Head
from helixmemory.policy.verdicts import Comparison
from helixmemory.types.memory import Memory

_MOST_SENTENCES = 3
_UNREAD = 0.1
# It has had fewer examples of these, so it ends too readily and links too seldom. In log-odds.
_LESS_KNOWN, _LESS_SURE = regex.compile(r"[\p{Han}\p{Devanagari}]"), 0.9
_NAME = regex.compile(r"\b\p{Lu}\w*(?: \p{Lu}\w*)*")


def compare(
    judge: LazyModel[Judge] | None, head: Head, pairs: Sequence[tuple[Memory, Memory]]
) -> list[Comparison]:
    """Each pair in either order. Raises `ModelUnavailableError`."""
    ordered = [sorted(pair, key=lambda m: (m.valid_from, m.created_at)) for pair in pairs]
    values = [(_values(earlier, head), _values(later, head)) for earlier, later in ordered]
    readings = [
        [] if _is_repeat(*pair) else _readings(*_as_one_user(old.content, new.content, head.names))
        for (old, new), pair in zip(ordered, values, strict=True)
    ]
    asked = [texts for each in readings for texts in each]
    judged = iter(judge.use(lambda model: model.judge(asked)) if judge and asked else ())
    return [
        _combined(list(islice(judged, len(texts))), *pair) if texts else Comparison(1, 0, 0, *pair)
        for texts, pair in zip(readings, values, strict=True)
    ]


def _is_repeat(earlier: Values, later: Values) -> bool:
    return wording(earlier.text) == wording(later.text) and not is_swapped(earlier, later)


def _as_one_user(earlier: str, later: str, names: Sequence[str]) -> tuple[str, str]:
    """The judge knows that "I" is the user, but not the user's name."""
    if not (own := {name for name in names if (name in earlier) != (name in later)}):
        return earlier, later
    renamed = partial(_NAME.sub, lambda name: "the user" if name[0] in own else name[0])
    return renamed(earlier), renamed(later)


def _readings(earlier: str, later: str) -> list[tuple[str, str]]:
    """The two texts, and then the earlier one's sentences, since just one of those may change."""
    parts = sentences(earlier)
    if len(parts) > _MOST_SENTENCES:
        words = {term.text for term in terms(later) if not term.is_stop}
        parts.sort(key=lambda part: -len(words.intersection(term.text for term in terms(part))))
    apart = parts[:_MOST_SENTENCES] if len(parts) > 1 else []
    return [(each, later) for each in (earlier, *apart)]


def _combined(chances: Sequence[Chances], earlier: Values, later: Values) -> Comparison:
    """From the chances for the two texts, and for each sentence that was read apart."""
    if not chances or chances[0].unread > _UNREAD:  # the judge is off, or would be guessing
        return Comparison(0, 0, 0, earlier, later)
    is_all_read = len(sentences(earlier.text)) <= _MOST_SENTENCES
    changed = min(each.changed for each in chances) * is_all_read
    touched = max(each.changed + each.partly for each in chances)
    found = Comparison(chances[0].same, changed, touched, earlier, later)
    if _LESS_KNOWN.search(earlier.text):
        return found.given(same=0, changed=-_LESS_SURE, touched=_LESS_SURE)
    return found


def _values(memory: Memory, head: Head) -> Values:
    return values_in(memory.content, local_date(memory.moment, head.zone))

"""Which memories may be merged or superseded at all, whatever their words say."""

from datetime import timedelta

from helixmemory.policy import trust
from helixmemory.policy.verdicts import LONGEST
from helixmemory.types.memory import Kind, Memory, Source

_CLOCK_SKEW = timedelta(hours=1)


def is_statement(memory: Memory) -> bool:
    """An episode is an event, and a key or a form has its own rules."""
    return memory.kind is not Kind.EPISODE and memory.key is None and memory.form is None


def is_judged(memory: Memory) -> bool:
    return is_statement(memory) and len(memory.content) <= LONGEST


def may_absorb(kept: Memory, repeat: Memory) -> bool:
    """Whether `kept` can stand for both, with nothing lost."""
    is_same_occasion = repeat.occurred_at in (None, kept.occurred_at)
    shared = kept.metadata.keys() & repeat.metadata.keys()
    return (
        kept.audience == repeat.audience
        and kept.superseded_at is None
        and is_same_occasion
        and (kept.speaker, kept.expires_at) == (repeat.speaker, repeat.expires_at)
        and all(kept.metadata[name] == repeat.metadata[name] for name in shared)
        and set(kept.derived_from) <= set(repeat.derived_from)  # or it could go before the repeat
        # A guess that turns out true is news, and a guess adds nothing to a fact.
        and (kept.kind is Kind.ASSUMPTION) <= (repeat.kind is Kind.ASSUMPTION)
    )


def absorbed(kept: Memory, repeat: Memory) -> Memory:
    """`kept`, with whatever else came with the repeat."""
    return kept.model_copy(
        update={
            "source": trust.most_trusted(kept.source, repeat.source),
            "title": kept.title or repeat.title,
            "importance": max(kept.importance, repeat.importance),
            "emotion": repeat.emotion or kept.emotion,
            "pinned": kept.pinned or repeat.pinned,
            "lasting": kept.lasting or repeat.lasting,
            "resolved": kept.resolved if repeat.resolved is None else repeat.resolved,
            "tags": list(dict.fromkeys([*kept.tags, *repeat.tags])),
            "paths": list(dict.fromkeys([*kept.paths, *repeat.paths])),
            "metadata": kept.metadata | repeat.metadata,
        }
    )


def may_outrank(later: Memory, earlier: Memory) -> bool:
    is_of_unknown_age = later.source is Source.IMPORT and later.occurred_at is None
    is_elsewhere = later.paths and earlier.paths and set(later.paths).isdisjoint(earlier.paths)
    return (
        later.audience == earlier.audience
        and not is_elsewhere
        and not is_of_unknown_age
        and later.speaker == earlier.speaker
        and trust.may_overrule(later.source, earlier.source)
    )


def may_supersede(later: Memory, earlier: Memory) -> bool:
    """Unasked. What is pinned or vital ends only when someone says so."""
    is_guess = later.kind is Kind.ASSUMPTION and earlier.kind is not Kind.ASSUMPTION
    is_kept = earlier.pinned or earlier.lasting or is_guess
    return may_outrank(later, earlier) and not is_kept and _covers(later, earlier)


def _covers(later: Memory, earlier: Memory) -> bool:
    """Not if the earlier still holds in other files, until the later begins, or once it expires."""
    is_narrower = later.paths and not (earlier.paths and set(earlier.paths) <= set(later.paths))
    is_to_come = max(later.moment, earlier.moment) > later.created_at + _CLOCK_SKEW
    is_briefer = later.expires_at and not (
        earlier.expires_at and earlier.expires_at <= later.expires_at
    )
    return not (is_narrower or is_to_come or is_briefer)


def may_cite(derived: Memory, source: Memory) -> bool:
    """Whoever can see the derived memory must be able to see its source."""
    return (
        source.project in (None, derived.project)
        and source.private_to in (None, derived.private_to)
        and set(derived.shared_with) <= set(source.shared_with)
    )

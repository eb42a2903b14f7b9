"""Acts on a verdict about two memories that are both stored."""

from helixmemory.ledger.changing import demoting, restating
from helixmemory.ledger.changing.adding import Relation
from helixmemory.ledger.changing.change import Change
from helixmemory.policy.verdicts import Verdict
from helixmemory.types.lifecycle import Event
from helixmemory.types.memory import Memory


def settle(
    change: Change, memory: Memory, relation: Relation, analyse: restating.Analyse
) -> Event | None:
    """Nothing is done if either has been reworded or deleted since it was judged."""
    one, other = change.find(memory.id), change.find(relation.other.id)
    if not one or not other:
        return None
    if (one.memory.content, other.memory.content) != (memory.content, relation.other.content):
        return None
    if relation.verdict is not Verdict.MERGE:
        return demoting.act_on(change, one, other, relation.verdict)
    kept, twin = sorted((one, other), key=lambda each: (bool(each.memory.derived_from), each.row))
    return restating.merge(change, kept, twin, analyse)

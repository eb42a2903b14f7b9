"""Judges the statements that were queued: bulk writes, and what must be judged again."""

import logging
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import groupby

from helixmemory.errors import HelixMemoryError, ModelUnavailableError
from helixmemory.index import analyse
from helixmemory.ledger import unjudged
from helixmemory.ledger.changing.adding import Relation
from helixmemory.ledger.changing.settling import settle
from helixmemory.ledger.ledger import Ledger
from helixmemory.ledger.unjudged import Entry, Task
from helixmemory.policy.eligibility import is_judged
from helixmemory.policy.verdicts import Verdict
from helixmemory.writing.comparing import Comparer

logger = logging.getLogger(__name__)

_FOREVER = datetime.max.replace(tzinfo=UTC)


def catch_up(ledger: Ledger, comparer: Callable[[str], Comparer], entries: Sequence[Entry]) -> int:
    """Blocks, and gives the number done. The rest stay queued while the judge cannot be had."""
    done = 0
    for user_id, own in groupby(entries, key=lambda entry: entry.memory.user_id):
        try:
            judged = _judged(comparer(user_id), list(own))
        except ModelUnavailableError:
            break
        analysed = partial(analyse, zone=ledger.users.head(user_id).zone)
        with ledger.writes.change(user_id) as change:
            for entry, relations in judged:
                found = change.find(entry.memory.id)
                if found and found.memory.content == entry.memory.content:  # or it is due again
                    for relation in relations:
                        settle(change, entry.memory, relation, analysed)
                    unjudged.dequeue(change.connection, entry)
        done += len(judged)
    return done


def _judged(comparer: Comparer, entries: Sequence[Entry]) -> list[tuple[Entry, list[Relation]]]:
    judged = []
    for entry in entries:
        try:
            judged.append((entry, _relations(comparer, entry)))
        except HelixMemoryError:
            raise
        except Exception as error:  # one odd text must not hold up every user's queue
            logger.warning("A statement could not be judged: %s", type(error).__name__)
            judged.append((entry, []))
    return judged


def _relations(comparer: Comparer, entry: Entry) -> list[Relation]:
    task, row, memory = entry
    # One that has been superseded since may still have ended another in its time.
    if not is_judged(memory) or (memory.superseded_at or _FOREVER) <= memory.valid_from:
        return []
    neighbours = comparer.neighbours(memory, before_row=None if task is Task.AGAIN else row)
    found = comparer.relations(memory, neighbours)
    merges = [each for each in found if each.verdict is Verdict.MERGE]
    changes = [each for each in found if each not in merges]
    return changes + merges if task is Task.NEW else changes

"""Stores a memory's next version, and keeps all that hangs on it true."""

from typing import NamedTuple

from sqlalchemy import select

from helixmemory.errors import ConflictError, InvalidInputError
from helixmemory.i18n import Message
from helixmemory.ledger import unjudged
from helixmemory.ledger.changing import citing, demoting, destroying, keys, twins, withdrawing
from helixmemory.ledger.changing.adding import Written
from helixmemory.ledger.changing.change import Change
from helixmemory.ledger.indexing.encodings import replace_encoding
from helixmemory.ledger.reading import queries
from helixmemory.ledger.records import Encoding
from helixmemory.ledger.rows import ENDING, Stored
from helixmemory.ledger.schema import citations
from helixmemory.policy.eligibility import is_judged, may_cite
from helixmemory.types.memory import Memory


class Revised(NamedTuple):
    written: Written
    queued: list[int]  # the rows that are to be judged again


def revise(change: Change, found: Stored, new: Memory, encoding: Encoding) -> Revised:
    old = found.memory
    if (new.content, new.audience) != (old.content, old.audience):  # so it is no duplicate now
        freed = twins.release(change, found).memory
        new = new.model_copy(update={name: getattr(freed, name) for name in ENDING})
    changes_scope = new.key is not None and new.private != old.private
    if changes_scope and new.superseded_at is None and keys.current_holder(change.connection, new):
        raise ConflictError(Message("error_key_taken", key=new.key))
    for source in queries.by_id(change.connection, old.user_id, new.derived_from).values():
        if not may_cite(new, source.memory):
            raise InvalidInputError(Message("error_source_narrower", id=source.memory.id))
    change.save_version(found.row, [old], new)
    change.touch(Stored(found.row, new), clock=change.active_days)
    replace_encoding(change.connection, found.row, encoding)
    if new.valid_from != old.valid_from:
        if new.key is not None:
            keys.move(change, new)
        demoting.follow_new_date(change, old, new)
    rejudged = _judge_again(change, found, new)
    _drop_outdated_derivations(change, found, new)
    if new.source != old.source:
        citing.pass_trust_on(change, Stored(found.row, new))
    return Revised(Written(new, change.engines(new)), rejudged)


def _judge_again(change: Change, old: Stored, new: Memory) -> list[int]:
    is_reworded = new.content != old.memory.content
    rows = withdrawing.withdraw_caused_by(change, [old.row]) if is_reworded else []
    if is_judged(new) and (is_reworded or new.valid_from != old.memory.valid_from):
        unjudged.enqueue(change.connection, [(old.row, unjudged.Task.AGAIN)])
        rows.append(old.row)
    return rows


def _drop_outdated_derivations(change: Change, old: Stored, new: Memory) -> None:
    if new.content != old.memory.content:
        destroying.destroy(change, citing.descendants(change.connection, [old.row]))
    elif new.audience != old.memory.audience:
        rows = select(citations.c.derived).where(citations.c.row == old.row)
        derived = map(change.at_row, change.connection.scalars(rows).all())
        too_public = [row for row, memory in derived if not may_cite(memory, new)]
        withdrawing.withdraw_caused_by(change, too_public)
        destroying.destroy(change, too_public)

"""Ending a memory, or linking it to a possible update. Each is recorded, and can be undone."""

from datetime import datetime

from helixmemory.errors import ConflictError, InvalidInputError
from helixmemory.i18n import Message
from helixmemory.ledger.changing import events
from helixmemory.ledger.changing.change import Change
from helixmemory.ledger.rows import DEMOTION, HINT, PARTLY, Stored
from helixmemory.policy.eligibility import may_outrank, may_supersede
from helixmemory.policy.forms import check_removal
from helixmemory.policy.verdicts import Verdict
from helixmemory.types.lifecycle import Action, Event
from helixmemory.types.memory import Memory


def ended(memory: Memory, at: datetime, by: str | None, learned: datetime) -> Memory:
    retired_at = memory.retired_at or learned
    return memory.model_copy(
        update={"superseded_at": at, "superseded_by": by, "retired_at": retired_at}
    )


def demote(change: Change, old: Stored, new: Memory, action: Action, reason: str) -> Event:
    """`new` is the same version with other `DEMOTION` fields."""
    if action == "outranked":
        change.touch(old, outranked_by=new.outranked_by)
    else:
        change.save(Stored(old.row, new))
    other_id = new.outranked_by if action == "outranked" else new.superseded_by
    before = old.memory.model_dump(mode="json", include=set(DEMOTION))
    return events.record(change, old, action, reason, other_id, before)


def link(change: Change, old: Stored, new: Memory, reason: str) -> Event | None:
    """Someone says that `new` replaces `old`. `None` if it had ended by then."""
    memory = old.memory
    check_removal(memory)
    if memory.audience != new.audience:
        raise InvalidInputError(Message("error_other_audience", id=memory.id))
    if memory.id == new.id or new.valid_from < memory.valid_from or _closes_circle(memory, new):
        raise ConflictError(Message("error_not_newer", id=memory.id))
    if memory.superseded_at is not None and memory.superseded_at <= new.valid_from:
        return None
    return demote(change, old, _replaced(change, memory, new), "superseded", reason)


def act_on(change: Change, one: Stored, other: Stored, verdict: Verdict) -> Event | None:
    """For a verdict that they disagree."""
    reasons = {Verdict.SUPERSEDE: "slot", Verdict.AMEND: PARTLY, Verdict.HINT: HINT}
    return settle(change, one, other, reasons.get(verdict))


def settle(change: Change, one: Stored, other: Stored, reason: str | None) -> Event | None:
    """For two memories that disagree. With no `reason` to be sure of it, both stay."""
    earlier, later = sorted((one, other), key=lambda entry: (entry.memory.valid_from, entry.row))
    old, new = earlier.memory, later.memory
    has_ended_before = old.valid_until is not None and old.valid_until <= new.valid_from
    if has_ended_before or _never_held(new) or one.row == other.row:
        return None
    is_confirmed = change.last_said(earlier) > change.last_said(later)
    if reason == HINT:  # too weak to displace another link, or to cast doubt on an allergy
        is_spared = is_confirmed or old.outranked_by or old.lasting
        return None if is_spared else _outrank(change, earlier, later, HINT)
    if is_confirmed:
        return _outrank(change, later, earlier, "confirmed")
    if not reason or reason == PARTLY or not may_supersede(new, old):
        return _outrank(change, earlier, later, reason or "unclear")
    if events.was_undone(change, earlier, later):
        return None
    return demote(change, earlier, _replaced(change, old, new), "superseded", reason)


def follow_new_date(change: Change, old: Memory, moved: Memory) -> None:
    """What it superseded ends on its new date. What it outranked is for consolidation to judge."""
    caused = events.caused_by(change, moved.id, "superseded", "outranked")
    for entry in map(change.at_row, sorted({event.row for event in caused})):
        row, memory = entry
        if (memory.superseded_by, memory.superseded_at) == (moved.id, old.valid_from):
            if moved.valid_from < memory.valid_from:
                raise ConflictError(Message("error_not_newer", id=memory.id))
            change.save(Stored(row, _replaced(change, memory, moved)))
        if memory.outranked_by == moved.id:
            change.touch(entry, outranked_by=None)


def _outrank(change: Change, loser: Stored, winner: Stored, reason: str) -> Event | None:
    old, new = loser.memory, winner.memory
    if old.superseded_at or not _is_current(change, new) or not may_outrank(new, old):
        return None
    if new.outranked_by == old.id:
        change.touch(winner, outranked_by=None)
    if _is_behind_as_new(change, loser, winner) or events.was_undone(change, loser, winner):
        return None
    outranked = old.model_copy(update={"outranked_by": new.id})
    return demote(change, loser, outranked, "outranked", reason)


def _is_behind_as_new(change: Change, old: Stored, new: Stored) -> bool:
    rival = change.find(old.memory.outranked_by) if old.memory.outranked_by else None
    if rival is None or not _is_current(change, rival.memory):
        return False
    is_hint = any(link.reason == HINT for link in events.befallen(change, old, "outranked")[-1:])
    return not is_hint and change.last_said(rival) >= change.last_said(new)


def _replaced(change: Change, old: Memory, new: Memory) -> Memory:
    return ended(old, new.valid_from, new.id, change.now)


def _is_current(change: Change, memory: Memory) -> bool:
    return not memory.superseded_at and (memory.expires_at or change.now) >= change.now


def _never_held(memory: Memory) -> bool:
    return memory.valid_until is not None and memory.valid_until <= memory.valid_from


def _closes_circle(old: Memory, new: Memory) -> bool:
    """Ending a current memory for one that was merged or replaced at once could leave neither."""
    return old.superseded_at is None and new.superseded_by is not None and _never_held(new)

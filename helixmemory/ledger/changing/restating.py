"""A memory that is said again grows stronger, and keeps the other wording in its history."""

from collections.abc import Callable
from datetime import datetime

from sqlalchemy import case, exists, select, update

from helixmemory.ledger.changing import citing, demoting, events
from helixmemory.ledger.changing.change import Change
from helixmemory.ledger.reading import queries
from helixmemory.ledger.records import to_micros
from helixmemory.ledger.rows import Stored, digest
from helixmemory.ledger.schema import encodings, given, memories
from helixmemory.policy import trust
from helixmemory.policy.eligibility import absorbed, may_absorb
from helixmemory.types.lifecycle import Event
from helixmemory.types.memory import Memory, Source

#: Gives what the index needs of a memory, but for its vectors.
Analyse = Callable[[Memory], bytes]


def conversation_key(user_id: str, session_id: str) -> bytes:
    return digest(user_id, session_id)


def reinforce(change: Change, entry: Stored, **also: object) -> None:
    count = memories.c.reinforcements + 1
    change.touch(entry, reinforcements=count, clock=change.active_days, **also)


def confirm(change: Change, kept: Stored, repeat: Memory) -> None:
    """Reinforces, unless the repeat is only what we told the writer, or an import run again."""
    if repeat.source is Source.IMPORT or _is_echo(change, kept, repeat):
        return
    if trust.may_overrule(repeat.source, kept.memory.source):
        confirm_at(change, kept, repeat.valid_from)
    else:
        reinforce(change, kept)


def confirm_at(change: Change, entry: Stored, when: datetime) -> None:
    """It was said to be true then, so nothing from before displaces it."""
    known, said = memories.c.confirmed_at, to_micros(when)
    reinforce(change, entry, confirmed_at=case((known > said, known), else_=said))


def restate(change: Change, kept: Stored, repeat: Memory, analyse: Analyse) -> Memory:
    """For a write that is not stored, since `kept` says the same."""
    if _is_echo(change, kept, repeat):
        return kept.memory
    new, version = _absorb(change, kept, repeat, analyse)
    if version:
        events.record(change, kept, "restated", "restatement", before={"version": version})
    return new


def merge(change: Change, kept: Stored, twin: Stored, analyse: Analyse) -> Event | None:
    """For two that are both stored. The twin stays, as a memory that never held by itself."""
    memory = twin.memory
    if memory.superseded_at or not may_absorb(kept.memory, memory):
        return None
    if events.was_undone(change, kept, twin):
        return None
    if not memory.derived_from:
        _absorb(change, kept, memory, analyse)
    ended = demoting.ended(memory, memory.valid_from, kept.memory.id, change.now)
    return demoting.demote(change, twin, ended, "merged", "restatement")


def _absorb(
    change: Change, kept: Stored, repeat: Memory, analyse: Analyse
) -> tuple[Memory, int | None]:
    """A new wording becomes a version, followed by one with the first wording. Gives its number."""
    row, old = kept
    new, now = absorbed(old, repeat), max(change.now, old.updated_at)
    wordings = {each.content for each in (old, *queries.earlier_versions(change.connection, row))}
    earlier = [old]
    if repeat.content not in wordings:
        inherited = {"id": old.id, "version": old.version + 1, "updated_at": now}
        earlier.append(repeat.model_copy(update=inherited))
    if new != old or len(earlier) > 1:
        new = new.model_copy(update={"version": old.version + len(earlier), "updated_at": now})
        change.save_version(row, earlier, new)
        citing.inherit_trust(change, Stored(row, new))
        labelled = update(encodings).where(encodings.c.row == row)
        change.connection.execute(labelled.values(features=analyse(new)))
    confirm(change, kept, repeat)
    return new, earlier[-1].version if len(earlier) > 1 else None


def _is_echo(change: Change, kept: Stored, repeat: Memory) -> bool:
    if repeat.derived_from:
        return True
    is_in_own_words = repeat.source is Source.USER and repeat.content != kept.memory.content
    if repeat.session_id is None or is_in_own_words:
        return False
    conversation = conversation_key(repeat.user_id, repeat.session_id)
    was_given = exists().where(given.c.conversation == conversation, given.c.row == kept.row)
    return bool(change.connection.scalar(select(was_given)))

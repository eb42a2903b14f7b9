"""Writes exported records as they were: the same ids, times, history and standing."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Table, delete, exists, func, insert, select, update

from helixmemory.ledger import catalog, unjudged
from helixmemory.ledger.changing import citing, demoting, destroying, keys
from helixmemory.ledger.changing.adding import insert_memories, new_row
from helixmemory.ledger.changing.change import Change
from helixmemory.ledger.changing.spaces import shares_of
from helixmemory.ledger.databases.base import upsert
from helixmemory.ledger.indexing.encodings import replace_encoding
from helixmemory.ledger.reading import queries
from helixmemory.ledger.records import Encoding, to_micros
from helixmemory.ledger.rows import DEMOTION, Stored, digest, key_scope
from helixmemory.ledger.schema import (
    events,
    findings,
    memories,
    mentions,
    past_versions,
    user_state,
    users,
    uses,
)
from helixmemory.ledger.transfer import journal
from helixmemory.ledger.transfer.matching import Match
from helixmemory.ledger.users import BLANK, is_listed, lock_user, next_change
from helixmemory.policy import trust
from helixmemory.policy.eligibility import may_cite
from helixmemory.types.archive import (
    LOCAL_AREA,
    DeletionRecord,
    EventRecord,
    MemoryRecord,
    StateRecord,
    UserRecord,
)
from helixmemory.types.memory import Memory
from helixmemory.types.scope import Scope


def vacate(connection: Connection, user_id: str) -> None:
    """Empties a user for a restore. Unlike an erasure, it enters nothing in the journal."""
    if not is_listed(connection, user_id):
        return
    change, own = Change(connection, user_id), memories.c.user_id == user_id
    for row, spaces in connection.execute(
        select(memories.c.row, memories.c.shared_with).where(own)
    ):
        change.shares += shares_of(row, [], before=spaces)
    connection.execute(delete(memories).where(own))
    state = connection.execute(select(user_state).where(user_state.c.user_id == user_id))
    local = [entry._asdict() for entry in state if entry.area.startswith(LOCAL_AREA)]
    destroying.erase(change)
    _insert(connection, user_state, local)  # such as where files are that an erasure must find
    change.finish()


def user_ids(connection: Connection) -> Sequence[str]:
    return connection.scalars(select(users.c.id).order_by(users.c.id)).all()


def changes(connection: Connection, user_id: str | None) -> int:
    """It rises with each write to this user's memories, or to anyone's."""
    own = [users.c.id == user_id] if user_id else []
    return int(connection.scalar(select(func.sum(users.c.change)).where(*own)) or 0)


def time_zone(connection: Connection, user_id: str) -> str | None:
    zone: str | None = connection.scalar(select(users.c.time_zone).where(users.c.id == user_id))
    return zone


def load_user(connection: Connection, user: UserRecord) -> None:
    """One who has memories here already keeps their own settings and count of days."""
    catalog.routing(connection)  # refuses a store that is only half copied
    blank = {"epoch": 0, "change": 0, "erased": True, "consolidated": 0, **BLANK}
    first = upsert(connection.dialect.name, users).values(id=user.user_id, **blank)
    connection.execute(first.on_conflict_do_nothing())
    lock_user(connection, user.user_id)
    if connection.scalar(select(exists().where(memories.c.user_id == user.user_id))):
        return
    journal.enter(connection, user.user_id, {journal.ERASURE: user.erasures})
    if user.erased:
        return
    profile = user.model_dump(mode="json", include=set(BLANK))
    profile["last_active"] = user.last_active and user.last_active.toordinal()
    next_change(connection, user.user_id, enlist=True)
    if given := {name: value for name, value in profile.items() if value}:
        connection.execute(update(users).where(users.c.id == user.user_id).values(given))


def held_digests(connection: Connection, user_id: str) -> set[str]:
    ids = connection.scalars(select(memories.c.id).where(memories.c.user_id == user_id))
    return {digest(id).hex() for id in ids}


def load_deletions(connection: Connection, user_id: str, records: Sequence[DeletionRecord]) -> None:
    """They keep ids from coming back, so none may be of a memory that is here."""
    lock_user(connection, user_id)
    journal.enter(connection, user_id, {bytes.fromhex(r.id_digest): r.version for r in records})


def load_events(connection: Connection, scope: Scope, records: Sequence[EventRecord]) -> None:
    """Those of memories that are not here have nothing to tell."""
    lock_user(connection, scope.user_id)
    rows = _rows(connection, scope, [record.memory_id for record in records])
    held = select(events.c.row, events.c.at, events.c.action).where(events.c.row.in_(rows.values()))
    known = set(map(tuple, connection.execute(held)))
    new = [
        (row, record)
        for record in records
        if (row := rows.get(record.memory_id))
        and (row, to_micros(record.at), record.action) not in known
    ]
    entries = [
        record.model_dump(exclude={"type", "memory_id"})
        | {"row": row, "at": to_micros(record.at), "undone_at": _micros(record.undone_at)}
        for row, record in new
    ]
    _insert(connection, events, entries)
    by_rules = (
        row
        for row, e in new
        if not e.undone_at and unjudged.is_by_rules(e.action, e.reason, e.before)
    )
    unjudged.enqueue(connection, ((row, unjudged.Task.AUDIT) for row in by_rules))


def load_state(connection: Connection, scope: Scope, records: Sequence[StateRecord]) -> None:
    """What is here already stands."""
    lock_user(connection, scope.user_id)
    rows = _rows(connection, scope, [record.memory_id for record in records if record.memory_id])
    entries = [
        record.model_dump(exclude={"type", "memory_id"}) | {"row": rows.get(record.memory_id or "")}
        for record in records
        if record.memory_id is None or record.memory_id in rows
    ]
    if entries and is_listed(connection, scope.user_id):
        insert = upsert(connection.dialect.name, user_state)
        connection.execute(insert.on_conflict_do_nothing(), entries)


def load_memories(
    change: Change, matches: Sequence[Match], encoded: Mapping[str, Encoding]
) -> None:
    run: list[tuple[MemoryRecord, Memory]] = []
    for record, outcome, held, _ in matches:
        if outcome not in ("added", "updated"):
            continue
        memory = record.memory()
        has_ended = memory.superseded_at or (held and held.memory.superseded_at)
        if memory.key is not None and not has_ended:
            if any(key_scope(memory) == key_scope(m) for _, m in run if m.key == memory.key):
                _add(change, run, encoded)
            memory = _contest_key(change, memory)
        if held is None:
            run.append((record, memory))
        else:
            _add(change, run, encoded)
            _advance(change, record, memory, encoded[record.id])
    _add(change, run, encoded)


def _contest_key(change: Change, new: Memory) -> Memory:
    """The later of two holders keeps the key, whichever arrived first."""
    holder = keys.current_holder(change.connection, new)
    if holder is None or holder.memory.id == new.id:
        return new
    if holder.memory.valid_from > new.valid_from:
        return demoting.ended(new, holder.memory.valid_from, holder.memory.id, change.now)
    ended = demoting.ended(holder.memory, new.valid_from, new.id, change.now)
    demoting.demote(change, holder, ended, "superseded", "key")
    return new


def _add(
    change: Change, run: list[tuple[MemoryRecord, Memory]], encoded: Mapping[str, Encoding]
) -> None:
    """Inserts the run, and empties it."""
    if not run:
        return
    values = [new_row(memory, change) | _wear(change, record) for record, memory in run]
    rows = insert_memories(change, values, [(memory, encoded[memory.id]) for _, memory in run])
    _attach(change.connection, [(rows[record.id], record) for record, _ in run])
    for _, memory in run:
        if memory.derived_from:
            citing.cite(change, Stored(rows[memory.id], memory), {})
    run.clear()


def _advance(change: Change, record: MemoryRecord, new: Memory, encoding: Encoding) -> None:
    """Brings a memory to the later state that it had in the export."""
    connection = change.connection
    if (found := change.find(new.id)) is None:  # it went with a source that was reworded
        return
    row, old = found
    if new.version == old.version:
        change.save(Stored(row, old.model_copy(update=new.model_dump(include=set(DEMOTION)))))
        return
    if old.superseded_at and not new.superseded_at:  # it was ended here meanwhile
        new = new.model_copy(update=old.model_dump(include=set(DEMOTION)))
    new = new.model_copy(update={"derived_from": old.derived_from})
    for table in (findings, mentions, uses):
        connection.execute(delete(table).where(table.c.row == row))
    later = [past for past in record.history if past.version >= old.version]
    _attach(connection, [(row, record.model_copy(update={"history": later}))])
    change.save(Stored(row, new))
    change.touch(Stored(row, new), **_wear(change, record))
    citing.inherit_trust(change, Stored(row, new))
    change.shares += shares_of(row, new.shared_with, before=old.shared_with)
    replace_encoding(connection, row, encoding)
    derived = map(change.at_row, citing.descendants(connection, [row]))
    stale = [r for r, m in derived if new.content != old.content or not may_cite(m, new)]
    destroying.destroy(change, stale)


def _wear(change: Change, record: MemoryRecord) -> dict[str, Any]:
    wear = record.standing
    return {
        "clock": change.active_days - wear.idle_days,
        "reinforcements": wear.reinforcements,
        "helpful": wear.helpful,
        "unhelpful": wear.unhelpful,
        "merit": trust.merit(wear.helpful, wear.unhelpful),
        "confirmed_at": _micros(wear.confirmed_at),
    }


def _attach(connection: Connection, placed: Sequence[tuple[int, MemoryRecord]]) -> None:
    versions = [
        {
            "row": row,
            "version": past.version,
            "replaced_at": to_micros(past.replaced_at),
            "memory": past.memory().model_dump(mode="json"),
        }
        for row, record in placed
        for past in record.history
    ]
    found = [
        {"row": row, "engine": each.backend, "fact": each.fact, "contradicts": each.contradicts}
        for row, record in placed
        for each in record.findings
    ]
    used = [
        {"row": row, "last_used_at": to_micros(record.standing.last_used_at)}
        for row, record in placed
        if record.standing.last_used_at
    ]
    for table, entries in ((past_versions, versions), (findings, found), (uses, used)):
        _insert(connection, table, entries)


def _rows(connection: Connection, scope: Scope, ids: Sequence[str]) -> dict[str, int]:
    held = queries.by_id(connection, scope.user_id, ids)
    return {id: row for id, (row, memory) in held.items() if scope.sees(memory)}


def _insert(connection: Connection, table: Table, entries: Sequence[dict[str, Any]]) -> None:
    if entries:
        connection.execute(insert(table), entries)


def _micros(time: datetime | None) -> int | None:
    return to_micros(time) if time else None

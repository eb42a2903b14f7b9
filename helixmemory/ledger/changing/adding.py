"""Adds memories, with their encodings and deliveries, in one transaction."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, insert, or_

from helixmemory.errors import ConflictError, NotFoundError
from helixmemory.i18n import Message
from helixmemory.ledger import unjudged
from helixmemory.ledger.changing import citing, demoting, keys, restating
from helixmemory.ledger.changing.change import Change
from helixmemory.ledger.changing.spaces import announce, shares_of
from helixmemory.ledger.delivery import wishes
from helixmemory.ledger.indexing.encodings import insert_encodings
from helixmemory.ledger.reading import queries
from helixmemory.ledger.records import Encoding
from helixmemory.ledger.rows import Stored, columns, fingerprint, select_memories, slices, stored
from helixmemory.ledger.schema import memories
from helixmemory.ledger.unjudged import Task
from helixmemory.ledger.users import count_day
from helixmemory.policy import trust
from helixmemory.policy.eligibility import may_absorb
from helixmemory.policy.verdicts import Verdict
from helixmemory.types.memory import Memory

_INSERT = insert(memories).returning(memories.c.id, memories.c.row)
_REPEATED = select_memories.where(
    memories.c.fingerprint.in_(bindparam("fingerprints", expanding=True)),
    or_(
        memories.c.superseded_at.is_(None),
        # A dated step in a line of changes is the same step however often it is imported.
        memories.c.superseded_at > memories.c.occurred_at,
    ),
)
_UNTRIED = {"reinforcements": 0, "helpful": 0, "unhelpful": 0, "merit": 0}


class Relation(NamedTuple):
    """What a draft was found to be to another memory. It holds while that says the same."""

    other: Memory
    verdict: Verdict


class Draft(NamedTuple):
    memory: Memory
    encoding: Encoding
    id_is_chosen: bool
    may_merge: bool
    analyse: restating.Analyse
    is_another_time: Callable[[Memory], bool]  # the same words, but "tomorrow" is another day
    active_on: int | None  # the day's ordinal, unless the user had no hand in it
    supersedes: Sequence[str] = ()
    read_versions: Mapping[str, int] = {}
    relations: Sequence[Relation] = ()
    is_unjudged: bool = False  # then it is queued for the judge


class Written(NamedTuple):
    memory: Memory
    engines: Sequence[str] | None  # None where the store already had it


def add(connection: Connection, drafts: Sequence[Draft]) -> list[Written]:
    by_user: dict[str, list[Draft]] = {}
    for draft in drafts:
        by_user.setdefault(draft.memory.user_id, []).append(draft)
    # Users are locked in one order everywhere, so that two batches cannot deadlock.
    now = drafts[0].memory.created_at if drafts else None
    changes = {user: Change(connection, user, now, enlist=True) for user in sorted(by_user)}
    written = {user: iter(_Batch(changes[user], by_user[user]).add()) for user in changes}
    announce(connection, (share for change in changes.values() for share in change.shares))
    return [next(written[draft.memory.user_id]) for draft in drafts]


def insert_memories(
    change: Change, values: Sequence[dict[str, Any]], encoded: Sequence[tuple[Memory, Encoding]]
) -> dict[str, int]:
    """Stores rows from `new_row`, with their encodings and deliveries. Gives their rows by id."""
    connection = change.connection
    rows = {each.id: each.row for each in connection.execute(_INSERT, values)}
    insert_encodings(connection, {rows[memory.id]: encoding for memory, encoding in encoded})
    wishes.put(connection, [(m, engine) for m, _ in encoded for engine in change.engines(m)])
    for memory, _ in encoded:
        change.shares += shares_of(rows[memory.id], memory.shared_with)
    return rows


def new_row(memory: Memory, change: Change) -> dict[str, Any]:
    fresh = {"clock": change.active_days, "lineage": trust.lineage(memory.source)}
    return columns(memory, change.number) | _UNTRIED | fresh


class _Batch:
    """One user's drafts, taken in order and inserted in as few statements as they allow."""

    def __init__(self, change: Change, drafts: Sequence[Draft]) -> None:
        self._change = change
        self._connection = change.connection
        self._drafts = drafts
        if day := next(filter(None, (draft.active_on for draft in drafts)), None):
            change.active_days = count_day(self._connection, change.user_id, day)
        chosen = [draft.memory.id for draft in drafts if draft.id_is_chosen]
        self._by_id = queries.by_id(self._connection, change.user_id, chosen)
        self._deleted = queries.deleted_versions(self._connection, change.user_id, chosen)
        self._fingerprints = [
            fingerprint(draft.memory) if draft.may_merge else None for draft in drafts
        ]
        self._by_fingerprint = self._ids_by_fingerprint()
        self._unflushed: list[Draft] = []

    def add(self) -> list[Written]:
        written = list(map(self._add_one, self._drafts, self._fingerprints))
        self._flush()
        return written

    def _ids_by_fingerprint(self) -> dict[bytes | None, str]:
        found = (
            stored(row)
            for some in slices(list(filter(None, self._fingerprints)))
            for row in self._connection.execute(_REPEATED, {"fingerprints": some})
        )
        return {fingerprint(entry.memory): entry.memory.id for entry in sorted(found)}

    def _add_one(self, draft: Draft, digest: bytes | None) -> Written:
        """Only what is no retry, repeat or restatement is stored. `digest` is its fingerprint."""
        memory = draft.memory
        if known := self._retried(memory):
            return Written(known, None)
        if known := self._exact_repeat(draft, digest) or self._restatement(draft):
            return Written(self._relate(draft, known.id), None)
        if memory.id in self._deleted:
            # An engine may still hold the deleted text under the old version number.
            memory = memory.model_copy(update={"version": self._deleted[memory.id] + 1})
        if memory.key is not None:
            self._flush()
            memory = keys.take_place(self._change, memory)
        self._unflushed.append(draft._replace(memory=memory))
        self._by_id[memory.id] = Stored(0, memory)
        if digest:
            self._by_fingerprint[digest] = memory.id
        if memory.derived_from:
            citing.cite(self._change, self._stored(memory.id), draft.read_versions)
        if draft.relations or draft.supersedes:
            memory = self._relate(draft, memory.id)
        return Written(memory, self._change.engines(memory))

    def _retried(self, memory: Memory) -> Memory | None:
        if (known := self._by_id.get(memory.id)) is None:
            return None
        versions = [known.memory, *queries.earlier_versions(self._connection, known.row)]
        if not any(_is_same_write(memory, version) for version in versions):
            raise ConflictError(Message("error_id_taken", id=memory.id))
        if known.memory.private_to not in (None, memory.agent_id):
            raise ConflictError(Message("error_id_taken", id=memory.id))
        return known.memory

    def _exact_repeat(self, draft: Draft, digest: bytes | None) -> Memory | None:
        if digest not in self._by_fingerprint:
            return None
        memory, kept = draft.memory, self._stored(self._by_fingerprint[digest])
        if not self._can_make_links(kept.memory, draft) or draft.is_another_time(kept.memory):
            return None
        if (end := kept.memory.superseded_at) is None:
            restating.confirm(self._change, kept, memory)
            if draft.is_unjudged and kept.memory.outranked_by:  # which may now turn round
                unjudged.enqueue(self._connection, [(kept.row, Task.AGAIN)])
        is_dated_step = end and memory.occurred_at and end > memory.occurred_at
        return kept.memory if end is None or is_dated_step else None

    def _restatement(self, draft: Draft) -> Memory | None:
        for other, verdict in self._others(draft) if draft.may_merge else ():
            is_same = verdict is Verdict.MERGE and may_absorb(other.memory, draft.memory)
            if is_same and self._can_make_links(other.memory, draft):
                return restating.restate(self._change, other, draft.memory, draft.analyse)
        return None

    def _can_make_links(self, kept: Memory, draft: Draft) -> bool:
        """Whether `kept` could supersede all that the draft is to."""
        ending = (self._stored(id).memory for id in draft.supersedes)
        return all(old.id != kept.id and old.valid_from <= kept.valid_from for old in ending)

    def _relate(self, draft: Draft, id: str) -> Memory:
        """Gives the memory as it is afterwards, since a late import may be the one that ends."""
        for old_id in draft.supersedes:
            self._supersede(self._stored(old_id), self._stored(id).memory)
        for other, verdict in self._others(draft):
            if verdict is not Verdict.MERGE:
                # The verdict is for the draft's place in time, not for that of what it merged into.
                is_too_strong = verdict is Verdict.SUPERSEDE and id != draft.memory.id
                allowed = Verdict.LINK if is_too_strong else verdict
                demoting.act_on(self._change, self._stored(id), other, allowed)
        return self._stored(id).memory

    def _supersede(self, old: Stored, new: Memory) -> None:
        if old.memory.private_to not in (None, new.agent_id):
            raise NotFoundError(Message("error_not_found", id=old.memory.id))
        demoting.link(self._change, old, new, "link")

    def _others(self, draft: Draft) -> Iterator[tuple[Stored, Verdict]]:
        for other, verdict in draft.relations:
            self._flush()
            if (found := self._change.find(other.id)) and found.memory.content == other.content:
                yield found, verdict

    def _stored(self, id: str) -> Stored:
        self._flush()
        if found := self._change.find(id):
            return found
        raise NotFoundError(Message("error_not_found", id=id))

    def _flush(self) -> None:
        """New memories wait until a later step must find them, and are then inserted together."""
        if self._unflushed:
            values = [new_row(draft.memory, self._change) for draft in self._unflushed]
            encoded = [(draft.memory, draft.encoding) for draft in self._unflushed]
            rows = insert_memories(self._change, values, encoded)
            queued = (
                (rows[draft.memory.id], Task.NEW if draft.may_merge else Task.NEW_APART)
                for draft in self._unflushed
                if draft.is_unjudged
            )
            unjudged.enqueue(self._connection, queued)
            self._unflushed.clear()


def _is_same_write(one: Memory, other: Memory) -> bool:
    fields = ("content", "project", "private_to", "key", "speaker", "session_id")
    return all(getattr(one, field) == getattr(other, field) for field in fields)

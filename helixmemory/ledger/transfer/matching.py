"""Compares exported memories with what a store holds of their user. It only reads."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from sqlalchemy import Connection, exists, func, select

from helixmemory.i18n import Message
from helixmemory.ledger.reading import queries
from helixmemory.ledger.records import to_micros
from helixmemory.ledger.rows import Stored
from helixmemory.ledger.schema import events
from helixmemory.policy.eligibility import may_cite
from helixmemory.types.archive import MemoryRecord
from helixmemory.types.memory import Memory
from helixmemory.types.scope import Scope

Outcome = Literal["added", "updated", "unchanged", "deleted", "failed"]


class Match(NamedTuple):
    record: MemoryRecord
    outcome: Outcome
    held: Stored | None = None
    cause: Message | None = None


class Matcher:
    """For one batch, in which no id comes twice."""

    def __init__(
        self,
        connection: Connection,
        scope: Scope,
        records: Sequence[MemoryRecord],
        assumed: Collection[str] = (),
    ) -> None:
        """`assumed` are the ids that a dry run would have added by now."""
        ids = [record.id for record in records]
        ids += {source for record in records for source in record.derived_from}
        self._connection = connection
        self._scope = scope
        self._records = records
        self._assumed = assumed
        self._held = queries.by_id(connection, scope.user_id, ids)
        self._deleted = queries.deleted_versions(connection, scope.user_id, ids)
        self._sources: dict[str, Memory] = {id: held.memory for id, held in self._held.items()}

    def matches(self, *, include_deleted: bool) -> list[Match]:
        matches = []
        for record in self._records:
            held = self._held.get(record.id)
            match = self._known(record, held) if held else self._new(record, include_deleted)
            if match.outcome == "updated" and self._scope.agent_id:  # it must use `update`
                match = Match(record, "failed", cause=Message("error_id_taken", id=record.id))
            if match.outcome in ("added", "updated"):
                self._sources[record.id] = record
            elif match.outcome == "deleted":
                self._deleted.setdefault(record.id, record.version)
            matches.append(match)
        return matches

    def _new(self, record: MemoryRecord, include_deleted: bool) -> Match:
        if record.id in self._assumed:
            return Match(record, "unchanged")
        if record.first_version <= (last := self._deleted.get(record.id, 0)):
            if not include_deleted:
                return Match(record, "deleted")
            record = _renumbered(record, by=last + 1 - record.first_version)
        for id in record.derived_from:
            if (source := self._sources.get(id)) is None and id in self._deleted:
                return Match(record, "deleted")
            if source is None and id not in self._assumed:
                return Match(record, "failed", cause=Message("error_source_missing", id=id))
            if source and not may_cite(record, source):
                return Match(record, "failed", cause=Message("error_source_narrower", id=id))
        return Match(record, "added")

    def _known(self, record: MemoryRecord, held: Stored) -> Match:
        ours = held.memory
        if self._scope.sees(ours):
            was_deleted = record.first_version <= self._deleted.get(record.id, 0)
            if was_deleted and not _is_same(record, ours):
                return Match(record, "deleted")  # and its id has been used again
            if _is_same(record, ours) and record.version <= ours.version:
                return Match(
                    record, "updated" if self._has_ended(record, held) else "unchanged", held
                )
            if any(
                _is_same(past, ours) and past.version == ours.version for past in record.history
            ):
                return Match(record, "updated", held)
            if record.version < ours.version and self._is_in_history(record, held):
                return Match(record, "unchanged", held)
        return Match(record, "failed", cause=Message("error_id_taken", id=record.id))

    def _is_in_history(self, record: MemoryRecord, held: Stored) -> bool:
        """Retention may have dropped the version itself."""
        earlier = queries.earlier_versions(self._connection, held.row)
        same = [past for past in earlier if past.version == record.version]
        return _is_same(record, same[0]) if same else record.created_at == held.memory.created_at

    def _has_ended(self, record: MemoryRecord, held: Stored) -> bool:
        """Ending makes no new version. What was decided here since then stands."""
        ours = held.memory
        if ours.version != record.version or ours.superseded_at or not record.retired_at:
            return False
        decided_at = func.coalesce(events.c.undone_at, events.c.at)
        since = exists().where(events.c.row == held.row, decided_at > to_micros(record.retired_at))
        return not self._connection.scalar(select(since))


def _renumbered(record: MemoryRecord, by: int) -> MemoryRecord:
    """An engine may still hold the deleted text under the old numbers."""
    history = [past.model_copy(update={"version": past.version + by}) for past in record.history]
    return record.model_copy(update={"version": record.version + by, "history": history})


def _is_same(one: Memory, other: Memory) -> bool:
    """To the minute, since a spreadsheet drops the rest."""
    minutes = {each.created_at.replace(second=0, microsecond=0) for each in (one, other)}
    return one.content == other.content and len(minutes) == 1

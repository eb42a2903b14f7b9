"""What a user does to memories by hand: end, revive, rate, undo and prune. Every method blocks."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from helixmemory.errors import InvalidInputError, NotFoundError
from helixmemory.i18n import Message
from helixmemory.ledger.changing import demoting, destroying, feedback, undoing
from helixmemory.ledger.changing.change import Change
from helixmemory.ledger.ledger import Ledger
from helixmemory.ledger.rows import Stored, digest, slices
from helixmemory.policy.forms import check_removal
from helixmemory.types.checks import in_utc
from helixmemory.types.inputs import NewMemory, Revision
from helixmemory.types.lifecycle import InvalidateRequest, PruneReport
from helixmemory.types.memory import Memory, Source
from helixmemory.types.scope import Filters, Scope
from helixmemory.writing.writer import Writer

_NOT_CARRIED_OVER = {"id", "user_id", "agent_id", "project"}


@dataclass(frozen=True)
class Curator:
    ledger: Ledger
    writer: Writer

    def feedback(self, scope: Scope, id: str, helpful: bool) -> None:
        with self._changing(scope) as change:
            feedback.vote(change, change.require(scope, id), helpful)

    def revive(self, scope: Scope, id: str) -> Memory:
        with self._changing(scope) as change:
            memory = undoing.revive(change, change.require(scope, id))
        if memory.expires_at is not None and memory.expires_at <= change.now:
            return self.writer.update(scope, Revision(id=id, expires_at=None))
        return memory

    def supersede(self, scope: Scope, id: str, by: str, reason: str | None) -> Memory:
        with self._changing(scope) as change:
            old, new = change.require(scope, id), change.require(scope, by)
            demoting.link(change, old, new.memory, reason or "link")
            return change.at_row(old.row).memory

    def invalidate(self, scope: Scope, ending: InvalidateRequest) -> Memory:
        at = in_utc(ending.at, self.ledger.users.head(scope.user_id).zone)
        if at is not None and at > datetime.now(UTC):
            return self._expire(scope, ending.id, at)
        with self._changing(scope) as change:
            old = change.require(scope, ending.id)
            check_removal(old.memory)
            at = at or change.now
            if old.memory.occurred_at is not None and at < old.memory.valid_from:
                raise InvalidInputError(Message("error_ends_before_start", id=ending.id))
            if old.memory.superseded_at is not None and old.memory.superseded_at <= at:
                return old.memory
            new = demoting.ended(old.memory, at, None, change.now)
            demoting.demote(change, old, new, "invalidated", ending.reason or "request")
            return new

    def undo(self, scope: Scope, number: int) -> Memory:
        with self._changing(scope) as change:
            event, subject = undoing.standing_event(change, scope, number)
            if event.action != "restated":
                return undoing.undo(change, event, subject)
            wording = undoing.restated_wording(change, scope, event)
        apart = self._store_apart(wording, number)
        try:
            with self._changing(scope) as change:
                undoing.undo(change, *undoing.standing_event(change, scope, number), apart.id)
        except NotFoundError:  # the memory was deleted meanwhile, so its wording must not come back
            self.writer.delete(scope, apart.id)
            raise
        return apart

    def prune(self, scope: Scope, below: float, *, dry_run: bool) -> PruneReport:
        def weak() -> list[Stored]:
            filters = Filters(datetime.now(UTC))
            head = self.ledger.users.head(scope.user_id)
            return self.ledger.standings.weak(scope, head, below, filters)

        found = weak()
        if found and not dry_run:
            with self._changing(scope) as change:
                found = weak()  # again, now that nothing can be reinforced meanwhile
                for some in slices(found):
                    destroying.destroy_expendable(change, [entry.row for entry in some])
            self.writer.on_destroy()
        return PruneReport(dry_run=dry_run, memories=[entry.memory for entry in found])

    def _expire(self, scope: Scope, id: str, at: datetime) -> Memory:
        """Never later than it was to expire anyway."""
        known = self.ledger.queries.get(scope, id)
        if known and known.expires_at is not None and known.expires_at <= at:
            return known
        return self.writer.update(scope, Revision(id=id, expires_at=at))

    def _store_apart(self, wording: Memory, number: int) -> Memory:
        """Its id follows from the event, so that an undo that was cut off can be repeated."""
        id = str(uuid.UUID(bytes=digest(wording.user_id, wording.id, number), version=4))
        fields = NewMemory.model_fields.keys() & Memory.model_fields.keys() - _NOT_CARRIED_OVER
        given = {name: getattr(wording, name) for name in fields}
        if wording.source is not Source.IMPORT:  # as of today, it would supersede what came since
            given["occurred_at"] = wording.moment
        scope = Scope(wording.user_id, wording.agent_id, wording.project)
        return self.writer.add([(scope, NewMemory(id=id, **given))])[0]

    @contextmanager
    def _changing(self, scope: Scope) -> Iterator[Change]:
        with self.ledger.writes.change(scope.user_id) as change:
            yield change
        self.writer.on_commit()

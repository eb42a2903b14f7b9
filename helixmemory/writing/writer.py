"""The write path: draft, compare, commit, and tell the couriers. Every method blocks."""

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from helixmemory.errors import ConflictError, InvalidInputError, NotFoundError, StoreError
from helixmemory.i18n import Message
from helixmemory.ledger.changing.adding import Draft, Written
from helixmemory.ledger.ledger import Ledger
from helixmemory.ledger.unjudged import Task
from helixmemory.metrics import Metrics
from helixmemory.policy import forms
from helixmemory.policy.eligibility import is_judged
from helixmemory.policy.vital import is_vital
from helixmemory.settings.context import ContextSettings
from helixmemory.types.inputs import NewMemory, Revision
from helixmemory.types.memory import Memory, Source
from helixmemory.types.results import LOCAL
from helixmemory.types.scope import Scope
from helixmemory.writing.catching_up import catch_up
from helixmemory.writing.comparing import Comparer
from helixmemory.writing.drafting import Addition, Drafter, times_in_utc, vital_fields
from helixmemory.writing.echoes import without_echo
from helixmemory.writing.encoder import Encoder

_TURNS = 16
_JUDGED_AT_ONCE = 32  # statements; a larger write is judged in the background


@dataclass(frozen=True)
class Writer:
    ledger: Ledger
    encoder: Encoder
    drafter: Drafter
    comparer: Callable[[str], Comparer]
    limits: ContextSettings
    metrics: Metrics
    on_commit: Callable[[], None]  # wakes the couriers
    on_destroy: Callable[[], None]  # clears away the traces of deleted text
    # A user's statements take turns, so that each sees the last. Consolidation catches what two
    # processes write at the same moment.
    _turns: Sequence[threading.Lock] = field(
        default_factory=lambda: [threading.Lock() for _ in range(_TURNS)]
    )

    def add(self, items: Sequence[Addition]) -> list[Memory]:
        for scope, new in items:
            if new.private and scope.agent_id is None:
                raise InvalidInputError(Message("error_private_needs_agent"))
            _check_sharing(new)
        sifted = [(scope, without_echo(self.ledger.queries, scope, new)) for scope, new in items]
        fresh = [(scope, new) for scope, new in sifted if isinstance(new, NewMemory)]
        zones = {user: self._zone(user) for user in {scope.user_id for scope, _ in fresh}}
        drafts = self.drafter.drafts(fresh, zones)
        for draft in drafts:
            forms.check_size(draft.memory, self.limits)
        stored = iter(self._announce(self._commit(drafts)))
        return [each if isinstance(each, Memory) else next(stored) for _, each in sifted]

    def update(self, scope: Scope, revision: Revision) -> Memory:
        while True:  # until no other write gets in between reading and committing
            old = self.ledger.queries.get(scope, revision.id)
            if old is None:
                raise NotFoundError(Message("error_not_found", id=revision.id))
            if revision.expected_version not in (None, old.version):
                versions = {"expected": revision.expected_version, "actual": old.version}
                raise ConflictError(Message("error_version", id=old.id, **versions))
            if revision.private and (old.agent_id is None or not _may_hide(scope, old)):
                raise InvalidInputError(Message("error_private_needs_writer"))
            forms.check_update(old, revision)
            if new := self.revise(old, _signed(scope, old, revision)):
                return new

    def revise(self, old: Memory, revision: Revision) -> Memory | None:
        """`None` if `old` is no longer the current version."""
        zone = self._zone(old.user_id)
        new = old.model_copy(
            update=_implied(old, revision) | times_in_utc(revision.changes(), zone)
        )
        _check_sharing(new)
        if new.model_dump_json() == old.model_dump_json():  # `==` takes True for 1
            return old
        forms.check_size(new, self.limits)
        if (new.content, new.valid_from) != (old.content, old.valid_from):
            new = new.model_copy(update={"outranked_by": None})  # until they are compared again
        new = new.model_copy(update={"version": old.version + 1, "updated_at": datetime.now(UTC)})
        (encoding,) = self.encoder.encode_all([new], {new.user_id: zone})
        if (revised := self.ledger.writes.revise(old, new, encoding)) is None:
            return None
        if self._judge_again(revised.queued):
            new = self.ledger.queries.get(Scope(new.user_id), new.id) or new
            return self._announce([revised.written._replace(memory=new)])[0]
        return self._announce([revised.written])[0]

    def delete(self, scope: Scope, id: str) -> None:
        freed = self.ledger.writes.delete(scope, id)
        try:
            self._judge_again(freed)
        finally:
            self._announce_deletion()

    def delete_with_predecessors(self, user_id: str, memories: Sequence[Memory]) -> None:
        """The earlier holders of their keys go too."""
        self.ledger.writes.delete_with_predecessors(user_id, memories)
        self._announce_deletion()

    def _commit(self, drafts: list[Draft]) -> list[Written]:
        """Compares each statement with what is stored, and then stores all."""
        places: dict[str, list[int]] = {}
        for place, draft in enumerate(drafts):
            if is_judged(draft.memory):
                places.setdefault(draft.memory.user_id, []).append(place)
        if sum(map(len, places.values())) > _JUDGED_AT_ONCE:
            queued = [draft._replace(is_unjudged=is_judged(draft.memory)) for draft in drafts]
            return self.ledger.writes.add(queued)
        with ExitStack() as turns:
            for number in sorted({hash(user) % _TURNS for user in places}):
                turns.enter_context(self._turns[number])
            for user, own in places.items():
                related = self.comparer(user).relate([drafts[place] for place in own])
                for place, draft in zip(own, related, strict=True):
                    drafts[place] = draft
            return self.ledger.writes.add(drafts)

    def _judge_again(self, rows: Sequence[int]) -> int:
        """At once, so that what is still out of date does not pass for current meanwhile."""
        if not rows:
            return 0
        with suppress(StoreError):  # the caller's write is committed, and these stay queued
            entries = self.ledger.unjudged.oldest(_JUDGED_AT_ONCE, rows[:_JUDGED_AT_ONCE])
            again = [entry for entry in entries if entry.task is Task.AGAIN]
            return catch_up(self.ledger, self.comparer, again)
        return 0

    def _zone(self, user_id: str) -> ZoneInfo:
        return self.ledger.users.head(user_id).zone

    def _announce(self, written: Sequence[Written]) -> list[Memory]:
        for memory, engines in written:
            if engines is not None:
                for route in engines or [LOCAL]:
                    self.metrics.wrote(memory.kind, route)
        self.on_commit()
        return [memory for memory, _ in written]

    def _announce_deletion(self) -> None:
        self.on_commit()
        self.on_destroy()


def _signed(scope: Scope, old: Memory, revision: Revision) -> Revision:
    """An agent's words must not pass for the user's."""
    changes = revision.changes()
    is_reworded = changes.get("content", old.content) != old.content
    if scope.agent_id and is_reworded and old.source is Source.USER and "source" not in changes:
        return revision.model_copy(update={"source": Source.AGENT})
    return revision


def _implied(old: Memory, revision: Revision) -> dict[str, object]:
    """What new words change unless the caller says otherwise."""
    if "content" not in revision.model_fields_set or revision.content == old.content:
        return {}
    is_undecided = old.form is None and not is_vital(old.content)
    return vital_fields(revision.content, old.source) if is_undecided else {}


def _check_sharing(memory: Memory | NewMemory) -> None:
    if memory.private and memory.shared_with:
        raise InvalidInputError(Message("error_private_and_shared"))


def _may_hide(scope: Scope, memory: Memory) -> bool:
    return scope.is_owner or scope.agent_id == memory.agent_id

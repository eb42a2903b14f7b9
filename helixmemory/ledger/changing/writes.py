"""Adding, changing and destroying memories. Each method is one transaction."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

from sqlalchemy import select

from helixmemory.errors import ConflictError, InvalidInputError
from helixmemory.i18n import Message
from helixmemory.ledger.changing import (
    adding,
    citing,
    demoting,
    destroying,
    feedback,
    keys,
    refusals,
    twins,
)
from helixmemory.ledger.changing.adding import Draft, Written
from helixmemory.ledger.changing.change import Change
from helixmemory.ledger.databases.base import Database
from helixmemory.ledger.indexing.encodings import replace_encoding
from helixmemory.ledger.reading import queries
from helixmemory.ledger.records import Encoding
from helixmemory.ledger.rows import ENDING, Stored
from helixmemory.ledger.schema import citations
from helixmemory.ledger.transfer import journal
from helixmemory.policy.eligibility import may_cite
from helixmemory.policy.forms import check_removal
from helixmemory.types.memory import Memory
from helixmemory.types.scope import Scope


class _Overtaken(Exception):
    """Rolls a transaction back when its memory is no longer what the caller read."""


class Writes:
    def __init__(self, database: Database) -> None:
        self._database = database

    @contextmanager
    def change(self, user_id: str, *, dry_run: bool = False) -> Iterator[Change]:
        with self._database.writing() as connection:
            change = Change(connection, user_id)
            yield change
            change.finish()
            if dry_run:
                connection.rollback()

    def add(self, drafts: Sequence[Draft]) -> list[Written]:
        with self._database.writing() as connection:
            return adding.add(connection, drafts)

    def record_use(
        self, user_id: str, days: Collection[int], used_at: Mapping[str, int]
    ) -> list[int]:
        with self._database.writing(durable=False) as connection:
            return feedback.record_use(connection, user_id, days, used_at)

    def revise(self, old: Memory, new: Memory, encoding: Encoding) -> Written | None:
        """`None` if `old` is no longer what the ledger holds."""
        try:
            with self.change(old.user_id) as change:
                return _revise(change, old, new, encoding)
        except _Overtaken:
            return None

    def delete(self, scope: Scope, id: str) -> bool:
        try:
            with self.change(scope.user_id) as change:
                found = change.find(id)
                if found is None or not scope.sees(found.memory):
                    raise _Overtaken
                check_removal(found.memory)
                rows = [twins.release(change, found).row, *twins.merged_into(change, found)]
                refusals.note(change, rows)
                destroying.destroy(change, rows)
        except _Overtaken:
            return False
        return True

    def erase(self, user_id: str) -> None:
        with self.change(user_id) as change:
            destroying.erase(change)
            journal.enter_erasure(change.connection, user_id)


def _revise(change: Change, old: Memory, new: Memory, encoding: Encoding) -> Written:
    found = change.find(old.id)
    if found is None or found.memory != old:
        raise _Overtaken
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
    _drop_outdated_derivations(change, found, new)
    if new.source != old.source:
        citing.pass_trust_on(change, Stored(found.row, new))
    return Written(new, change.engines(new))


def _drop_outdated_derivations(change: Change, old: Stored, new: Memory) -> None:
    if new.content != old.memory.content:
        destroying.destroy(change, citing.descendants(change.connection, [old.row]))
    elif new.audience != old.memory.audience:
        rows = select(citations.c.derived).where(citations.c.row == old.row)
        derived = map(change.at_row, change.connection.scalars(rows).all())
        destroying.destroy(change, [row for row, memory in derived if not may_cite(memory, new)])

"""Adding, changing and destroying memories. Each method is one transaction."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

from helixmemory.ledger.changing import (
    adding,
    destroying,
    feedback,
    keys,
    refusals,
    revising,
    twins,
    withdrawing,
)
from helixmemory.ledger.changing.adding import Draft, Written
from helixmemory.ledger.changing.change import Change
from helixmemory.ledger.changing.revising import Revised
from helixmemory.ledger.databases.base import Database
from helixmemory.ledger.records import Encoding
from helixmemory.ledger.transfer import journal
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

    def revise(self, old: Memory, new: Memory, encoding: Encoding) -> Revised | None:
        """`None` if `old` is no longer what the ledger holds."""
        try:
            with self.change(old.user_id) as change:
                found = change.find(old.id)
                if found is None or found.memory != old:
                    raise _Overtaken
                return revising.revise(change, found, new, encoding)
        except _Overtaken:
            return None

    def delete(self, scope: Scope, id: str) -> list[int]:
        """Gives the rows that it had demoted, which are to be judged again."""
        with self.change(scope.user_id) as change:
            found = change.require(scope, id)
            check_removal(found.memory)
            rows = [twins.release(change, found).row, *twins.merged_into(change, found)]
            refusals.note(change, rows)
            freed = withdrawing.withdraw_caused_by(change, rows)
            destroying.destroy(change, rows)
            return freed

    def delete_with_predecessors(self, user_id: str, memories: Sequence[Memory]) -> None:
        with self.change(user_id) as change:
            destroying.destroy(change, keys.with_predecessors(change, memories))

    def erase(self, user_id: str) -> None:
        with self.change(user_id) as change:
            destroying.erase(change)
            journal.enter_erasure(change.connection, user_id)

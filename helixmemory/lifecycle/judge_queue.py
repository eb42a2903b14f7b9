"""Works off the judge's queue in the background. Every method blocks."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row

from helixmemory.errors import ConflictError, ModelUnavailableError, NotFoundError
from helixmemory.inference.judge import Judge
from helixmemory.inference.lazy import LazyModel
from helixmemory.ledger import unjudged
from helixmemory.ledger.changing import withdrawing
from helixmemory.ledger.ledger import Ledger
from helixmemory.ledger.unjudged import Entry, Task
from helixmemory.lifecycle.curating import Curator
from helixmemory.policy.verdicts import Verdict
from helixmemory.types.memory import Memory
from helixmemory.types.scope import Scope
from helixmemory.writing.catching_up import catch_up
from helixmemory.writing.comparing import Comparer
from helixmemory.writing.writer import Writer

_BATCH = 16


@dataclass(frozen=True)
class JudgeQueue:
    """Each batch is committed, so the work resumes wherever it stopped."""

    ledger: Ledger
    writer: Writer
    curator: Curator
    judge: LazyModel[Judge] | None

    def pending(self, up_to_row: int | None = None) -> int:
        return self.ledger.unjudged.count(up_to_row)

    def is_able(self) -> bool:
        return self.judge is not None and self.judge.problem is None

    def has_work(self) -> bool:
        if self.judge is None or self.judge.is_resting:
            return False
        return bool(self.ledger.unjudged.oldest(1))

    def step(self) -> int:
        """Judges one batch, and gives its size."""
        entries = self.ledger.unjudged.oldest(_BATCH)
        audits = [entry for entry in entries if entry.task is Task.AUDIT]
        try:
            for entry in audits:
                self._audit(entry)
        except ModelUnavailableError:
            return 0
        done = len(audits) or catch_up(self.ledger, self.writer.comparer, entries)
        self.writer.on_commit()
        return done

    def _audit(self, entry: Entry) -> None:
        """Takes back what the first release's rules did to a memory, unless the judge agrees."""
        memory = entry.memory
        comparer = self.writer.comparer(memory.user_id)
        events = self.ledger.unjudged.done_by_rules(entry.row)
        refuted = [event for event in events if not self._holds(comparer, memory, event)]
        for event in refuted:
            if event.action == "restated":
                with suppress(ConflictError, NotFoundError):  # it was undone or deleted meanwhile
                    self.curator.undo(Scope(memory.user_id), event.number)
        with self.ledger.writes.change(memory.user_id) as change:
            for event in refuted:
                withdrawing.withdraw(change, event.number)
            unjudged.dequeue(change.connection, entry)

    def _holds(self, comparer: Comparer, memory: Memory, event: Row[Any]) -> bool:
        scope = Scope(memory.user_id)
        if event.action == "restated":
            versions = {
                each.version: each for each in self.ledger.queries.history(scope, memory.id)
            }
            number = event.before["version"]
            if memory.superseded_at or not {number - 1, number} <= versions.keys():
                return True
            return comparer.compare(versions[number], [versions[number - 1]])[0].may_stay_merged
        if (other := self.ledger.queries.get(scope, event.other_id)) is None:
            return False
        (comparison,) = comparer.compare(other, [memory])
        if event.action == "merged":
            return comparison.may_stay_merged
        is_linked = event.action == "outranked" and comparison.verdict is Verdict.LINK
        return is_linked or comparison.verdict is Verdict.SUPERSEDE

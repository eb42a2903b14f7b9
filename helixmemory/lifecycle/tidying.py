"""The steps of consolidation that need no engine and no LLM. Every method blocks."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import accumulate
from typing import Any

from helixmemory.errors import ModelUnavailableError
from helixmemory.index import analyse
from helixmemory.index.batch import DAY
from helixmemory.language.entities import entities
from helixmemory.ledger import unjudged
from helixmemory.ledger.changing import destroying
from helixmemory.ledger.changing.adding import Relation
from helixmemory.ledger.changing.settling import settle
from helixmemory.ledger.ledger import Ledger
from helixmemory.ledger.records import to_micros
from helixmemory.ledger.rows import slices
from helixmemory.ledger.unjudged import Task
from helixmemory.ledger.upkeep import Cursor
from helixmemory.policy.eligibility import is_judged
from helixmemory.policy.verdicts import Verdict
from helixmemory.settings.model import Settings
from helixmemory.types.lifecycle import ConsolidationReport, Event
from helixmemory.types.memory import Memory
from helixmemory.writing.comparing import Comparer

_PAGE = 100
_JUDGED_AT_ONCE = 16  # statements, so that a step is short
_NEAR_DUPLICATE = 0.92
_READ_FOR_NAMES = 20_000  # characters of each memory
_MOST_NAMES = 32
_LONGEST_NAME = 100
_AREA = "_consolidation"  # the underscore keeps it out of exports


class Tidying:
    """One run for one user. It takes up where the last one stopped."""

    def __init__(
        self, ledger: Ledger, comparer: Callable[[str], Comparer], user_id: str, *, dry_run: bool
    ) -> None:
        self.report = ConsolidationReport(dry_run=dry_run)
        self.head = ledger.users.head(user_id)
        self._ledger = ledger
        self._comparer = partial(comparer, user_id)
        self._user_id = user_id
        self._dry_run = dry_run
        self._cursor = Cursor(*ledger.user_state.get(user_id, _AREA, "cursor") or ())
        self._events: dict[object, Event] = {}

    def examine_more(self) -> bool:
        """Compares and links the next few changed memories. False when there were none left."""
        page = self._ledger.upkeep.changed(self._user_id, self._cursor, self.head.change, _PAGE)
        if not page:
            return False
        counts = accumulate(is_judged(memory) for _, memory in page)
        del page[bisect_right(list(counts), _JUDGED_AT_ONCE) :]
        self._settle(page)
        names = {(cursor.row, memory.version): _names(memory) for cursor, memory in page}
        if not self._dry_run:
            self._ledger.upkeep.link(self._user_id, names)
        self._cursor = page[-1][0]
        self._remember("cursor", self._cursor)
        self._add(examined=len(page), links=sum(map(len, names.values())))
        return True

    def count_faded(self) -> None:
        since = self._ledger.user_state.get(self._user_id, _AREA, "days")
        until = self.head.active_days
        if since != until:
            self._add(faded=self._ledger.standings.count_faded(self._user_id, since or 0, until))
            self._remember("days", until)

    def apply_retention(self, settings: Settings) -> None:
        upkeep, user_id = self._ledger.upkeep, self._user_id
        if days := settings.keep_versions_days:
            dropped = upkeep.drop_old_versions(user_id, _days_ago(days), dry_run=self._dry_run)
            self._add(versions_removed=dropped)
        if days := settings.keep_episodes_days:
            for rows in slices(upkeep.old_episodes(user_id, _days_ago(days))):
                with self._ledger.writes.change(user_id, dry_run=self._dry_run) as change:
                    self._add(episodes_removed=destroying.destroy_expendable(change, rows))

    def finished(self) -> ConsolidationReport:
        return self.report.model_copy(update={"events": list(self._events.values())})

    def _settle(self, page: Sequence[tuple[Cursor, Memory]]) -> None:
        """While the judge cannot be had, the statements are queued for it."""
        try:
            found, queued = list(self._relations([memory for _, memory in page])), []
        except ModelUnavailableError:
            found, queued = [], [memory.id for _, memory in page if is_judged(memory)]
        if found or queued:
            analysed = partial(analyse, zone=self.head.zone)
            with self._ledger.writes.change(self._user_id, dry_run=self._dry_run) as change:
                self._note([settle(change, *each, analysed) for each in found])
                held = filter(None, map(change.find, queued))
                unjudged.enqueue(change.connection, [(each.row, Task.AGAIN) for each in held])

    def _relations(self, memories: Sequence[Memory]) -> Iterator[tuple[Memory, Relation]]:
        current = [each for each in memories if is_judged(each) and not each.superseded_at]
        if not current:
            return
        comparer = self._comparer()
        for memory in current:
            neighbours = comparer.neighbours(memory)
            # Its writer may have kept it apart on purpose, so only a near duplicate is merged.
            close = {m.id for m, n in neighbours if n.is_own and (n.cosine or 1) > _NEAR_DUPLICATE}
            for relation in comparer.relations(memory, neighbours):
                if relation.verdict is not Verdict.MERGE or relation.other.id in close:
                    yield memory, relation

    def _note(self, events: Sequence[Event | None]) -> None:
        """A dry run meets a pair twice if its two memories are on different pages."""
        for event in filter(None, events):
            shown = event.model_copy(update={"number": None}) if self._dry_run else event
            self._events.setdefault((event.memory_id, event.action, event.other_id), shown)

    def _add(self, **counts: int) -> None:
        sums = {name: getattr(self.report, name) + count for name, count in counts.items()}
        self.report = self.report.model_copy(update=sums)

    def _remember(self, key: str, value: Any) -> None:
        if not self._dry_run:
            self._ledger.user_state.change(self._user_id, _AREA, key, lambda _: value)


def _names(memory: Memory) -> list[str]:
    found = entities(memory.content[:_READ_FOR_NAMES]).items()
    return [name for name, is_sure in found if is_sure and len(name) <= _LONGEST_NAME][:_MOST_NAMES]


def _days_ago(days: int) -> int:
    return to_micros(datetime.now(UTC)) - days * DAY

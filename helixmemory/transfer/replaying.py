"""Takes an export's records into the ledger, a batch at a time. Every call blocks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from helixmemory.i18n import Message
from helixmemory.ledger.changing.change import Change
from helixmemory.ledger.records import Encoding
from helixmemory.ledger.transfer import journal, loading
from helixmemory.ledger.transfer.matching import Match, Matcher, Outcome
from helixmemory.types.archive import (
    DeletionRecord,
    EventRecord,
    MemoryRecord,
    Record,
    StateRecord,
    UserRecord,
)
from helixmemory.types.scope import Scope
from helixmemory.writing.encoder import Encoder

BATCH_ITEMS = 250
BATCH_CHARACTERS = 2_000_000

Connecting = Callable[[], AbstractContextManager[Connection]]


class Target(NamedTuple):
    reading: Connecting
    writing: Connecting
    encoder: Encoder
    default_zone: str


@dataclass
class Replay:
    """A batch is one user's records of one type, and one transaction."""

    target: Target
    refuse: Callable[[int, Message], None]
    include_deleted: bool = False
    dry_run: bool = False
    reader: Scope | None = None  # who imports, if not the store's owner
    counts: Counter[Outcome] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self._batch: list[Any] = []
        self._lines: dict[str, int] = {}
        self._characters = 0
        self._refused: set[tuple[str, str]] = set()
        self._assumed: dict[str, set[str]] = defaultdict(set)
        self._held: dict[str, set[str]] = {}
        self._erased_since: set[str] = set()

    def take(self, line: int, record: Record) -> None:
        if (record.user_id, getattr(record, "memory_id", None)) in self._refused:
            return  # here, that id is another memory's
        if self._batch and not self._fits(record):
            self.flush()
        self._batch.append(record)
        if isinstance(record, MemoryRecord):
            self._lines[record.id] = line
            self._characters += sum(len(each.content) for each in (record, *record.history))

    def flush(self) -> None:
        batch, lines = self._batch, self._lines
        self._batch, self._lines, self._characters = [], {}, 0
        if not batch:
            return
        scope = self.reader or Scope(batch[0].user_id)
        if isinstance(batch[0], MemoryRecord):
            self._count(self._take_memories(scope, batch), lines)
        elif not self.dry_run:
            with self.target.writing() as connection:
                self._take_others(connection, scope, batch)

    def _fits(self, record: Record) -> bool:
        first = self._batch[0]
        return (
            type(record) is type(first)
            and (record.user_id == first.user_id or isinstance(record, UserRecord))
            and getattr(record, "id", None) not in self._lines
            and len(self._batch) < BATCH_ITEMS
            and self._characters < BATCH_CHARACTERS
        )

    def _take_memories(self, scope: Scope, records: Sequence[MemoryRecord]) -> list[Match]:
        """Encodes before the transaction, and then compares again under the user's lock."""
        with self.target.reading() as connection:
            matches = self._match(connection, scope, records)
            zone = ZoneInfo(
                loading.time_zone(connection, scope.user_id) or self.target.default_zone
            )
        if self.dry_run:
            self._assumed[scope.user_id].update(m.record.id for m in matches if _is_news(m))
        if self.dry_run or not any(map(_is_news, matches)):
            return matches
        encoded = self._encode(matches, zone, {})
        with self.target.writing() as connection:
            change = Change(connection, scope.user_id, enlist=True)
            matches = self._match(connection, scope, records)
            loading.load_memories(change, matches, self._encode(matches, zone, encoded))
            change.finish()
        return matches

    def _match(
        self, connection: Connection, scope: Scope, records: Sequence[MemoryRecord]
    ) -> list[Match]:
        matcher = Matcher(connection, scope, records, self._assumed.get(scope.user_id, ()))
        return matcher.matches(include_deleted=self.include_deleted)

    def _encode(
        self, matches: Sequence[Match], zone: ZoneInfo, done: dict[str, Encoding]
    ) -> dict[str, Encoding]:
        new = [m.record for m in matches if _is_news(m) and m.record.id not in done]
        if not new:
            return done
        encodings = self.target.encoder.encode_all(new, {new[0].user_id: zone})
        return done | {memory.id: each for memory, each in zip(new, encodings, strict=True)}

    def _count(self, matches: Sequence[Match], lines: dict[str, int]) -> None:
        for record, outcome, _, cause in matches:
            if cause is None:
                self.counts[outcome] += 1
            else:
                self._refused.add((record.user_id, record.id))
                self.refuse(lines[record.id], cause)

    def _take_others(self, connection: Connection, scope: Scope, batch: list[Any]) -> None:
        match batch[0]:
            case EventRecord():
                kept = [e for e in batch if (e.user_id, e.memory_id) not in self._refused]
                loading.load_events(connection, scope, kept)
            case UserRecord():
                for user in sorted(batch, key=lambda user: user.user_id):  # the order of locking
                    self._take_user(connection, user)
            case DeletionRecord():
                self._take_deletions(connection, scope.user_id, batch)
            case StateRecord() if scope.user_id not in self._erased_since:
                loading.load_state(connection, scope, batch)

    def _take_deletions(
        self, connection: Connection, user_id: str, records: Sequence[DeletionRecord]
    ) -> None:
        """What another store deleted is not destroyed here, now or by a later restore."""
        if user_id not in self._held:
            self._held = {user_id: loading.held_digests(connection, user_id)}
        gone = [record for record in records if record.id_digest not in self._held[user_id]]
        loading.load_deletions(connection, user_id, gone)

    def _take_user(self, connection: Connection, user: UserRecord) -> None:
        if journal.erasures(connection, user.user_id) > user.erasures and not self.include_deleted:
            self._erased_since.add(user.user_id)
        else:
            loading.load_user(connection, user)


def _is_news(match: Match) -> bool:
    return match.outcome in ("added", "updated")

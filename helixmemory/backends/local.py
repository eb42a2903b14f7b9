"""The local backend: an index in memory for each active user or space, level with the ledger."""

import math
import threading
from collections import OrderedDict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from helixmemory.backends.window import Window
from helixmemory.index import EncodedQuery, Survey, UserIndex
from helixmemory.ledger.indexing.feed import Corpus
from helixmemory.ledger.ledger import Ledger
from helixmemory.ledger.users import Head
from helixmemory.types.scope import Filters, Scope

_SMALLEST_INDEX_BYTES = 36_000  # what even an empty one costs in Python objects
_RESIDENT_PER_BYTE = 2  # growing copies arrays, and the allocator keeps some of what is freed


class Position(NamedTuple):
    """How far a corpus had come when the search began."""

    corpus: Corpus
    change: int
    epoch: int = 0

    @classmethod
    def of(cls, user_id: str, head: Head) -> "Position":
        return cls(Corpus(user_id), head.change, head.epoch)


class Criteria(NamedTuple):
    """What is searched for, by whom, and how many memories are wanted."""

    query: EncodedQuery
    scope: Scope
    filters: Filters
    limit: int


class Surveyed(NamedTuple):
    survey: Survey
    is_window: bool = False  # of a corpus that is too large to index whole
    is_complete: bool = True  # false while pgvector has yet to cover the rest of it


@dataclass
class _Entry:
    epoch: int
    held: UserIndex | Window | None = None
    change: int = 0
    nbytes: int = 0
    changing: threading.Lock = field(default_factory=threading.Lock)


class LocalBackend:
    """To stay within `cap` resident bytes, the indexes that were searched longest ago are let go.

    Where pgvector can nominate, no index may take more than half of that.
    """

    def __init__(self, ledger: Ledger, model: str | None, cap: int) -> None:
        self._feed = ledger.feed
        self._overflow = ledger.overflow
        self.model = model
        self._budget = cap // _RESIDENT_PER_BYTE
        self._allowance = self._budget // 2
        self._entries: OrderedDict[Corpus, _Entry] = OrderedDict()
        self._nbytes = 0
        self._lock = threading.Lock()

    def survey(self, position: Position, criteria: Criteria, also: Sequence[int] = ()) -> Surveyed:
        """Sees every change up to `position`, whichever process made it, and the rows `also`."""
        entry = self._entry(position)
        with entry.changing:
            held = self._current(position, entry)
        if isinstance(held, UserIndex):
            return Surveyed(held.survey(*criteria))
        rows = held.nominate(*criteria).union(also)
        with entry.changing:
            held.load(rows)
            self._weigh(position.corpus, entry)
        return Surveyed(held.index.survey(*criteria), True, held.is_complete())

    def index(self, position: Position, also: Iterable[int] = ()) -> UserIndex:
        """Of a corpus too large to index here: the newest, those found lately, and rows `also`."""
        entry = self._entry(position)
        with entry.changing:
            held = self._current(position, entry)
            if isinstance(held, Window):
                held.load(also)
        return held if isinstance(held, UserIndex) else held.index

    def is_level(self, position: Position) -> bool:
        """Whether there is an index already, with every change up to `position`."""
        entry = self._entries.get(position.corpus)
        if entry is None or entry.held is None:
            return False
        return entry.epoch >= position.epoch and entry.change >= position.change

    def codes(self, rows: Sequence[int]) -> Mapping[int, bytes]:
        return self._feed.codes(rows)

    def forget(self, user_id: str) -> None:
        with self._lock:
            self._drop(Corpus(user_id))

    def _entry(self, position: Position) -> _Entry:
        corpus, _, epoch = position
        with self._lock:
            if corpus not in self._entries or self._entries[corpus].epoch < epoch:
                self._drop(corpus)
                self._entries[corpus] = _Entry(epoch)
            self._entries.move_to_end(corpus)
            return self._entries[corpus]

    def _current(self, position: Position, entry: _Entry) -> UserIndex | Window:
        if entry.change < position.change:
            self._catch_up(position.corpus, entry)
        if isinstance(entry.held, UserIndex) and self._is_too_large(entry.held):
            entry.held.drop_codes()  # far cheaper than building the same index again
        if entry.held is None or self._is_too_large(entry.held):
            entry.held = None  # the old index goes before the new one is built
            entry.held = self._load(position.corpus)
        entry.change = max(entry.change, position.change)
        self._weigh(position.corpus, entry)  # searches grow it too, by the codes that they load
        return entry.held

    def _catch_up(self, corpus: Corpus, entry: _Entry) -> None:
        held = entry.held
        changes = self._feed.since(corpus, entry.change, self.model) if held else None
        entry.held = None  # should applying fail halfway, the next search starts afresh
        if held is not None and changes is not None:
            held.apply(changes)
            entry.held = held

    def _load(self, corpus: Corpus) -> UserIndex | Window:
        overflow = self._overflow
        if overflow is None:
            return self._as_much_as_fits(corpus)
        if overflow.least_bytes(corpus) < self._allowance:
            index = self._as_much_as_fits(corpus)
            if not self._is_too_large(index):
                return index
            del index
            overflow.enrol(corpus, self._allowance)
        return Window(corpus, self.model, self._feed, overflow, self._allowance // 2)

    def _as_much_as_fits(self, corpus: Corpus) -> UserIndex:
        most_bytes = math.inf if self._overflow is None else self._allowance
        return UserIndex.of(self._feed.everything(corpus, self.model), most_bytes)

    def _is_too_large(self, held: UserIndex | Window) -> bool:
        return self._overflow is not None and held.nbytes > self._allowance

    def _weigh(self, corpus: Corpus, entry: _Entry) -> None:
        nbytes = _SMALLEST_INDEX_BYTES + (entry.held.nbytes if entry.held else 0)
        with self._lock:
            if self._entries.get(corpus) is entry:
                self._nbytes += nbytes - entry.nbytes
                entry.nbytes = nbytes
            while self._nbytes > self._budget and len(self._entries) > 1:
                self._drop(next(iter(self._entries)))

    def _drop(self, corpus: Corpus) -> None:
        if entry := self._entries.pop(corpus, None):
            self._nbytes -= entry.nbytes

"""One user's memories, searchable."""

import math
from collections.abc import Iterable

from helixmemory.index.batch import Rows
from helixmemory.index.query import EncodedQuery
from helixmemory.index.survey import Survey
from helixmemory.index.table import Table
from helixmemory.index.view import View
from helixmemory.ledger.records import Changes
from helixmemory.types.scope import Filters, Scope

_DEAD_SHARE = 0.25
_DEAD_TOLERATED = 64


class UserIndex:
    """Holds one model's vectors. One thread may `apply` while any number `survey`."""

    def __init__(self) -> None:
        self._table = Table()
        self._snapshot = self._table.snapshot()

    @classmethod
    def of(cls, pages: Iterable[Rows], most_bytes: float = math.inf) -> "UserIndex":
        """Quicker than applying each page. Stops reading once it is larger than `most_bytes`."""
        index = cls()
        for rows in pages:
            index._table.write(rows)
            if index.nbytes > most_bytes:
                break
        index._snapshot = index._table.snapshot()
        return index

    @property
    def nbytes(self) -> int:
        return self._table.nbytes

    def drop_codes(self) -> None:
        self._table.codes.clear()

    def apply(self, changes: Changes) -> None:
        table = self._table
        if changes.deleted:
            table.delete(changes.deleted)
        if changes.written:
            table.write(changes.written)
        if table.dead > max(_DEAD_TOLERATED, _DEAD_SHARE * table.slots.size):
            table.compact()
        self._snapshot = table.snapshot()

    def survey(self, query: EncodedQuery, scope: Scope, filters: Filters, limit: int) -> Survey:
        return Survey(self.view(scope, filters), query, limit)

    def view(self, scope: Scope, filters: Filters) -> View:
        return View(self._snapshot, scope, filters)

"""Looking at how memories stand, and how they came to. Every method blocks."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from helixmemory.backends.local import LocalBackend, Position
from helixmemory.errors import NotFoundError
from helixmemory.i18n import Message, Translator
from helixmemory.index import keys
from helixmemory.language.terms import terms
from helixmemory.ledger.ledger import Ledger
from helixmemory.ledger.users import Head
from helixmemory.lifecycle.explaining import explained
from helixmemory.lifecycle.usage import Usage
from helixmemory.types.lifecycle import Event, Overview, OverviewRequest, Standing
from helixmemory.types.memory import Memory
from helixmemory.types.scope import Filters, Scope


@dataclass(frozen=True)
class Reviewer:
    ledger: Ledger
    local: LocalBackend
    usage: Usage
    translator: Translator

    def standing(self, scope: Scope, id: str) -> Standing:
        if standing := self.ledger.standings.of(scope, self._head(scope), id):
            return standing
        raise NotFoundError(Message("error_not_found", id=id))

    def overview(self, scope: Scope, asked: OverviewRequest) -> Overview:
        return self.ledger.standings.overview(scope, self._head(scope), asked)

    def events(self, scope: Scope, id: str | None, limit: int) -> list[Event]:
        self._require(scope, id)
        events = self.ledger.standings.events(scope, _all_times(), id, limit)
        return explained(events, scope, self.ledger.queries, self.translator)

    def related(self, scope: Scope, id: str, limit: int) -> list[Memory]:
        self._require(scope, id)
        filters = Filters(datetime.now(UTC))
        return list(filter(filters.admits, self.ledger.upkeep.linked(scope, filters, id, limit)))

    def timeline(self, scope: Scope, entity: str, limit: int) -> list[Memory]:
        """The latest `limit` of the memories that have all of its words in one passage."""
        head = self.ledger.users.head(scope.user_id)
        index = self.local.index(Position.of(scope.user_id, head))
        view = index.view(scope, _all_times())
        wanted = list({keys.term_key(term.text) for term in terms(entity)})
        slots, counts = np.unique(view.find(wanted).slots, return_counts=True)
        heads = np.unique(view.columns.head.take(slots[counts >= len(wanted)]))
        latest = heads[np.argsort(view.columns.moment.take(heads), kind="stable")][-limit:]
        found = self.ledger.queries.by_row(view.columns.row.take(latest).tolist())
        twins = self.ledger.standings.merged(list(found))
        shown = [
            (m.moment, row, m) for row, m in found.items() if scope.sees(m) and row not in twins
        ]
        return [memory for _, _, memory in sorted(shown)]

    def _head(self, scope: Scope) -> Head:
        self.usage.flush()
        return self.ledger.users.head(scope.user_id)

    def _require(self, scope: Scope, id: str | None) -> None:
        if id is not None and self.ledger.queries.get(scope, id) is None:
            raise NotFoundError(Message("error_not_found", id=id))


def _all_times() -> Filters:
    return Filters(datetime.now(UTC), include_past=True)

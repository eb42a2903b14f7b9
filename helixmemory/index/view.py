"""A snapshot as one scope sees it, narrowed by filters."""

from collections.abc import Iterator, Sequence

import numpy as np

from helixmemory.index import keys
from helixmemory.index.arrays import Mask, among
from helixmemory.index.postings import Found
from helixmemory.index.snapshot import Compartment, Snapshot, Totals
from helixmemory.ledger.records import to_micros
from helixmemory.types.scope import Filters, Scope


class View:
    """Only `visible` slots count in any statistic, and only `admitted` ones can be returned."""

    def __init__(self, snapshot: Snapshot, scope: Scope, filters: Filters) -> None:
        self.snapshot = snapshot
        self.columns = snapshot.columns
        compartments = snapshot.names.compartments.names
        self._seen = {each for each in snapshot.totals if _sees(scope, compartments[each])}
        self.totals = sum((snapshot.totals[each] for each in self._seen), Totals())
        self.visible = self.columns.alive
        self.admitted = self._valid(filters)
        self._as_of = filters.as_of
        if len(self._seen) < len(snapshot.totals):
            seen = np.zeros(len(compartments), bool)
            seen[list(self._seen)] = True
            self.visible = self.visible & seen.take(self.columns.compartment)
            self.admitted = self.admitted & self.visible
        for condition in self._conditions(filters):
            self.admitted = self.admitted & condition

    def replaced(self) -> Mask | None:
        """The visible slots that cannot be returned because they have a successor."""
        if len(self.snapshot.names.successors.names) == 1:
            return None
        columns = self.columns
        has_ended = (
            columns.superseded <= to_micros(self._as_of) if self._as_of else ~columns.current
        )
        return np.asarray(self.visible & has_ended & ~self.admitted & (columns.successor != 0))

    def find(self, wanted: Sequence[int]) -> Found:
        found = self.snapshot.postings.find(wanted)
        if self.totals.slots == self.snapshot.size - 1:
            return found
        return found.where(self.visible.take(found.slots))

    def speakers_called(self, term: str) -> list[int]:
        return [
            speaker
            for speaker in self.snapshot.names.speakers_by_term.get(term, ())
            if any(self.snapshot.turns.get((each, speaker)) for each in self._seen)
        ]

    def _valid(self, filters: Filters) -> Mask:
        columns = self.columns
        if filters.include_past:
            return columns.alive
        if filters.as_of is not None:
            then = to_micros(filters.as_of)
            holds = columns.superseded > then
            if filters.known_at is not None:
                holds |= columns.retired > to_micros(filters.known_at)
            return columns.alive & (columns.valid_from <= then) & holds & (columns.expires > then)
        if (now := to_micros(filters.now)) < self.snapshot.next_expiry:
            return columns.current
        return columns.current & (columns.expires > now)

    def _conditions(self, filters: Filters) -> Iterator[Mask]:
        columns, labels = self.columns, self.snapshot.names.labels
        if filters.kinds is not None:
            yield among(columns.kind, {labels.get(kind, -1) for kind in filters.kinds})
        if filters.rows is not None:
            yield among(columns.row, filters.rows)
        if filters.forms is not None:
            yield among(columns.form, {labels.get(form, -1) for form in filters.forms})
        if filters.known_at is not None:
            yield columns.created <= to_micros(filters.known_at)
        if filters.session_id is not None:
            yield columns.session == labels.get(filters.session_id, -1)
        if filters.written_by is not None:
            yield columns.writer == labels.get(filters.written_by, -1)
        if filters.since is not None:
            yield columns.moment >= to_micros(filters.since)
        if filters.until is not None:
            yield columns.moment <= to_micros(filters.until)
        yield from (self._labelled(keys.tag_key(tag)) for tag in filters.tags)
        yield from (self._labelled(keys.metadata_key(*item)) for item in filters.metadata.items())

    def _labelled(self, key: int) -> Mask:
        heads = np.zeros(self.snapshot.size, bool)
        heads[self.snapshot.postings.find([key]).slots] = True
        return heads.take(self.columns.head)


def _sees(scope: Scope, compartment: Compartment | None) -> bool:
    project, private_to = compartment or (None, None)
    in_project = scope.project is None or project in (None, scope.project)
    return in_project and (scope.is_owner or private_to in (None, scope.agent_id))

"""The ways in which one query can match the slots of one view."""

import numpy as np

from helixmemory.index.arrays import Floats
from helixmemory.index.keywords import Keywords
from helixmemory.index.people import People
from helixmemory.index.query import EncodedQuery, QueryTerm
from helixmemory.index.timing import Timing
from helixmemory.index.vectors import Probe
from helixmemory.index.view import View


class Matchers:
    """One that the query gives nothing to work with is `None`, or false."""

    def __init__(self, view: View, query: EncodedQuery) -> None:
        self.view = view
        self.query = query
        self.people = People(view, query)
        self.keywords = Keywords(view, [term.key for term in self._keyword_terms()])
        self.probe = Probe.of(view, query.vector)
        self.timing = Timing(view, query) if query.dates else None
        self.paths = self._paths() if query.paths else None

    def _keyword_terms(self) -> list[QueryTerm]:
        """Names and stop words count only where the query has nothing better."""
        content = [term for term in self.query.terms if not term.is_stop]
        topical = [term for term in content if not self.people.is_name(term)]
        return topical or content or list(self.query.terms)

    def _paths(self) -> Floats:
        """By head: from a half to 1 where a path holds the query's. The deeper, the more."""
        found = self.view.find(list(self.query.paths))
        depths = np.array(list(self.query.paths.values()), np.float32)
        closeness = np.zeros(self.view.snapshot.size, np.float32)
        np.maximum.at(closeness, found.slots, (1 + depths[found.which] / depths.max()) / 2)
        return closeness

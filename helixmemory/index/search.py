"""One query meeting one view: the pool of slots worth a closer look."""

import numpy as np

from helixmemory.index.arrays import Floats, Ints, distinct
from helixmemory.index.graph import linked
from helixmemory.index.keys import entity_key
from helixmemory.index.matchers import Matchers
from helixmemory.index.query import EncodedQuery
from helixmemory.index.shortlist import Shortlist
from helixmemory.index.view import View

_ORIGINS = 3
_MOST_NAMES = 64
_WITH_CONTEXT = 24
_CONVINCING = 0.4  # a rough score; a best match below it passes less on to its links


class Search(Matchers):
    def __init__(self, view: View, query: EncodedQuery) -> None:
        super().__init__(view, query)
        self.links: dict[int, float] = {}
        self.thread_cosines = np.zeros(len(view.snapshot.thread_sizes), np.float32)
        self.shortlist = Shortlist(self)

    def pool(self, count: int) -> tuple[Ints, bool]:
        """About `count` seeds with what they lead to, and whether that is all there is."""
        seeds, scores, cosines = self.shortlist.best(count)
        if not len(seeds):
            return seeds, True
        np.maximum.at(self.thread_cosines, self.view.columns.thread.take(seeds), cosines)
        self._follow_names(seeds[:_ORIGINS], scores[:_ORIGINS])
        context = self._context(seeds[:_WITH_CONTEXT])
        pool = distinct(np.concatenate([seeds, context, np.fromiter(self.links, np.intp)]))
        return pool[self.view.admitted.take(pool)], len(seeds) < count

    def _follow_names(self, origins: Ints, scores: Floats) -> None:
        """Not those that the query has matched already, nor the user's own, which links all."""
        names = self.query.own_names.union(term.text for term in self.query.terms[:_MOST_NAMES])
        strengths = (np.maximum(scores, 0) / max(float(scores[0]), _CONVINCING)) ** 2
        self.links = linked(self.view, origins, strengths, set(map(entity_key, names)))

    def _context(self, seeds: Ints) -> Ints:
        """Without vectors, only a reply to a matching question has evidence enough."""
        if self.probe:
            return self.view.snapshot.neighbours(seeds).ravel()
        columns = self.view.columns
        questions = seeds[(columns.passage["asks"][seeds] > 0) & columns.is_turn.take(seeds)]
        return self.view.snapshot.following(questions)

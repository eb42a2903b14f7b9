"""Whom a query is about."""

from collections.abc import Iterable

import numpy as np

from helixmemory.index.arrays import Floats, Ints, Mask, among
from helixmemory.index.keys import entity_key
from helixmemory.index.query import EncodedQuery, QueryTerm
from helixmemory.index.view import View

_MOST_NAMES = 8
_ROLE_OF_THE_USER = "user"
_NO_SPEAKER = 0


class People:
    """The speakers that a query names. "I", and any of the user's own names, name the user."""

    def __init__(self, view: View, query: EncodedQuery) -> None:
        self._view = view
        known = view.snapshot.names.speakers_by_term
        texts = {term.text for term in query.terms if term.is_capitalised or not term.is_stop}
        self.names = {text for text in texts if text in known and view.speakers_called(text)}
        self._speakers = self._called(self.names)
        if texts & query.own_names or (not self.names and query.is_about_self):
            own = self._called(query.own_names | {_ROLE_OF_THE_USER})
            self._speakers += own and [*own, _NO_SPEAKER]  # a note is the user's own word too
        self._keys = [entity_key(name) for name in sorted(self.names)[:_MOST_NAMES]]

    def _called(self, names: Iterable[str]) -> list[int]:
        return [speaker for name in names for speaker in self._view.speakers_called(name)]

    def __bool__(self) -> bool:
        return bool(self._speakers)

    def is_name(self, term: QueryTerm) -> bool:
        return term.text in self.names

    def turns(self) -> Mask:
        """Of the whole index."""
        return among(self._view.columns.speaker, self._speakers)

    def spoke(self, slots: Ints) -> Mask:
        return among(self._view.columns.speaker.take(slots), self._speakers)

    def spoken_of(self, slots: Ints) -> Floats:
        entities = self._view.columns.passage["entities"][slots]
        mentioned = np.zeros(len(slots), np.float32)
        for key in self._keys:
            mentioned[np.flatnonzero(entities == np.uint64(key)) // entities.shape[1]] = 1
        return mentioned

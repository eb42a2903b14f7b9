"""Measures of one message against its candidates, which mean the same in a store of any size."""

import math
import re
from datetime import datetime
from functools import cached_property

import numpy as np

from helixmemory.context.surfacing.examples import Examples, unit
from helixmemory.fusion.scoring import Scores
from helixmemory.fusion.scoring.codes import LoadCodes, codes_of
from helixmemory.fusion.scoring.tokens import QueryTokens
from helixmemory.index.arrays import Floats, Ints, Mask
from helixmemory.index.keys import term_key
from helixmemory.index.snapshot import Columns
from helixmemory.index.survey import DEPTH
from helixmemory.index.weights import Profile
from helixmemory.language.terms import is_unspaced, terms

_MOST_TOKENS = 96
_CROWD = 10  # a memory stands out if it is ahead of this many others
_NEIGHBOURS = 8
_AGREEMENT_OF_STRANGERS = 0.15
_SHORT_BYTES = 55
_LONG_BYTES = 550
_UNSEEN_NEIGHBOURS = 2
_UNSEEN_VECTORS = 8
_UNSEEN_SLOTS = 20
_ROLES = frozenset(["user", "assist", "system", "agent", "tool", "human", "ai", "bot", "model"])
_WORDS_OF_ASKING = frozenset(
    term_key(term.text)
    for term in terms("tell know remember remind mention name call 叫 名字 记得")
)
_QUESTION = re.compile(
    r"[?？؟]|[吗呢]\W*$|什么|怎么|哪|多少|^(?:wh(?:at|ich|o|en|ere|y)|how|do|did|am|can|should)\b",
    re.IGNORECASE,
)


class Clues:
    """Each clue has a value for every candidate, or one for them all."""

    bias = 1.0

    def __init__(self, scores: Scores, examples: Examples | None, load_codes: LoadCodes) -> None:
        self._scores = scores
        self._of = scores.measured.of
        self._slots = scores.measured.slots
        self._view = scores.survey.view
        self._search = scores.survey.search
        self._query = self._search.query
        self._examples = examples if self._search.probe else None
        self._load_codes = load_codes
        self._tokens = self._examples and QueryTokens.of(self._search, _MOST_TOKENS)

    @property
    def profile(self) -> Profile:
        return "tokens" if self._tokens else "vectors" if self._examples else "keywords"

    def table(self, names: list[str]) -> Floats:
        """A row for each clue, and a column for each candidate. `a*b` is a product."""
        table = np.empty((len(names), len(self._slots)), np.float32)
        for row, name in enumerate(names):
            table[row] = math.prod(getattr(self, each) for each in name.split("*"))
        return table

    @cached_property
    def gap(self) -> Floats:
        """How far the scorer ranks it behind the best."""
        match = self._scores.match
        return np.asarray(match - match.max())

    @cached_property
    def share(self) -> Floats:
        """Of the message's words, weighted by rarity."""
        best = np.maximum(self._of("keyword"), self._of("question_keyword"))
        return np.sqrt(best * self._search.keywords.scale)

    @property
    def plain_share(self) -> Floats:
        """Of the message's words, rare or not. One that most memories have is taken as held."""
        rarities = self._search.keywords.rarities
        held = self._held.sum(axis=0) + sum(not rarity for rarity in rarities.values())
        wanted = len(rarities.keys() - _WORDS_OF_ASKING) or len(rarities) or 1
        return np.asarray(np.sqrt(np.minimum(held / wanted, 1)))

    @cached_property
    def _held(self) -> Mask:
        return self._search.keywords.by_term(self._slots) > 0

    @property
    def rare_words(self) -> Floats:
        """1 for a shared word that no other memory has. Many common ones add up to little."""
        keywords = self._search.keywords
        rarities = keywords.weights * sum(keywords.rarities.values())
        most = math.log((self._view.totals.slots + _UNSEEN_SLOTS) / 1.5)
        return np.asarray(np.sqrt((rarities / most) ** 3 @ self._held))

    @property
    def shared_words(self) -> Floats:
        """Rare or not. Two long texts share many by chance."""
        return np.asarray(np.log1p(self._held.sum(axis=0)))

    @property
    def wordiness(self) -> float:
        """The more words, the more of them match by chance."""
        return math.log1p(len(self._search.keywords.rarities))

    @cached_property
    def length(self) -> float:
        """From 0 for one short sentence. In bytes, which are much alike in every script."""
        size = min(max(len(self._query.text.encode()), _SHORT_BYTES), _LONG_BYTES)
        return math.log(size / _SHORT_BYTES)

    @cached_property
    def unspaced(self) -> float:
        """The share of its terms that are only characters, or pairs of them."""
        if self._query.text.isascii() or not (first := self._query.terms[:64]):
            return 0
        return sum(is_unspaced(term.text) for term in first) / len(first)

    @cached_property
    def asks(self) -> bool:
        return bool(_QUESTION.search(self._query.text))

    @property
    def asks_about_self(self) -> bool:
        return self.asks and self._query.is_about_self

    @property
    def named_speaker(self) -> Floats | float:
        """The message names who said it. "The user table" names nobody."""
        return self._of("speaker") if self._search.people.names - _ROLES else 0

    @property
    def only_asks(self) -> Floats:
        return self._of("only_asks")

    @property
    def path(self) -> Floats:
        return self._of("path")

    @property
    def trust(self) -> Floats:
        return self._scores.signals["trust"]

    @property
    def over(self) -> Floats:
        return self._scores.signals["over"]

    @property
    def other_day(self) -> Floats | float:
        """The message is little more than a question about a day of the memory's, but today."""
        if not self._query.dates or not self.asks:
            return 0
        today = datetime.now(self._query.zone).date()
        if any(span.first <= today <= span.last for span in self._query.dates):
            return 0
        dates = self._query.dates
        words = [term for term in self._query.terms if not term.is_stop]
        others = sum(not any(d.start <= word.start < d.end for d in dates) for word in words)
        matches = np.maximum(self._of("date"), self._of("names_date"))
        return np.asarray(matches / max(others * (1 - self.unspaced / 2), 1) ** 2)

    @cached_property
    def cosine(self) -> Floats:
        """After subtracting the mean of the user's vectors."""
        return np.maximum(self._of("vector"), self._of("question_vector"))

    @property
    def local_cosine(self) -> Floats:
        """After subtracting the mean of its closest others: a style or a name that they share."""
        others = self._likeness_to_others.copy()
        np.fill_diagonal(others, -1)
        closest = np.argsort(-others, axis=1)[:, : min(_NEIGHBOURS, len(others) - 1)]
        total = self._vectors[closest].sum(axis=1) + _UNSEEN_NEIGHBOURS * self._mean
        centres = total / (closest.shape[1] + _UNSEEN_NEIGHBOURS)
        cosines = np.vecdot(unit(self._vectors - centres), unit(self._message - centres))
        return np.asarray(cosines * self._has_vector)

    @property
    def crowding(self) -> Floats:
        """How like its closest others it is. Among many alike, one is close to anything by luck."""
        closest = _best_first(self._likeness_to_others, padding=0)
        return np.asarray(closest[:, 2:_CROWD].mean(axis=1))

    @property
    def token_lead(self) -> Floats:
        """For some token of the message, by how much it matches better than the crowd does."""
        return np.asarray(self._token_leads.max(axis=0))

    @property
    def mean_token_lead(self) -> Floats:
        """The same over all its tokens, the rare ones above all."""
        assert self._tokens
        return np.asarray(self._tokens.weights @ np.maximum(self._token_leads, 0))

    @cached_property
    def weakest_token(self) -> Floats:
        """An answer leaves no part of the question out."""
        return np.asarray(self._closest.min(axis=0))

    @cached_property
    def plain_cosine(self) -> Floats:
        """With no mean subtracted, which would hide a user's main subject."""
        return self._known.likeness(self._vectors @ self._message)

    @property
    def generality(self) -> Floats:
        return self._known.generality(self._message)

    @property
    def small_talk(self) -> Floats:
        return self._known.small_talk(self._vectors)

    @property
    def concern(self) -> Floats:
        """How surely the message is a plan, and the memory a limit, of the same kind."""
        plans, limits = self._known.raised_by(self._message), self._known.limited_by(self._vectors)
        return np.asarray(np.minimum(plans, limits).max(axis=1))

    @property
    def _known(self) -> Examples:
        assert self._examples
        return self._examples

    @property
    def _message(self) -> Floats:
        assert self._query.vector is not None
        return self._query.vector

    @cached_property
    def _mean(self) -> Floats:
        totals = self._view.totals
        return np.asarray(totals.vector_sum / (totals.vectors + _UNSEEN_VECTORS), np.float32)

    @cached_property
    def _has_vector(self) -> Mask:
        return np.asarray(self._view.columns.scale.take(self._slots) > 0)

    @cached_property
    def _likeness_to_others(self) -> Floats:
        """Only to the first candidates, so that a larger budget changes nothing."""
        own = unit(self._vectors - self._mean) * self._has_vector[:, None]
        return np.asarray(own @ own[:DEPTH].T)

    @cached_property
    def _token_leads(self) -> Floats:
        crowd = _best_first(self._closest[:, :DEPTH], _AGREEMENT_OF_STRANGERS)[:, _CROWD, None]
        return np.asarray(self._closest - crowd)

    @cached_property
    def _vectors(self) -> Floats:
        return vectors_of(self._view.columns, self._slots)

    @cached_property
    def _closest(self) -> Floats:
        assert self._tokens
        return self._tokens.closest(codes_of(self._view.snapshot, self._slots, self._load_codes))


def vectors_of(columns: Columns, slots: Ints) -> Floats:
    """Zeros for a slot that has none."""
    return np.asarray(columns.vector.take(slots, axis=0) * columns.scale.take(slots)[:, None])


def _best_first(rows: Floats, padding: float) -> Floats:
    """Padded with strangers, since a small store has no crowd."""
    padded = np.full((len(rows), rows.shape[1] + _CROWD + 1), padding, np.float32)
    padded[:, : rows.shape[1]] = rows
    padded.sort(axis=1)
    return padded[:, ::-1]

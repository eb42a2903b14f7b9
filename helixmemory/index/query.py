"""Turns a query into what the index compares."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from helixmemory.index.arrays import Floats
from helixmemory.index.days import local_date
from helixmemory.index.keys import term_key
from helixmemory.index.paths import enclosing_paths
from helixmemory.inference.embedder import Embedder, Embedding
from helixmemory.language.dates import DateSpan, asks_when, find_dates, is_past_tense
from helixmemory.language.passages import split_passages
from helixmemory.language.terms import terms, terms_of_word, words_with_offsets
from helixmemory.language.timeframes import Timeframe, timeframe
from helixmemory.language.vocabulary import FIRST_PERSON, SECOND_PERSON

_EMBEDDED_AT_EACH_END = 500  # a long message makes its request at the start or at the end
_EMBEDDED_WHOLE = 400  # bytes
_MOST_DATES = 4


class QueryTerm(NamedTuple):
    text: str
    key: int
    is_stop: bool
    is_capitalised: bool
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class EncodedQuery:
    text: str  # what was embedded
    terms: Sequence[QueryTerm]
    embedding: Embedding | None
    dates: Sequence[DateSpan]
    asks_when: bool
    timeframe: Timeframe
    today: date
    zone: ZoneInfo
    own_names: frozenset[str]  # as terms
    paths: dict[int, int]  # the key of each enclosing path, and its depth

    @property
    def vector(self) -> Floats | None:
        """`None` if there is no model, or if it cannot read the query."""
        return None if self.embedding is None else self.embedding.vector

    @property
    def looks_back(self) -> bool:
        """Whether it is about what was, by its dates or else by its wording."""
        if self.dates:
            return all(span.last < self.today for span in self.dates)
        return any(self.timeframe) or is_past_tense(self.text)

    @property
    def is_about_self(self) -> bool:
        texts = {term.text for term in self.terms}
        return not texts.isdisjoint(FIRST_PERSON) and texts.isdisjoint(SECOND_PERSON)


def encode_query(
    text: str,
    embedder: Embedder | None,
    *,
    now: datetime,
    zone: ZoneInfo,
    names: Sequence[str] = (),
    path: str | None = None,
) -> EncodedQuery:
    """`names` are the user's own. Raises what the embedder raises."""
    ends, today = _both_ends(text), local_date(now, zone)
    return EncodedQuery(
        text=ends,
        terms=_terms(text if ends is text else f"{ends}\n{text}"),
        embedding=_embed(ends, embedder),
        dates=find_dates(ends, today)[:_MOST_DATES],
        asks_when=asks_when(ends),
        timeframe=timeframe(ends),
        today=today,
        zone=zone,
        own_names=frozenset(term.text for name in names for term in terms(name)),
        paths=enclosing_paths(path) if path else {},
    )


def _both_ends(text: str) -> str:
    if len(text) <= 2 * _EMBEDDED_AT_EACH_END:
        return text
    return f"{text[:_EMBEDDED_AT_EACH_END]} {text[-_EMBEDDED_AT_EACH_END:]}"


def _embed(text: str, embedder: Embedder | None) -> Embedding | None:
    """A long text is the mean of its passages, since a model may read only the start of it."""
    if embedder is None:
        return None
    spans = split_passages(text, _EMBEDDED_WHOLE, _EMBEDDED_WHOLE)
    embeddings = embedder.embed([text[start:end] for start, end in spans], "query")
    if len(embeddings) == 1:
        return embeddings[0] if embeddings[0].is_readable else None
    parts = zip(embeddings, spans, strict=True)
    vectors = [each.vector * (end - start) for each, (start, end) in parts if each.is_readable]
    if not vectors:
        return None
    total = np.sum(vectors, axis=0)
    return Embedding(total / (np.linalg.norm(total) or 1))


def _terms(text: str) -> list[QueryTerm]:
    return [
        QueryTerm(
            term.text,
            term_key(term.text),
            term.is_stop,
            word[0].isupper(),
            start + term.offset,
            start + term.offset + (term.length or len(word)),
        )
        for word, start in words_with_offsets(text)
        for term in terms_of_word(word)
    ]

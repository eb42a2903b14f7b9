"""Turns a memory into what the ledger stores for the index."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from zoneinfo import ZoneInfo

from helixmemory.index import keys, layout
from helixmemory.index.days import EPOCH, Days, local_date
from helixmemory.index.embedding import token_codes
from helixmemory.index.paths import stored_path_key
from helixmemory.inference.embedder import Embedding
from helixmemory.language import classifiers
from helixmemory.language.dates import find_dates, mentions_time
from helixmemory.language.entities import entities
from helixmemory.language.passages import Span, split_passages
from helixmemory.language.terms import terms
from helixmemory.language.timeframes import last_day
from helixmemory.language.wording import wording
from helixmemory.ledger.records import Encoding, to_micros
from helixmemory.policy import eligibility
from helixmemory.types.memory import Kind, Memory

# Raise it with anything that changes a memory's features or passages. It is compared as text.
ANALYZER = "002"

_LAST_DAY = 2**16 - 1
_QUESTION_MARKS = ("?", "？", "؟")


def encode(
    memory: Memory, embeddings: Sequence[Embedding] | None, model: str | None, zone: ZoneInfo
) -> Encoding:
    """`embeddings` come from `embed_contents`. Without them the memory is found by its words."""
    features = analyse(memory, zone)
    if not embeddings:
        return Encoding(ANALYZER, features, None, None, None)
    vectors = [layout.pack_vector(each.vector, each.is_readable) for each in embeddings]
    codes = [token_codes(each) for each in embeddings]
    packed_codes = layout.pack_codes(vectors, codes) if any(codes) else None
    return Encoding(ANALYZER, features, model, b"".join(vectors), packed_codes)


def analyse(memory: Memory, zone: ZoneInfo) -> bytes:
    """All that needs no model."""
    day, passages = local_date(memory.moment, zone), []
    postings = [key | 1 for key in set(_labels(memory))]
    for number, span in enumerate(split_passages(memory.content)):
        passage, counts = _passage(
            memory.content, span, day, is_judged=eligibility.is_judged(memory)
        )
        if number == 0 and memory.title:
            counts = Counter(keys.term_key(term.text) for term in terms(memory.title)) + counts
        passages.append(passage)
        slot = number << keys.COUNT_BITS
        postings += [key | slot | min(count, keys.MAX_COUNT) for key, count in counts.items()]
    return layout.pack_features(_twin(memory), passages, postings)


def _passage(
    content: str, span: Span, day: date, *, is_judged: bool
) -> tuple[layout.Passage, Counter[int]]:
    text = content[span[0] : span[1]]
    found = terms(text)
    names = {keys.entity_key(name): is_sure for name, is_sure in entities(text).items()}
    spans = find_dates(text, day)
    dates = [Days.between(each.first, each.last) for each in spans]
    lapses = last_day(content, spans, day)
    months = {key for days in dates[: layout.DATES_KEPT] for key in days.month_keys()}
    passage = layout.Passage(
        *span,
        length=sum(not term.is_stop for term in found),
        asks=any(map(text.__contains__, _QUESTION_MARKS)) + text.rstrip().endswith(_QUESTION_MARKS),
        timed=bool(dates) or mentions_time(text),
        lapses=min(max(lapses.toordinal() - EPOCH, 1), _LAST_DAY) if lapses else 0,
        aside=round(255 * classifiers.chances("asides", text)["aside"]) if is_judged else 0,
        dates=dates,
        entities=list(names),
    )
    counts = Counter([keys.term_key(term.text) for term in found])
    marks = {key: keys.SURELY_A_NAME if is_sure else 1 for key, is_sure in names.items()}
    counts.update(marks | dict.fromkeys(months, 1))
    return passage, counts


def _labels(memory: Memory) -> Iterator[int]:
    yield from map(keys.tag_key, memory.tags)
    yield from map(stored_path_key, memory.paths)
    yield from (keys.metadata_key(name, value) for name, value in memory.metadata.items())


def _twin(memory: Memory) -> int:
    """Equal for duplicates; 0 for an episode, since each time a thing is said is its own event."""
    if memory.kind is Kind.EPISODE:
        return 0
    occurred = memory.occurred_at and to_micros(memory.occurred_at)
    circumstances = [memory.speaker, memory.key, memory.project, memory.private_to, occurred]
    return keys.digest(wording(memory.content), ascii(circumstances)) or 1

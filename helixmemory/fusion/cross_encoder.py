"""The optional cross-encoder, which reads the query together with each of the best candidates."""

from collections.abc import Sequence

from helixmemory.errors import ModelUnavailableError
from helixmemory.fusion.scoring import Passage
from helixmemory.inference.embedder import Reranker
from helixmemory.inference.lazy import LazyModel
from helixmemory.ledger.reading.queries import Queries
from helixmemory.types.memory import Memory


def logits(
    reranker: LazyModel[Reranker], queries: Queries, query: str, passages: Sequence[Passage]
) -> Sequence[float] | None:
    """`None` while the model cannot be had."""
    memories = queries.by_row([passage.row for passage in passages])
    texts = [_text(memories.get(row), span) for row, span in passages]
    try:
        return reranker.use(lambda model: model.score(query, texts))
    except ModelUnavailableError:
        return None


def _text(memory: Memory | None, span: tuple[int, int] | None) -> str:
    if memory is None:  # it was deleted meanwhile, and will be no hit
        return ""
    text = memory.content[slice(*span)] if span else memory.content
    return f"{memory.speaker}: {text}" if memory.speaker else text

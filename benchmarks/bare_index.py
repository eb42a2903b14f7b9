"""The index and the scorer with no ledger around them, for fitting and for tests."""

from collections.abc import Sequence
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from benchmarks.corpus import Item
from helixmemory.index import Survey, UserIndex, embed_contents, encode, encode_query
from helixmemory.inference.embedder import Embedder
from helixmemory.ledger.records import Changes, Encoding, IndexRow, to_micros
from helixmemory.types.memory import Kind, Memory
from helixmemory.types.scope import Filters, Scope

NOW = datetime(2026, 6, 15, 12, tzinfo=UTC)
USER = "user"


class BareIndex:
    def __init__(self, embedder: Embedder | None, zone: str = "UTC") -> None:
        self.embedder = embedder
        self.zone = ZoneInfo(zone)
        self.index = UserIndex()
        self.rows: dict[str, int] = {}
        self._codes: dict[int, bytes] = {}

    def write(self, memories: Sequence[Memory]) -> None:
        texts = [(memory.speaker, memory.content) for memory in memories]
        embedded = embed_contents(texts, self.embedder) if self.embedder else [[] for _ in texts]
        rows = []
        for memory, embeddings in zip(memories, embedded, strict=True):
            row = self.rows.setdefault(memory.id, len(self.rows) + 1)
            encoding = encode(memory, embeddings, "model", self.zone)
            self._codes[row] = encoding.codes or b""
            rows.append(index_row(row, memory, encoding))
        self.index.apply(Changes(sorted(rows), []))

    def survey(
        self,
        text: str,
        scope: Scope | None = None,
        filters: Filters | None = None,
        limit: int = 10,
        names: Sequence[str] = (),
        path: str | None = None,
    ) -> Survey:
        query = encode_query(text, self.embedder, now=NOW, zone=self.zone, names=names, path=path)
        return self.index.survey(query, scope or Scope(USER), filters or Filters(NOW), limit)

    def load_codes(self, rows: Sequence[int]) -> dict[int, bytes]:
        return {row: self._codes[row] for row in rows}


def as_memory(item: Item) -> Memory:
    kind = Kind.EPISODE if item.speaker else Kind.FACT
    return Memory(**vars(item), kind=kind, user_id=USER, created_at=NOW, updated_at=NOW)


def index_row(row: int, memory: Memory, encoding: Encoding) -> IndexRow:
    return IndexRow(
        row=row,
        id=memory.id,
        version=memory.version,
        kind=memory.kind.value,
        project=memory.project,
        agent_id=memory.agent_id,
        private=memory.private,
        session_id=memory.session_id,
        speaker=memory.speaker,
        occurred_at=_micros(memory.occurred_at),
        created_at=to_micros(memory.created_at),
        expires_at=_micros(memory.expires_at),
        superseded_at=_micros(memory.superseded_at),
        retired_at=_micros(memory.retired_at),
        successor=memory.superseded_by or memory.outranked_by,
        features=encoding.features,
        vectors=encoding.vectors,
    )


def _micros(time: datetime | None) -> int | None:
    return None if time is None else to_micros(time)

"""How a memory is laid out in Mem0: a row for each passage of its text, and one for each fact."""

import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from helixmemory.backends.base import Original
from helixmemory.language.passages import split_passages
from helixmemory.types.memory import Memory

#: A memory as Mem0's API returns it: `id`, `memory`, `metadata`, `user_id` and so on.
Item = Mapping[str, Any]

MAX_PASSAGES = 200
_MARK = "hx_id"


@dataclass(frozen=True, slots=True)
class Row:
    """Mem0 chooses `id`, so each row says whose it is and how many rows belong with it."""

    memory_id: str
    version: int
    source: str  # a fingerprint of what the rows were made from
    position: int
    total: int
    is_fact: bool
    extracted: bool  # whether an extraction succeeded, even with no facts
    text: str
    id: str = ""

    @property
    def key(self) -> str:
        return digest(self.memory_id)

    @property
    def metadata(self) -> dict[str, str]:
        """Strings only, which every store and API returns unchanged."""
        return {
            _MARK: self.memory_id,
            "hx_key": self.key,
            "hx_version": str(self.version),
            "hx_source": self.source,
            "hx_row": f"{self.position}/{self.total}",
            "hx_part": "fact" if self.is_fact else "text",
            "hx_extracted": "yes" if self.extracted else "no",
        }


def rows_for(memory: Memory, facts: Sequence[str] | None) -> list[Row]:
    """`facts` is `None` where no extraction succeeded."""
    speaker = f"{memory.speaker}: " if memory.speaker else ""  # or nothing says who "I" is
    parts = [(False, speaker + text) for text in _passages(memory.content)]
    parts += [(True, fact) for fact in facts or ()]
    source, extracted = fingerprint(memory), facts is not None
    return [
        Row(memory.id, memory.version, source, at, len(parts), is_fact, extracted, storable(text))
        for at, (is_fact, text) in enumerate(parts)
    ]


def rows_in(items: Iterable[Item]) -> list[Row]:
    return [_row(item) for item in items if is_ours(item)]


def by_memory(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """Memories and their rows keep the order in which they came."""
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.memory_id].append(row)
    return dict(grouped)


def is_whole(rows: Sequence[Row]) -> bool:
    """Whether these are the rows of one write, with none missing and none twice."""
    writes = {(row.version, row.source, row.total, row.extracted) for row in rows}
    return len(writes) == 1 and sorted(row.position for row in rows) == [*range(rows[0].total)]


def facts_in(rows: Sequence[Row], memory: Memory) -> list[str] | None:
    """The facts already extracted from this very text, if that has been done."""
    if not (is_whole(rows) and rows[0].extracted and rows[0].source == fingerprint(memory)):
        return None
    return [row.text for row in sorted(rows, key=lambda row: row.position) if row.is_fact]


def is_same_write(held: Sequence[Row], wanted: Sequence[Row]) -> bool:
    in_order = sorted(held, key=lambda row: row.position)
    return [row.metadata for row in in_order] == [row.metadata for row in wanted]


def is_ours(item: Item) -> bool:
    return _MARK in (item.get("metadata") or {})


def original_of(item: Item) -> Original:
    fields = {name: item[name] for name in ("agent_id", "run_id", "app_id") if item.get(name)}
    if item.get("updated_at") not in (None, item.get("created_at")):
        fields["updated_at"] = item["updated_at"]
    return Original(
        id=str(item["id"]),
        content=item["memory"],
        user_id=str(item["user_id"]) if item.get("user_id") else None,
        occurred_at=_moment(item.get("created_at")),
        metadata={**(item.get("metadata") or {}), **fields},
    )


def item_of(row_id: object, payload: Mapping[str, Any]) -> Item:
    """What Mem0's API would return for a payload in its vector store."""
    metadata = dict(payload)
    for internal in ("hash", "text_lemmatized"):
        metadata.pop(internal, None)
    fields = {name: metadata.pop(name, None) for name in ("user_id", "created_at", "updated_at")}
    return {"id": row_id, "memory": metadata.pop("data", None), **fields, "metadata": metadata}


def digest(*parts: object) -> str:
    """A name that no filter reads as a wildcard."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def fingerprint(memory: Memory) -> str:
    return digest(memory.content, memory.speaker, memory.moment.date().isoformat())


def storable(text: str) -> str:
    """PostgreSQL refuses NUL, and nothing can encode half a surrogate pair."""
    return text.replace("\0", " ").encode(errors="replace").decode()


def _passages(text: str) -> list[str]:
    """Past `MAX_PASSAGES`, neighbours share a row, so that all of the text is still stored."""
    spans = split_passages(text)
    step = math.ceil(len(spans) / MAX_PASSAGES)
    groups = (spans[start : start + step] for start in range(0, len(spans), step))
    passages = (text[group[0][0] : group[-1][1]] for group in groups)
    return [passage for passage in passages if passage.strip()] or [text]


def _row(item: Item) -> Row:
    marks = item["metadata"]
    position, total = map(int, marks["hx_row"].split("/"))
    return Row(
        memory_id=marks[_MARK],
        version=int(marks["hx_version"]),
        source=marks["hx_source"],
        position=position,
        total=total,
        is_fact=marks["hx_part"] == "fact",
        extracted=marks["hx_extracted"] == "yes",
        text=item["memory"],
        id=item["id"],
    )


def _moment(text: object) -> datetime | None:
    try:
        moment = datetime.fromisoformat(str(text))
    except ValueError:
        return None
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)

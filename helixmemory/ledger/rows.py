"""Between a `Memory` and its row."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Select, func, select

from helixmemory.ledger.records import from_micros, to_micros
from helixmemory.ledger.schema import memories
from helixmemory.policy import strength
from helixmemory.types.memory import Kind, Memory

T = TypeVar("T")

_FIELDS = tuple(Memory.model_fields)
_TIMES = ("occurred_at", "expires_at", "created_at", "updated_at", "superseded_at", "retired_at")
ENDING = ("superseded_at", "superseded_by", "retired_at")
#: These change with no new version.
DEMOTION = (*ENDING, "outranked_by")
#: The reasons of links that count for less: to an update of a part, and to an unlikely one.
PARTLY, HINT = "partly", "hint"
_BOOKKEEPING = {"id", "version", "created_at", "updated_at", *DEMOTION}
_SAID = {name: f.default for name, f in Memory.model_fields.items() if name not in _BOOKKEEPING}
_as_json = json.JSONEncoder(sort_keys=True, default=str).encode

select_memories = select(*(memories.c[field] for field in _FIELDS), memories.c.row)
#: `Memory.moment` in SQL.
moment = func.coalesce(memories.c.occurred_at, memories.c.created_at)


class Stored(NamedTuple):
    row: int
    memory: Memory


def stored(row: Sequence[Any]) -> Stored:
    """From a row of `select_memories`."""
    values = dict(zip(_FIELDS, row, strict=False))
    for field in _TIMES:
        if values[field] is not None:
            values[field] = from_micros(values[field])
    return Stored(row[-1], Memory.model_validate(values))


def row_of(memory: Memory) -> Select[Any]:
    return select(memories.c.row).where(
        memories.c.user_id == memory.user_id, memories.c.id == memory.id
    )


def columns(memory: Memory, change: int) -> dict[str, Any]:
    return _plain_values(memory) | {
        "change": change,
        "key_scope": key_scope(memory),
        "fingerprint": fingerprint(memory),
        "weight": strength.weight(memory),
        "decay": strength.decay(memory),
    }


def _plain_values(memory: Memory) -> dict[str, Any]:
    values = dict(vars(memory))
    if memory.emotion:
        values["emotion"] = {name: float(value) for name, value in memory.emotion}
    for field in _TIMES:
        if values[field] is not None:
            values[field] = to_micros(values[field])
    return values


def key_scope(memory: Memory) -> bytes | None:
    if memory.key is None:
        return None
    return digest(memory.user_id, memory.project, memory.private_to, memory.key)


def fingerprint(memory: Memory) -> bytes | None:
    """Equal where two writes say exactly the same. Episodes are events, and never repeat.

    Fields at their default are left out, so that a release can add one and keep what is stored.
    """
    if memory.kind is Kind.EPISODE:
        return None
    values = _plain_values(memory)
    return digest({name: values[name] for name, usual in _SAID.items() if values[name] != usual})


def digest(*parts: object) -> bytes:
    """Part of the stored format, and of exports."""
    return hashlib.blake2b(_as_json(parts).encode(), digest_size=16).digest()


def now_micros() -> int:
    return to_micros(datetime.now(UTC))


def slices(items: Sequence[T], size: int = 900) -> Iterator[Sequence[T]]:
    """The default size stays under every database's limit on parameters."""
    return (items[start : start + size] for start in range(0, len(items), size))

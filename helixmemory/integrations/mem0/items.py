"""Between Mem0's items and our memories.

Mem0's own fields, but for the user, are kept in metadata, which is also where `adopt` puts them.
"""

import hashlib
import re
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, time
from typing import Any

from helixmemory.integrations.mem0.arguments import Said
from helixmemory.transfer.naming import ADOPTED, origin_in
from helixmemory.types.inputs import UNSET, Entry, NewMemory
from helixmemory.types.memory import Kind, Memory, Source

PROCEDURAL = "procedural_memory"

# It holds the memory's id, and memories whose metadata disagree are never merged.
_MARK = "_mem0"
_PROMOTED = (
    "user_id",
    "agent_id",
    "run_id",
    "actor_id",
    "role",
    "attributed_to",
    "expiration_date",
)
_WORD = re.compile(r"\w+")
_SOURCES = {"user": Source.USER, "assistant": Source.AGENT}


def entry(
    said: Said, scope: Mapping[str, str], metadata: Mapping[str, Any], exact: bool
) -> NewMemory:
    id = str(uuid.uuid4())
    fields = {name: value for name, value in scope.items() if name != "user_id"}
    if exact:
        fields |= {"role": said.role} | ({"actor_id": said.name} if said.name else {})
    is_procedure = metadata.get("memory_type") == PROCEDURAL
    checked = Entry if exact else NewMemory  # an entry keeps even text that was recalled
    return checked.of(
        id=id,
        content=said.text,
        kind=Kind.PROCEDURE if is_procedure else None,
        source=_SOURCES.get(said.role, Source.TOOL),
        user_id=scope.get("user_id", UNSET),
        agent_id=scope.get("agent_id", UNSET),
        session_id=scope.get("run_id"),
        occurred_at=moment_of(metadata.get("created_at")),
        expires_at=end_of(metadata.get("expiration_date")),
        metadata={**metadata, **fields, _MARK: {"id": id, "has_user": "user_id" in scope}},
    )


def is_item(memory: Memory) -> bool:
    """Mem0 never hides a memory for a newer one, so those are items too. Not so under a key."""
    return memory.form is None and not (memory.key and memory.superseded_at)


def came_through_mem0(memory: Memory) -> bool:
    return _MARK in memory.metadata or origin_in(memory.metadata).get("engine") == "mem0"


def only_asks(memory: Memory, query: str) -> bool:
    """Whether it is that very question, where Mem0's chat model would have stored nothing."""
    is_inferred = _MARK in memory.metadata and "role" not in memory.metadata
    is_question = memory.content.rstrip().endswith(("?", "？", "؟"))
    return is_inferred and is_question and _words(memory.content) == _words(query)


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def has_expired(memory: Memory) -> bool:
    end = memory.expires_at or end_of(memory.metadata.get("expiration_date"))
    return end is not None and end < datetime.now(UTC)


def id_of(memory: Memory) -> str:
    """An adopted memory keeps the id that Mem0 gave it."""
    origin = origin_in(memory.metadata)
    return str(origin.get("id", memory.id)) if origin.get("engine") == "mem0" else memory.id


def payload(memory: Memory) -> dict[str, Any]:
    """All that a filter can name."""
    ours = (_MARK, ADOPTED)
    own = {name: value for name, value in memory.metadata.items() if name not in ours}
    mark = memory.metadata.get(_MARK)
    has_user = not isinstance(mark, dict) or mark.get("has_user")
    created = own.get("created_at") or memory.moment.isoformat()
    imported = own.get("updated_at") or created
    return {
        **own,
        **({"user_id": memory.user_id} if has_user else {}),
        "data": memory.content,
        "hash": hashlib.md5(memory.content.encode(), usedforsecurity=False).hexdigest(),
        "created_at": created,
        "updated_at": memory.updated_at.isoformat() if memory.version > 1 else imported,
    }


def item(memory: Memory, **extra: Any) -> dict[str, Any]:
    rest = payload(memory)
    fields = {name: rest.pop(name) for name in ("hash", "created_at", "updated_at")}
    promoted = {name: rest.pop(name) for name in _PROMOTED if name in rest}
    head = {"id": id_of(memory), "memory": rest.pop("data")}
    return {**head, **fields, "metadata": rest or None, **promoted, **extra}


def history(versions: Sequence[Memory]) -> list[dict[str, Any]]:
    return [_event(new, old) for new, old in zip(versions, [None, *versions], strict=False)]


def _event(new: Memory, old: Memory | None) -> dict[str, Any]:
    fields = payload(new)
    return {
        "id": str(uuid.uuid5(uuid.NAMESPACE_OID, f"{new.id} {new.version}")),
        "memory_id": id_of(new),
        "old_memory": old.content if old else None,
        "new_memory": new.content,
        "event": "UPDATE" if old else "ADD",
        "is_deleted": False,
        **{name: fields.get(name) for name in ("created_at", "updated_at", "actor_id", "role")},
    }


def moment_of(value: object) -> datetime | None:
    """A naive time is in UTC."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = datetime.fromisoformat(value)
    if not isinstance(value, datetime):
        return None
    return value if value.tzinfo else value.replace(tzinfo=UTC)


def end_of(day: object) -> datetime | None:
    """A memory lasts through its expiration date. The year 9999 stands for never."""
    moment = moment_of(day)
    if moment is None or moment.year == datetime.max.year:  # noqa: DTZ901
        return None
    return datetime.combine(moment.date(), time.max, UTC)


def score_details(score: float, threshold: float) -> dict[str, float]:
    """Our one score already weighs meaning, keywords and names."""
    whole = dict.fromkeys(("semantic_score", "raw_score", "final_score"), score)
    rest = {"bm25_score": 0.0, "entity_boost": 0.0, "max_possible_score": 1.0}
    return {**whole, **rest, "threshold": threshold}

"""A memory's id follows from its original, so that adopting or importing twice adds nothing."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from helixmemory.language.unicode import normalized
from helixmemory.types.checks import in_utc

#: In an adopted memory's metadata: the `engine`, its `id` there, and a `digest` of its text.
ADOPTED = "_adopted"
_TYPOGRAPHY = str.maketrans("‘’“”\xa0\u202f", "''\"\"  ")


def adopted_prefix(engine: str) -> str:
    return f"adopted-{engine}-"


def adopted_id(engine: str, original_id: str) -> str:
    return adopted_prefix(engine) + short_digest(original_id)


def origin_in(metadata: Mapping[str, Any] | None) -> dict[str, Any]:
    """Empty unless the memory was adopted."""
    origin = (metadata or {}).get(ADOPTED)
    return origin if isinstance(origin, dict) else {}


def short_digest(value: object) -> str:
    return hashlib.blake2b(json.dumps(value).encode(), digest_size=12).hexdigest()


def wording_digest(values: Iterable[object]) -> str:
    """The same after another program has saved the file in its own way."""
    return short_digest(list(map(_plain, values)))


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return str(in_utc(value, UTC))
    if isinstance(value, str):
        return normalized("NFC", value).translate(_TYPOGRAPHY)
    return value

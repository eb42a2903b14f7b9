"""Everything that can be looked up (terms, names, labels) becomes a stable 36-bit key.

A posting is one 64-bit number, so that a sorted array of them is a whole inverted index:

    key (36 bits) | slot (24 bits) | count (4 bits)
"""

import json
from functools import lru_cache
from hashlib import blake2b
from typing import Any

COUNT_BITS = 4
KEY_SHIFT = 28
MAX_COUNT = (1 << COUNT_BITS) - 1
MAX_SLOT = (1 << KEY_SHIFT - COUNT_BITS) - 1
SURELY_A_NAME = 2  # as the count of an entity's posting


def digest(*parts: str) -> int:
    joined = "".join(f"{len(part)}:{part}" for part in parts).encode(errors="surrogatepass")
    return int.from_bytes(blake2b(joined, digest_size=8).digest(), "little")


def _key(*parts: str) -> int:
    """Shifted into its place in a posting."""
    return digest(*parts) >> KEY_SHIFT << KEY_SHIFT


@lru_cache(maxsize=50_000)
def term_key(term: str) -> int:
    return _key("term", term)


@lru_cache(maxsize=10_000)
def entity_key(name: str) -> int:
    return _key("entity", name)


def month_key(year: int, month: int) -> int:
    return _key("month", f"{year}-{month}")


def path_key(parts: list[str]) -> int:
    return _key("path", *parts)


def tag_key(tag: str) -> int:
    return _key("tag", tag)


def metadata_key(name: str, value: Any) -> int:
    return _key("metadata", name, json.dumps(_canonical(value), sort_keys=True, default=repr))


def _canonical(value: Any) -> Any:
    """Values that Python calls equal, such as 1, 1.0 and True, must be spelt alike."""
    if isinstance(value, dict):
        return {str(name): _canonical(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_canonical(item) for item in value]
    if isinstance(value, bool) or (isinstance(value, float) and value.is_integer()):
        return int(value)
    return value

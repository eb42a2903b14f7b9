"""Caches that are keyed by what users wrote, and so must let go of it when that is deleted."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

_clearers: list[Callable[[], None]] = []


def text_cache(size: int) -> Callable[[Function], Function]:
    """An `lru_cache` that `forget_texts` empties."""

    def decorate(function: Function) -> Function:
        cached = lru_cache(size)(function)
        _clearers.append(cached.cache_clear)
        return cast("Function", cached)

    return decorate


def forget_texts() -> None:
    for clear in _clearers:
        clear()

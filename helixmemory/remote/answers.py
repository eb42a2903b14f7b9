"""Reads a server's results, also those of a later release, which may say more than we know."""

import json
from enum import StrEnum
from functools import cache, reduce
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError


def read(body: bytes, returns: Any) -> Any:
    """A new field is left out. A new value of a choice, such as a kind, is kept as it came."""
    adapter = _adapter(returns)
    try:
        return adapter.validate_json(body, extra="ignore")
    except ValidationError as error:
        problems = error.errors()
        if not all(_is_new_choice(problem["type"], problem["input"]) for problem in problems):
            raise
    answer = json.loads(body)
    for problem in problems:
        *path, field = problem["loc"]
        a_known_choice = problem["ctx"]["expected"].split("'")[1]
        reduce(_member, path, answer)[field] = a_known_choice
    result = adapter.validate_python(answer, extra="ignore")
    for problem in problems:
        *path, field = problem["loc"]
        fields: dict[Any, Any] = vars(reduce(_member, path, result))
        fields[field] = _like(fields[field], problem["input"])
    return result


def _is_new_choice(problem: str, value: object) -> bool:
    return problem in ("enum", "literal_error") and isinstance(value, str)


def _member(whole: Any, place: Any) -> Any:
    return getattr(whole, place) if isinstance(whole, BaseModel) else whole[place]


def _like(known: str, value: str) -> str:
    """It has the type that callers expect, and equals none of that type's members."""
    if not isinstance(known, StrEnum):
        return value
    member = str.__new__(type(known), value)
    member._name_, member._value_ = value.upper(), value
    return member


@cache
def _adapter(returns: Any) -> TypeAdapter[Any]:
    return TypeAdapter(returns)

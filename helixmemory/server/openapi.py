"""Completes FastAPI's description of the routes, whose arguments it does not see."""

import json
import re
from collections.abc import Sequence
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from helixmemory.server.failures import Failure
from helixmemory.server.operations import Operation

_SCHEMAS = "#/components/schemas/"
_FAILURE = {"application/json": {"schema": {"$ref": f"{_SCHEMAS}Failure"}}}
_FAILURES = {
    "4XX": {"description": "Refused, and nothing was stored", "content": _FAILURE},
    "5XX": {"description": "The store, a model or an engine is in trouble", "content": _FAILURE},
}
_ID = {"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}
_HOLDERS = {
    "anyone": "a token",
    "user": "a token that is not an agent's",
    "service": "a service's or an administrator's token",
    "admin": "an administrator's token",
}


def describe(app: FastAPI, operations: Sequence[Operation]) -> dict[str, Any]:
    document = get_openapi(title=app.title, version=app.version, routes=app.routes)
    models: list[type[BaseModel]] = [Failure, *(operation.arguments for operation in operations)]
    _, found = models_json_schema(
        [(model, "validation") for model in models], ref_template=_SCHEMAS + "{model}"
    )
    components = document["components"]
    components["schemas"] = schemas = found["$defs"] | components["schemas"]
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"token": []}]
    for operation in operations:
        entry = document["paths"][operation.path.replace(":path", "")][operation.verb.lower()]
        entry |= _inputs(operation, schemas)
        if operation.gives_file:
            entry["responses"]["200"] = _file(operation.gives_file)
    for entries in document["paths"].values():
        for entry in entries.values():
            entry["responses"].pop("422", None)
            entry["responses"] |= _FAILURES
    used = _referred(document["paths"], schemas)
    components["schemas"] = {name: schema for name, schema in schemas.items() if name in used}
    return document


def _referred(paths: object, schemas: dict[str, Any]) -> set[str]:
    """FastAPI also lists its own errors and, in some versions, results as if they were inputs."""
    used: set[str] = set()
    unread = [paths]
    while unread:
        names = set(re.findall(f'"{_SCHEMAS}([^"]+)"', json.dumps(unread.pop()))) - used
        used |= names
        unread += [schemas[name] for name in names]
    return used


def description_of(operation: Operation) -> str:
    terms = operation.terms
    needs = f"Needs {_HOLDERS[terms.holder]}{', with the right to write' * terms.writes}."
    return "\n\n".join(filter(None, [operation.description, needs]))


def _inputs(operation: Operation, schemas: dict[str, Any]) -> dict[str, Any]:
    name, in_path = operation.arguments.__name__, [_ID] * operation.has_id
    if operation.takes_json:
        content = {"application/json": {"schema": {"$ref": _SCHEMAS + name}}}
        body = {"required": "required" in schemas[name], "content": content}
        return {"parameters": in_path, "requestBody": body}
    fields = schemas.pop(name)["properties"]
    in_query = [{"name": n, "in": "query", "schema": schema} for n, schema in fields.items()]
    body = {"requestBody": _file(operation.takes_file)} if operation.takes_file else {}
    return {"parameters": in_path + in_query} | body


def _file(media_types: Sequence[str]) -> dict[str, Any]:
    binary = {"schema": {"type": "string", "format": "binary"}}
    return {"description": "The file", "content": dict.fromkeys(media_types, binary)}

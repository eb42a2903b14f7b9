"""Reads the public surface, and compares it with the one that is pinned in surface.json.

To record additions: python -m tests.reliability.surface
"""

import dataclasses
import enum
import importlib
import inspect
import json
import pkgutil
import sys
import typing
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

import click
from prometheus_client import CollectorRegistry
from pydantic import BaseModel

import helixmemory
from helixmemory.cli import command
from helixmemory.metrics import Metrics
from helixmemory.settings.model import Settings

PIN = Path(__file__).with_suffix(".json")
REQUIRED = "<required>"
_SPECIAL = ("__call__", "__enter__", "__exit__", "__aenter__", "__aexit__")


def breaches(pinned, current):
    """What a program that was written against `pinned` could trip over."""
    found = [f"{name} is gone" for name in pinned if name not in current]
    for name in filter(current.__contains__, pinned):
        found += [f"{name}: {breach}" for breach in _changes(pinned[name], current[name])]
    return found


def _changes(old, new):
    if old["is"] != new["is"]:
        yield f"was {old['is']}, and is {new['is']}"
    order = old.get("order", [])
    if new.get("order", [])[: len(order)] != order:
        yield f"its arguments no longer begin with {order}"
    yield from (f"has no {each}" for each in old.get("has", []) if each not in new.get("has", []))
    took, takes = old.get("takes", {}), new.get("takes", {})
    for name, default in took.items():
        if name not in takes:
            yield f"does not take {name}"
        elif default not in (REQUIRED, takes[name]):
            yield f"the default of {name} was {default}, and is {takes[name]}"
    yield from (f"requires {n}" for n in takes if takes[n] == REQUIRED and n not in took)


def read():
    surface = {}
    for module in map(importlib.import_module, _public_modules()):
        for name in getattr(module, "__all__", ()):
            surface |= describe(f"{module.__name__}.{name}", getattr(module, name))
    for client in (helixmemory.HelixMemory, helixmemory.SyncHelixMemory):
        for name, part in _public(vars(client("never-opened"))).items():
            surface |= _members(f"helixmemory.{client.__name__}.{name}", type(part))
    for entry in entry_points(group="helixmemory.backends"):
        surface[f"backend {entry.name}"] = _callable(entry.load()) | {
            "order": [],
            "has": [entry.value],
        }
    return surface | commands("helixmemory", command) | _settings() | _metrics()


def _public_modules():
    modules = ["helixmemory", "helixmemory.backends", "helixmemory.testing"]
    if spec := find_spec("helixmemory.integrations"):
        hosts = pkgutil.iter_modules(spec.submodule_search_locations, f"{spec.name}.")
        modules += [host.name for host in hosts if _is_importable(host.name)]
    return modules


def _is_importable(module):
    """An adapter that needs its host is left to `make test-hosts`."""
    try:
        return bool(importlib.import_module(module))
    except helixmemory.MissingExtraError:
        return False


def describe(name, value):
    if not inspect.isclass(value):
        return {name: _callable(value) if callable(value) else {"is": "value"}}
    bases = [base.__name__ for base in value.__mro__[1:] if issubclass(base, Exception)]
    shape = {"is": "class", "has": bases + _fields(value)}
    if not issubclass(value, enum.Enum) and typing.Protocol not in value.__bases__:
        shape = _callable(value) | shape
    # A subclass must supply these, so a new one breaks it as a new argument breaks a call.
    abstract = {f"{each}()": REQUIRED for each in sorted(getattr(value, "__abstractmethods__", ()))}
    return {name: shape | {"takes": shape.get("takes", {}) | abstract}} | _members(name, value)


def _members(name, kind):
    found = {}
    own = [base for base in reversed(kind.__mro__) if base.__module__ == kind.__module__]
    for member, value in (item for base in own for item in _public(vars(base)).items()):
        if isinstance(value, property):
            found[f"{name}.{member}"] = {"is": "attribute"}
        elif inspect.isfunction(value) and not member.startswith("test_"):
            found[f"{name}.{member}"] = _callable(value)
            found |= _results(inspect.signature(value).return_annotation)
    return found


def _results(annotation):
    """The models that a call gives back are public, whether or not they are exported."""
    found = {}
    for part in typing.get_args(annotation):
        found |= _results(part)
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        found[f"result {annotation.__name__}"] = {"is": "model", "has": _fields(annotation)}
        for field in annotation.model_fields.values():
            found |= _results(field.annotation)
    return found


def _fields(kind):
    if issubclass(kind, BaseModel):
        return [*kind.model_fields, *kind.model_computed_fields]
    if issubclass(kind, enum.Enum):
        return [f"{member.name}={member.value}" for member in kind]
    return [f.name for f in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []


def _callable(function):
    try:
        parameters = [
            p for p in inspect.signature(function).parameters.values() if p.name != "self"
        ]
    except ValueError:  # it is inherited from a built-in type
        parameters = []
    stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    is_async = inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)
    return {
        "is": "async" if is_async else "blocking",
        "order": [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD],
        "takes": {
            stars.get(p.kind, p.name): "any" if p.kind in stars else _default(p.default)
            for p in parameters
        },
    }


def _default(value):
    """Only a plain value is spelt the same in every version of Python and its libraries."""
    if value is inspect.Parameter.empty:
        return REQUIRED
    return json.dumps(value) if isinstance(value, str | int | float | None) else "a default"


def commands(name, command):
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    takes = {
        flag: REQUIRED if each.required else "optional"
        for each in command.params
        for flag in (*each.opts, *each.secondary_opts)
    }
    found = {f"$ {name}": {"is": "command", "order": [a.name for a in arguments], "takes": takes}}
    for word, subcommand in getattr(command, "commands", {}).items():
        found |= commands(f"{name} {word}", subcommand)
    return found


def _settings(table=Settings, prefix=""):
    found = {}
    for name, field in table.model_fields.items():
        default = "a default" if field.is_required() else _default(field.default)
        found[f"setting {prefix}{name}"] = {"is": "setting", "takes": {"a value": default}}
        if isinstance(field.default, BaseModel):
            found |= _settings(type(field.default), f"{prefix}{name}.")
    return found


def _metrics():
    registry = CollectorRegistry()
    Metrics(registry)
    return {
        f"metric {metric._name}": {"is": metric._type, "has": list(metric._labelnames)}
        for metric in registry._collector_to_names
    }


def _public(members):
    return {name: v for name, v in members.items() if name[0] != "_" or name in _SPECIAL}


def load():
    return json.loads(PIN.read_text(encoding="utf-8"))


def record(*, even_if_broken):
    surface = read()
    if not even_if_broken and (found := breaches(load(), surface)):
        sys.exit("\n".join([*found, "Nothing was recorded. To break a promise, add --break."]))
    lines = [
        f"{json.dumps(name)}: {json.dumps({key: part for key, part in shape.items() if part})}"
        for name, shape in sorted(surface.items())
    ]
    PIN.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    record(even_if_broken=sys.argv[1:] == ["--break"])

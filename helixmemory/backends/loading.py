"""From a backend's name and options to an instance."""

import inspect
import re
from collections.abc import Mapping, Sequence
from importlib.metadata import entry_points
from typing import Any, get_type_hints

from pydantic import ConfigDict, ValidationError, create_model

from helixmemory.backends.base import Backend
from helixmemory.errors import SettingsError
from helixmemory.i18n import Message
from helixmemory.types.checks import first_problem, unknown
from helixmemory.types.results import LOCAL

ENTRY_POINTS = "helixmemory.backends"
_RESERVED = ("workspace", "backups")  # an erasure reports on these beside the backends
_NAME = re.compile(r"\w[\w .:-]{0,63}")  # it becomes a folder's name and a metric's label


def load_backends(
    wanted: Sequence[str | Backend], options: Mapping[str, Mapping[str, Any]]
) -> list[Backend]:
    """Built-in backends are entry points too. The local one is always on, and need not be named."""
    backends: dict[str, Backend] = {}
    for entry in wanted:
        if entry == LOCAL:
            continue
        backend = _build(entry, options.get(entry, {})) if isinstance(entry, str) else entry
        name = _checked_name(backend)
        if name in _RESERVED:
            raise SettingsError(Message("error_backend_reserved", name=name))
        if name == LOCAL or name in backends:
            raise SettingsError(Message("error_backend_twice", name=name))
        backends[name] = backend
    for name in options.keys() - backends.keys():
        _known(name)
    return list(backends.values())


def installed() -> set[str]:
    return set(entry_points(group=ENTRY_POINTS).names)


def _known(name: str) -> str:
    if name not in (known := installed()):
        raise SettingsError(unknown("noun_backend", name, known))
    return name


def _checked_name(backend: object) -> str:
    name = getattr(backend, "name", None)
    if not isinstance(backend, Backend):
        raise SettingsError(Message("error_not_a_backend", what=type(backend).__name__))
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise SettingsError(Message("error_backend_name", what=type(backend).__name__))
    return name


def _build(name: str, options: Mapping[str, Any]) -> Backend:
    kind: type[Backend] = entry_points(group=ENTRY_POINTS)[_known(name)].load()
    return kind(**_validated(name, kind, options))


def _validated(name: str, kind: type[Backend], options: Mapping[str, Any]) -> dict[str, Any]:
    """Checks options against the constructor's signature, and converts those given as text."""
    hints = get_type_hints(kind.__init__, include_extras=True)
    fields: dict[str, Any] = {
        p.name: (hints.get(p.name, Any), ... if p.default is p.empty else p.default)
        for p in inspect.signature(kind).parameters.values()
        if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)
    }
    prefix = f"engines.{name}."
    for option in options.keys() - fields.keys():
        raise SettingsError(unknown("noun_setting", prefix + option, [prefix + f for f in fields]))
    model = create_model(name, __config__=ConfigDict(arbitrary_types_allowed=True), **fields)
    try:
        values = model(**options)
    except ValidationError as error:
        raise SettingsError(_problem(error, prefix, options)) from None
    return {option: getattr(values, option) for option in options}


def _problem(error: ValidationError, prefix: str, options: Mapping[str, Any]) -> Message:
    """Below a plain value, pydantic's path names only the members of a union."""
    problem, option = first_problem(error, prefix), str(error.errors()[0]["loc"][0])
    if isinstance(options.get(option), Mapping | list):
        return problem
    return Message("error_invalid", field=prefix + option, problem=problem.values["problem"])

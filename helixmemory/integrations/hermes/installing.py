"""The plugin's files in a Hermes home, and its entry in Hermes's configuration."""

import io
import json
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from hermes_constants import get_hermes_home
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.error import MarkedYAMLError

from helixmemory.errors import SettingsError
from helixmemory.i18n import Message
from helixmemory.integrations.files import write_file
from helixmemory.types.checks import unknown

NAME = "helixmemory"
OPTIONS = ("home", "user_id", "agent_id", "project")

# Hermes loads a folder as a provider only if its source mentions `register_memory_provider`.
_PLUGIN = '''\
"""Written by `helixmemory install-hermes`. `register` calls register_memory_provider."""

from helixmemory.integrations.hermes import register

__all__ = ["register"]
'''
_MANIFEST = """\
name: helixmemory
version: "{version}"
description: "HelixMemory: local long-term memory with recall, capture and tools"
"""


def default_home() -> Path:
    return Path(get_hermes_home())


def install(home: Path, options: Mapping[str, Any]) -> str | None:
    """Gives the provider that this one replaces, if any. Comments in config.yaml are kept."""
    try:
        config, replaced = _switched_on(home / "config.yaml")
        save_options(home, options)
        _write(home / "plugins" / NAME / "__init__.py", _PLUGIN)
        _write(home / "plugins" / NAME / "plugin.yaml", _MANIFEST.format(version=version(NAME)))
        _write(home / "config.yaml", config)
    except OSError as error:
        raise _unusable(Path(error.filename or home), error.strerror) from None
    return replaced if replaced != NAME else None


def _switched_on(path: Path) -> tuple[str, str | None]:
    yaml, text = YAML(), io.StringIO()
    yaml.preserve_quotes, yaml.width = True, 4096
    original = path.read_bytes() if path.exists() else b""
    try:
        config = yaml.load(original)
    except YAMLError as error:
        # Only the line is named, as the error itself would quote secrets.
        mark = error.problem_mark if isinstance(error, MarkedYAMLError) else None
        raise _unusable(
            path, Message("problem_hermes_yaml", line=mark.line + 1 if mark else 1)
        ) from None
    if config is None:
        text.write(original.decode("utf-8-sig", "replace").rstrip() + "\n" if original else "")
        config = {}
    if not isinstance(config, dict) or not isinstance(config.get("memory") or {}, dict):
        raise _unusable(path, Message("problem_host_not_a_dict"))
    section = config["memory"] = config.get("memory") or {}
    replaced, section["provider"] = section.get("provider"), NAME
    yaml.dump(config, text)
    return text.getvalue(), replaced or None


def read_options(home: Path) -> dict[str, Any]:
    path = home / f"{NAME}.json"
    try:
        options = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise _unusable(path, str(error)) from None
    if not isinstance(options, dict):
        raise _unusable(path, Message("problem_host_not_a_dict"))
    if stranger := next((name for name in options if name not in OPTIONS), None):
        raise _unusable(path, unknown("noun_setting", stranger, OPTIONS))
    return options


def save_options(home: Path, options: Mapping[str, Any]) -> None:
    given = {name: str(options[name]) for name in OPTIONS if options.get(name)}
    if "://" not in given.get("home", "://"):  # Hermes runs in any folder
        given["home"] = str(Path(given["home"]).expanduser().absolute())
    _write(home / f"{NAME}.json", json.dumps(read_options(home) | given, indent=2) + "\n")


def _write(path: Path, text: str) -> None:
    write_file(path.resolve(), text.encode(), like=path)


def _unusable(path: Path, cause: object) -> SettingsError:
    return SettingsError(Message("error_hermes_file", path=path, cause=cause))

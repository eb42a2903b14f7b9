"""The commands for MCP clients: mcp, setup."""

import gc
import importlib.util
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click

from helixmemory.cli.session import Session, option, subcommand
from helixmemory.cli.setup.clients import CLIENTS
from helixmemory.client import HelixMemory
from helixmemory.errors import MissingExtraError
from helixmemory.settings.sources import as_home, load_settings


@subcommand("mcp")
@option("--read-only", about="mcp_read_only", is_flag=True)
@option("--no-project", about="mcp_no_project", is_flag=True)
@option("--no-local-settings", about="mcp_no_local_settings", is_flag=True)
def mcp(session: Session, read_only: bool, no_project: bool, no_local_settings: bool) -> None:
    _require_sdk()
    given = dict(session.options)
    folder = None if no_project else _working_directory()
    if no_local_settings:
        _leave_working_directory(given)
    settings, memory = load_settings(given), HelixMemory(**given)
    with _importing_quickly():
        from helixmemory.server.mcp_stdio import serve
    serve(settings, memory, folder, read_only=read_only)


@subcommand("setup")
@click.argument("clients", nargs=-1, type=click.Choice(list(CLIENTS), case_sensitive=False))
@option("--undo", about="setup_undo", is_flag=True)
@option("--dry-run", about="setup_dry_run", is_flag=True)
@option("--yes", "-y", is_flag=True)
def setup(session: Session, clients: Sequence[str], undo: bool, dry_run: bool, yes: bool) -> int:
    from helixmemory.cli.setup.running import set_up

    if not undo:
        _require_sdk()
    return set_up(session, clients, undo=undo, dry_run=dry_run, yes=yes)


def _require_sdk() -> None:
    if importlib.util.find_spec("mcp_types") is None:  # which only version 2 of the SDK brings
        raise MissingExtraError.of("mcp")


def _leave_working_directory(given: dict[str, Any]) -> None:
    """Relative paths keep their meaning."""
    if home := given.get("home") or os.environ.get("HELIXMEMORY_HOME"):
        given["home"] = as_home(home)
    if file := os.environ.get("HELIXMEMORY_CONFIG"):
        os.environ["HELIXMEMORY_CONFIG"] = str(Path(file).expanduser().absolute())
    os.chdir(os.sep)


def _working_directory() -> Path:
    with suppress(OSError):  # it has been deleted
        return Path.cwd()
    return Path(os.sep)


@contextmanager
def _importing_quickly() -> Iterator[None]:
    """The SDK defines hundreds of models, which stay: looking for garbage among them is wasted."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


COMMANDS = (mcp, setup)

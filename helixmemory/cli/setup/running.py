"""Shows what would change, asks, and makes the changes."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click

from helixmemory.cli.session import Session
from helixmemory.cli.setup.clients import CLIENTS, Client
from helixmemory.cli.setup.edits import OUR_OPTION, RULE, Edit, JsonServer, Rule, TomlServer
from helixmemory.cli.setup.files import Change
from helixmemory.cli.terminal import printable
from helixmemory.errors import HelixMemoryError, InvalidInputError
from helixmemory.i18n import Message, Translator
from helixmemory.settings.model import Settings
from helixmemory.settings.sources import FILE_NAME, load_settings

_LONGEST_LINE = 400
_COLOURS = {"+": "green", "-": "red"}


def set_up(session: Session, names: Sequence[str], *, undo: bool, dry_run: bool, yes: bool) -> int:
    """Gives the exit status. A file that cannot be changed does not stop the others."""
    settings = load_settings(session.options)
    session.say = Translator(settings.language)
    clients, job = _chosen(names), _Job(session, undo)
    for name, client in clients.items():
        job.plan(client, _launch(name, client, settings, {} if undo else _environment(session)))
    if job.changes and not dry_run:
        if not yes:
            session.confirm("cli_setup_confirm")
        job.make()
    session.show(job.report, lambda: None if dry_run else job.conclude(list(clients.values())))
    return int(any(entry["status"] == "failed" for entry in job.report.values()))


def _chosen(names: Sequence[str]) -> dict[str, Client]:
    clients = {name: CLIENTS[name]() for name in names or CLIENTS}
    if chosen := {name: each for name, each in clients.items() if names or each.is_installed}:
        return chosen
    raise InvalidInputError(Message("error_setup_no_client", choices=", ".join(CLIENTS)))


def _launch(name: str, client: Client, settings: Settings, env: dict[str, str]) -> dict[str, Any]:
    """A client has neither our PATH nor our variables, and starts us in anyone's repository."""
    arguments = ["-P", "-m", "helixmemory", "mcp", OUR_OPTION]
    options = [
        ("--home", settings.home if isinstance(settings.home, Path) else None),
        ("--user", settings.user_id),
        ("--agent", settings.agent_id or name),
        ("--project", settings.project),
        *(("--backend", backend) for backend in settings.backends),
    ]
    arguments += [f"{flag}={value}" for flag, value in options if value is not None]
    arguments += [] if client.has_projects else ["--no-project"]
    return {"command": sys.executable, "args": arguments} | ({"env": env} if env else {})


def _environment(session: Session) -> dict[str, str]:
    """Names the settings file that is in force, which is also the place for a database's URL."""
    if "://" in (session.options.get("home") or os.environ.get("HELIXMEMORY_HOME", "")):
        raise InvalidInputError(Message("error_setup_url", file=FILE_NAME))
    file = Path(os.environ.get("HELIXMEMORY_CONFIG") or FILE_NAME).expanduser()
    return {"HELIXMEMORY_CONFIG": str(file.absolute())} if file.is_file() else {}


@dataclass
class _Job:
    session: Session
    undo: bool
    changes: list[Change] = field(default_factory=list)
    report: dict[str, dict[str, Any]] = field(default_factory=dict)  # by path

    def plan(self, client: Client, launch: dict[str, Any]) -> None:
        for path in client.servers:
            self._plan(client, path, (TomlServer if path.suffix == ".toml" else JsonServer)(launch))
        for path in client.rules:
            self._plan(client, path, Rule())

    def _plan(self, client: Client, path: Path, edit: Edit) -> None:
        entry = self.report[str(path)] = {"client": client.title, "status": "unchanged"}
        with self._reporting_failure(path):
            if (change := Change.plan(path, edit, undo=self.undo)).is_needed:
                entry.update(status="planned", lines=change.lines())
                self.changes.append(change)
                self._preview(f"{client.title}: {path}", change.lines())

    def _preview(self, heading: str, lines: list[str]) -> None:
        aside = self.session.wants_json
        click.secho(printable(heading), bold=True, err=aside)
        for line in lines:
            click.secho(printable(line[:_LONGEST_LINE]), fg=_COLOURS.get(line[0]), err=aside)
        click.echo(err=aside)

    def make(self) -> None:
        for shown in self.changes:
            with self._reporting_failure(shown.path):
                # Afresh: a running client may have rewritten its file while the user was reading.
                change = Change.plan(shown.path, shown.edit, undo=self.undo)
                backup = change.make() if change.is_needed else None
                self.report[str(shown.path)].update(status="changed", backup=backup)

    def conclude(self, clients: list[Client]) -> None:
        changed = {path: each for path, each in self.report.items() if each["status"] == "changed"}
        for path, entry in changed.items():
            key = "cli_setup_changed_with_backup" if entry["backup"] else "cli_setup_changed"
            self.session.tell(key, path=path, backup=entry["backup"])
        self.session.tell("cli_setup_restart" if changed else "cli_setup_unchanged")
        by_hand = [c.title for c in clients if not c.rules and str(c.servers[0]) in changed]
        if by_hand and not self.undo:
            self.session.tell("cli_setup_paste", clients=", ".join(by_hand))
            click.echo(f"\n{RULE}")

    @contextmanager
    def _reporting_failure(self, path: Path) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, RecursionError) as error:
            cause = error.message if isinstance(error, HelixMemoryError) else str(error)
            self.report[str(path)].update(status="failed", cause=str(cause))
            self.session.warn("cli_setup_failed", path=path, cause=cause)

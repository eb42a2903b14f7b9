"""What every command shares: its options, the store that they name, and the form of output."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

import click
from pydantic_core import to_jsonable_python

from helixmemory.cli.terminal import one_line, print_table, say
from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message, Translator
from helixmemory.settings.sources import load_settings
from helixmemory.sync import SyncHelixMemory

F = TypeVar("F", bound=Callable[..., Any])


class Session:
    def __init__(self) -> None:
        self.options: dict[str, Any] = {}  # settings, from the shared options
        self.wants_json = False
        self.say = Translator()

    def store(self, *, engines: bool = True, also: str | None = None) -> SyncHelixMemory:
        """A command that only reads the ledger need not wait for engines to start."""
        settings = load_settings(self.options)
        self.say = Translator(settings.language)
        backends = dict.fromkeys([*settings.backends, *filter(None, [also])])
        arguments: dict[str, Any] = self.options | {"backends": list(backends) if engines else []}
        return SyncHelixMemory(**arguments)

    def show(self, result: object, for_people: Callable[[], object]) -> None:
        if self.wants_json:
            is_utf8 = (sys.stdout.encoding or "").lower().replace("-", "") == "utf8"
            # A terminal would obey the control characters that JSON lets through.
            escape = not is_utf8 or sys.stdout.isatty()
            click.echo(json.dumps(to_jsonable_python(result), ensure_ascii=escape))
        else:
            for_people()

    def confirm(self, key: str, **values: object) -> None:
        """Ends the command unless the answer is yes."""
        try:
            is_agreed = click.confirm(self.say(key, **values), err=True)
        except click.Abort:
            if sys.stdin.isatty():
                raise
            raise InvalidInputError(Message("cli_needs_yes")) from None
        if not is_agreed:
            raise click.Abort

    def tell(self, key: str, **values: object) -> None:
        click.echo(one_line(self.say(key, **values)))

    def warn(self, key: str, **values: object) -> None:
        click.echo(one_line(self.say(key, **values)), err=True)

    def table(self, columns: str, rows: Iterable[Sequence[object]]) -> None:
        print_table([self.say(f"column_{name}") for name in columns.split()], rows)


def shared_options(function: F) -> F:
    """They are accepted before the subcommand and after it."""

    def remember(context: click.Context, option: click.Parameter, value: object) -> None:
        session = context.ensure_object(Session)
        if option.name == "json":
            session.wants_json |= bool(value)
        elif value not in (None, ()):
            session.options[str(option.name)] = value

    shared = partial(option, callback=remember, expose_value=False)
    for decorate in (
        shared("--json", is_flag=True),
        shared("--backend", "backends", multiple=True, metavar="NAME"),
        shared("--project", metavar="NAME"),
        shared("--agent", "agent_id", metavar="ID"),
        shared("--user", "-u", "user_id", metavar="ID"),
        shared("--home", metavar="LOCATION"),
    ):
        function = decorate(function)
    return function


def group(name: str) -> click.Group:
    return click.Group(name, help=say(f"help_{name}"))


def subcommand(
    name: str, of: click.Group | None = None
) -> Callable[[Callable[..., Any]], click.Command]:
    """Declares a command that has the shared options, and is passed the `Session` first."""

    def declare(function: Callable[..., Any]) -> click.Command:
        with_session = click.make_pass_decorator(Session, ensure=True)(function)
        help = say(f"help_{of.name}_{name}" if of else f"help_{name}")
        command = click.command(name, help=help)(shared_options(with_session))
        if of:
            of.add_command(command)
        return command

    return declare


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Without those that were left out, so that the SDK's defaults apply."""
    return {name: value for name, value in options.items() if value not in (None, ())}


def option(flag: str, *names: str, about: str | None = None, **details: Any) -> Callable[[F], F]:
    """Its help is `help_` and then `about`, by default the flag's name."""
    about = about or flag[2:].partition("/")[0].replace("-", "_")
    return click.option(flag, *names, help=say(f"help_{about}"), **details)

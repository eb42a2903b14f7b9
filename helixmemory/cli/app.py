"""Gathers the commands, and turns every error into one line and an exit status."""

import io
import logging
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from helixmemory.cli import (
    fleet,
    hosts,
    keepsakes,
    lifecycle,
    mcp,
    memories,
    recalling,
    serving,
    transfer,
    ui,
    upkeep,
    users,
    wiki,
)
from helixmemory.cli.session import Session, shared_options
from helixmemory.cli.terminal import one_line, say
from helixmemory.errors import HelixMemoryError, InvalidInputError

FAILED, MISUSED, INTERRUPTED = 1, 2, 130

_SECTIONS = {
    "memories": (memories,),
    "agents": (recalling, keepsakes, wiki),
    "lifecycle": (lifecycle,),
    "connecting": (mcp, serving, ui, hosts),
    "moving": (transfer,),
    "upkeep": (upkeep, users, fleet),
}
_COMMANDS = {
    section: [each for module in modules for each in module.COMMANDS]
    for section, modules in _SECTIONS.items()
}


class _SectionedGroup(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for section, commands in _COMMANDS.items():
            with formatter.section(say(f"section_{section}")):
                formatter.write_dl([(each.name, each.get_short_help_str(200)) for each in commands])


@click.group(
    cls=_SectionedGroup,
    commands=[each for commands in _COMMANDS.values() for each in commands],
    help=say("help_command"),
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="helixmemory", message="helixmemory %(version)s")
@shared_options
def command() -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    for logger in ("backends", "inference", "lifecycle.enrichment", "writing"):
        # The output says what these would log.
        logging.getLogger(f"helixmemory.{logger}").addHandler(logging.NullHandler())
    sys.exit(_run(arguments))


def _run(arguments: Sequence[str] | None) -> int:
    session = Session()
    try:
        status = command.main(arguments, "helixmemory", standalone_mode=False, obj=session)
        return status if isinstance(status, int) else 0
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        return 0
    except click.ClickException as error:
        return _fail(session, error.format_message(), error.exit_code)
    except HelixMemoryError as error:
        status = MISUSED if isinstance(error, InvalidInputError) else FAILED
        return _fail(session, session.say.render(error.message), status)
    except click.Abort:
        return _fail(session, session.say("cli_interrupted"), INTERRUPTED)


def _fail(session: Session, text: str, status: int) -> int:
    click.echo(session.say("cli_error", text=one_line(text)), err=True)
    return status

"""The commands that show what an agent would be told: recall, wake, ask."""

from functools import partial
from typing import Any

import click

from helixmemory.cli.memories import text_or_stdin
from helixmemory.cli.session import Session, option, subcommand
from helixmemory.cli.terminal import printable
from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message
from helixmemory.sync import SyncHelixMemory
from helixmemory.types.context import Answer, Context

_session = option("--session", "session_id", metavar="ID")
_reset = option("--reset", about="reset_session", is_flag=True)
_spaces = option("--space", "spaces", multiple=True)
_timeout = option("--timeout", type=float)
_budget = partial(option, "--budget", about="token_budget", show_default=True)
_peek = option("--peek", is_flag=True)


@subcommand("recall")
@click.argument("message", callback=text_or_stdin)
@_session
@_reset
@_budget(default=1000)
@option("--path", about="from_path")
@_spaces
@_timeout
@_peek
def recall(session: Session, message: str, reset: bool, **options: Any) -> None:
    with session.store() as store:
        if reset:
            _reset_session(store, options["session_id"])
        _show(session, store.recall(message, **options))


@subcommand("wake")
@_session
@_reset
@_budget(default=2000)
@_peek
def wake(session: Session, reset: bool, **options: Any) -> None:
    with session.store(engines=False) as store:
        if reset:
            _reset_session(store, options["session_id"])
        _show(session, store.wake(**options))


@subcommand("ask")
@click.argument("question", callback=text_or_stdin)
@_spaces
@_timeout
def ask(session: Session, question: str, **options: Any) -> None:
    with session.store() as store:
        _show(session, store.context.ask(question, **options))


def _reset_session(store: SyncHelixMemory, session_id: str | None) -> None:
    if session_id is None:
        raise InvalidInputError(Message("cli_reset_needs_session"))
    store.context.reset(session_id)


def _show(session: Session, result: Context | Answer) -> None:
    """Standard output holds the text alone, so that a hook can pass it on."""
    session.show(result, lambda: click.echo(printable(result.text), nl=bool(result.text)))
    if result.degraded:
        session.warn("cli_recall_degraded")


COMMANDS: tuple[click.Command, ...] = (recall, wake, ask)

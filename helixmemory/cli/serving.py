"""The commands that run the server and look after its tokens."""

import ipaddress
import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeVar

import anyio
import click

from helixmemory.cli.session import F, Session, given, group, option, subcommand
from helixmemory.client import HelixMemory
from helixmemory.errors import InvalidInputError, MissingExtraError
from helixmemory.i18n import Message, Translator
from helixmemory.server.access import Caller
from helixmemory.settings.model import Settings

if TYPE_CHECKING:
    from helixmemory.server.tokens import Token, Tokens

T = TypeVar("T")

token_commands = group("token")


def _flag(flag: str, *names: str, **details: Any) -> Callable[[F], F]:
    return option(flag, *names, about="server_" + flag[2:].replace("-", "_"), **details)


@subcommand("serve")
@_flag("--host", metavar="ADDRESS")
@_flag("--port", type=int)
@_flag("--allow-host", "allowed_hosts", multiple=True, metavar="NAME")
@_flag("--hide-token", is_flag=True)
def serve(session: Session, hide_token: bool, **chosen: Any) -> int:
    def announce(url: str, _: "Tokens") -> None:
        session.show({"url": url}, lambda: session.tell("cli_serving", url=url))

    return start(session, chosen, announce, hide_token=hide_token)


def start(
    session: Session,
    chosen: dict[str, Any],
    when_ready: "Callable[[str, Tokens], object]",
    *,
    hide_token: bool = False,
) -> int:
    """Serves until a signal comes, and gives the exit status. `chosen` are `server` settings."""
    if not all(map(find_spec, ("fastapi", "mcp", "uvicorn"))):
        raise MissingExtraError.of("server")
    from helixmemory.server import app, logs, running

    logs.log_discreetly()
    # As defaults, an agent or a project would narrow what every token sees.
    memory, settings = unopened(session, server=given(chosen), agent_id=None, project=None)
    application = app.create_app(memory)
    with running.listen(settings.server) as listener:
        # Opened ahead of the web server, which would turn a plain error into a traceback.
        tokens = anyio.run(_tokens, memory)
        if secret := tokens.ensure_first():
            _show_first(session, tokens, None if hide_token else secret)
        if not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
            session.warn("cli_serving_in_the_open")
        url = running.url_of(listener)
        return 0 if running.serve(application, listener, lambda: when_ready(url, tokens)) else 1


def _show_first(session: Session, tokens: "Tokens", secret: str | None) -> None:
    def for_people() -> None:
        session.tell("cli_token_first", path=tokens.file)
        if secret:
            click.echo(f"\n    {secret}\n")

    session.show({"token": secret, "file": tokens.file}, for_people)


@subcommand("create", of=token_commands)
@_flag("--name", metavar="LABEL")
@_flag("--space", "spaces", multiple=True, metavar="NAME")
@_flag("--read-only", is_flag=True)
@_flag("--service", is_flag=True)
@_flag("--admin", is_flag=True)
def create(
    session: Session,
    name: str | None,
    spaces: tuple[str, ...],
    read_only: bool,
    service: bool,
    admin: bool,
) -> None:
    named = session.options.keys()
    if "project" in named or (service and "user_id" in named) or (admin and "agent_id" in named):
        raise InvalidInputError(Message("error_token_options"))
    memory, settings = unopened(session)
    rights = Caller(
        user_id=None if service else memory._handle.scope().user_id,
        agent_id=None if admin else settings.agent_id,
        spaces=spaces,
        may_write=not read_only,
        is_service=service,
        is_admin=admin,
    )
    token, secret = with_tokens(session, lambda tokens: tokens.create(rights, name))

    def for_people() -> None:
        session.warn("cli_token_created", id=token.id)
        click.echo(secret)  # alone on standard output, for `$(helixmemory token create)`

    session.show(dict(token) | {"token": secret}, for_people)


@subcommand("list", of=token_commands)
def list_tokens(session: Session) -> None:
    tokens = with_tokens(session, lambda tokens: tokens.all())
    columns = "id token_name token_user token_agent token_spaces token_rights token_created"
    session.show(tokens, lambda: session.table(columns, [_row(session, t) for t in tokens]))


@subcommand("revoke", of=token_commands)
@click.argument("id")
def revoke(session: Session, id: str) -> None:
    from helixmemory.server.tokens import TRUSTED_SECONDS

    with_tokens(session, lambda tokens: tokens.revoke(id))
    time.sleep(TRUSTED_SECONDS)  # so that no server takes the token once this has returned
    session.show({"revoked": id}, lambda: session.tell("cli_token_revoked", id=id))


def _row(session: Session, token: "Token") -> list[object]:
    rights = token.rights
    held = {
        "cli_right_read": True,
        "cli_right_write": rights.may_write,
        "cli_right_service": rights.is_service,
        "cli_right_admin": rights.is_admin,
    }
    words = ["cli_right_revoked"] if token.revoked_at else [key for key in held if held[key]]
    return [
        token.id,
        session.say("cli_token_of_owner") if token.is_first else token.name,
        rights.user_id,
        rights.agent_id,
        ", ".join(rights.spaces),
        ", ".join(map(session.say, words)),
        token.created_at.date(),
    ]


def with_tokens(session: Session, use: "Callable[[Tokens], T]") -> T:
    memory, _ = unopened(session, backends=[], deliver=False)
    try:
        return use(anyio.run(_tokens, memory))
    finally:
        anyio.run(memory.aclose)


async def _tokens(memory: HelixMemory) -> "Tokens":
    from helixmemory.server.tokens import Tokens

    await memory._handle.start()
    return await memory._handle.call(Tokens)


def unopened(session: Session, **overrides: Any) -> tuple[HelixMemory, Settings]:
    memory = HelixMemory(**session.options | overrides)
    settings = memory._handle.settings
    session.say = Translator(settings.language)
    return memory, settings


COMMANDS = (serve, token_commands)

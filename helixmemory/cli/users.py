"""The commands of `memory.users`."""

from collections.abc import Sequence
from typing import Any

import click

from helixmemory.cli.session import Session, given, group, option, subcommand
from helixmemory.errors import InvalidInputError, NotFoundError
from helixmemory.i18n import Message
from helixmemory.types.inputs import UNSET
from helixmemory.types.memory import User

users = group("users")
_user = click.argument("user", required=False)


@subcommand("list", of=users)
def list_users(session: Session) -> None:
    with session.store(engines=False) as store:
        found = store.users.list()
    session.show(found, lambda: _print(session, found))


@subcommand("get", of=users)
@_user
def get_user(session: Session, user: str | None) -> None:
    with session.store(engines=False) as store:
        found = store.users.get(UNSET if user is None else user)
    if found is None:
        raise NotFoundError(Message("error_no_user"))
    session.show(found, lambda: _print(session, [found]))


@subcommand("update", of=users)
@_user
@option("--time-zone", metavar="NAME")
@option("--name", "names", about="user_name", multiple=True)
def update_user(session: Session, user: str | None, **fields: Any) -> None:
    if not given(fields):
        raise InvalidInputError(Message("cli_nothing_to_update"))
    with session.store(engines=False) as store:
        changed = store.users.update(UNSET if user is None else user, **given(fields))
    session.show(changed, lambda: _print(session, [changed]))


def _print(session: Session, found: Sequence[User]) -> None:
    rows = [(user.id, user.memories, user.time_zone, ", ".join(user.names)) for user in found]
    session.table("id memories time_zone names", rows)


COMMANDS = (users,)

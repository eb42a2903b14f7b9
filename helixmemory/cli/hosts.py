"""The command that installs HelixMemory in another agent."""

from pathlib import Path

import click

from helixmemory.cli.session import Session, option, subcommand


@subcommand("install-hermes")
@option("--hermes-home", type=click.Path(file_okay=False, path_type=Path), metavar="FOLDER")
def install_hermes(session: Session, hermes_home: Path | None) -> None:
    from helixmemory.integrations.hermes import installing  # says so if Hermes is missing

    home = hermes_home.expanduser().absolute() if hermes_home else installing.default_home()
    replaced = installing.install(home, session.options)

    def tell() -> None:
        session.tell("cli_hermes_installed", path=home)
        if replaced:
            session.tell("cli_hermes_replaced", name=replaced)

    session.show({"hermes_home": home, "replaced": replaced}, tell)


COMMANDS = (install_hermes,)

"""The commands `wiki` and `tide`."""

import re
from pathlib import Path

import click

from helixmemory.cli.session import Session, group, option, subcommand
from helixmemory.cli.terminal import one_line, printable
from helixmemory.errors import HelixMemoryError
from helixmemory.i18n import Message
from helixmemory.types.enrichment import WikiPage
from helixmemory.types.tide import TideView

_EXCERPT = 200

wiki, tide = group("wiki"), group("tide")
_session = click.argument("session_id", metavar="SESSION")


@subcommand("list", of=wiki)
def list_pages(session: Session) -> None:
    with session.store(engines=False) as store:
        pages = store.wiki.list()
    session.show(pages, lambda: _list(session, pages))


@subcommand("get", of=wiki)
@click.argument("topic")
def get_page(session: Session, topic: str) -> None:
    with session.store(engines=False) as store:
        text, page = store.wiki.markdown(topic), store.wiki.get(topic)
    session.show(page, lambda: click.echo(printable(text), nl=False))


@subcommand("markdown", of=wiki)
@click.argument("topic", required=False)
@option("--folder", about="wiki_folder", type=click.Path(file_okay=False, path_type=Path))
def markdown(session: Session, topic: str | None, folder: Path | None) -> None:
    with session.store(engines=False) as store:
        text = store.wiki.markdown(topic)
        if folder is None:
            return session.show(text, lambda: click.echo(printable(text), nl=False))
        pages = store.wiki.list() if topic is None else filter(None, [store.wiki.get(topic)])
        files = {folder / _file_name(page): store.wiki.markdown(page.memory.id) for page in pages}
    _export(folder, files)
    done = {"count": len(files), "folder": folder}
    return session.show(list(files), lambda: session.tell("cli_wiki_exported", **done))


@subcommand("get", of=tide)
@_session
def get_tide(session: Session, session_id: str) -> None:
    with session.store(engines=False) as store:
        view = store.tide.get(session_id)
    session.show(view, lambda: _show_tide(session, view))


@subcommand("roll", of=tide)
@_session
def roll(session: Session, session_id: str) -> None:
    with session.store(engines=False) as store:
        view = store.tide.roll(session_id)
    for problem in view.problems:
        click.echo(one_line(problem), err=True)
    session.show(view, lambda: _show_tide(session, view))


def _list(session: Session, pages: list[WikiPage]) -> None:
    if not pages:
        return session.tell("cli_wiki_empty")
    rows = [(p.memory.id, p.topic, len(p.sources), _opening(p)) for p in pages]
    return session.table("id wiki_topic wiki_sources content", rows)


def _opening(page: WikiPage) -> str:
    return one_line(" ".join(sentence.text for sentence in page.sentences), _EXCERPT)


def _file_name(page: WikiPage) -> str:
    """The id keeps pages apart, and off the names of a person's own files."""
    name = "-".join(re.findall(r"[^\s\x00-/:-@\[-`{-\x9f]+", page.topic.lower()))[:50]
    id = re.sub(r"\W", "", page.memory.id)[-8:]
    return f"{name or 'page'}-{id}.md"


def _export(folder: Path, files: dict[Path, str]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, text in files.items():
            path.write_text(text, encoding="utf-8")
    except OSError as error:
        problem = Message("error_invalid", field=folder, problem=error.strerror)
        raise HelixMemoryError(problem) from None


def _show_tide(session: Session, view: TideView) -> None:
    if view.text:
        click.echo(printable(view.text))
    for message in view.recent:
        click.echo(one_line(f"{message.get('name') or message['role']}: {message['content']}"))
    session.tell("cli_tide_counts", recent=len(view.recent), rolled=view.rolled)


COMMANDS = (wiki, tide)

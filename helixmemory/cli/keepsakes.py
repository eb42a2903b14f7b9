"""The commands blocks, people, dates, letters, sticky and diary."""

from typing import Any, get_args

import click

from helixmemory.cli.memories import text_or_stdin
from helixmemory.cli.session import Session, group, option, subcommand
from helixmemory.cli.terminal import EXCERPT, local_time, one_line, printable
from helixmemory.errors import NotFoundError
from helixmemory.i18n import Message
from helixmemory.types.keepsakes import Author, KeptDate, Letter, Person, StickyNote

blocks, people, dates = group("blocks"), group("people"), group("dates")
letters, sticky, diary = group("letters"), group("sticky"), group("diary")

_content = click.argument("content", callback=text_or_stdin)
_source = option("--source", about="author", type=click.Choice(get_args(Author)))
_session = option("--session", "session_id", metavar="ID")
_private = option("--private", is_flag=True)
_title = option("--title", about="note_title")
_limit = option("--limit", "-n", type=int, default=100)


def _print(text: str) -> None:
    click.echo(printable(text))


def _confirm(session: Session, result: object, name: str) -> None:
    session.show(result, lambda: session.tell("cli_kept", name=name))


def _gone(session: Session, name: str) -> None:
    session.show({"deleted": name}, lambda: session.tell("cli_gone", name=name))


def _listing(session: Session, result: object, columns: str, rows: list[tuple[Any, ...]]) -> None:
    cells = [[one_line(str(cell or ""), EXCERPT) for cell in row] for row in rows]
    session.show(
        result, lambda: session.table(columns, cells) if rows else session.tell("cli_none_kept")
    )


@subcommand("set", of=blocks)
@click.argument("name")
@_content
@option("--expected-version", type=int)
@_source
@_private
def set_block(session: Session, name: str, content: str, **options: Any) -> None:
    with session.store(engines=False) as store:
        _confirm(session, store.blocks.set(name, content, **options), name)


@subcommand("get", of=blocks)
@click.argument("name")
def get_block(session: Session, name: str) -> None:
    with session.store(engines=False) as store:
        found = store.blocks.get(name)
    if found is None:
        raise NotFoundError(Message("error_no_block", name=name))
    session.show(found, lambda: _print(found.content))


@subcommand("list", of=blocks)
def list_blocks(session: Session) -> None:
    with session.store(engines=False) as store:
        found = store.blocks.list()
    rows = [(b.name, f"{len(b.content)}/{b.limit}", b.content) for b in found]
    _listing(session, found, "kept_name kept_size content", rows)


@subcommand("delete", of=blocks)
@click.argument("name")
def delete_block(session: Session, name: str) -> None:
    with session.store() as store:
        store.blocks.delete(name)
    _gone(session, name)


@subcommand("mirror", of=blocks)
@click.argument("folder", required=False)
def mirror(session: Session, folder: str | None) -> int:
    with session.store(engines=False) as store:
        files = store.blocks.mirror(folder)
    rows = [(file.path, session.say(f"mirror_{file.outcome}"), file.detail) for file in files]
    _listing(session, files, "kept_file kept_outcome kept_note", rows)
    return int(any(file.outcome == "refused" for file in files))


@subcommand("set", of=people)
@click.argument("name")
@option("--alias", "aliases", multiple=True)
@option("--who")
@option("--remember")
@option("--impression")
@_source
@_private
def set_person(session: Session, name: str, aliases: tuple[str, ...], **fields: Any) -> None:
    named = [alias for alias in aliases if alias] if aliases else None
    with session.store(engines=False) as store:
        card = store.people.set(name, aliases=named, **fields)
    _confirm(session, card, card.name)


@subcommand("get", of=people)
@click.argument("name")
def get_person(session: Session, name: str) -> None:
    with session.store(engines=False) as store:
        card = store.people.get(name)
    if card is None:
        raise NotFoundError(Message("error_no_card", name=name))
    session.show(card, lambda: _print_card(session, card))


def _print_card(session: Session, card: Person) -> None:
    _print(_names(card))
    for field in ("who", "remember", "impression"):
        if note := getattr(card, field):
            _print(f"{session.say(f'column_kept_{field}')}: {note}")


def _names(card: Person) -> str:
    return f"{card.name} ({', '.join(card.aliases)})" if card.aliases else card.name


@subcommand("list", of=people)
def list_people(session: Session) -> None:
    with session.store(engines=False) as store:
        cards = store.people.list()
    rows = [(_names(card), card.who, card.remember, card.impression) for card in cards]
    _listing(session, cards, "kept_name kept_who kept_remember kept_impression", rows)


@subcommand("delete", of=people)
@click.argument("name")
@_source
def delete_person(session: Session, name: str, **options: Any) -> None:
    with session.store() as store:
        store.people.delete(name, **options)
    _gone(session, name)


@subcommand("add", of=dates)
@click.argument("what")
@click.argument("on")
@option("--yearly", is_flag=True)
@_source
@_private
def add_date(session: Session, what: str, on: str, **options: Any) -> None:
    with session.store(engines=False) as store:
        day = store.dates.add(what, on, **options)
    _confirm(session, day, day.id)


@subcommand("list", of=dates)
@option("--include-past", about="past_dates", is_flag=True)
def list_dates(session: Session, include_past: bool) -> None:
    with session.store(engines=False) as store:
        days = store.dates.list(include_past=include_past)
    rows = [(day.id, _when(session, day), day.what) for day in days]
    _listing(session, days, "id kept_when content", rows)


def _when(session: Session, day: KeptDate) -> str:
    at = f" {day.at:%H:%M}" if day.at else ""
    flag = f" ({session.say(f'flag_{day.flag}')})" if day.flag else ""
    return f"{day.next_on}{at}{flag}"


@subcommand("delete", of=dates)
@click.argument("id")
def delete_date(session: Session, id: str) -> None:
    with session.store() as store:
        store.dates.delete(id)
    _gone(session, id)


@subcommand("write", of=letters)
@_content
@_title
@_session
@_source
@_private
def write_letter(session: Session, content: str, **options: Any) -> None:
    with session.store(engines=False) as store:
        written = store.letters.write(content, **options)
    _confirm(session, written, written.id)


@subcommand("list", of=letters)
@option("--unread", is_flag=True)
@_limit
def list_letters(session: Session, **options: Any) -> None:
    with session.store(engines=False) as store:
        found = store.letters.list(**options)
    _show_letters(session, found)


@subcommand("read", of=letters)
@click.argument("id", required=False)
def read_letters(session: Session, id: str | None) -> None:
    with session.store(engines=False) as store:
        found = store.letters.read(id)
    _show_letters(session, found)


def _show_letters(session: Session, found: list[Letter]) -> None:
    def for_people() -> None:
        if not found:
            session.tell("cli_none_kept")
        for each in found:
            key = "cli_letter_read" if each.read_at else "cli_letter_unread"
            session.tell(key, id=each.id, by=each.source, time=local_time(each.created_at))
            _print("\n".join([*filter(None, [each.title]), each.content, ""]))

    session.show(found, for_people)


@subcommand("delete", of=letters)
@click.argument("id")
@_source
def delete_letter(session: Session, id: str, **options: Any) -> None:
    with session.store() as store:
        store.letters.delete(id, **options)
    _gone(session, id)


@subcommand("set", of=sticky)
@_content
@_session
@_source
@_private
def set_sticky(session: Session, content: str, **options: Any) -> None:
    with session.store(engines=False) as store:
        _show_sticky(session, store.sticky.set(content, **options))


@subcommand("get", of=sticky)
def get_sticky(session: Session) -> None:
    with session.store(engines=False) as store:
        _show_sticky(session, store.sticky.get())


def _show_sticky(session: Session, note: StickyNote | None) -> None:
    session.show(note, lambda: _print(note.content) if note else session.tell("cli_none_kept"))


@subcommand("write", of=diary)
@_content
@_title
@option("--occurred-at", metavar="TIME")
@_source
@_private
def write_entry(session: Session, content: str, **options: Any) -> None:
    with session.store(engines=False) as store:
        entry = store.diary.write(content, **options)
    _confirm(session, entry, entry.id)


@subcommand("observe", of=diary)
@_content
@_private
def observe(session: Session, content: str, private: bool) -> None:
    with session.store(engines=False) as store:
        entry = store.diary.observe(content, private=private)
    _confirm(session, entry, entry.id)


@subcommand("list", of=diary)
@option("--include-observations", about="observations", is_flag=True)
@option("--since", metavar="TIME")
@option("--until", metavar="TIME")
@_limit
def list_entries(session: Session, **options: Any) -> None:
    with session.store(engines=False) as store:
        entries = store.diary.list(**options)
    rows = [(each.id, local_time(each.occurred_at), each.title, each.content) for each in entries]
    _listing(session, entries, "id kept_when kept_title content", rows)


COMMANDS: tuple[click.Command, ...] = (blocks, people, dates, letters, sticky, diary)

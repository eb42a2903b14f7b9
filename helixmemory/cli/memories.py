"""The commands on memories: add, search, get, list, update, delete, history."""

import json
import sys
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

import click

from helixmemory.cli.session import Session, given, option, subcommand
from helixmemory.cli.terminal import EXCERPT, excerpt, local_time, one_line, print_table
from helixmemory.errors import InvalidInputError, NotFoundError
from helixmemory.i18n import Message
from helixmemory.settings.sources import decoded
from helixmemory.types.memory import Form, Kind, Page, Source
from helixmemory.types.results import Hit, SearchResult

_KINDS = click.Choice([kind.value for kind in Kind])
_CLEARED: dict[str, Any] = {
    "tags": [],
    "paths": [],
    "shared_with": [],
    "metadata": {},
    "title": None,
    "emotion": None,
    "resolved": None,
    "occurred_at": None,
    "expires_at": None,
    "private": False,
}


def text_or_stdin(context: click.Context, option: click.Parameter, text: str | None) -> str | None:
    if text != "-":
        return text
    try:
        return decoded(sys.stdin.buffer.read()).replace("\r\n", "\n").removesuffix("\n")
    except UnicodeDecodeError:
        raise InvalidInputError(Message("cli_stdin_encoding")) from None


def _json(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(
            Message("error_invalid", field=option.name, problem=error)
        ) from None


def _emotion(context: click.Context, option: click.Parameter, pair: Any) -> Any:
    return pair and {"valence": pair[0], "intensity": pair[1]}


def _together(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def decorate(function: Any) -> Any:
        for each in reversed(options):
            function = each(function)
        return function

    return decorate


_tags = option("--tag", "tags", multiple=True)
_session = option("--session", "session_id", metavar="ID")
_metadata = option("--metadata", callback=_json, metavar="JSON")
_fields = _together(
    option("--kind", type=_KINDS),
    _tags,
    option("--path", "paths", multiple=True),
    option("--shared-with", multiple=True, metavar="SPACE"),
    _metadata,
    option("--source", about="memory_source", type=click.Choice([each.value for each in Source])),
    option("--title", about="memory_title"),
    option("--importance", type=float),
    option("--emotion", type=float, nargs=2, callback=_emotion, metavar="VALENCE INTENSITY"),
    option("--lasting/--no-lasting", default=None),
    option("--occurred-at", metavar="TIME"),
    option("--expires-at", metavar="TIME"),
    option("--private", "private", is_flag=True, default=None),
)
_filters = _together(
    option("--limit", "-n", type=int),
    option("--kind", "kinds", type=_KINDS, multiple=True),
    option("--form", "forms", type=click.Choice([form.value for form in Form]), multiple=True),
    _tags,
    _session,
    option("--written-by", metavar="ID"),
    _metadata,
    option("--since", metavar="TIME"),
    option("--until", metavar="TIME"),
    option("--as-of", metavar="TIME"),
    option("--known-at", metavar="TIME"),
    option("--include-past", is_flag=True),
)


@subcommand("add")
@click.argument("content", callback=text_or_stdin)
@option("--id")
@option("--key")
@option("--speaker")
@option("--pinned", about="pin", is_flag=True)
@option("--unresolved", "resolved", flag_value=False, default=None)
@option("--derived-from", multiple=True, metavar="ID")
@option("--supersedes", multiple=True, metavar="ID")
@option("--no-merge", "merge", flag_value=False, default=True)
@_session
@_fields
def add(session: Session, content: str, **fields: Any) -> None:
    with session.store() as store:
        started = datetime.now(UTC)
        memory = store.add(content, **given(fields))
    said = "cli_added" if memory.created_at >= started else "cli_already_known"
    session.show(memory, lambda: session.tell(said, id=memory.id, kind=memory.kind))


@subcommand("search")
@click.argument("query", callback=text_or_stdin)
@_filters
@option("--path", about="from_path")
@option("--space", "spaces", multiple=True)
@option("--timeout", type=float)
@option("--explain", is_flag=True)
def search(session: Session, query: str, explain: bool, **filters: Any) -> None:
    with session.store() as store:
        result = store.search(query, **given(filters))
    session.show(result, lambda: _print_result(session, result, explain))


def _print_result(session: Session, result: SearchResult, explain: bool) -> None:
    def text(hit: Hit) -> str:
        facts = [f"↳ {one_line(fact.text, EXCERPT)} ({fact.backend})" for fact in hit.evidence]
        shown = excerpt(hit.memory, hit.passage)
        if hit.space:
            shown += f" ({one_line(hit.memory.user_id)}, {one_line(hit.space)})"
        return "\n".join([shown, *facts, *([hit.explain()] if explain else [])])

    rows = [(h.memory.id, f"{h.score:.2f}", text(h), ", ".join(h.found_by)) for h in result.hits]
    if rows:
        session.table("id score content found_by", rows)
    else:
        session.tell("cli_nothing_found")
    for name, report in result.backends.items():
        if report.detail and report.status != "held_elsewhere":
            session.warn("cli_backend_note", name=name, detail=report.detail)


@subcommand("get")
@click.argument("id", required=False)
@option("--key")
def get(session: Session, id: str | None, key: str | None) -> None:
    with session.store(engines=False) as store:
        memory = store.get(id, key=key)
    if memory is None:
        raise NotFoundError(Message("error_not_found", id=id or key))
    fields = memory.model_dump(mode="json").items()
    rows = [(name, _plain(value)) for name, value in fields if value not in (None, [], {})]
    session.show(memory, lambda: print_table(None, rows))


@subcommand("list")
@_filters
@option("--cursor")
def list_(session: Session, **filters: Any) -> None:
    with session.store(engines=False) as store:
        page = store.list(**given(filters))
    session.show(page, lambda: _print_page(session, page))


def _print_page(session: Session, page: Page) -> None:
    if not page.items:
        session.tell("cli_nothing_found")
        return
    rows = [(m.id, m.kind, local_time(m.moment), excerpt(m)) for m in page.items]
    session.table("id kind time content", rows)
    if page.next_cursor:
        session.warn("cli_more", cursor=page.next_cursor)


@subcommand("update")
@click.argument("id")
@click.argument("content", required=False, callback=text_or_stdin)
@_fields
@option("--expected-version", type=int)
@option("--clear", multiple=True, type=click.Choice(list(_CLEARED)))
def update(session: Session, id: str, clear: Sequence[str], **fields: Any) -> None:
    changes = {name: _CLEARED[name] for name in clear} | given(fields)
    if not changes:
        raise InvalidInputError(Message("cli_nothing_to_update"))
    with session.store() as store:
        memory = store.update(id, **changes)
    session.show(memory, lambda: session.tell("cli_updated", id=id, version=memory.version))


@subcommand("delete")
@click.argument("id")
def delete(session: Session, id: str) -> None:
    with session.store() as store:
        store.delete(id)
    session.show({"deleted": id}, lambda: session.tell("cli_deleted", id=id))


@subcommand("history")
@click.argument("id")
def history(session: Session, id: str) -> None:
    with session.store(engines=False) as store:
        versions = store.history(id)
    rows = [(m.version, m.kind, local_time(m.updated_at), excerpt(m)) for m in versions]
    session.show(versions, lambda: session.table("version kind time content", rows))


def _plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


COMMANDS = (add, search, get, list_, update, delete, history)

"""Letters. That one was read is in its metadata, so that an export carries it."""

from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING

from helixmemory.context.keeping import shelf
from helixmemory.policy.forms import check_removal
from helixmemory.types.inputs import Revision
from helixmemory.types.keepsakes import DeleteRequest, Letter, ListRequest, NoteRequest
from helixmemory.types.memory import Form, Kind, Memory, Source
from helixmemory.types.scope import Scope

if TYPE_CHECKING:
    from helixmemory.runtime.runtime import Runtime


def write(store: "Runtime", scope: Scope, asked: NoteRequest) -> Letter:
    fields = {"content": asked.content, "title": asked.title, "session_id": asked.session_id}
    return _shown(shelf.add(store, scope, asked, form=Form.LETTER, kind=Kind.TEMPORAL, **fields))


def listed(store: "Runtime", scope: Scope, asked: ListRequest) -> list[Letter]:
    kept = shelf.kept(store)
    found = (
        kept.unread(scope)[::-1] if asked.unread else kept.formed(scope, [Form.LETTER], asked.limit)
    )
    return list(map(_shown, found[: asked.limit]))


def read(store: "Runtime", scope: Scope, id: str | None) -> list[Letter]:
    found = [shelf.find(store, scope, id, Form.LETTER)] if id else shelf.kept(store).unread(scope)
    return [_shown(mark_read(store, letter)) for letter in found]


def mark_read(store: "Runtime", letter: Memory) -> Memory:
    current: Memory | None = letter
    while current and _read_at(current) is None:
        metadata = current.metadata | {"read_at": shelf.now().isoformat()}
        current = store.writer.revise(current, Revision(id=letter.id, metadata=metadata))
        current = current or store.ledger.queries.get(Scope(letter.user_id), letter.id)
    return current or letter


def delete(store: "Runtime", scope: Scope, asked: DeleteRequest) -> None:
    letter = shelf.find(store, scope, asked.id, Form.LETTER)
    if asked.author(scope) is not Source.USER:
        check_removal(letter)
    shelf.destroy(store, scope, [letter])


def _read_at(letter: Memory) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(str(letter.metadata.get("read_at")))
    return None


def _shown(letter: Memory) -> Letter:
    return Letter(
        content=letter.content, title=letter.title, read_at=_read_at(letter), **shelf.common(letter)
    )

"""The sticky note. It is given once, and that is noted beside it: a recall changes no memory."""

from typing import TYPE_CHECKING

from helixmemory.context.keeping import shelf
from helixmemory.policy.forms import STICKY_KEY
from helixmemory.types.keepsakes import StickyNote, StickyRequest
from helixmemory.types.memory import Form, Kind, Memory
from helixmemory.types.scope import Scope

if TYPE_CHECKING:
    from helixmemory.runtime.runtime import Runtime


def stick(store: "Runtime", scope: Scope, asked: StickyRequest) -> StickyNote | None:
    if not asked.content:
        shelf.destroy(store, scope, shelf.kept(store).formed(scope, [Form.STICKY]))
        return None
    fields = {"content": asked.content, "session_id": asked.session_id, "key": STICKY_KEY}
    return _shown(shelf.add(store, scope, asked, form=Form.STICKY, kind=Kind.TEMPORAL, **fields))


def waiting(store: "Runtime", scope: Scope) -> StickyNote | None:
    return next(map(_shown, unseen(store, scope)), None)


def unseen(store: "Runtime", scope: Scope) -> list[Memory]:
    """The newest first. A project, and an agent in private, each have their own."""
    kept = shelf.kept(store)
    return [note for note in kept.formed(scope, [Form.STICKY]) if not kept.was_seen(note)]


def _shown(note: Memory) -> StickyNote:
    return StickyNote(content=note.content, **shelf.common(note))

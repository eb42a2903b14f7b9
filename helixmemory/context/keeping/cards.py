"""Writing and finding people cards. The agent writes only to parts of its own."""

import hashlib
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from helixmemory.context.keeping import shelf
from helixmemory.context.keeping.card import NOTES, Card, Fields, Part, assemble, distinct, spelling
from helixmemory.errors import InvalidInputError, NotFoundError
from helixmemory.i18n import Message
from helixmemory.policy.forms import PERSON_KEY
from helixmemory.types.inputs import Revision
from helixmemory.types.keepsakes import CardRequest, NameRequest, Person
from helixmemory.types.memory import Form, Kind, Source
from helixmemory.types.scope import Scope

if TYPE_CHECKING:
    from helixmemory.runtime.runtime import Runtime


def listed(store: "Runtime", scope: Scope) -> list[Person]:
    return [card.shown() for card in _cards(store, scope)]


def get(store: "Runtime", scope: Scope, name: str) -> Person | None:
    found = _called(_cards(store, scope), name)
    return found[0].shown() if found else None


def set(store: "Runtime", scope: Scope, asked: CardRequest) -> Person:
    with shelf.turn(store, scope):
        while not _write(store, scope, asked, _only(store, scope, asked.name, nearby=True)):
            pass  # another process changed the card meanwhile
        if card := _only(store, scope, asked.name, nearby=True):
            return card.shown()
    raise NotFoundError(Message("error_no_card", name=asked.name))


def delete(store: "Runtime", scope: Scope, asked: NameRequest) -> None:
    with shelf.turn(store, scope):
        if (card := _only(store, scope, asked.name, nearby=False)) is None:
            raise NotFoundError(Message("error_no_card", name=asked.name))
        parts = card.parts_of(scope.project) or card.parts
        if parts[0].is_users and asked.author(scope) is not Source.USER:
            raise InvalidInputError(Message("error_users_card", name=card.name))
        shelf.destroy(store, scope, [part.memory for part in parts])


def _cards(store: "Runtime", scope: Scope) -> list[Card]:
    return assemble(shelf.kept(store).formed(scope, [Form.PERSON]), scope)


def _called(cards: list[Card], name: str) -> list[Card]:
    """A name goes before an alias, and the general card before a project's."""
    spelt = spelling(name)
    named = [card for card in cards if spelling(card.name) == spelt]
    general = [card for card in named if card.project is None]
    return general or named or [card for card in cards if spelt in card.spellings]


def _only(store: "Runtime", scope: Scope, name: str, *, nearby: bool) -> Card | None:
    """`nearby` leaves out the cards of projects that the scope does not name."""
    cards = _cards(store, scope)
    if nearby:
        cards = [card for card in cards if card.project in (None, scope.project)]
    if len(found := _called(cards, name)) > 1:
        names = ", ".join(f"{c.name} ({c.project})" if c.project else c.name for c in found)
        raise InvalidInputError(Message("error_several_cards", name=name, names=names))
    return found[0] if found else None


def _write(store: "Runtime", scope: Scope, asked: CardRequest, card: Card | None) -> bool:
    """False if a part was overtaken."""
    is_user = asked.author(scope) is Source.USER
    changes = _changes(asked, card, is_user=is_user)
    parts = card.parts_of(scope.project) if card else []
    if card and (agent := card.private_to):  # a new part for everyone would give the card away
        asked = asked.model_copy(update={"private": True, "source": asked.author(scope)})
        scope = replace(scope, agent_id=agent)
    own = next(
        (
            part
            for part in parts
            if part.is_users == is_user and shelf.is_at(part.memory, scope, private=asked.private)
        ),
        None,
    )
    if own and not _revise(store, own, changes):
        return False
    if not own and (not card or any(changes.values())):
        _add(store, scope, asked, Fields(name=card.name if card else asked.name, **changes))
    others = [part for part in parts if part is not own and (is_user or not part.is_users)]
    return all(_revise(store, part, _withdrawn(part, asked)) for part in others)


def _changes(asked: CardRequest, card: Card | None, *, is_user: bool) -> dict[str, Any]:
    """What goes into the writer's own part. Saying again what is not one's own changes nothing."""
    changes: dict[str, Any] = {}
    for note in NOTES:
        if (new := getattr(asked, note)) is None:
            continue
        is_others = note == "impression" if is_user else bool(card and card.is_locked(note))
        if not is_others:
            changes[note] = new
        elif new != (card.note(note) if card else "") and (new or not is_user):
            key = "error_agents_impression" if is_user else "error_users_field"
            raise InvalidInputError(Message(key, field=note, name=asked.name))
    if asked.aliases is not None:
        users = [part for part in card.parts if part.is_users] if card and not is_user else []
        known = [alias for part in users for alias in part.fields.aliases]
        name = card.name if card else asked.name
        changes["aliases"] = distinct([*asked.aliases, asked.name], name, *known)
    return changes


def _withdrawn(part: Part, asked: CardRequest) -> dict[str, Any]:
    """What was cleared must not show through from another part."""
    cleared: dict[str, Any] = {note: "" for note in NOTES if getattr(asked, note) == ""}
    if asked.aliases is not None:
        wanted = [spelling(alias) for alias in [*asked.aliases, asked.name]]
        cleared["aliases"] = [alias for alias in part.fields.aliases if spelling(alias) in wanted]
    return cleared


def _revise(store: "Runtime", part: Part, changes: dict[str, Any]) -> bool:
    if (fields := part.fields.model_copy(update=changes)) == part.fields:
        return True
    revision = Revision(id=part.memory.id, content=fields.text, metadata=fields.model_dump())
    return store.writer.revise(part.memory, revision) is not None


def _add(store: "Runtime", scope: Scope, asked: CardRequest, fields: Fields) -> None:
    name = hashlib.sha256(spelling(fields.name).encode()).hexdigest()[:32]
    filing = {"form": Form.PERSON, "kind": Kind.RELATION, "metadata": fields.model_dump()}
    key = f"{PERSON_KEY}{name}:{asked.author(scope)}"
    shelf.add(store, scope, asked, content=fields.text, key=key, **filing)

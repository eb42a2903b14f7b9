"""A card is put together from parts, each a memory with one author and one set of readers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

from pydantic import BaseModel, ValidationError

from helixmemory.context.keeping import shelf
from helixmemory.types.keepsakes import CardField, Person
from helixmemory.types.memory import Memory, Source
from helixmemory.types.scope import Scope

NOTES = ("who", "remember", "impression")
_LOCKABLE: tuple[CardField, ...] = ("who", "remember")


class Fields(BaseModel, frozen=True):
    name: str
    aliases: list[str] = []
    who: str = ""
    remember: str = ""
    impression: str = ""

    @classmethod
    def of(cls, memory: Memory) -> Self:
        try:
            return cls.model_validate(memory.metadata)
        except ValidationError:  # an import may hold anything
            return cls(name=memory.title or memory.content)

    @property
    def text(self) -> str:
        names = f"{self.name} ({', '.join(self.aliases)})" if self.aliases else self.name
        notes = [f"{name.title()}: {note}" for name in NOTES if (note := getattr(self, name))]
        return " | ".join([names, *notes])

    @property
    def is_bare(self) -> bool:
        return self.text == self.name


class Part(NamedTuple):
    memory: Memory
    fields: Fields

    @property
    def is_users(self) -> bool:
        return self.memory.source is Source.USER


@dataclass(frozen=True)
class Card:
    parts: list[Part]  # the user's first; the first that fills a field is the one that counts

    @property
    def name(self) -> str:
        return self.parts[0].fields.name

    @property
    def project(self) -> str | None:
        return next(filter(None, (part.memory.project for part in self.parts)), None)

    @property
    def private_to(self) -> str | None:
        """An agent that can see it, if no part of it is for everyone."""
        agents = [part.memory.private_to for part in self.parts]
        return agents[0] if all(agents) else None

    def parts_of(self, project: str | None) -> list[Part]:
        """Seen from a project, a card also shows the general one's parts."""
        return [part for part in self.parts if part.memory.project == project]

    @property
    def aliases(self) -> list[str]:
        return distinct((each for part in self.parts for each in part.fields.aliases), self.name)

    @property
    def spellings(self) -> set[str]:
        return set(map(spelling, [self.name, *self.aliases]))

    def writer_of(self, note: str) -> Part | None:
        return next((part for part in self.parts if getattr(part.fields, note)), None)

    def note(self, name: str) -> str:
        part = self.writer_of(name)
        return getattr(part.fields, name) if part else ""

    def is_locked(self, note: str) -> bool:
        part = self.writer_of(note)
        return part is not None and part.is_users

    def texts(self) -> Iterator[tuple[Memory, str]]:
        """What each part contributes, so that each is quoted under its own author."""
        for part in self.parts:
            overruled = {note: "" for note in NOTES if self.writer_of(note) is not part}
            fields = part.fields.model_copy(update=overruled)
            if part is self.parts[0] or not fields.is_bare:
                yield part.memory, fields.text

    def shown(self) -> Person:
        memories = [part.memory for part in self.parts]
        return Person(
            name=self.name,
            aliases=self.aliases,
            who=self.note("who"),
            remember=self.note("remember"),
            impression=self.note("impression"),
            source=shelf.author(memories[0]),
            locked=[note for note in _LOCKABLE if self.is_locked(note)],
            ids=[memory.id for memory in memories],
            project=self.project,
            updated_at=max(memory.updated_at for memory in memories),
        )


def assemble(memories: Iterable[Memory], scope: Scope) -> list[Card]:
    """By name. Seen from outside any project, each project's namesake has a card of their own."""
    parts = [Part(memory, Fields.of(memory)) for memory in memories]
    parts.sort(key=lambda part: (part.is_users, shelf.nearness(part.memory, scope)), reverse=True)
    cards: dict[tuple[str, str], list[Part]] = {}
    for part in parts:
        project = scope.project or part.memory.project or ""
        cards.setdefault((spelling(part.fields.name), project), []).append(part)
    return [Card(cards[key]) for key in sorted(cards)]


def spelling(name: str) -> str:
    from helixmemory.language import naming  # slow to import, and the facades must stay light

    return naming.spelling(name)


def distinct(aliases: Iterable[str], *known: str) -> list[str]:
    first: dict[str, str] = {}
    for alias in aliases:
        first.setdefault(spelling(alias), alias)
    taken = set(map(spelling, known))
    return [alias for spelt, alias in first.items() if spelt not in taken]

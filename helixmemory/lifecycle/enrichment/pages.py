"""Keeps one wiki page for each recurring topic and set of readers. Every method blocks."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from helixmemory.errors import ConflictError
from helixmemory.i18n import Message
from helixmemory.inference.chat import Rejected
from helixmemory.ledger.llm_marks import KNOWLEDGE, Outline
from helixmemory.ledger.rows import digest
from helixmemory.lifecycle.enrichment import schemas, topics
from helixmemory.lifecycle.enrichment.asking import Task
from helixmemory.lifecycle.enrichment.deriving import Desk, batches, derived
from helixmemory.lifecycle.enrichment.exhibits import CITING, Exhibits, items_of, one_line
from helixmemory.lifecycle.enrichment.shelf import Shelf, is_edited, page_fields
from helixmemory.lifecycle.enrichment.topics import LONGEST_NOTE, topic_key
from helixmemory.types.memory import Form, Kind, Memory
from helixmemory.types.scope import Scope

_NOTES_ON_A_PAGE = 60
_CHARACTERS_ON_A_PAGE = 14_000
_SENTENCES_ON_A_PAGE = 20
_THE_USER = ("user", "用户")

_INSTRUCTIONS = f"""\
Write the wiki page on "topic" from "notes", as at most {_SENTENCES_ON_A_PAGE} plain sentences with
the most important first. Say each thing once, and leave out what is not about the topic. Where
notes disagree, the later one holds.
{CITING}
Form: {{"sentences": [{{"text": "...", "sources": [1, 2]}}]}}."""


@dataclass
class _Topic:
    names: dict[str, str] = field(default_factory=dict)  # how each note spells it
    notes: list[Outline] = field(default_factory=list)  # the newest that fit, oldest first

    @property
    def basis(self) -> str:
        return digest([(each.id, each.version) for each in self.notes]).hex()


class Pages:
    def __init__(self, desk: Desk, notes_per_topic: int) -> None:
        self.written: list[str] = []
        self._desk = desk
        self._least = notes_per_topic

    def drop_outdated(self) -> None:
        """A page must not go on saying what has ended, even while no model can rewrite it."""
        for page in Shelf(self._desk.ledger).pages(Scope(self._desk.user_id)):
            has_ended = any(each.superseded_at for each in page.sources)
            if has_ended and not is_edited(page.memory):
                self._desk.destroy(page.memory)

    def tasks(self) -> Iterator[Task | None]:
        due = self._topics()
        pages = self._desk.ledger.queries.by_id(self._desk.user_id, list(due))
        for id, topic in due.items():
            old = pages.get(id)
            if old is None or not (is_edited(old) or old.metadata.get("basis") == topic.basis):
                yield self._task(id, topic, old)

    def _topics(self) -> dict[str, _Topic]:
        """By their pages' ids, the best covered first."""
        found: dict[str, _Topic] = {}
        refused_at = self._desk.refusals()
        no_topics = {"", *map(topic_key, [*_THE_USER, *self._desk.head.names])}
        for note, named in self._desk.marks(topics.AREA).read(KNOWLEDGE):
            names = {topic_key(name): name for name in [*(named or ()), *note.tags]}
            for key in names.keys() - no_topics:
                id = f"wiki-{digest(key, note.audience).hex()}"
                if note.created_at > (refused_at(id) or 0):
                    topic = found.setdefault(id, _Topic())
                    topic.names[note.id] = names[key]
                    topic.notes.append(note)
        ranked = sorted(found.items(), key=lambda each: (-len(each[1].notes), each[0]))
        return {id: _cut(topic) for id, topic in ranked if len(topic.notes) >= self._least}

    def _task(self, id: str, topic: _Topic, old: Memory | None) -> Task | None:
        notes = self._desk.load(topic.notes)
        if len(notes) < len(topic.notes):
            return None
        exhibits = Exhibits(notes, self._desk.head, LONGEST_NOTE)
        exhibits.names.append(name := topic.names[notes[0].id])
        data = {"topic": name, "notes": exhibits.shown()}
        accept = partial(self._accept, id, topic, old, exhibits)
        schema = schemas.sentences("sentences", exhibits=len(notes), most=_SENTENCES_ON_A_PAGE)
        return Task("wiki", _INSTRUCTIONS, data, schema, notes, accept, (id, topic.basis))

    def _accept(
        self, id: str, topic: _Topic, old: Memory | None, exhibits: Exhibits, reply: str
    ) -> Message | None:
        sentences, flaw = exhibits.all_checked(items_of(reply, "sentences"))
        if not sentences:
            raise Rejected(Message("detail_llm_empty"))
        cited = {source.id for sentence in sentences for source in sentence.sources}
        sources = [each for each in exhibits.memories if each.id in cited]
        fields = page_fields(one_line(topic.names[sources[0].id]), sentences, topic.basis)
        item = derived(sources=sources, id=id, kind=Kind.RELATION, form=Form.WIKI, **fields)
        if (self._desk.refusals()(id) or 0) > min(each.created_at for each in topic.notes):
            raise ConflictError(Message("error_source_changed", id=id))  # deleted during the call
        if old:
            self._desk.destroy(old)
        self._desk.writer.add([item])
        self.written.append(id)
        return flaw


def _cut(topic: _Topic) -> _Topic:
    sizes = {"count": _NOTES_ON_A_PAGE, "characters": _CHARACTERS_ON_A_PAGE}
    newest = next(batches(reversed(topic.notes), longest=LONGEST_NOTE, **sizes))
    return _Topic(topic.names, newest[::-1])

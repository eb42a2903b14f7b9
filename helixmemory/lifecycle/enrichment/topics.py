"""Has a model name what each memory is about. Every method blocks."""

from collections.abc import Iterator, Sequence
from functools import partial

from helixmemory.i18n import Message
from helixmemory.inference.chat import Rejected
from helixmemory.language.terms import fold, is_unspaced, terms
from helixmemory.ledger.llm_marks import KNOWLEDGE
from helixmemory.lifecycle.enrichment import schemas
from helixmemory.lifecycle.enrichment.asking import Task
from helixmemory.lifecycle.enrichment.deriving import Desk, batches, grouped
from helixmemory.lifecycle.enrichment.exhibits import Exhibits, items_of, number_in, one_line
from helixmemory.types.memory import Memory

AREA = "topics"
LONGEST_NOTE = 1000
_NOTES_AT_ONCE = 40
_CHARACTERS_AT_ONCE = 10_000
_TOPICS_EACH = 4
_LONGEST_TOPIC = 80

_INSTRUCTIONS = """\
For each of "notes", name up to three topics that could head a page of a personal wiki: a person,
place, project, thing or activity. Copy each from that note's own words, as briefly as you can and
in the same way wherever it recurs. The user is not a topic.
Form: {"notes": [{"n": 1, "topics": ["..."]}]}."""


def topic_key(topic: str) -> str:
    """Equal for "Hiking" and "hikes"."""
    if any(map(is_unspaced, topic)):
        return "".join(fold(topic).split())
    return " ".join(term.text for term in terms(topic) if not term.is_stop)


class Topics:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._marks = desk.marks(AREA)

    def tasks(self) -> Iterator[Task | None]:
        for group in grouped(self._marks.unread(KNOWLEDGE), lambda each: each.audience):
            for batch in batches(
                group, count=_NOTES_AT_ONCE, characters=_CHARACTERS_AT_ONCE, longest=LONGEST_NOTE
            ):
                yield self._task(self._desk.load(batch))

    def _task(self, notes: Sequence[Memory]) -> Task | None:
        if not notes:
            return None
        exhibits = Exhibits(notes, self._desk.head, LONGEST_NOTE)
        data = {"notes": exhibits.shown()}
        schema = schemas.topics(notes=len(notes), most=_TOPICS_EACH)
        return Task("topics", _INSTRUCTIONS, data, schema, notes, partial(self._accept, exhibits))

    def _accept(self, exhibits: Exhibits, reply: str) -> None:
        notes, items = exhibits.memories, items_of(reply, "notes")
        says = {}
        for item in items:
            if isinstance(item, dict) and isinstance(topics := item.get("topics"), list):
                place = number_in(item.get("n"), len(notes))
                if place is not None:
                    says[notes[place].id] = _named_in(exhibits.texts[place], topics)
        if items and not says:
            raise Rejected(Message("detail_llm_not_json"))
        self._marks.set(notes, says)


def _named_in(text: str, topics: Sequence[object]) -> list[str]:
    """A topic in other words could carry another memory's secret past its deletion."""
    own = {term.text for term in terms(text)}
    named = (one_line(each) for each in topics[:_TOPICS_EACH] if isinstance(each, str))
    return [
        topic
        for topic in named
        if len(topic) <= _LONGEST_TOPIC and all(t.is_stop or t.text in own for t in terms(topic))
    ]

"""Extracts facts from finished conversations. Every method blocks."""

from collections.abc import Iterator, Sequence
from functools import partial

from helixmemory.i18n import Message
from helixmemory.ledger import llm_marks
from helixmemory.ledger.changing import restating
from helixmemory.ledger.llm_marks import MESSAGES, Outline
from helixmemory.ledger.rows import now_micros
from helixmemory.lifecycle.enrichment import schemas
from helixmemory.lifecycle.enrichment.asking import Task
from helixmemory.lifecycle.enrichment.deriving import Desk, batches, derived, grouped
from helixmemory.lifecycle.enrichment.exhibits import (
    CITING,
    Cited,
    Exhibits,
    is_by_agent,
    items_of,
    source_of,
)
from helixmemory.lifecycle.enrichment.traces import Trace, Traces, shared_words
from helixmemory.policy.verdicts import Verdict
from helixmemory.types.memory import Kind, Memory, Source

_MESSAGES_AT_ONCE = 60
_CHARACTERS_AT_ONCE = 12_000
_LONGEST_MESSAGE = 8000
_CHARACTERS_A_FACT = 30  # of its messages, at the least
_LEAD_IN = 2  # earlier messages, without which an answer may make no sense

_INSTRUCTIONS = f"""\
From "messages", extract the facts that are worth knowing in a later conversation: about the user,
their people, things, preferences, decisions and plans. Leave out small talk, questions, and what
only the assistant claims. Write each as one short sentence that stands alone, and name its subject:
"user" gives the user's name, if it is known. Where "when" is relative, keep it as it was said.
{CITING}
Form: {{"facts": [{{"text": "...", "sources": [1, 2]}}]}}. The list may be empty."""


class Facts:
    def __init__(self, desk: Desk, finished_after: float) -> None:
        self.added: list[str] = []
        self.is_waiting = False  # for a conversation to end
        self._desk = desk
        self._marks = desk.marks("facts")
        self._quiet_since = now_micros() - finished_after * 1_000_000

    def tasks(self) -> Iterator[Task | None]:
        due = sorted([*self._marks.unread(MESSAGES), *self._bereft()], key=lambda m: m.moment)
        live = {message.session_id for message in due if self._is_recent(message)}
        self.is_waiting = bool(live)
        finished = (m for m in due if not self._is_recent(m) and m.session_id not in live - {None})
        for conversation in grouped(finished, lambda m: (m.session_id, m.audience)):
            for batch in batches(
                conversation,
                count=_MESSAGES_AT_ONCE,
                characters=_CHARACTERS_AT_ONCE,
                longest=_LONGEST_MESSAGE,
            ):
                yield self._task(self._desk.load(batch))

    def _is_recent(self, message: Outline) -> bool:
        return min(message.moment, message.created_at) > self._quiet_since

    def _bereft(self) -> list[Outline]:
        read = [(message, says) for message, says in self._marks.read(MESSAGES) if says]
        traces = Traces(self._desk, {message.id: says for message, says in read})
        return [message for message, _ in read if traces.has_lost(message.id)]

    def _task(self, messages: Sequence[Memory]) -> Task | None:
        if not messages:
            return None
        lead_in = llm_marks.messages_before(self._desk.ledger.database, messages[0], _LEAD_IN)
        exhibits = Exhibits([*lead_in, *messages], self._desk.head, _LONGEST_MESSAGE)
        data = {"user": next(iter(self._desk.head.names), None), "messages": exhibits.shown()}
        accept = partial(self._accept, exhibits, messages)
        most = max(sum(map(len, exhibits.texts)) // _CHARACTERS_A_FACT, 1) + len(messages)
        schema = schemas.sentences("facts", exhibits=len(exhibits.memories), most=most)
        return Task("facts", _INSTRUCTIONS, data, schema, messages, accept)

    def _accept(self, exhibits: Exhibits, due: Sequence[Memory], reply: str) -> Message | None:
        facts, flaw = exhibits.all_checked(items_of(reply, "facts"))
        ids = [message.id for message in exhibits.memories]
        traces = Traces(self._desk, self._marks.of(ids))
        says = {id: traces.standing(id) for id in ids}
        for fact in facts:
            words = {m.id: shared_words(fact.text, m, _LONGEST_MESSAGE) for m in fact.sources}
            if _is_news(fact, due) and not traces.have_given(words):
                kept = self._store(fact)
                for id, own in words.items():
                    says[id].append(Trace(kept.id if kept.derived_from else None, own))
        self._marks.set(due, says)
        return flaw

    def _store(self, fact: Cited) -> Memory:
        """Gives the memory that now says it."""
        item, desk = derived(fact.text, fact.sources, kind=Kind.FACT), self._desk
        drafts = desk.writer.drafter.drafts([item], {desk.user_id: desk.head.zone})
        (draft,) = desk.writer.comparer(desk.user_id).relate(drafts)
        for other, verdict in draft.relations:
            is_same = verdict is Verdict.MERGE
            if is_same and other.valid_until is None and _is_as_trusted(other, draft.memory):
                self._confirm(other, fact)
                return other
        (memory,) = desk.writer.add([item])
        self.added.append(memory.id)
        return memory

    def _confirm(self, known: Memory, fact: Cited) -> None:
        """The user has said it again, in another place."""
        said = [m for m in fact.sources if source_of(m) is Source.USER and not is_by_agent(m)]
        when = max((m.valid_from for m in said if m.id not in known.derived_from), default=None)
        if when and when > known.valid_from:
            with self._desk.ledger.writes.change(known.user_id) as change:
                if found := change.find(known.id):
                    restating.confirm_at(change, found, when)


def _is_news(fact: Cited, due: Sequence[Memory]) -> bool:
    is_question = fact.text.endswith(("?", "？"))
    return not is_question and any(each in due for each in fact.sources) and _is_borne_out(fact)


def _is_borne_out(fact: Cited) -> bool:
    """What only the agent said may be a memory that it was shown, or its own invention.

    Citing someone else's message beside it is not enough. That message must have some of the
    fact's words, or come after the agent's, as "yes" does.
    """
    others = (each for each in fact.sources if not is_by_agent(each))
    has_last_word = not is_by_agent(fact.sources[-1])
    return has_last_word or any(shared_words(fact.text, m, _LONGEST_MESSAGE) for m in others)


def _is_as_trusted(known: Memory, new: Memory) -> bool:
    order = list(Source)
    return known.kind is not Kind.ASSUMPTION and order.index(known.source) <= order.index(
        new.source
    )

"""Has a model write a day's entry, from the transcript alone. Every function blocks."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import partial

import regex

from helixmemory.context.tides.days import REWRITE_AFTER, Day
from helixmemory.context.tides.extracting import spread
from helixmemory.context.tides.transcript import Transcript
from helixmemory.errors import ConflictError
from helixmemory.i18n import Message
from helixmemory.inference.chat import Rejected
from helixmemory.ledger.records import to_micros
from helixmemory.lifecycle.enrichment import schemas
from helixmemory.lifecycle.enrichment.asking import Task
from helixmemory.lifecycle.enrichment.deriving import derived
from helixmemory.lifecycle.enrichment.exhibits import CITING, Cited, Exhibits, is_by_agent, items_of
from helixmemory.types.memory import Form, Kind, Memory

_MOST_MESSAGES = 300
_MOST_CHARACTERS = 24_000
_ITSELF = (
    r"\b(?:(?:the|this) (?:ai )?(?:assistant|agent|model|chatbot|bot|ai|summary|digest|entry)"
    r"|assistant)\b|(?:AI ?)?助[手理]|人工智能|机器人|模型|(?<![a-z])AI(?![a-z])|本摘要"
)
_SPEAKS = regex.compile(
    r" ?(?:(?:then|also|later) )?(?:said|told|gave|asked|answered|replied|explained|suggested"
    r"|recommended|offered|helped|advised|noted|confirmed|agreed|provided|mentioned|discussed"
    r"|(?:随后|然后|还|也|又)?(?:说|问|告诉|回答|回复|解释|建议|推荐|帮|表示|提醒|确认))"
)
_OWN_OPENING = regex.compile(r"(?:I|My|We|Our|मैं|मैंने|मेर[ाीे])(?:['’]\w+)? \S+ \w+|我\p{Han}{3}")

_INSTRUCTIONS = f"""\
You took part in the conversation in "messages", where your own lines have "you": true. Write your
diary entry on it, in the first person ("I suggested ...", "我建议……"), and never call yourself the
assistant or by name. Keep what was decided, promised, asked for and left open. Do not say which
day it is. All sentences together may have at most "characters" characters, and there may be
at most "sentences" of them.
{CITING}
Form: {{"sentences": [{{"text": "...", "sources": [1, 2]}}]}}."""


def task_for(transcript: Transcript, day: Day) -> Task:
    messages = spread(day.messages, _MOST_MESSAGES)
    exhibits = Exhibits(messages, transcript.desk.head, _fair_share(messages))
    shown = zip(exhibits.shown(), messages, strict=True)
    sentences = day.most_sentences or max(day.room // 100, 2)
    data = {
        "characters": day.room * 3 // 4,  # models count badly, and later messages need room too
        "sentences": sentences,
        "messages": [item | {"you": True} if is_by_agent(each) else item for item, each in shown],
    }
    identity = (day.id, day.room, len(day.messages) // REWRITE_AFTER)
    accept = partial(_accept, transcript, day, exhibits)
    schema = schemas.sentences("sentences", exhibits=len(messages), most=sentences)
    return Task("digest", _INSTRUCTIONS, data, schema, messages, accept, identity)


def _fair_share(messages: Sequence[Memory]) -> int:
    """The length to which the longest must be cut for all to fit."""

    def total(longest: int) -> int:
        return sum(min(len(each.content), longest) for each in messages)

    return bisect_right(range(_MOST_CHARACTERS + 1), _MOST_CHARACTERS, key=total) - 1


def _accept(transcript: Transcript, day: Day, exhibits: Exhibits, reply: str) -> None:
    desk, text = transcript.desk, _checked_entry(day, exhibits, reply)
    metadata = {"session_id": transcript.session_id, "day": str(day.date), "room": day.room}
    item = derived(
        text, exhibits.memories, id=day.id, kind=Kind.EPISODE, form=Form.DIGEST, metadata=metadata
    )
    if (desk.refusals()(day.id) or 0) > min(to_micros(each.created_at) for each in day.messages):
        raise ConflictError(Message("error_source_changed", id=day.id))  # deleted during the call
    if day.stored:
        desk.destroy(day.stored)
    desk.writer.add([item])


def _checked_entry(day: Day, exhibits: Exhibits, reply: str) -> str:
    sentences, flaw = exhibits.all_checked(items_of(reply, "sentences"))
    if flaw or not sentences:
        raise Rejected(flaw or Message("detail_llm_empty"))
    names = {each.speaker for each in exhibits.memories if each.speaker and is_by_agent(each)}
    if any(_speaks_of_itself(sentence, names) for sentence in sentences):
        raise Rejected(Message("detail_llm_third_person"))
    if any(map(_borrows_a_voice, sentences)):
        raise Rejected(Message("detail_llm_borrowed_voice"))
    text = " ".join(sentence.text for sentence in sentences)
    if len(text) > day.room or len(sentences) > (day.most_sentences or len(sentences)):
        raise Rejected(Message("detail_llm_too_long", limit=day.room))
    return text


def _speaks_of_itself(sentence: Cited, names: set[str]) -> bool:
    """A conversation may itself be about "the model", but then that is not who speaks."""
    named = (rf"(?<![a-z]){regex.escape(name)}(?![a-z])" for name in names)
    spoken = "\n".join(each.content for each in sentence.sources).casefold()
    return any(
        match[0].casefold() not in spoken
        or _SPEAKS.match(sentence.text, match.end())
        or (match.start() == 0 and match[0] in names)
        for match in regex.finditer("|".join([_ITSELF, *named]), sentence.text, regex.IGNORECASE)
    )


def _borrows_a_voice(sentence: Cited) -> bool:
    """Copied into the agent's diary, the user's "I fly to Lisbon" says that the agent does."""
    if not (opening := _OWN_OPENING.match(sentence.text)):
        return False
    said_by = [m for m in sentence.sources if opening[0].casefold() in m.content.casefold()]
    return bool(said_by) and not any(map(is_by_agent, said_by))

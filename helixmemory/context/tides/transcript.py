"""A conversation, split into what stays and what rolls. Every function blocks."""

import sys
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from helixmemory.context.tides.messages import Item, Said, first_recent, read
from helixmemory.ledger import llm_marks
from helixmemory.ledger.rows import digest, slices
from helixmemory.lifecycle.enrichment.deriving import Desk
from helixmemory.lifecycle.enrichment.exhibits import is_by_agent, source_of
from helixmemory.policy.quoting import Block, Quote
from helixmemory.settings.tide import TideSettings
from helixmemory.types.checks import MAX_CONTENT
from helixmemory.types.inputs import Entry
from helixmemory.types.memory import Memory, Source
from helixmemory.types.scope import Scope

_OUR_IDS = "tide-"


@dataclass(frozen=True)
class Transcript:
    desk: Desk
    session_id: str
    recent: list[dict[str, Any]]
    rolled: list[Memory]  # those that are still stored, in order
    rolled_count: int


def is_spoken(message: Memory) -> bool:
    return source_of(message) not in (Source.TOOL, Source.WEB)


def of_store(desk: Desk, scope: Scope, session_id: str, sizes: TideSettings) -> Transcript:
    stored = _visible(desk, scope, session_id)
    cut = first_recent([Item({}, len(each.content)) for each in stored], sizes)
    people = {each.speaker for each in stored if is_spoken(each) and not is_by_agent(each)}
    recent = [_as_message(desk, each, is_named=len(people) > 1) for each in stored[cut:]]
    return Transcript(desk, session_id, recent, stored[:cut], cut)


def of_host(
    desk: Desk,
    scope: Scope,
    session_id: str,
    sizes: TideSettings,
    messages: Sequence[Mapping[str, Any]],
    *,
    private: bool,
) -> Transcript:
    items = [read(message, place) for place, message in enumerate(messages)]
    cut = first_recent(items, sizes)
    said = [each for item in items for each in item.said]
    stored = _stored_once(desk, scope, session_id, said, private)
    rolled = stored[: sum(len(item.said) for item in items[:cut])]
    recent = [item.message for n, item in enumerate(items) if n >= cut or item.is_standing]
    return Transcript(
        desk, session_id, recent, list(filter(None, rolled)), len(items) - len(recent)
    )


def _stored_once(
    desk: Desk, scope: Scope, session_id: str, said: Sequence[Said], private: bool
) -> list[Memory | None]:
    """The episode of each. An id follows from the words, so a deleted one is not stored again."""
    ids = _ids(said, session_id, scope.project, scope.agent_id if private else None)
    held = _matched(_visible(desk, scope, session_id), ids, said)
    missing = [id for id in ids if id not in held]
    barred = desk.ledger.queries.deleted(scope.user_id, missing)
    barred |= llm_marks.held_ids(
        desk.ledger.database, scope.user_id, missing
    )  # such as the expired
    new = [
        (scope, _entry(id, each, session_id, private))
        for id, each in zip(ids, said, strict=True)
        if id not in held and id not in barred
    ]
    for some in slices(new):
        held.update({memory.id: memory for memory in desk.writer.add(some)})
    return [held.get(id) for id in ids]


def _ids(said: Sequence[Said], *conversation: str | None) -> list[str]:
    repeats: Counter[tuple[Source, str]] = Counter()
    ids = []
    for source, _, text, _ in said:
        repeats[source, text] += 1
        ids.append(_OUR_IDS + digest(conversation, source, text, repeats[source, text]).hex())
    return ids


def _matched(
    stored: Sequence[Memory], ids: Sequence[str], said: Sequence[Said]
) -> dict[str, Memory]:
    """By id or, for what the host has added itself, by who said which words."""
    held = {memory.id: memory for memory in stored}
    added: dict[tuple[bool, str], deque[Memory]] = {}
    for memory in stored:
        if not memory.id.startswith(_OUR_IDS):
            added.setdefault((is_by_agent(memory), memory.content.strip()), deque()).append(memory)
    for id, each in zip(ids, said, strict=True):
        if id not in held and (
            twins := added.get((each.source is Source.AGENT, each.text.strip()))
        ):
            held[id] = twins.popleft()
    return held


def _entry(id: str, said: Said, session_id: str, private: bool) -> Entry:
    return Entry(
        id=id,
        content=said.text[:MAX_CONTENT] if said.source is Source.TOOL else said.text,
        source=said.source,
        speaker=said.speaker,
        occurred_at=said.at,
        session_id=session_id,
        private=private,
    )


def _visible(desk: Desk, scope: Scope, session_id: str) -> list[Memory]:
    stored = llm_marks.conversation(desk.ledger.database, scope.user_id, session_id)
    return list(filter(scope.sees, stored))


def _as_message(desk: Desk, episode: Memory, *, is_named: bool) -> dict[str, Any]:
    if not is_spoken(episode):  # an API takes no tool result without its call
        block = Block(sys.maxsize)
        block.add(Quote.of(episode, desk.head.zone))
        return {"role": "user", "content": block.text}
    if is_by_agent(episode):
        return {"role": "assistant", "content": episode.content}
    name = {"name": episode.speaker} if is_named and episode.speaker else {}
    return {"role": "user", "content": episode.content} | name

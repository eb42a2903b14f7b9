"""Rolls a conversation: stores it, has the due entries written, and lays out what is shown."""

import sys
import time
from dataclasses import replace
from typing import TYPE_CHECKING

from helixmemory.concurrency import in_thread
from helixmemory.context.tides import entries, transcript
from helixmemory.context.tides.days import Day, days_of
from helixmemory.context.tides.extracting import voice
from helixmemory.context.tides.transcript import Transcript
from helixmemory.lifecycle.enrichment.asking import Asker, Task
from helixmemory.lifecycle.enrichment.deriving import Desk
from helixmemory.lifecycle.enrichment.exhibits import least_trusted
from helixmemory.policy.quoting import Block, Quote
from helixmemory.types.memory import Source
from helixmemory.types.scope import Scope
from helixmemory.types.tide import Digest, RollRequest, TideView

if TYPE_CHECKING:
    from helixmemory.runtime.runtime import Runtime

_DIGESTS_KEPT = 1000
_REST = 60  # seconds for which a model that failed is left alone, since a person is waiting


class Roller:
    """Every method but `roll` blocks."""

    def __init__(self, store: "Runtime") -> None:
        self._store = store
        self._sizes = store.settings.tide
        self._digests: dict[bytes, Digest] = {}

    def take(self, scope: Scope, asked: RollRequest) -> Transcript:
        given = self._desk(scope), scope, asked.session_id, self._sizes
        if asked.messages is None:
            return transcript.of_store(*given)
        return transcript.of_host(*given, asked.messages, private=asked.private)

    def look(self, scope: Scope, session_id: str) -> TideView:
        return self._view(transcript.of_store(self._desk(scope), scope, session_id, self._sizes))

    async def roll(self, conversation: Transcript, timeout: float) -> TideView:
        asker = self._asker(timeout)
        for task in await in_thread(self._tasks, conversation) if asker.models else ():
            if not asker.has_stopped:
                await asker.ask(task)
        if asker.calls:
            conversation = await in_thread(self._as_it_now_is, conversation)
        view = await in_thread(self._view, conversation)
        return view.model_copy(update={"calls": asker.calls, "problems": asker.problems})

    def _desk(self, scope: Scope) -> Desk:
        ledger = self._store.ledger
        return Desk(ledger, self._store.writer, scope.user_id, ledger.users.head(scope.user_id))

    def _asker(self, timeout: float) -> Asker:
        store, now = self._store, time.monotonic()

        async def is_in_time() -> bool:
            return time.monotonic() < now + timeout

        once = store.settings.enrichment.model_copy(update={"attempts": 1})
        given = store.ledger, store.chat, once, store.metrics, store.translator, is_in_time
        return Asker(*given, down_since=now - _REST, deadline=now + timeout)

    def _tasks(self, conversation: Transcript) -> list[Task]:
        days = reversed(days_of(conversation, self._sizes))
        return [entries.task_for(conversation, day) for day in days if day.is_due]

    def _as_it_now_is(self, conversation: Transcript) -> Transcript:
        """A message may have been deleted or changed while a model was writing."""
        ids = [each.id for each in conversation.rolled]
        held = self._store.ledger.queries.by_id(conversation.desk.user_id, ids)
        return replace(conversation, rolled=[m for m in conversation.rolled if held.get(m.id) == m])

    def _digest(self, day: Day) -> Digest:
        """Only one day changes from turn to turn."""
        if len(self._digests) > _DIGESTS_KEPT:
            self._digests.clear()
        basis = day.basis
        return self._digests.get(basis) or self._digests.setdefault(basis, day.digest())

    def _view(self, conversation: Transcript) -> TideView:
        block, digests = Block(sys.maxsize), []
        for day in days_of(conversation, self._sizes):
            if (digest := self._digest(day)).text:
                source = least_trusted([Source.AGENT, *(each.source for each in day.messages)])
                block.add(Quote(digest.text, day.date, source, "earlier in this conversation"))
                digests.append(digest)
        lines = voice(conversation.rolled, self._sizes.voice_lines)
        for line in lines:
            said_on = line.message.moment.astimezone(conversation.desk.head.zone).date()
            block.add(Quote(line.text, said_on, Source.AGENT, "a sample of your voice"))
        return TideView(
            text=block.text,
            tokens=block.tokens,
            recent=conversation.recent,
            digests=digests,
            voice=[line.text for line in lines],
            rolled=conversation.rolled_count,
        )

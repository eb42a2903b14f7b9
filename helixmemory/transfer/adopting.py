"""Copies into the ledger the memories that someone already has in an engine."""

from collections import Counter
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from pydantic_core import to_jsonable_python

from helixmemory.backends.base import Original, offers
from helixmemory.backends.engine import Engine
from helixmemory.concurrency import in_thread
from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message
from helixmemory.ledger.ledger import Ledger
from helixmemory.transfer.naming import ADOPTED, adopted_id, origin_in, short_digest
from helixmemory.types.inputs import NewMemory, Revision
from helixmemory.types.memory import Memory, Source
from helixmemory.types.reports import AdoptionReport, Progress
from helixmemory.types.scope import Scope
from helixmemory.writing.writer import Writer


class Adoption:
    """One pass over an engine's originals. Each page is committed, so a second pass resumes.

    An original goes to its own user where the engine names one, and otherwise to `scope`'s.
    """

    def __init__(self, ledger: Ledger, writer: Writer, engine: Engine, scope: Scope) -> None:
        self._queries = ledger.queries
        self._writer = writer
        self._engine = engine
        self._scope = scope
        self._counts: Counter[str] = Counter()
        self._refused: dict[str, str] = {}

    async def run(self, source: str | None, progress: Progress | None) -> AdoptionReport:
        if not offers(self._engine.backend, "originals"):
            raise InvalidInputError(Message("error_cannot_adopt", name=self._engine.name))
        async with aclosing(self._engine.pages(lambda b: b.originals(source))) as pages:
            async for page in pages:
                await in_thread(self._take, page)
                if progress is not None:
                    progress(self._counts.total() + len(self._refused), None)
        return AdoptionReport(**self._counts, refused=self._refused)

    def _take(self, originals: Sequence[Original]) -> None:
        by_user: dict[str, dict[str, NewMemory]] = {}
        for original in originals:
            id = adopted_id(self._engine.name, original.id)
            user_id = original.user_id or self._scope.user_id
            try:
                new = self._as_new(original, id, user_id)
            except InvalidInputError as error:
                self._refused[original.id] = str(error)
            else:
                by_user.setdefault(user_id, {})[id] = new
        for user_id, offered in by_user.items():
            self._take_for(replace(self._scope, user_id=user_id), offered)

    def _as_new(self, original: Original, id: str, user_id: str) -> NewMemory:
        metadata: dict[str, Any] = to_jsonable_python(
            dict(original.metadata), fallback=str, inf_nan_mode="null"
        )
        origin = {
            "engine": self._engine.name,
            "id": original.id,
            "digest": short_digest(original.content),
        }
        return NewMemory(
            content=original.content,
            id=id,
            user_id=user_id,
            key=original.key,
            source=Source.IMPORT,
            occurred_at=original.occurred_at,
            metadata=metadata | {ADOPTED: origin},
        )

    def _take_for(self, scope: Scope, offered: dict[str, NewMemory]) -> None:
        known = self._queries.by_id(scope.user_id, list(offered))
        deleted = self._queries.deleted(scope.user_id, list(offered)) - known.keys()
        fresh = [(scope, new) for id, new in offered.items() if id not in known.keys() | deleted]
        if fresh:
            self._writer.add(fresh)
        self._counts.update(added=len(fresh), deleted=len(deleted))
        for id, memory in known.items():
            try:
                self._counts["updated" if self._follow(memory, offered[id]) else "unchanged"] += 1
            except InvalidInputError as error:
                self._refused[origin_in(offered[id].metadata)["id"]] = str(error)

    def _follow(self, memory: Memory, new: NewMemory) -> bool:
        """An edit of ours stands until the original changes again, and then stays in history."""
        metadata = new.metadata or {}
        if origin_in(memory.metadata).get("digest") in (None, origin_in(metadata)["digest"]):
            return False
        revision = Revision(id=memory.id, content=new.content, metadata=memory.metadata | metadata)
        return self._writer.revise(memory, revision) is not None

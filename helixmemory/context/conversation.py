"""`memory.context`."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from helixmemory.blocking import Blocking, blocking
from helixmemory.runtime.handle import Handle
from helixmemory.types.context import Answer, AskRequest, ResetRequest
from helixmemory.types.inputs import UNSET, Question, Unset, arguments
from helixmemory.types.memory import Form

if TYPE_CHECKING:
    from helixmemory.fusion.reader import Ranking
    from helixmemory.runtime.runtime import Runtime

_FORMS = [None, Form.PERSON, Form.DATE, Form.DIARY, Form.WIKI]


class Conversation:
    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    async def ask(
        self,
        question: str,
        *,
        spaces: Sequence[str] | None = None,
        timeout: float | None = None,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> Answer:
        """Quotes the memory that answers, with its source and date, or says "I don't know"."""
        asked = AskRequest.of(**arguments(locals()))
        scope, store = self._handle.scope(asked), await self._handle.runtime()
        search = Question(query=question, limit=10, forms=_FORMS, spaces=spaces, timeout=timeout)
        answer = await store.reader.read(scope, search, partial(_answer, store))
        store.usage.note(scope.user_id, answer.hits)
        return answer

    async def reset(
        self,
        session_id: str,
        *,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> None:
        """Forgets what a conversation was given. For a host that has compacted or cleared it."""
        scope = self._handle.scope(ResetRequest.of(**arguments(locals())))
        await self._handle.write(lambda store: _reset(store, scope.user_id, session_id))


def _answer(store: "Runtime", ranking: "Ranking") -> Answer:
    from helixmemory.context.surfacing.answering import answer  # heavy, so kept off the loop

    return answer(store, ranking)


def _reset(store: "Runtime", user_id: str, session_id: str) -> None:
    from helixmemory.ledger import given

    given.reset(store.ledger.database, user_id, session_id)


class SyncConversation(Blocking):
    ask = blocking(Conversation.ask)
    reset = blocking(Conversation.reset)

"""`memory.tide`."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from helixmemory.blocking import Blocking, blocking
from helixmemory.runtime.handle import Handle
from helixmemory.types.inputs import UNSET, Unset, arguments
from helixmemory.types.tide import RollRequest, TideRequest, TideView

if TYPE_CHECKING:
    from helixmemory.context.tides.rolling import Roller
    from helixmemory.runtime.runtime import Runtime


class Tide:
    """Keeps a long conversation short: recent messages as they are, and a digest of the rest."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    async def roll(
        self,
        session_id: str,
        messages: Sequence[Mapping[str, Any]] | None = None,
        *,
        private: bool = False,
        timeout: float = 30,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> TideView:
        """What to put in the next prompt, in place of the whole conversation.

        `messages` is the whole conversation so far, and those that are new are stored, as
        `private` if that is set. Without it, the session's stored episodes are used. A chat model
        gets `timeout` seconds for the digests that are due; what it leaves is extractive.
        """
        asked = RollRequest.of(**arguments(locals()))
        scope, roller = self._handle.scope(asked), await self._handle.call(_roller)
        conversation = await self._handle.write(lambda _: roller.take(scope, asked))
        return await roller.roll(conversation, asked.timeout)

    async def get(
        self,
        session_id: str,
        *,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> TideView:
        """The same for the session's stored episodes, but it calls no model and writes nothing."""
        scope = self._handle.scope(TideRequest.of(**arguments(locals())))
        return await self._handle.call(lambda store: _roller(store).look(scope, session_id))


def _roller(store: "Runtime") -> "Roller":
    from helixmemory.context.tides.rolling import Roller  # heavy, so kept off the event loop

    return store.part(Roller)


class SyncTide(Blocking):
    roll = blocking(Tide.roll)
    get = blocking(Tide.get)

"""`HelixMemory.wake`."""

from typing import TYPE_CHECKING

from helixmemory.runtime.handle import Handle
from helixmemory.types.context import Context, WakeRequest
from helixmemory.types.scope import Scope

if TYPE_CHECKING:
    from helixmemory.runtime.runtime import Runtime


async def wake(handle: Handle, asked: WakeRequest) -> Context:
    scope = handle.scope(asked)
    return await handle.write(lambda store: _wake(store, scope, asked))


def _wake(store: "Runtime", scope: Scope, asked: WakeRequest) -> Context:
    from helixmemory.context.keeping.briefing import brief  # heavy, so kept off the event loop

    return brief(store, scope, asked)

"""The calls of `HelixMemory`, made over HTTP."""

import builtins
import functools
import inspect
import ssl
from collections.abc import Callable, Coroutine, Iterable
from itertools import islice
from types import NoneType
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, get_type_hints

from pydantic_core import to_json

from helixmemory.client import HelixMemory
from helixmemory.concurrency import in_thread
from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message
from helixmemory.remote.connection import Connection
from helixmemory.types.checks import MAX_BATCH
from helixmemory.types.context import RecallRequest, WakeRequest
from helixmemory.types.inputs import (
    UNSET,
    Listing,
    Lookup,
    NewMemory,
    Question,
    Reference,
    Revision,
    Scoped,
    Unset,
    Wait,
)
from helixmemory.types.memory import Memory

P = ParamSpec("P")
T = TypeVar("T")


def _remote(
    method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]], checked: type[Scoped]
) -> Callable[Concatenate["RemoteMemory", P], Coroutine[Any, Any, T]]:
    """Arguments are checked here too, since JSON would quietly change some that are wrong."""
    signature, returns = inspect.signature(method), get_type_hints(method)["return"]
    defaults = {name: p.default for name, p in signature.parameters.items()}
    needed = {name: defaults[name] for name, f in checked.model_fields.items() if f.is_required()}

    async def call(self: "RemoteMemory", /, *args: P.args, **kwargs: P.kwargs) -> T:
        given = signature.bind(self, *args, **kwargs).arguments
        del given["self"]
        asked = checked.of(**self._scope.given() | needed | _without_unset(given))
        body = asked.model_dump_json(exclude_unset=True)
        waits = getattr(asked, "timeout", None) or 0
        result: T = await self._connection.call(method.__name__, body, returns, waits)
        return result

    functools.update_wrapper(call, method)
    return call


def _without_unset(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not UNSET}


class RemoteMemory:
    """Made by `connect`. `HelixMemory` documents its calls."""

    def __init__(self, connection: Connection, scope: Scoped) -> None:
        self._connection = connection
        self._scope = scope

    async def __aenter__(self) -> Self:
        self._connection.is_closed = False
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self._connection.aclose()

    async def add_many(
        self,
        memories: Iterable[NewMemory],
        *,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
    ) -> builtins.list[Memory]:
        """Stores up to 10,000, all or nothing, and gives one memory for each, in order."""
        shared = Scoped.of(user_id=user_id, agent_id=agent_id, project=project)
        body = await in_thread(_batch, _listed(memories), self._scope.given() | shared.given())
        return await self._connection.call("add_many", body, builtins.list[Memory], waits=None)

    async def flush(self, timeout: float | None = None) -> None:
        """Returns when every backend has caught up. Raises `FlushTimeoutError`."""
        wait = Wait(timeout=timeout)
        await self._connection.call("flush", wait.model_dump_json(), NoneType, waits=None)

    add = _remote(HelixMemory.add, NewMemory)
    search = _remote(HelixMemory.search, Question)
    get = _remote(HelixMemory.get, Lookup)
    update = _remote(HelixMemory.update, Revision)
    delete = _remote(HelixMemory.delete, Reference)
    list = _remote(HelixMemory.list, Listing)
    history = _remote(HelixMemory.history, Reference)
    recall = _remote(HelixMemory.recall, RecallRequest)
    wake = _remote(HelixMemory.wake, WakeRequest)


def connect(
    url: str,
    *,
    token: str,
    user_id: str | Unset = UNSET,
    agent_id: str | Unset | None = UNSET,
    project: str | Unset | None = UNSET,
    timeout: float = 60,
    verify: ssl.SSLContext | None = None,
) -> RemoteMemory:
    """A `MemoryStore` that a server holds. Nothing is sent until the first call.

    The token decides whose memory it is, and only a service token may name another `user_id`.
    `timeout` is how long to wait for an answer. `verify` trusts a private certificate authority.
    """
    scope = Scoped.of(user_id=user_id, agent_id=agent_id, project=project)
    return RemoteMemory(Connection(url, token, Wait(timeout=timeout).timeout or 0, verify), scope)


def _listed(memories: Iterable[NewMemory]) -> list[NewMemory]:
    """On the caller's thread, to which a generator may be bound."""
    if not isinstance(memories, Iterable):
        raise InvalidInputError(Message("error_not_new_memory", what=type(memories).__name__))
    items = list(islice(memories, MAX_BATCH + 1))
    if len(items) > MAX_BATCH:
        raise InvalidInputError(Message("error_batch_too_large", limit=MAX_BATCH))
    for new in items:
        if not isinstance(new, NewMemory):
            raise InvalidInputError(Message("error_not_new_memory", what=type(new).__name__))
    return items


def _batch(memories: list[NewMemory], scope: dict[str, Any]) -> str:
    return to_json(scope | {"memories": [new.given() for new in memories]}).decode()

"""Chat models: an HTTP API, or a caller's function. A failed call is not retried here."""

import inspect
import json
import math
import re
import time
from abc import ABC, abstractmethod
from functools import cache
from ssl import SSLContext

import anyio

from helixmemory.concurrency import in_thread
from helixmemory.i18n import Message
from helixmemory.inference.chat_wire import WIRES, Prompt, Reply, Request
from helixmemory.settings.endpoint import Endpoint
from helixmemory.types.enrichment import ChatFunction

_LARGEST_REPLY = 1_000_000  # bytes
_CONNECT_SECONDS = 10
# A wrong model name and an empty account are a 400 too, and no fault of the prompt.
_BLAMES_THE_PROMPT = re.compile(rb"context|too (?:long|large|many tokens)|filter|policy|safety")
_BLAMES_SCHEMA = re.compile(rb"response_format|schema|grammar")
_BAD_REQUEST = (400, 422)
_HINTS = {
    401: "detail_llm_key",
    403: "detail_llm_key",
    404: "detail_llm_not_found",
    429: "detail_llm_rate",
}


class ChatFailure(Exception):
    """Its message never has a server's own words, which may quote the key or the prompt."""

    def __init__(self, message: Message) -> None:
        self.message = message


class Unavailable(ChatFailure):
    """The model cannot answer anything now."""


class Rejected(ChatFailure):
    """The model works, but gave nothing usable for this prompt."""


class ChatModel(ABC):
    def __init__(self, name: str, identity: str) -> None:
        self.name = name
        self.identity = identity  # tells it from other models, across processes
        self.failed_at = -math.inf

    async def complete(self, prompt: Prompt, timeout: float) -> Reply:
        try:
            with anyio.move_on_after(timeout):
                return await self._complete(prompt)
            raise Unavailable(Message("detail_llm_timeout"))
        except Unavailable:
            self.failed_at = time.monotonic()
            raise

    @abstractmethod
    async def _complete(self, prompt: Prompt) -> Reply: ...


def chat_model(spec: Endpoint | ChatFunction, place: int) -> ChatModel:
    return _Api(spec) if isinstance(spec, Endpoint) else _Function(spec, place)


class _Function(ChatModel):
    def __init__(self, function: ChatFunction, place: int) -> None:
        name = getattr(function, "__name__", type(function).__name__)
        super().__init__(name, f"{place} {name}")
        self._function = function

    async def _complete(self, prompt: Prompt) -> Reply:
        try:
            pending: object = self._function(prompt.as_messages())
            text = await pending if inspect.isawaitable(pending) else _NOT_ASYNC
        except Exception as error:  # a caller's function may raise anything, and quote the prompt
            raise Unavailable(Message("detail_llm_raised", error=type(error).__name__)) from None
        if text is _NOT_ASYNC:
            raise Unavailable(Message("detail_llm_not_async"))
        if not isinstance(text, str):
            raise Rejected(Message("detail_llm_not_text", what=type(text).__name__))
        return Reply(text[:_LARGEST_REPLY])


_NOT_ASYNC = object()


class _Api(ChatModel):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint.model, f"{endpoint.url} {endpoint.model}")
        self._endpoint = endpoint
        self._wire = WIRES[endpoint.api]
        self._takes_schemas = True

    async def _complete(self, prompt: Prompt) -> Reply:
        status, body = await self._send(prompt)
        if status != 200:
            raise _failure(status, body)
        try:
            return self._wire.reply(json.loads(body))
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            raise Unavailable(Message("detail_llm_other_api", api=self._endpoint.api)) from None

    async def _send(self, prompt: Prompt) -> tuple[int, bytes]:
        """Servers refuse a schema each in their own words, so only a second try can tell."""
        full = self._wire.request(self._endpoint, prompt)
        plain = self._wire.request(self._endpoint, prompt._replace(schema=None))
        if self._takes_schemas and full != plain:
            status, body = await _post(full)
            if status not in _BAD_REQUEST and not (status >= 500 and _BLAMES_SCHEMA.search(body)):
                return status, body
        status, body = await _post(plain)
        if status == 200 and full != plain:
            self._takes_schemas = False
        return status, body


async def _post(request: Request) -> tuple[int, bytes]:
    """Calls are few and come from several event loops, so each has a client of its own."""
    tls = await in_thread(_tls)
    import httpx  # loaded by now

    timeout = httpx.Timeout(None, connect=_CONNECT_SECONDS)
    try:
        client = await in_thread(lambda: httpx.AsyncClient(verify=tls, timeout=timeout))
        call = client.stream("POST", request.url, headers=request.headers, json=request.body)
        async with client, call as response:
            body = bytearray()
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > _LARGEST_REPLY:
                    break
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, ImportError) as error:
        raise Unavailable(Message("detail_llm_unreachable", error=type(error).__name__)) from None
    if len(body) > _LARGEST_REPLY:
        raise Rejected(Message("detail_llm_too_large", limit=_LARGEST_REPLY))
    return response.status_code, bytes(body)


@cache
def _tls() -> SSLContext:
    import httpx

    return httpx.create_ssl_context()


def _failure(status: int, body: bytes) -> ChatFailure:
    if status == 413 or (status in _BAD_REQUEST and _BLAMES_THE_PROMPT.search(body.lower())):
        return Rejected(Message("detail_llm_refused", status=status))
    return Unavailable(Message(_HINTS.get(status, "detail_llm_status"), status=status))

"""Calls through letta-client, with its errors translated.

Responses are read raw: each passage carries 4,096 floats, which the client's models parse slowly.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from http import HTTPStatus
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel, SecretStr, TypeAdapter, ValidationError

from helixmemory.errors import (
    BackendError,
    BackendRejectedError,
    BackendUnavailableError,
    MissingExtraError,
)

PAGE = 100  # the most that a search returns
AT_ONCE = 4  # requests of one call
_REFUSALS = (400, 413, 422)
_calling: ContextVar[bool] = ContextVar("calling_letta", default=False)


class Row(BaseModel):
    id: str


T = TypeVar("T")
R = TypeVar("R", bound=Row)


class Response(Protocol):
    async def read(self) -> bytes: ...


class MissingError(BackendUnavailableError):
    """What we asked for has been deleted in Letta. A retry looks it up afresh."""


class Server:
    def __init__(self, url: str, api_key: SecretStr | None, timeout: float) -> None:
        """Blocks, for the import and the certificates."""
        try:
            import letta_client
        except ImportError as error:
            raise MissingExtraError.of("letta") from error
        self._sdk = letta_client
        self.url = url
        # Its retries would repeat inserts that did land.
        self.client = letta_client.AsyncLetta(base_url=url, timeout=timeout, max_retries=0)
        # Set here, or a LETTA_API_KEY that is meant for another server would be sent to this one.
        self.client.api_key = api_key.get_secret_value() if api_key else None
        self.agents = self.client.agents.with_raw_response
        self.archives = self.client.archives.with_raw_response
        self.blocks = self.client.blocks.with_raw_response
        self.passages = self.client.passages.with_raw_response
        logging.getLogger("letta_client._base_client").addFilter(_is_not_our_call)

    async def call(self, request: Awaitable[T]) -> T:
        """The client's own errors are dropped, as they may quote a memory."""
        token = _calling.set(True)
        try:
            return await request
        except self._sdk.APIStatusError as error:
            raise _translated(error.status_code) from None
        except self._sdk.APITimeoutError:
            raise BackendUnavailableError("Letta did not answer in time") from None
        except self._sdk.APIError:
            raise BackendUnavailableError("Letta cannot be reached") from None
        finally:
            _calling.reset(token)

    async def fetch(self, shape: type[T], request: Awaitable[Response]) -> T:
        body = await (await self.call(request)).read()
        try:
            parsed: T = await asyncio.to_thread(_parse, shape, body)
        except ValidationError:
            raise BackendUnavailableError("The server's answer is not one of Letta's") from None
        return parsed

    async def every(
        self, shape: type[R], listing: Callable[..., Awaitable[Any]], **filters: object
    ) -> AsyncIterator[R]:
        """All that a listing holds, page by page."""
        while True:
            page = await self.fetch(_list_of(shape), listing(limit=PAGE, **filters))
            for row in page:
                yield row
            if len(page) < PAGE:
                return
            filters["after"] = page[-1].id

    async def delete(self, request: Awaitable[object]) -> None:
        with suppress(MissingError):
            await self.call(request)


def _translated(status: int) -> BackendError:
    if status in _REFUSALS:
        return BackendRejectedError(f"Letta refused the request with status {status}")
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return BackendUnavailableError("Letta did not accept the `api_key`")
    if status == HTTPStatus.NOT_FOUND:
        return MissingError("Letta answered 404: something was deleted there, or `url` is wrong")
    return BackendUnavailableError(
        f"Letta failed with status {status}. Check that it can reach its database and models"
    )


def _is_not_our_call(_: logging.LogRecord) -> bool:
    """The client logs each request's body when debug logging is on."""
    return not _calling.get()


def _list_of(shape: Any) -> type[list[Any]]:
    return list[shape]


def _parse(shape: Any, body: bytes) -> Any:
    return _adapter(shape).validate_json(body)


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)

"""Posts one call to a server, and raises what the SDK would have raised there."""

import re
import ssl
import threading
from contextlib import aclosing, suppress
from types import NoneType
from typing import Any, TypeVar
from urllib.request import getproxies, proxy_bypass

import anyio
import httpx
from anyio.lowlevel import RunVar
from pydantic import ValidationError

from helixmemory import errors
from helixmemory.concurrency import in_thread
from helixmemory.i18n import Message
from helixmemory.remote import answers

T = TypeVar("T")

_PATIENCE = {"timeout": {"connect": 10}}  # seconds
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_ERRORS: dict[str, type[errors.HelixMemoryError]] = {
    name: kind
    for name, kind in vars(errors).items()
    if isinstance(kind, type) and issubclass(kind, errors.HelixMemoryError)
}
_FROM_A_PROXY: dict[int, type[errors.HelixMemoryError]] = {
    401: errors.AccessDeniedError,
    403: errors.AccessDeniedError,
    413: errors.InvalidInputError,
    **dict.fromkeys((429, 502, 503, 504), errors.StoreUnavailableError),
}
#: For an error that only a later release knows by name.
_BY_STATUS = _FROM_A_PROXY | {
    404: errors.NotFoundError,
    409: errors.ConflictError,
    422: errors.InvalidInputError,
}
_loop_mark: RunVar[object] = RunVar("helixmemory_loop")


class _Held(threading.local):
    """A pool's sockets belong to one event loop, and a caller may run one after another."""

    loop: object = None
    pool: httpx.AsyncHTTPTransport | None = None

    def on_this_loop(self) -> httpx.AsyncHTTPTransport | None:
        if (loop := _loop_mark.get(None)) is None:
            _loop_mark.set(loop := object())
        if self.loop is not loop:
            self.loop, self.pool = loop, None
        return self.pool


class Connection:
    """Uses httpx's transport alone: its client adds only cookies, redirects and delay."""

    def __init__(self, url: str, token: str, timeout: float, verify: ssl.SSLContext | None) -> None:
        self._url = _checked_url(url)
        if not isinstance(token, str) or not re.fullmatch("[!-~]+", token.strip()):
            raise errors.SettingsError(Message("error_remote_token"))
        signed = {"authorization": f"Bearer {token.strip()}"}
        self._headers = httpx.Headers(signed | {"content-type": "application/json"})
        self._timeout = timeout
        self._verify = verify
        self._routes: dict[str, httpx.URL] = {}
        self._held = _Held()
        self.is_closed = False

    async def call(self, name: str, body: str, returns: type[T], waits: float | None = 0) -> T:
        """`waits` is how long the server was asked to wait, and `None` is without end."""
        pool = await self._opened()
        try:
            with anyio.fail_after(None if waits is None else self._timeout + waits):
                response = await self._post(pool, name, body)
        except (httpx.RequestError, OSError) as error:
            cause = str(error) or type(error).__name__
            away = Message("error_remote_away", url=self._url, cause=cause)
            raise errors.StoreUnavailableError(away) from None
        if response.status_code == (204 if returns is NoneType else 200):
            with suppress(ValidationError):
                answer = b"null" if returns is NoneType else response.content
                result: T = answers.read(answer, returns)
                return result
        raise self._error(response)

    async def aclose(self) -> None:
        self.is_closed = True
        if pool := self._held.on_this_loop():
            self._held.pool = None
            await pool.aclose()

    async def _post(self, pool: httpx.AsyncHTTPTransport, name: str, body: str) -> httpx.Response:
        if name not in self._routes:
            self._routes[name] = httpx.URL(f"{self._url}/v1/{name}")
        request = httpx.Request(
            "POST", self._routes[name], headers=self._headers, content=body, extensions=_PATIENCE
        )
        async with aclosing(await pool.handle_async_request(request)) as response:
            await response.aread()
            return response

    async def _opened(self) -> httpx.AsyncHTTPTransport:
        pool = self._held.on_this_loop()
        if pool is None:
            made = await in_thread(new_pool, self._url, self._verify)
            pool = self._held.pool = self._held.pool or made
        if self.is_closed:
            raise errors.StoreClosedError(Message("error_closed"))
        return pool

    def _error(self, response: httpx.Response) -> errors.HelixMemoryError:
        with suppress(ValueError, LookupError, TypeError):
            problem = response.json()["error"]
            nearest = _BY_STATUS.get(response.status_code, errors.HelixMemoryError)
            kind = _ERRORS.get(problem["type"], nearest)
            if kind is errors.FlushTimeoutError:
                return errors.FlushTimeoutError(problem["message"], problem.get("pending"))
            return kind(problem["message"])
        stranger = Message("error_remote_stranger", url=self._url, status=response.status_code)
        return _FROM_A_PROXY.get(response.status_code, errors.StoreError)(stranger)


def new_pool(
    url: httpx.URL, verify: ssl.SSLContext | None = None, **options: Any
) -> httpx.AsyncHTTPTransport:
    """Blocks, to read the certificates, which plain HTTP does without."""
    trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if url.scheme == "http" else verify or True
    return httpx.AsyncHTTPTransport(verify=trust, proxy=_proxy_for(url), **options)


def _proxy_for(url: httpx.URL) -> str | None:
    """Only for HTTPS, which a proxy tunnels. Otherwise it would be shown the token."""
    if url.scheme != "https" or url.host in _LOOPBACK or proxy_bypass(url.host):
        return None
    proxy = getproxies().get("https")
    return proxy and (proxy if "://" in proxy else f"http://{proxy}")


def _checked_url(text: str) -> httpx.URL:
    with suppress(httpx.InvalidURL, AttributeError):
        url = httpx.URL(text.strip().rstrip("/"))
        is_plain = not (url.userinfo or url.query or url.fragment) and (url.port or 0) < 2**16
        if url.scheme in ("http", "https") and url.host and is_plain:
            return url
    raise errors.SettingsError(Message("error_remote_url"))

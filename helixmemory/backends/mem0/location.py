"""Where Mem0 runs, from the backend's options."""

import importlib.util
from dataclasses import dataclass
from typing import Literal, Self

import anyio.to_thread
from pydantic import SecretStr

from helixmemory.backends.context import STORE_ITSELF, BackendContext
from helixmemory.backends.mem0.engine import Engine
from helixmemory.backends.mem0.remote import HOSTED_URL, Hosted, SelfHosted
from helixmemory.backends.options import checked_key, http_host, revealed
from helixmemory.errors import (
    BackendUnavailableError,
    MissingExtraError,
    ModelUnavailableError,
    SettingsError,
)
from helixmemory.inference import Embedder, load_embedder
from helixmemory.settings.endpoint import Endpoint

Mode = Literal["embedded", "pgvector", "hosted", "self-hosted"]


@dataclass(frozen=True, slots=True)
class Location:
    mode: Mode
    url: SecretStr
    api_key: SecretStr
    embedder: Endpoint | None
    timeout: float

    @classmethod
    def of(
        cls,
        url: SecretStr | str | None,
        api_key: SecretStr | str | None,
        hosted: bool | None,
        embedder: Endpoint | None,
        timeout: float,
    ) -> Self:
        key = revealed(checked_key("Mem0", api_key))
        address = revealed(url) or (HOSTED_URL if hosted or (key and hosted is None) else "")
        mode = _mode_of(address, hosted)
        is_server = mode in ("hosted", "self-hosted")
        if mode == "hosted" and not key:
            raise SettingsError("Hosted Mem0 needs an `api_key`")
        if not is_server and (key or hosted is not None):
            raise SettingsError("Mem0's `api_key` and `hosted` go with an http(s) `url`")
        if is_server and embedder is not None:
            raise SettingsError("A Mem0 server embeds with its own model: remove `embedder`")
        return cls(mode, SecretStr(address), SecretStr(key), embedder, timeout)

    async def connect(self, context: BackendContext) -> Engine:
        store_name = await context.store.namespace(STORE_ITSELF) if self.mode == "pgvector" else ""
        try:
            return await anyio.to_thread.run_sync(self._build, context, store_name)
        except (ModelUnavailableError, OSError) as error:
            raise BackendUnavailableError(f"Mem0 cannot start: {error}") from error

    def _build(self, context: BackendContext, store_name: str) -> Engine:
        url = self.url.get_secret_value()
        if self.mode == "embedded":
            from helixmemory.backends.mem0.embedded import Embedded

            return Embedded(context.folder, self._embedder(context))
        if self.mode == "pgvector":
            if not all(map(importlib.util.find_spec, ("psycopg", "psycopg_pool"))):
                raise MissingExtraError.of("postgres")
            from helixmemory.backends.mem0.pgvector import PgVector

            return PgVector(url, store_name, self._embedder(context), self.timeout)
        server = Hosted if self.mode == "hosted" else SelfHosted
        return server(url, self.api_key.get_secret_value(), self.timeout)

    def _embedder(self, context: BackendContext) -> Embedder:
        return load_embedder(self.embedder) if self.embedder else context.embedder


def _mode_of(url: str, hosted: bool | None) -> Mode:
    if not url:
        return "embedded"
    if url.startswith(("postgresql://", "postgres://")):
        return "pgvector"
    if not (host := http_host(url)):
        raise SettingsError("Mem0's `url` must be a postgresql://, http:// or https:// address")
    is_hosted = host == http_host(HOSTED_URL) if hosted is None else hosted
    return "hosted" if is_hosted else "self-hosted"

"""Options that mean the same in every built-in backend. No error quotes a value."""

import math

import httpx
from pydantic import SecretStr

from helixmemory.errors import SettingsError
from helixmemory.i18n import Message
from helixmemory.settings.endpoint import Endpoint

TIMEOUT = 60
LLM_TIMEOUT = 90  # within the store's `write_timeout`


def revealed(secret: SecretStr | str | None) -> str:
    """Without the line break that a value read from a file ends in."""
    return (secret.get_secret_value() if isinstance(secret, SecretStr) else secret or "").strip()


def checked_key(engine: str, api_key: SecretStr | str | None) -> SecretStr | None:
    """Refused here, since an HTTP client's error would quote it."""
    key = revealed(api_key)
    if not (key.isascii() and key.isprintable()):
        raise SettingsError(Message("error_option_key", engine=engine))
    return SecretStr(key) if key else None


def http_host(url: str) -> str | None:
    """`None` for anything but a well-formed http(s) address."""
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL:
        return None
    is_http = address.scheme in ("http", "https") and address.port != 0
    return address.host if is_http and address.host else None


def checked_url(engine: str, url: SecretStr | str | None) -> SecretStr:
    if not http_host(revealed(url)):
        raise SettingsError(Message("error_option_url", engine=engine))
    return SecretStr(revealed(url))


def server_or_none(
    engine: str, url: SecretStr | str | None, api_key: SecretStr | None
) -> SecretStr | None:
    """For an engine that is embedded unless it has a `url`."""
    if revealed(url):
        return checked_url(engine, url)
    if api_key:
        raise SettingsError(Message("error_option_key_alone", engine=engine))
    return None


def check_positive(engine: str, **options: float) -> None:
    for option, value in options.items():
        if not 0 < value < math.inf:
            raise SettingsError(Message("error_option_positive", engine=engine, option=option))


def check_models(engine: str, **options: Endpoint | None) -> None:
    for option, endpoint in options.items():
        if endpoint is not None and endpoint.api != "openai":
            raise SettingsError(Message("error_option_api", engine=engine, option=option))

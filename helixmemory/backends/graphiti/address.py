"""Where the graph database is."""

from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from pydantic import SecretStr

from helixmemory.errors import SettingsError

_FALKORDB = ("falkor", "falkors", "redis", "rediss")
_NEO4J = ("bolt", "bolt+s", "bolt+ssc", "neo4j", "neo4j+s", "neo4j+ssc")
_BAD_URL = (
    "Graphiti's `url` must be falkor://HOST:PORT or bolt://HOST:PORT, with no path "
    f"(the schemes are {', '.join(_FALKORDB + _NEO4J)})"
)


@dataclass(frozen=True, slots=True)
class Address:
    scheme: str
    host: str
    port: int
    username: str | None
    password: str | None = field(repr=False)

    @classmethod
    def parse(cls, url: str, username: str | None, password: SecretStr | str | None) -> "Address":
        """Errors do not repeat the URL, which may hold a password."""
        try:
            parts = urlsplit(url)
            port = parts.port or (6379 if parts.scheme in _FALKORDB else 7687)
        except ValueError:
            raise SettingsError(_BAD_URL) from None
        has_more = parts.path not in ("", "/", "/0") or parts.query or parts.fragment
        if parts.scheme not in _FALKORDB + _NEO4J or not parts.hostname or has_more:
            raise SettingsError(_BAD_URL)
        secret = password.get_secret_value() if isinstance(password, SecretStr) else password
        return cls(
            parts.scheme,
            parts.hostname,
            port,
            username or unquote(parts.username or "") or None,
            secret or unquote(parts.password or "") or None,
        )

    @property
    def is_falkordb(self) -> bool:
        return self.scheme in _FALKORDB

    @property
    def uses_tls(self) -> bool:
        return self.scheme in ("falkors", "rediss") or "+" in self.scheme

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}:{self.port}"

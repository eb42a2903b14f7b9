"""Issues, finds and revokes tokens. Every method blocks."""

import hashlib
import secrets
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from helixmemory.errors import NotFoundError, StoreError
from helixmemory.i18n import Message
from helixmemory.ledger.files import first_written, make_private
from helixmemory.ledger.tokens import TokenTable
from helixmemory.runtime.handle import DEFAULT_USER
from helixmemory.server.access import Caller
from helixmemory.settings.model import Settings
from helixmemory.types import checks
from helixmemory.types.inputs import Checked
from helixmemory.types.memory import Frozen

if TYPE_CHECKING:
    from helixmemory.runtime.runtime import Runtime

#: How long a server goes on trusting a token before it asks the ledger again.
TRUSTED_SECONDS = 0.5
FILE_NAME = "token"
_KNOWN_TERMS = {*Caller.model_fields, "name", "is_first"}


class Token(Frozen):
    id: str
    name: str | None = None
    is_first: bool = False
    rights: Caller
    created_at: datetime
    revoked_at: datetime | None = None


class _Label(Checked):
    name: checks.Name | None


def digest_of(secret: bytes) -> bytes:
    """A stored token has 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret).digest()


def owner(settings: Settings) -> Caller:
    return Caller(user_id=settings.user_id or DEFAULT_USER, is_admin=True)


class Tokens:
    def __init__(self, store: "Runtime") -> None:
        self._table = TokenTable(store.ledger.database)
        self._settings = store.settings
        self.file: Path = store.fleet.host_files.root / FILE_NAME

    def create(self, rights: Caller, name: str | None = None) -> tuple[Token, str]:
        """The secret is given here, and never again."""
        secret, name = _new_secret(), _Label(name=name).name
        return self._record(secret, rights, name=name), secret

    def find(self, digest: bytes) -> Token | None:
        """Not one with terms that only a later release knows, as they may narrow its rights."""
        row = self._table.find(digest)
        return _token(row) if row and row.rights.keys() <= _KNOWN_TERMS else None

    def all(self) -> list[Token]:
        return [_token(row) for row in self._table.all()]

    def revoke(self, id: str) -> None:
        if id not in {token.id for token in self.all()}:
            raise NotFoundError(Message("error_token_unknown_id"))
        self._table.revoke(id)

    def ensure_first(self) -> str | None:
        """Gives the owner's secret if it had to be made: at first, or after its revocation."""
        has_first = any(token.is_first and not token.revoked_at for token in self.all())
        if has_first or self._settings.server.token:
            return None
        try:
            if not self.file.parent.exists():
                make_private(self.file.parent)
            self.file.unlink(missing_ok=True)
            secret = first_written(self.file, _new_secret())
        except OSError as error:
            cause = Message("error_store", path=self.file, cause=error.strerror)
            raise StoreError(cause) from None
        self._record(secret, owner(self._settings), is_first=True)
        return secret

    def owners_secret(self) -> str | None:
        """From the settings or from this host's file, if it is still good."""
        if configured := self._settings.server.token:
            return configured.get_secret_value()
        secret = self.file.read_bytes().strip() if self.file.is_file() else b""
        token = self.find(digest_of(secret))
        return secret.decode() if token and not token.revoked_at else None

    def _record(self, secret: str, rights: Caller, **labels: object) -> Token:
        digest = digest_of(secret.encode())
        self._table.add(digest.hex()[:12], digest, rights.model_dump(mode="json") | labels)
        return _token(self._table.find(digest))


def _new_secret() -> str:
    return f"hm_{secrets.token_urlsafe(32)}"


def _token(row: Any) -> Token:
    stored = row.rights
    return Token(
        id=row.id,
        name=stored.get("name"),
        is_first=stored.get("is_first", False),
        rights=Caller(**{name: stored[name] for name in Caller.model_fields if name in stored}),
        created_at=datetime.fromtimestamp(row.created_at / 1e6, UTC),
        revoked_at=row.revoked_at and datetime.fromtimestamp(row.revoked_at / 1e6, UTC),
    )

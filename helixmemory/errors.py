"""Every error that HelixMemory raises.

HelixMemoryError
├── InvalidInputError            a bad argument; nothing was stored
│   ├── SettingsError            a bad or misspelt setting
│   └── ConflictError            the id or key is taken, or the version is not the expected one
├── NotFoundError                no such memory in this scope
├── AccessDeniedError            a server refused the token, or what it asked for
├── StoreError                   the ledger cannot be read or written
│   ├── StoreUnavailableError    the database server is away; try again
│   ├── StoreDamagedError
│   ├── StoreTooNewError
│   └── StoreClosedError
├── MissingExtraError            names the install command
├── ModelUnavailableError        a model cannot be loaded or reached
├── FlushTimeoutError            names what is still pending
└── BackendError
    ├── BackendUnavailableError  an outage: retried for as long as it takes
    └── BackendRejectedError     this item is refused: parked after a few tries
"""

from collections.abc import Mapping

from helixmemory.i18n import Message


class HelixMemoryError(Exception):
    """`str()` is English; a `Translator` can render `message` in another language."""

    def __init__(self, message: Message | str = "") -> None:
        super().__init__(message)
        self.message = message


class InvalidInputError(HelixMemoryError, ValueError):
    pass


class SettingsError(InvalidInputError):
    pass


class ConflictError(InvalidInputError):
    pass


class AccessDeniedError(HelixMemoryError, PermissionError):
    """A server refused the token, or what it asked for."""


class NotFoundError(HelixMemoryError, LookupError):
    pass


class StoreError(HelixMemoryError):
    pass


class StoreUnavailableError(StoreError):
    pass


class StoreDamagedError(StoreError):
    pass


class StoreTooNewError(StoreError):
    pass


class StoreClosedError(StoreError):
    pass


class MissingExtraError(HelixMemoryError, ImportError):
    @classmethod
    def of(cls, extra: str) -> "MissingExtraError":
        return cls(Message("error_missing_extra", extra=extra))


class ModelUnavailableError(HelixMemoryError):
    pass


class FlushTimeoutError(HelixMemoryError, TimeoutError):
    """`pending` maps each engine that is behind to the number of deliveries that it awaits."""

    def __init__(self, message: Message | str, pending: Mapping[str, int] | None = None) -> None:
        super().__init__(message)
        self.pending = dict(pending or {})


class BackendError(HelixMemoryError):
    pass


class BackendUnavailableError(BackendError):
    pass


class BackendRejectedError(BackendError):
    pass

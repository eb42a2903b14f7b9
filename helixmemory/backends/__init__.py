"""What it takes to write a backend."""

from helixmemory.backends.base import Backend, Candidate, Edit, Original, Query, Receipt
from helixmemory.backends.context import BackendContext, BackendState, StoreAccess

__all__ = [
    "Backend",
    "BackendContext",
    "BackendState",
    "Candidate",
    "Edit",
    "Original",
    "Query",
    "Receipt",
    "StoreAccess",
]

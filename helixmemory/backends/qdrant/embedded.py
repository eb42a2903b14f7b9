"""qdrant-client's local mode."""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from qdrant_client import QdrantClient

from helixmemory.backends.qdrant.storage import Shelf
from helixmemory.backends.qdrant.vectors import Space
from helixmemory.backends.user_databases import COLLECTION, UserDatabases
from helixmemory.errors import BackendUnavailableError

T = TypeVar("T")


class Embedded:
    def __init__(self, folder: Path, space: Space) -> None:
        self._space = space
        self._databases = UserDatabases("Qdrant", folder / "spaces" / space.name, self._shelf)
        self._lock = threading.Lock()
        self._is_closed = False

    def prepare(self) -> None:
        with self._alone():
            self._databases.make_folder()
            self._databases.drop_other_folders()

    def use(self, user: str, job: Callable[[Shelf], T], *, create: bool = False) -> T | None:
        with self._alone():
            try:
                shelf = self._databases.get(user, create=create)
                return None if shelf is None else job(shelf)
            except sqlite3.Error:
                self._databases.release(user)  # its copy in memory may now differ from the file
                raise

    def erase(self, user: str) -> None:
        with self._alone():
            self._databases.erase(user)

    def check(self) -> None:
        with self._alone():
            self._databases.make_folder()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._databases.close()

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with self._lock:
            if self._is_closed:
                raise BackendUnavailableError("Qdrant is closed")
            try:
                yield
            except (OSError, sqlite3.Error) as error:
                raise BackendUnavailableError(f"Qdrant cannot use its files: {error}") from error

    def _shelf(self, client: QdrantClient) -> Shelf:
        if not client.collection_exists(COLLECTION):
            client.create_collection(COLLECTION, **self._space.collection_options())
        return Shelf(client, COLLECTION)

"""A database of qdrant-client's local mode for each user, as embedded Mem0 and Qdrant keep them.

That mode holds a whole database in memory and filters it in Python. With one for each user, a
search costs what that user holds, only recent users are loaded, and erasing is deleting a folder.
"""

import json
import logging
import pickle
import shutil
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    from qdrant_client import QdrantClient

logger = logging.getLogger(__name__)

T = TypeVar("T")
OPEN_USERS = 32
COLLECTION = "helixmemory"


class UserDatabases(Generic[T]):
    """`prepare` gives a database its `COLLECTION`, and returns what the engine works with.

    Every method blocks, and neither this class nor the databases are thread-safe.
    """

    def __init__(self, engine: str, folder: Path, prepare: Callable[["QdrantClient"], T]) -> None:
        self._engine = engine
        self._folder = folder
        self._prepare = prepare
        self._open: dict[str, tuple[QdrantClient, T]] = {}  # the least recently used comes first

    def make_folder(self) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def drop_other_folders(self) -> bool:
        """Those beside ours are other embedders', and no deletion reaches them."""
        others = [f for f in self._folder.parent.iterdir() if f.is_dir() and f != self._folder]
        for other in others:
            shutil.rmtree(other)
        return bool(others)

    def get(self, user: str, *, create: bool) -> T | None:
        if not (self._folder / user).exists():
            self.release(user)  # or it would go on writing to deleted files
            if not create:
                return None
        loaded = self._open.pop(user, None)
        self._open[user] = loaded or self._load_or_replace(self._folder / user)
        if len(self._open) > OPEN_USERS:
            self.release(next(iter(self._open)))
        return self._open[user][1]

    def release(self, user: str) -> None:
        if user in self._open:
            self._open.pop(user)[0].close()

    def erase(self, user: str) -> None:
        self.release(user)
        if (self._folder / user).exists():
            shutil.rmtree(self._folder / user)

    def close(self) -> None:
        for user in list(self._open):
            self.release(user)

    def _load_or_replace(self, folder: Path) -> tuple["QdrantClient", T]:
        """One damaged database would otherwise hold up every user's deliveries."""
        try:
            return self._load(folder)
        except sqlite3.OperationalError:
            raise  # locked, full or unreadable, but not damaged
        except (json.JSONDecodeError, pickle.UnpicklingError, sqlite3.DatabaseError):
            advice = "A user's files were damaged: run `helixmemory sync` to refill %s"
            logger.warning(advice, self._engine)
            shutil.rmtree(folder)
            return self._load(folder)

    def _load(self, folder: Path) -> tuple["QdrantClient", T]:
        from qdrant_client import QdrantClient

        client = QdrantClient(path=str(folder), force_disable_check_same_thread=True)
        try:
            prepared = self._prepare(client)
            # Otherwise what is deleted stays in the file's free pages. Qdrant has no such setting.
            local: Any = client._client
            local.collections[COLLECTION].storage.storage.execute("PRAGMA secure_delete = ON")
        except BaseException:
            client.close()
            raise
        return client, prepared

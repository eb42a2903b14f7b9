"""Mem0 on embedded Qdrant."""

import logging
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from helixmemory.backends.mem0 import library
from helixmemory.backends.mem0.in_process import EMBEDDER_CHANGED, InProcess
from helixmemory.backends.mem0.rows import Item, item_of
from helixmemory.backends.user_databases import COLLECTION, UserDatabases
from helixmemory.errors import BackendUnavailableError, HelixMemoryError, InvalidInputError
from helixmemory.inference.embedder import Embedder

logger = logging.getLogger(__name__)

_POINTS_FILE = "storage.sqlite"
_PAGE = 200


class _UserStore(library.load("mem0.vector_stores.qdrant").Qdrant):  # type: ignore[misc]
    def _create_filter(self, filters: dict[str, Any]) -> Any:
        """Every row is this user's, and checking that would be most of a search's work."""
        return super()._create_filter({k: v for k, v in filters.items() if k != "user_id"})

    def _create_filter_indexes(self) -> None:
        """Embedded Qdrant has none, and warns when asked."""

    def _get_bm25_encoder(self) -> None:
        """It would download a model."""


class Embedded(InProcess):
    def __init__(self, folder: Path, embedder: Embedder) -> None:
        super().__init__(embedder)
        self._databases = UserDatabases(
            "Mem0",
            folder / "qdrant" / self._model,
            lambda client: _UserStore(COLLECTION, self._width, client=client),
        )
        self._lock = threading.Lock()
        self._is_closed = False
        self._databases.make_folder()
        if self._databases.drop_other_folders():
            logger.warning(EMBEDDER_CHANGED)

    async def erase(self, user: str) -> None:
        await self._run(self._erase, user)

    async def health(self) -> None:
        await self._run(self._embed, "health", "query")

    async def aclose(self) -> None:
        await self._run(self._close)

    @contextmanager
    def _vector_store(self, user: str, *, create: bool) -> Iterator[Any]:
        with self._lock:
            if self._is_closed:
                raise BackendUnavailableError("Mem0 is closed")
            yield self._databases.get(user, create=create)

    def _erase(self, user: str) -> None:
        with self._lock:
            self._databases.erase(user)

    def _close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._databases.close()

    def _translate(self, error: Exception) -> HelixMemoryError:
        if isinstance(error, OSError | sqlite3.Error):
            return BackendUnavailableError(f"Mem0 cannot use its files: {error}")
        return super()._translate(error)

    def _page(self, source: str | None, cursor: Any) -> tuple[list[Item], Any]:
        files, after = cursor or (_point_files(source), 0)
        items, last = _read_points(files[0], after)
        if items:
            return items, (files, last)
        return [], (files[1:], 0) if files[1:] else None


def _point_files(source: str | None) -> list[Path]:
    """Those of a Qdrant folder, or of one collection's folder inside it."""
    if source is None:
        raise InvalidInputError("Name the source: the Qdrant folder of the Mem0 to adopt from")
    folder = Path(source).expanduser().resolve()
    files = [*folder.glob(_POINTS_FILE), *sorted(folder.glob(f"collection/*/{_POINTS_FILE}"))]
    files = [file for file in files if not file.parent.name.endswith("_entities")]
    if not files:
        raise InvalidInputError(f"{source} holds no Qdrant collection")
    return files


def _read_points(file: Path, after: int) -> tuple[list[Item], int]:
    """Qdrant's client would lock the folder against its owner, and may rewrite what it loads."""
    from qdrant_client.local.persistence import load_point

    with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as database:
        query = "SELECT rowid, point FROM points WHERE rowid > ? ORDER BY rowid LIMIT ?"
        records = database.execute(query, (after, _PAGE)).fetchall()
    points = [load_point(point) for _, point in records]
    last = records[-1][0] if records else after
    return [item_of(point.id, point.payload or {}) for point in points], last

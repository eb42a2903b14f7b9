"""The server's tokens. Only their digests are here, and a revoked one is never forgotten."""

from typing import Any

from sqlalchemy import Row, select, update

from helixmemory.ledger.databases.base import Database, upsert
from helixmemory.ledger.rows import now_micros
from helixmemory.ledger.schema import tokens


class TokenTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, id: str, digest: bytes, rights: dict[str, Any]) -> None:
        """Does nothing if the token is known."""
        row = {"id": id, "digest": digest, "rights": rights, "created_at": now_micros()}
        with self._database.writing() as connection:
            insert = upsert(connection.dialect.name, tokens)
            connection.execute(insert.values(row).on_conflict_do_nothing())

    def find(self, digest: bytes) -> Row[Any] | None:
        with self._database.reading() as connection:
            return connection.execute(select(tokens).where(tokens.c.digest == digest)).first()

    def all(self) -> list[Row[Any]]:
        with self._database.reading() as connection:
            return list(connection.execute(select(tokens).order_by(tokens.c.created_at)))

    def revoke(self, id: str) -> None:
        live = (tokens.c.id == id, tokens.c.revoked_at.is_(None))
        with self._database.writing() as connection:
            connection.execute(update(tokens).where(*live).values(revoked_at=now_micros()))

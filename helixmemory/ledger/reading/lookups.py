"""Finding memories by id alone, for hosts whose calls name no user."""

from sqlalchemy import select

from helixmemory.ledger.databases.base import Database
from helixmemory.ledger.rows import select_memories, stored
from helixmemory.ledger.schema import memories
from helixmemory.types.memory import Memory


def with_id(database: Database, id: str) -> list[Memory]:
    """One for each user who has it."""
    with database.reading() as connection:
        rows = connection.execute(select_memories.where(memories.c.id == id))
        return [stored(row).memory for row in rows]


def under(database: Database, prefix: str, user_id: str | None) -> list[Memory]:
    """Those whose ids start with an ASCII `prefix`, oldest first, of one user or of all."""
    rows = select(memories.c.row).where(memories.c.id >= prefix, memories.c.id < prefix + "\x7f")
    query = select_memories.where(memories.c.row.in_(rows)).order_by(memories.c.row)
    if user_id is not None:
        query = query.where(memories.c.user_id.concat("") == user_id)  # not by the user's index
    with database.reading() as connection:
        return [stored(row).memory for row in connection.execute(query)]

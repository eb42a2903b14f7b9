"""What each conversation has been given, so that no process gives it again."""

import time
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import NamedTuple

from sqlalchemy import BigInteger, Executable, bindparam, delete, func, or_, select

from helixmemory.ledger.changing.restating import conversation_key
from helixmemory.ledger.databases.base import Database, upsert
from helixmemory.ledger.records import from_micros, to_micros
from helixmemory.ledger.rows import now_micros
from helixmemory.ledger.schema import given, memories
from helixmemory.policy.verdicts import LONGEST
from helixmemory.types.memory import Memory

KEPT_DAYS = 30
_SWEEP_EVERY = 3600  # seconds

_HAD = (
    select(
        memories.c.user_id,
        memories.c.id,
        given.c.passage,
        given.c.in_full,
        given.c.given_at,
        memories.c.speaker,
        memories.c.superseded_at,
        func.substr(memories.c.content, 1, LONGEST + 1, type_=memories.c.content.type),
    )
    .join_from(given, memories, (given.c.row == memories.c.row))
    .where(given.c.conversation == bindparam("conversation"), given.c.version == memories.c.version)
)


class Gift(NamedTuple):
    memory: Memory
    in_full: bool = True
    passage: int = 0  # where the part that is given starts
    news_since: datetime | None = None  # a conversation that had it before then may have it again


class Had(NamedTuple):
    """A gift whose memory has not changed since. `text` is missing for a long or an ended one."""

    in_full: bool
    at: datetime
    speaker: str | None
    text: str | None


#: By the memory's user and id, and the passage.
Holdings = dict[tuple[str, str, int], Had]

_swept_at: dict[str, float] = {}


def mark(database: Database, user_id: str, session_id: str, gifts: Sequence[Gift]) -> list[Gift]:
    """Gives back those that are news: of two calls at once, only one gets each."""
    if not gifts:
        return []
    shared = {"key": conversation_key(user_id, session_id), "now": now_micros()}
    # After a power cut something may be said twice, which is not worth a wait for the disk.
    with database.writing(durable=False) as connection:
        claim = _claim(connection.dialect.name)
        news = [gift for gift in gifts if connection.scalar(claim, shared | _values(gift))]
    _sweep(database)
    return news


def holdings(database: Database, user_id: str, session_id: str) -> Holdings:
    rows = database.fetch(_HAD, conversation=conversation_key(user_id, session_id))
    return {
        (owner, id, passage): Had(
            bool(in_full), from_micros(at), speaker, None if ended or len(text) > LONGEST else text
        )
        for owner, id, passage, in_full, at, speaker, ended, text in rows
    }


def reset(database: Database, user_id: str, session_id: str) -> None:
    key = conversation_key(user_id, session_id)
    with database.writing() as connection:
        connection.execute(delete(given).where(given.c.conversation == key))


def _values(gift: Gift) -> dict[str, object]:
    memory = gift.memory
    return {
        "owner": memory.user_id,
        "memory_id": memory.id,
        "shown": memory.version,
        "start": gift.passage,
        "whole": gift.in_full,
        "since": to_micros(gift.news_since) if gift.news_since else 0,
    }


@cache
def _claim(dialect: str) -> Executable:
    names = {
        "conversation": "key",
        "passage": "start",
        "version": "shown",
        "in_full": "whole",
        "given_at": "now",
    }
    values = [bindparam(name, type_=given.c[column].type) for column, name in names.items()]
    source = select(memories.c.row, *values).where(
        memories.c.user_id == bindparam("owner"), memories.c.id == bindparam("memory_id")
    )
    # A memory that is being deleted is passed over.
    source = source.with_for_update(read=True, key_share=True, skip_locked=True)
    insert = upsert(dialect, given).from_select(["row", *names], source)
    new = insert.excluded
    statement: Executable = insert.on_conflict_do_update(
        index_elements=list(given.primary_key),
        set_={name: new[name] for name in ("version", "in_full", "given_at")},
        where=or_(
            given.c.version < new.version,
            ~given.c.in_full & new.in_full,
            given.c.given_at < bindparam("since", type_=BigInteger),
        ),
    ).returning(given.c.row)
    return statement


def _sweep(database: Database) -> None:
    """Nobody says when a conversation is over."""
    if abs(time.time() - _swept_at.get(database.name, 0)) > _SWEEP_EVERY:
        _swept_at[database.name] = time.time()
        oldest = now_micros() - KEPT_DAYS * 86_400_000_000
        with database.writing(durable=False) as connection:
            connection.execute(delete(given).where(given.c.given_at < oldest))

"""Leases on background jobs, so that one process of many does each."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import delete, or_, select

from helixmemory.ledger.databases.base import Database, upsert
from helixmemory.ledger.rows import now_micros
from helixmemory.ledger.schema import jobs

_LEASE_MICROS = 15_000_000


class Jobs:
    def __init__(self, database: Database) -> None:
        self._database = database

    @contextmanager
    def turn(self, name: str) -> Iterator[bool]:
        """Says if the job is ours for the next few seconds. A dead holder's turn runs out."""
        holder = uuid.uuid4().hex
        is_ours = self.take(name, holder)
        try:
            yield is_ours
        finally:
            if is_ours:
                self.give_back(holder)

    def give_back(self, holder: str) -> None:
        with self._database.writing() as connection:
            connection.execute(delete(jobs).where(jobs.c.holder == holder))

    def is_held(self, name: str) -> bool:
        live = select(jobs).where(jobs.c.name == name, jobs.c.leased_until >= now_micros())
        with self._database.reading() as connection:
            return connection.execute(live).first() is not None

    def take(self, name: str, holder: str) -> bool:
        """Takes a lease or extends it, unless another holder has it."""
        now = now_micros()
        lease = {"holder": holder, "leased_until": now + _LEASE_MICROS}
        clock_went_back = jobs.c.leased_until > now + 2 * _LEASE_MICROS
        with self._database.writing() as connection:
            insert = upsert(connection.dialect.name, jobs).values(name=name, **lease)
            take = insert.on_conflict_do_update(
                index_elements=["name"],
                set_=lease,
                where=or_(jobs.c.leased_until < now, clock_went_back, jobs.c.holder == holder),
            )
            return connection.execute(take.returning(jobs.c.holder)).first() is not None

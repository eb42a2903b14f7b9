"""The stored format lasts: a later release can upgrade it, and an earlier one leaves it alone."""

import shutil
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from sqlalchemy import func, inspect, select, text

from helixmemory import Memory, Source, StoreError, StoreTooNewError, SyncHelixMemory
from helixmemory.index import ANALYZER
from helixmemory.ledger import migrating, rows
from helixmemory.ledger.ledger import Ledger
from helixmemory.ledger.schema import metadata
from helixmemory.policy.trust import lineage
from helixmemory.settings.sources import as_home

SCRIPTS = Path(migrating.__file__).with_name("migrations")
NEXT_REVISION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "next", "{previous}"

def upgrade():
    with op.batch_alter_table("memories", table_kwargs=dict(sqlite_autoincrement=True)) as table:
        table.add_column(sa.Column("mood", sa.Text))
        table.alter_column("importance", nullable=True)  # for which SQLite copies the table
    {then}
"""


@pytest.fixture
def store(location):
    with SyncHelixMemory(location, embedder="none") as memory:
        memory.add("The boiler is in the attic", id="boiler")
        memory.update("boiler", content="The boiler is in the cellar")
    return location


@pytest.fixture
def become_next_release(monkeypatch, tmp_path):
    def become(then=""):
        scripts = shutil.copytree(SCRIPTS, tmp_path / "migrations")
        script = NEXT_REVISION.format(previous=migrating.REVISIONS[-1], then=then)
        (scripts / "versions" / "next.py").write_text(script)
        monkeypatch.setattr(migrating, "SCRIPTS", str(scripts))
        monkeypatch.setattr(migrating, "REVISIONS", (*migrating.REVISIONS, "next"))

    return become


def examine(location):
    """The number of rows in each table, and the columns of `memories`."""
    with closing(Ledger(as_home(location))) as ledger, ledger.database.reading() as connection:
        counts = {
            name: connection.scalar(select(func.count()).select_from(table))
            for name, table in metadata.tables.items()
        }
        return counts, {column["name"] for column in inspect(connection).get_columns("memories")}


def run_sql(location, statement):
    with closing(Ledger(as_home(location))) as ledger, ledger.database.writing() as connection:
        connection.execute(text(statement))


def test_every_revision_is_listed():
    written = sorted(path.name[:4] for path in (SCRIPTS / "versions").glob("*.py"))

    assert written == list(migrating.REVISIONS)


def test_a_later_release_upgrades_a_store_and_loses_nothing(store, become_next_release):
    counts, columns = examine(store)
    become_next_release()

    assert examine(store) == (counts, columns | {"mood"})
    with SyncHelixMemory(store) as memory:
        assert [hit.memory.version for hit in memory.search("boiler").hits] == [2]


def test_deletes_still_cascade_in_the_process_that_upgraded(store, become_next_release):
    become_next_release()
    with SyncHelixMemory(store) as memory:
        memory.delete("boiler")

    assert examine(store)[0]["past_versions"] == 0


def test_an_upgrade_that_fails_changes_nothing(store, become_next_release, monkeypatch):
    before = examine(store)
    become_next_release(then="op.execute('DROP TABLE missing')")

    with pytest.raises(StoreError, match="missing"):
        examine(store)
    monkeypatch.setattr(migrating, "REVISIONS", migrating.REVISIONS[:-1])
    assert examine(store) == before


def test_a_running_process_stops_writing_once_its_store_is_upgraded(store):
    with SyncHelixMemory(store) as memory:
        run_sql(store, "UPDATE alembic_version SET version_num = '9999'")

        with pytest.raises(StoreTooNewError, match="9999"):
            memory.add("The fuse box is by the door")
        with pytest.raises(StoreTooNewError):
            memory.delete("boiler")
        assert [each.id for each in memory.list().items] == ["boiler"]


@pytest.mark.parametrize(("analyzer", "outdated"), [("0", 1), (f"{ANALYZER}.1", 0)])
def test_only_an_earlier_analyzers_work_is_redone(store, analyzer, outdated):
    run_sql(store, f"UPDATE encodings SET analyzer = '{analyzer}'")

    with closing(Ledger(as_home(store))) as ledger:
        assert ledger.encodings.count_outdated(ANALYZER, None) == outdated


def test_stored_digests_and_bits_keep_their_meaning():
    when = datetime(2020, 1, 2, tzinfo=UTC)
    times = {"created_at": when, "updated_at": when, "occurred_at": when}
    memory = Memory(id="a", content="Thé", user_id="ana", key="k", emotion={"valence": 1}, **times)
    said = {
        "content": "Thé",
        "user_id": "ana",
        "key": "k",
        "emotion": {"valence": 1.0, "intensity": 0.0},
        "occurred_at": 1_577_923_200_000_000,
    }

    assert rows.digest("Thé", None).hex() == "ca933b55730acf65a0cf0bef6572b318"
    assert rows.fingerprint(memory) == rows.digest(said)
    assert rows.key_scope(memory) == rows.digest("ana", None, None, "k")
    bits = {"user": 1, "agent": 2, "import": 4, "tool": 8, "web": 16}
    assert {name: lineage(Source(name)) for name in bits} == bits

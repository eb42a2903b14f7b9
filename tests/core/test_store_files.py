import sqlite3
import stat
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from helixmemory import NewMemory, StoreDamagedError, StoreError, StoreTooNewError, SyncHelixMemory
from helixmemory.ledger.ledger import Ledger
from helixmemory.ledger.schema import metadata
from helixmemory.settings.sources import as_home
from helixmemory.testing import FakeBackend
from tests.support import eventually, files_holding

pytestmark = pytest.mark.on("sqlite")


@pytest.fixture
def ledger_file(location):
    with SyncHelixMemory(location, embedder="none") as memory:
        memory.add_many(NewMemory(content=f"Note {n} " * 20) for n in range(200))
    return location / "ledger.db"


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


@pytest.mark.on("sqlite", "postgres")
def test_the_migrations_build_the_schema(location):
    with closing(Ledger(as_home(location))) as ledger, ledger.database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


@pytest.mark.parametrize("exists", [False, True])
def test_the_folder_is_private(location, exists):
    if exists:
        location.mkdir(mode=0o755)
    with SyncHelixMemory(location, backends=[FakeBackend()]) as memory:
        memory.add("Secret")
        modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in location.rglob("*")}

    assert stat.S_IMODE(location.stat().st_mode) == 0o700
    assert "ledger.db-wal" in modes
    assert {name for name, mode in modes.items() if mode & 0o077} == set()


def test_a_newer_store_is_refused_untouched(ledger_file):
    run_sql(ledger_file, "UPDATE alembic_version SET version_num = '9999'")
    before = snapshot(ledger_file.parent)

    with pytest.raises(StoreTooNewError, match="Upgrade"):
        SyncHelixMemory(ledger_file.parent).list()
    assert snapshot(ledger_file.parent) == before


DAMAGE = {
    "header": lambda data: b"not a database" + data[14:],
    "truncated": lambda data: data[: len(data) // 2],
    "emptied": lambda data: b"",
    "middle": lambda data: data[:-40960] + b"\xff" * 16384 + data[-24576:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_store_is_refused_untouched(ledger_file, damage):
    ledger_file.write_bytes(DAMAGE[damage](ledger_file.read_bytes()))
    before = snapshot(ledger_file.parent)

    with pytest.raises(StoreDamagedError, match=r"ledger\.db is damaged"):
        SyncHelixMemory(ledger_file.parent).add("More")
    assert snapshot(ledger_file.parent) == before


def test_another_programs_database_is_refused(location):
    location.mkdir()
    run_sql(location / "ledger.db", "CREATE TABLE accounts (name)")

    with pytest.raises(StoreDamagedError, match="not a HelixMemory ledger"):
        SyncHelixMemory(location).list()


def test_a_file_in_the_folders_place_is_named(location):
    location.write_text("notes")

    with pytest.raises(StoreError, match=location.name):
        SyncHelixMemory(location).list()


@pytest.mark.anyio
async def test_an_erasure_is_pending_while_a_reader_pins_the_log(memory, location):
    await memory.add("Therapist is Dr Quillon")
    with closing(sqlite3.connect(location / "ledger.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM memories").fetchone()

        assert (await memory.erase("default"))["local"].status == "pending"

    await eventually(lambda: not files_holding(location, "Quillon"))


def test_an_emptied_ledger_names_its_backup(location):
    with SyncHelixMemory(location, embedder="none") as memory:
        memory.add("Keep me")
        backup = memory.transfer.backup()
    (location / "ledger.db").write_bytes(b"")

    with pytest.raises(StoreDamagedError, match=backup.path.name):
        SyncHelixMemory(location).list()


def test_a_ledger_whose_making_was_cut_short_is_made_again(location):
    location.mkdir()
    for name in ("ledger.db.unfinished", "ledger.db"):
        (location / name).touch()

    with SyncHelixMemory(location, embedder="none") as memory:
        assert memory.list().items == []
    assert not (location / "ledger.db.unfinished").exists()


def test_a_store_that_was_moved_while_open_says_so_until_it_is_back(location):
    with SyncHelixMemory(location, embedder="none") as memory:
        memory.add("Before")
        elsewhere = location.rename(location.with_name("elsewhere"))

        for call in (lambda: memory.add("Lost"), memory.health, lambda: memory.erase("default")):
            with pytest.raises(StoreError, match="moved, replaced or deleted"):
                call()

        elsewhere.rename(location)
        memory.add("After")
        assert [each.content for each in memory.list().items] == ["After", "Before"]

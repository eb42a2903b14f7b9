import json
from itertools import count

import pytest

from helixmemory import InvalidInputError, NewMemory, StoreError, SyncHelixMemory
from helixmemory.cli import main
from helixmemory.ledger.transfer import copying
from helixmemory.settings.sources import as_home
from helixmemory.testing import FakeBackend
from helixmemory.transfer.migrating import migrate
from tests.support import AWKWARD_USERS, contents

pytestmark = pytest.mark.integration


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(copying, "_PAGE", 7)


@pytest.fixture
def source(tmp_path):
    down = FakeBackend()
    down.faults.down = True
    with SyncHelixMemory(tmp_path / "source", backends=[down]) as memory:
        memory.users.update("default", time_zone="Asia/Tokyo", names=["Kei"])
        memory.add_many(NewMemory(content=f"Of {u!r} \0\1", user_id=u) for u in AWKWARD_USERS)
        memory.add_many(
            NewMemory(content=f"Value {n}", key="k", importance=n / 7) for n in range(7)
        )
        note = memory.add("Ana is allergic to nuts", metadata={"a": [1.5, None]}, shared_with="eng")
        memory.update(note.id, content="Ana is allergic to mango")
        memory.delete(memory.add("Deleted last", id="gone").id)
    return tmp_path / "source"


def everything(location):
    with SyncHelixMemory(location) as memory:
        return memory.users.list(), [
            memory.history(item.id, user_id=user.id)
            for user in memory.users.list()
            for item in memory.list(user_id=user.id, include_past=True).items
        ]


def copy(source, target, progress=lambda done, total: None):
    return migrate(as_home(source), as_home(target), progress)


def test_a_store_goes_to_postgres_and_back_whole(source, new_postgres_location, tmp_path, capsys):
    server, back = new_postgres_location(), tmp_path / "back"
    with pytest.raises(SystemExit, match="0"):
        main(["migrate", str(source), server, "--json"])
    report = json.loads(capsys.readouterr().out)
    copy(server, back)

    assert report["memories"] == len(AWKWARD_USERS) + 8
    assert everything(source) == everything(server) == everything(back)
    assert copy(source, server).rows_written == 0
    for location in (server, back):
        engine = FakeBackend()
        with SyncHelixMemory(location, backends=[engine]) as memory:
            found = memory.search("dangerous fruit", user_id="ben", spaces="eng")
            assert contents(found) == ["Ana is allergic to mango"]
            assert memory.add("Added afterwards", id="gone").version == 2
            memory.delete("gone")
            memory.flush(30)
        assert len(engine.held("default")) == 8


def test_an_interrupted_copy_cannot_be_used_and_resumes(source, new_postgres_location):
    target, pages = new_postgres_location(), count()

    def interrupt(done, total):
        if next(pages) == 8:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        copy(source, target, interrupt)
    with pytest.raises(StoreError, match="not been finished"):
        SyncHelixMemory(target).list()

    report = copy(source, target)
    assert 0 < report.rows_written < report.rows_verified
    assert everything(target) == everything(source)


def test_writes_during_the_copy_are_caught_up(source, new_postgres_location):
    target, pages = new_postgres_location(), count()
    with SyncHelixMemory(source) as memory:

        def write(done, total):
            if (page := next(pages)) < 15:
                memory.add(f"Late {page}", key="k")
            if page == 6:
                memory.erase("a-b", timeout=0)

        copy(source, target, write)

    assert everything(target) == everything(source)


def test_nothing_is_overwritten_or_invented(source, new_postgres_location, tmp_path):
    other, used = new_postgres_location(), new_postgres_location()
    copy(source, used)
    for location in (other, used):
        with SyncHelixMemory(location) as memory:
            memory.add("Only here")
        before = everything(location)

        with pytest.raises(InvalidInputError, match="already holds"):
            copy(source, location)
        assert everything(location) == before

    with pytest.raises(StoreError, match="no store"):
        copy(tmp_path / "typo", other)
    assert not (tmp_path / "typo").exists()


def test_a_process_that_had_the_empty_target_open_cannot_write_into_the_copy(
    source, new_postgres_location
):
    target = new_postgres_location()
    with SyncHelixMemory(target, embedder="none") as early:

        def write(done, total):
            with pytest.raises(StoreError, match="not been finished"):
                early.add("Would be overwritten")

        assert copy(source, target, write).rows_written

import gzip
from datetime import UTC, datetime

import anyio
import pytest
import time_machine

from helixmemory import InvalidInputError, StoreError
from helixmemory.admin import moving
from helixmemory.concurrency import in_thread
from helixmemory.transfer import archive
from helixmemory.transfer.backups import Backups
from helixmemory.transfer.migrating import migrate
from helixmemory.transfer.workspace_files import outlived_erasure
from tests.support import places_holding
from tests.transfer.stores import fill, records, texts

pytestmark = pytest.mark.anyio


async def found(memory, query, **options):
    return [hit.memory.content for hit in (await memory.search(query, **options)).hits]


async def test_a_restore_puts_the_store_back_for_every_process_and_engine(open_memory, fake):
    memory, second = await open_memory(backends=[fake]), await open_memory()
    await fill(memory)
    before, backup = await records(memory), await memory.transfer.backup()
    await memory.update("odd", content="Reworded zebra", user_id="ana")
    await memory.add("Another zebra", id="new", shared_with=["home"], user_id="ana")
    assert len(await found(second, "zebra", user_id="ana")) == 2
    assert "Another zebra" in await found(second, "zebra", user_id="ben", spaces=["home"])
    (await second._handle.runtime()).usage.flush()  # or those uses would be noted afterwards

    report = await memory.transfer.restore(backup.path)
    await memory.flush()

    assert (report.users, report.memories, report.deleted) == (2, 7, 0)
    assert await records(memory) == before
    for user in ("ana", "ben"):
        assert "zebra" not in str(await found(second, "zebra", user_id=user, spaces=["home"]))
    assert (await found(second, "black tea", user_id="ana"))[0] == "Ana drinks black tea"
    assert fake.held("ana").keys() == {"tea", "npm", "pnpm", "hot", "party", "odd"}
    await memory.transfer.restore(report.previous.path)
    assert len(await found(second, "zebra", user_id="ana")) == 2


async def test_a_backup_restores_into_a_new_store_with_its_journal(memory, open_other):
    lost = await open_other()
    await fill(lost)
    old = await lost.transfer.backup()
    await lost.delete("odd", user_id="ana")

    report = await memory.transfer.restore((await lost.transfer.backup()).path)

    assert (await records(memory), report.previous) == (await records(lost), None)
    assert (await memory.transfer.restore(old.path)).deleted == 1


async def test_what_was_deleted_or_erased_stays_so(memory, location):
    await fill(memory)
    before, backup = await records(memory, user_id="ben"), await memory.transfer.backup()
    await memory.delete("tea", user_id="ben")
    await memory.erase("ana")
    await memory.add("A fresh start", user_id="ana")

    report = await memory.transfer.restore(backup.path)

    assert (report.memories, report.deleted) == (0, 7)
    assert [(user.id, user.memories) for user in await memory.users.list()] == [("ben", 0)]
    assert not places_holding(location, "Asia/Tokyo")
    await memory.transfer.restore(backup.path, include_deleted=True, user_id="ben")
    assert await records(memory, user_id="ben") == before


async def test_a_deletion_also_covers_a_later_version_in_another_backup(memory):
    await memory.add("Therapist is Dr Quillon", id="doctor")
    first = await memory.transfer.backup()
    await memory.update("doctor", tags=["health"])
    second = (await memory.transfer.restore(first.path)).previous
    await memory.delete("doctor")

    assert (await memory.transfer.restore(second.path)).memories == 0


async def test_a_write_during_a_restore_is_in_the_previous_backup(memory, monkeypatch):
    await memory.add("Locker 14 sticks")
    backup, make, late = await memory.transfer.backup(), Backups.make, ["The gate code is 4821"]

    def make_and_be_overtaken(*given):
        made = make(*given)
        while late:
            anyio.from_thread.run(memory.add, late.pop())
        return made

    monkeypatch.setattr(Backups, "make", make_and_be_overtaken)
    previous = (await memory.transfer.restore(backup.path)).previous

    assert await memory.transfer.backups() == [previous, backup]
    await memory.transfer.restore(previous.path)
    assert await texts(memory) == ["Locker 14 sticks", "The gate code is 4821"]


async def test_one_user_can_be_restored_alone(memory):
    await fill(memory)
    backup = await memory.transfer.backup()
    for user in ("ana", "ben"):
        await memory.add("Said later", user_id=user)

    await memory.transfer.restore(backup.path, user_id="ben")

    assert await texts(memory, user_id="ben") == ["Ben plays the oboe"]
    assert "Said later" in await texts(memory, user_id="ana")
    with pytest.raises(InvalidInputError, match="does not hold"):
        await memory.transfer.restore(backup.path, user_id="bne")


async def test_a_bad_backup_changes_nothing(memory, tmp_path):
    await fill(memory)
    before, whole = await records(memory), (await memory.transfer.backup()).path.read_bytes()
    text = gzip.decompress(whole)
    await memory.transfer.export(view := tmp_path / "view", user_id="ana", agent_id="b")
    damaged = [
        whole[:-20],
        whole[:-6] + bytes([whole[-6] ^ 1]) + whole[-5:],
        text[: text.rindex(b'{"type":"end"')],
        text.replace(b'"derived_from":["tea"]', b'"derived_from":["lost"]'),  # fails halfway
        view.read_bytes(),
        b"",
    ]

    for data in damaged:
        (tmp_path / "bad").write_bytes(data)
        with pytest.raises(InvalidInputError, match="bad"):
            await memory.transfer.restore(tmp_path / "bad")
        assert await records(memory) == before


async def test_retention_keeps_the_newest_and_touches_nothing_else(memory, open_other, tmp_path):
    folder = tmp_path / "backups"
    foreign = await (await open_other()).transfer.backup(folder)

    made = [await memory.transfer.backup(folder, keep=2) for _ in range(3)]

    assert set(folder.iterdir()) == {foreign.path, made[1].path, made[2].path}
    assert await memory.transfer.backups() == [made[2], made[1], foreign]
    assert made[2].path.stat().st_mode & 0o077 == 0


async def test_retention_spares_a_backup_that_was_renamed(memory, tmp_path):
    path = (await memory.transfer.backup(tmp_path / "backups")).path
    kept = path.rename(path.with_name(path.name.replace(".jsonl", "-before-the-move.jsonl")))

    await memory.transfer.backup(tmp_path / "backups", keep=1)

    assert kept.exists()


async def test_a_backup_that_does_not_verify_evicts_none(memory, tmp_path, monkeypatch):
    await memory.add("Locker 14 sticks")
    good = await memory.transfer.backup(tmp_path / "backups")
    whole = archive.lines
    monkeypatch.setattr(archive, "lines", lambda *given: list(whole(*given))[:-1])

    with pytest.raises(StoreError, match="cut short"):
        await memory.transfer.backup(tmp_path / "backups", keep=1)

    assert list(good.path.parent.iterdir()) == [good.path]


async def test_an_erasure_names_the_backups_that_still_hold_the_user(memory, tmp_path):
    await memory.add("Plays the oboe", user_id="ben")
    without = await memory.transfer.backup()
    await memory.add("Therapist is Dr Quillon", user_id="ana")
    holding = await memory.transfer.backup(tmp_path / "elsewhere")

    report = (await memory.erase("ana"))["backups"]
    await memory.transfer.backup(tmp_path / "elsewhere", keep=1)

    assert report.status == "remains"
    assert str(holding.path) in report.detail and str(without.path) not in report.detail
    assert "backups" not in await memory.erase("ana")


@pytest.mark.on("sqlite")
async def test_a_migrated_store_still_knows_its_backups(memory, location, open_other, tmp_path):
    await memory.add("Locker 14 sticks")
    backup = await memory.transfer.backup(folder=tmp_path / "disk")

    await in_thread(migrate, location, tmp_path / "copy", lambda *_: None)

    copy = await open_other("copy")
    assert str(backup.path) in (await copy.erase("default"))["backups"].detail


@pytest.mark.on("sqlite")
async def test_a_migrated_store_reads_no_file_that_outlived_an_erasure(
    memory, location, open_other, tmp_path
):
    (file := tmp_path / "MEMORY.md").write_text("Locker 14 sticks")
    await memory.blocks.mirror(tmp_path)
    await memory.erase("default")

    await in_thread(migrate, location, tmp_path / "copy", lambda *_: None)

    ledger = (await (await open_other("copy"))._handle.runtime()).ledger
    assert await in_thread(outlived_erasure, ledger, "default", file)


async def test_of_two_processes_one_makes_each_daily_backup(open_memory, monkeypatch):
    monkeypatch.setattr(moving, "_LOOK_EVERY", 0.01)
    settings = {"backup": {"hour": 3}, "time_zone": "Asia/Tokyo"}
    stores = [await open_memory(**settings) for _ in range(2)]

    async def expect(count):
        with anyio.fail_after(20):
            while len(await stores[0].transfer.backups()) < count:  # noqa: ASYNC110
                await anyio.sleep(0.01)
        await anyio.sleep(0.15)
        assert len(await stores[0].transfer.backups()) == count

    with time_machine.travel(datetime(2031, 1, 1, 12, tzinfo=UTC)) as clock:
        async with anyio.create_task_group() as group:
            for store in stores:
                group.start_soon(store.transfer.backup_daily)
            await expect(1)  # the one that was missed
            clock.move_to(datetime(2031, 1, 1, 17, 58, tzinfo=UTC))
            await expect(1)
            clock.move_to(datetime(2031, 1, 1, 18, 0, tzinfo=UTC))
            await expect(2)
            group.cancel_scope.cancel()


async def test_the_earliest_and_latest_times_that_are_accepted_are_restored(open_memory):
    memory = await open_memory(embedder="none", time_zone="Asia/Tokyo")
    ancient = await memory.add("The well was dug", occurred_at="0002-01-01")
    lasting = await memory.add("The lease runs on", expires_at="9998-12-31T23:59:59-05:00")

    backup = await memory.transfer.backup()
    await memory.erase("default")
    await memory.transfer.restore(backup.path, include_deleted=True)

    assert [await memory.get(each.id) for each in (ancient, lasting)] == [ancient, lasting]


async def test_an_erasure_removes_what_a_killed_backup_left(open_memory, tmp_path):
    memory = await open_memory(embedder="none")
    await memory.add("Therapist is Dr Quillon")
    whole = (await memory.transfer.backup(tmp_path / "backups")).path
    whole.rename(f"{whole}.partial.gz.x1y2.partial")

    reports = await memory.erase("default")

    assert (list(whole.parent.iterdir()), "backups" in reports) == ([], False)

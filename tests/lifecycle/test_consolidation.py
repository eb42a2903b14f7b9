import anyio
import pytest

from helixmemory import NewMemory
from helixmemory.lifecycle.tidying import Tidying
from helixmemory.testing import FakeBackend
from tests.support import eventually

pytestmark = pytest.mark.anyio

TWINS = ["My cat is called Biscuit", "My cat is named Biscuit."]


async def texts(memory, **options):
    return sorted(each.content for each in (await memory.list(**options)).items)


async def test_near_duplicates_are_merged_after_a_dry_run_that_changes_nothing(memory):
    apart = ["Bed 5 needs water", "Bed 50 needs water", "我喜欢猫", "我喜欢狗"]
    kept, twin, *_ = await memory.add_many(NewMemory(content=t, merge=False) for t in TWINS + apart)

    planned = await memory.consolidate(dry_run=True)
    assert (len(await texts(memory)), await memory.get(kept.id)) == (6, kept)
    report = await memory.consolidate()

    for each in (planned, report):
        merges = [(e.memory_id, e.other_id) for e in each.events if e.action == "merged"]
        assert (merges, each.examined) == ([(twin.id, kept.id)], 6)
    assert await texts(memory) == sorted([TWINS[0], *apart])
    assert TWINS[1] in [version.content for version in await memory.history(kept.id)]

    await memory.lifecycle.undo(next(e.number for e in report.events if e.action == "merged"))
    assert (await memory.consolidate()).events == []
    assert len(await texts(memory)) == 6


async def test_only_what_has_changed_is_examined_and_a_run_resumes(plain):
    await plain.add_many(NewMemory(content=f"Turn {n}", speaker="Ana") for n in range(250))

    with anyio.CancelScope() as scope:
        await plain.consolidate(progress=lambda *_: scope.cancel())
    rest, idle = await plain.consolidate(), await plain.consolidate()
    await plain.add("One more")

    assert [rest.examined, idle.examined, (await plain.consolidate()).examined] == [150, 0, 1]
    assert (await plain.consolidate(timeout=0)).status == "interrupted"


async def test_entities_link_memories_until_one_is_deleted(plain):
    trip = await plain.add("We flew to Oslo in spring")
    sister = await plain.add("My sister studies in Oslo")
    await plain.add("The office in Oslo is closing", agent_id="hr", private=True)
    await plain.add("We drove to Bergen")

    assert (await plain.consolidate()).links == 4
    assert await plain.lifecycle.related(trip.id, agent_id="sales") == [sister]
    await plain.delete(sister.id)
    assert await plain.lifecycle.related(trip.id, agent_id="sales") == []


async def test_one_process_of_two_does_it(open_memory):
    class Slow(FakeBackend):
        runs, may_end = 0, False

        async def consolidate(self, user_id):
            self.runs += 1
            await eventually(lambda: self.may_end)

    engine = Slow()
    one, other = await open_memory(backends=[engine], embedder="none"), await open_memory()

    async with anyio.create_task_group() as group:
        group.start_soon(one.consolidate)
        await eventually(lambda: engine.runs)
        statuses = [(await other.consolidate(user_id=u)).status for u in ("default", "ben")]
        engine.may_end = True

    assert statuses == ["held_elsewhere", "ok"]
    assert (await other.consolidate()).status == "ok"


async def test_it_runs_by_itself_when_the_store_is_idle(open_memory):
    await open_memory(embedder="none", consolidate_after=0.1)
    writer = await open_memory(consolidate_after=0)
    for _ in range(2):
        await writer.add("My cat is Biscuit", merge=False)

    with anyio.fail_after(20):
        while len(await texts(writer)) > 1:  # noqa: ASYNC110
            await anyio.sleep(0.05)

    assert [event.action for event in await writer.lifecycle.events()] == ["merged"]


async def test_one_users_failure_does_not_hold_up_the_others(open_memory, monkeypatch, caplog):
    count_faded, reached = Tidying.count_faded, set()

    def fail_for_ana(tidying):
        if "Ana" in tidying.head.names:
            raise RuntimeError
        reached.update(tidying.head.names)
        count_faded(tidying)

    monkeypatch.setattr(Tidying, "count_faded", fail_for_ana)
    writer = await open_memory(embedder="none", consolidate_after=0)
    for name in ("Ana", "Ben"):
        await writer.users.update(user_id=name, names=[name])
    await open_memory(embedder="none", consolidate_after=0.1)

    await eventually(lambda: "Ben" in reached)
    assert "Consolidation failed" in caplog.text


async def test_retention_removes_old_episodes_and_versions_only_when_set(open_memory, calendar):
    memory = await open_memory(embedder="none")
    for id in ("old", "cited", "pinned"):
        await memory.add(f"Turn {id}", id=id, speaker="Ana", pinned=id == "pinned")
    await memory.add("First words", id="fact", derived_from=["cited"])
    await memory.update("fact", content="Second words")
    calendar.skip(40)
    await memory.update("fact", content="Third words")
    await memory.add("Turn new", speaker="Ana", occurred_at="2001-01-01")
    strict = await open_memory(keep_episodes_days=30, keep_versions_days=30)

    reports = [await memory.consolidate(), await strict.consolidate(dry_run=True)]
    reports.append(await strict.consolidate())

    assert [(r.episodes_removed, r.versions_removed) for r in reports] == [(0, 0), (1, 1), (1, 1)]
    assert await texts(memory) == ["Third words", "Turn cited", "Turn new", "Turn pinned"]
    assert [m.content for m in await memory.history("fact")] == ["Second words", "Third words"]

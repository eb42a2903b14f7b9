from datetime import UTC, datetime

import pytest

from helixmemory import BackendUnavailableError, InvalidInputError, NewMemory
from helixmemory.backends import Edit, Original
from helixmemory.testing import FakeBackend, make_memory
from tests.support import Bare, contents

pytestmark = pytest.mark.anyio


class Inhabited(FakeBackend):
    def __init__(self, *originals):
        super().__init__()
        self.theirs = {original.id: original for original in originals}
        self.breaks_after = None

    async def originals(self, source):
        for count, original in enumerate(list(self.theirs.values())):
            if count == self.breaks_after:
                raise ConnectionError("lost")
            yield original


async def test_sync_fills_a_new_engine_and_then_has_nothing_to_do(open_memory, fake):
    before = await open_memory()
    notes = await before.add_many(NewMemory(content=f"N{n}", user_id="ab"[n % 2]) for n in range(9))
    memory = await open_memory(backends=[fake])
    steps = []

    first = await memory.engines.sync(progress=lambda *step: steps.append(step))
    second = await memory.engines.sync("fake")

    assert fake.held("a") | fake.held("b") == {note.id: note for note in notes}
    assert (first["fake"].restored, second["fake"].restored, second["fake"].checked) == (9, 0, 9)
    assert steps[-1][0] == steps[-1][1]
    await memory.delete(notes[0].id, user_id="a")
    await memory.flush()
    assert notes[0].id not in fake.held("a")


async def test_sync_repairs_what_is_missing_stale_or_left_over(open_memory, fake):
    memory = await open_memory(backends=[fake])
    missing, stale, _ = [await memory.add(text) for text in ["Missing", "Stale", "Right"]]
    await memory.update(stale.id, content="Fresh")
    await memory.flush()
    right = fake.held("default")
    await fake.remove("default", [missing.id])
    await fake.put([stale, make_memory("Left over", user_id="default")])

    report = (await memory.engines.sync())["fake"]

    assert (report.restored, report.removed) == (2, 1)
    assert fake.held("default") == right


async def test_sync_resends_everything_to_an_engine_that_cannot_list(open_memory):
    bare = Bare()
    memory = await open_memory(backends=[bare])
    await memory.add("Once")
    await memory.flush()
    bare.held.clear()

    await memory.engines.sync()

    assert len(bare.held) == 1


async def test_sync_names_an_engine_that_is_down(open_memory, fake):
    memory = await open_memory(backends=[fake])
    await memory.add("Once")
    fake.faults.down = True

    with pytest.raises(BackendUnavailableError, match="fake"):
        await memory.engines.sync("fake")


async def test_an_engine_that_is_down_keeps_no_other_from_being_synced(open_memory, fake):
    other = FakeBackend("other")
    memory = await open_memory(backends=[fake, other])
    await memory.add("Once")
    await memory.flush()
    other.clear()
    fake.faults.down = True

    reports = await memory.engines.sync()

    assert (reports["fake"].status, reports["other"].status) == ("error", "ok")
    assert "fake is down" in reports["fake"].detail
    assert len(other.held("default")) == 1


async def test_a_thorough_check_notices_an_engine_that_was_emptied(open_memory, fake):
    memory = await open_memory(backends=[fake])
    await memory.add("Once")
    await memory.flush()
    fake.clear()

    health = await memory.health(thorough=True)

    assert not health.ok
    assert "helixmemory sync fake" in health.backends["fake"].detail
    await memory.engines.sync()
    assert (await memory.health(thorough=True)).ok


async def test_adoption_keeps_ids_and_follows_changes_but_not_into_deletions(open_memory):
    then = datetime(2021, 5, 5, tzinfo=UTC)
    engine = Inhabited(
        Original("1", "Likes tea", user_id="ana", occurred_at=then, metadata={"seen": then}),
        Original("2", "Likes rain", user_id="ana"),
        Original("3", "Nobody's note"),
        Original("4", " "),
    )
    memory = await open_memory(backends=[engine])

    first = await memory.engines.adopt("fake", user_id="ben")
    rain, tea = (await memory.list(user_id="ana")).items
    assert (first.added, list(first.refused)) == (3, ["4"])
    assert (tea.occurred_at, tea.metadata["_adopted"]["id"]) == (then, "1")
    assert contents(await memory.search("note", user_id="ben")) == ["Nobody's note"]

    await memory.delete(rain.id, user_id="ana")
    engine.theirs["1"] = Original("1", "Likes coffee", user_id="ana")
    second = await memory.engines.adopt("fake", user_id="ben")
    assert (second.added, second.updated, second.unchanged, second.deleted) == (0, 1, 1, 1)
    history = await memory.history(tea.id, user_id="ana")
    assert [version.content for version in history] == ["Likes tea", "Likes coffee"]

    report = (await memory.erase("ana"))["fake"]
    assert report.status == "remains"
    assert "originals" in report.detail
    assert (await memory.engines.adopt("fake", user_id="ben")).deleted == 2


async def test_an_interrupted_adoption_resumes(open_memory):
    engine = Inhabited(*(Original(str(n), f"Note {n}") for n in range(450)))
    memory = await open_memory(backends=[engine], embedder="none")
    engine.breaks_after = 250
    with pytest.raises(BackendUnavailableError, match="lost"):
        await memory.engines.adopt("fake")
    engine.breaks_after = None

    report = await memory.engines.adopt("fake")

    assert (report.unchanged, report.added) == (200, 250)


async def test_adoption_needs_an_engine_that_can_list(open_memory):
    memory = await open_memory(backends=[Bare()])

    with pytest.raises(InvalidInputError, match="cannot be adopted"):
        await memory.engines.adopt("bare")
    with pytest.raises(InvalidInputError, match="not among"):
        await memory.engines.adopt("mem0")


async def test_an_engines_edit_becomes_a_version_unless_it_is_out_of_date(open_memory):
    class Editing(FakeBackend):
        async def consolidate(self, user_id):
            return [Edit(id, 1, "Edited") for id in ["block", "changed", "not its own", "gone"]]

    class Failing(FakeBackend):
        async def consolidate(self, user_id):
            raise RuntimeError("no model")

    engines = [Editing("letta"), Failing("mem0"), FakeBackend()]
    memory = await open_memory(backends=engines)
    await memory.add("Block", id="block", kind="core")
    await memory.add("Fact", id="not its own", kind="fact")
    await memory.add("Changed", id="changed", kind="core")
    await memory.update("changed", content="By the user")

    reports = (await memory.consolidate()).engines

    assert {name: r.status for name, r in reports.items()} == {
        "letta": "ok",
        "mem0": "error",
        "fake": "nothing_to_do",
    }
    assert reports["letta"].edited == ["block"]
    assert {m.content for m in (await memory.list()).items} == {"Edited", "Fact", "By the user"}

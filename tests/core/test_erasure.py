import gc
import logging
import sqlite3
from contextlib import closing

import pytest

from helixmemory.backends import Receipt
from helixmemory.language.values import Values
from helixmemory.testing import FakeBackend
from tests.support import Bare, contents, eventually, places_holding

pytestmark = pytest.mark.anyio


class Deriving(Bare):
    async def put(self, memories):
        await super().put(memories)
        return Receipt(facts={memory.id: [f"Derived: {memory.content}"] for memory in memories})


async def test_erasing_leaves_no_trace_and_touches_nobody_else(open_memory, fake, location, caplog):
    caplog.set_level(logging.DEBUG, "helixmemory")
    bare = Deriving()
    memory = await open_memory(backends=[fake, bare])
    await memory.users.update("ana", names=["Quillon's patient"])
    note = await memory.add("Therapist is Dr Quillon", user_id="ana", key="Quillon", tags="Quillon")
    await memory.update(note.id, content="Dr Quillon moved", user_id="ana")
    kept = await memory.add("Therapist is Dr Marsh", user_id="ben")
    await memory.flush()
    await memory.search("therapist", user_id="ana")
    assert places_holding(location, "Quillon")

    reports = await memory.erase("ana")

    statuses = {name: report.status for name, report in reports.items()}
    assert statuses == {"local": "verified", "fake": "verified", "bare": "unverified"}
    assert places_holding(location, "Quillon") == []
    assert "Quillon" not in caplog.text
    assert (await memory.search("therapist", user_id="ana")).hits == []
    assert (fake.held("ana"), list(bare.held.values())) == ({}, [kept])
    assert [user.id for user in await memory.users.list()] == ["ben"]


@pytest.mark.on("sqlite")
@pytest.mark.parametrize("destroy", ["delete", "erase"])
async def test_a_stray_copy_of_deleted_text_leaves_the_file(open_memory, location, destroy):
    """SQLite leaves such copies when it rebalances pages. This makes one for certain."""
    memory = await open_memory(embedder="none")
    note = await memory.add("Therapist is Dr Quillon")
    with closing(sqlite3.connect(location / "ledger.db")) as ledger:
        ledger.executescript(
            """
            PRAGMA secure_delete = OFF;
            INSERT INTO jobs SELECT id, content, 0 FROM memories;
            DELETE FROM jobs;
            """
        )

    if destroy == "delete":
        await memory.delete(note.id)
        assert places_holding(location, "Quillon") == ["ledger.db"]
        await memory.aclose()
    else:
        await memory.erase("default")

    assert places_holding(location, "Quillon") == []


async def test_deleting_destroys_every_version(open_memory, location):
    memory = await open_memory(backends=[Deriving()])
    note = await memory.add("Therapist in Oslo is Dr Quillon")
    await memory.add("My sister lives in Oslo")
    await memory.update(note.id, content="Dr Quillon left Oslo")
    await memory.flush()

    await memory.delete(note.id)

    assert places_holding(location, "Quillon") == []
    assert contents(await memory.search("Oslo")) == ["My sister lives in Oslo"]


async def test_a_delete_during_an_outage_hides_at_once_and_arrives_later(open_memory, fake):
    memory = await open_memory(backends=[fake])
    note = await memory.add("Therapist is Dr Quillon")
    await memory.flush()
    fake.faults.only, fake.faults.down = {"remove"}, True

    await memory.delete(note.id)
    result = await memory.search("therapist")
    assert (result.hits, result.backends["fake"].candidates) == ([], 1)

    fake.heal()
    await memory.flush(30)
    assert fake.held("default") == {}


async def test_an_erasure_waits_for_its_engine_and_spares_what_came_after(open_memory, fake):
    memory = await open_memory(backends=[fake])
    await memory.add("Before")
    await memory.flush()
    fake.faults.only, fake.faults.down = {"erase"}, True

    report = (await memory.erase("default"))["fake"]
    assert (report.status, report.detail) == ("pending", "fake is down")
    after = await memory.add("After")
    fake.heal()
    await memory.flush(30)

    assert fake.held("default") == {after.id: after}


async def test_an_erasure_follows_a_put_in_flight_and_then_the_namespace_changes(open_memory):
    namespaces = []

    class Named(FakeBackend):
        async def open(self, context):
            self.store = context.store

        async def put(self, memories):
            await super().put(memories)
            namespaces.append(await self.store.namespace("default"))

        async def erase(self, user_id):
            namespaces.append(await self.store.namespace(user_id))
            await super().erase(user_id)

    named = Named()
    memory, _peer = await open_memory(backends=[named]), await open_memory(backends=[named])
    named.faults.only, named.faults.hang = {"put"}, True
    await memory.add("In flight")
    await eventually(lambda: named.calls("put"))

    for _ in range(2):
        assert (await memory.erase("default", timeout=0.2))["fake"].status == "pending"
    named.heal()
    await memory.flush(30)
    assert named.held("default") == {}
    await memory.add("A new life")
    await memory.flush(30)

    assert namespaces[0] == namespaces[1] != namespaces[2]


async def test_an_engine_that_keeps_something_is_reported(open_memory):
    class Pretending(FakeBackend):
        async def erase(self, user_id):
            return None

    class Frank(FakeBackend):
        async def erase(self, user_id):
            await super().erase(user_id)
            return "its log keeps the text for a week"

    memory = await open_memory(backends=[Pretending("pretending"), Frank("frank")])
    await memory.add("Secret")
    await memory.flush()

    reports = await memory.erase("default")

    assert (reports["pretending"].status, reports["frank"].status) == ("remains", "remains")
    assert reports["pretending"].detail == "still lists 1 memories"
    assert "for a week" in reports["frank"].detail


async def test_another_process_forgets_an_erased_user(open_memory):
    eraser, reader = await open_memory(), await open_memory()
    await eraser.add("Therapist is Dr Quillon")
    await reader.search("therapist")

    await eraser.erase("default")
    await eraser.add("Therapist is nobody")

    result = await reader.search("therapist")
    assert (contents(result), result.counts.nominated) == (["Therapist is nobody"], 1)


async def test_background_work_that_an_erasure_overtook_does_not_list_the_user(memory):
    await memory.add("Therapist is Dr Quillon", user_id="ana")
    runtime = await memory._handle.runtime()
    await memory.erase("ana")

    with runtime.ledger.writes.change("ana"):  # as consolidation does with what it read before
        pass

    assert await memory.users.list() == []
    await memory.add("Starting afresh", user_id="ana")
    assert [user.id for user in await memory.users.list()] == ["ana"]


@pytest.mark.on("sqlite")
@pytest.mark.parametrize("how", ["delete", "erase"])
async def test_deleted_text_leaves_the_caches_of_this_process(memory, how):
    def values_about_him():
        gc.collect()
        cached = [each for each in gc.get_objects() if type(each) is Values]
        return sum(f"Quillon{how}".lower() in repr(each).lower() for each in cached)

    await memory.add("My therapist is Dr Marsh")
    note = await memory.add(f"My therapist is Dr Quillon{how}")
    assert values_about_him()

    await (memory.delete(note.id) if how == "delete" else memory.erase("default"))

    assert not values_about_him()

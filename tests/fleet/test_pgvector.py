"""A user who is too large for the index in the process."""

import pytest

from helixmemory import NewMemory
from helixmemory.backends import Candidate, window
from tests.support import connect, contents, eventually

pytestmark = [pytest.mark.anyio, pytest.mark.on("postgres")]

OLD = {
    "mango": NewMemory(content="Ana is allergic to mango"),
    "locker": NewMemory(content="Locker ZX914 sticks"),
    "tagged": NewMemory(content="Something about a crate", tags=["rare"], metadata={"n": 1}),
    "private": NewMemory(content="Secret ZX914 code", agent_id="spy", private=True),
    "question": NewMemory(content="Where did you park the van?", speaker="Ana", session_id="s"),
    "answer": NewMemory(content="Behind the bakery.", speaker="Ben", session_id="s"),
    "obscure": NewMemory(content="Dr Okafor rang"),
}


@pytest.fixture(autouse=True)
def small_window(monkeypatch):
    monkeypatch.setattr(window, "NEWEST", 50)


def filler(count, **fields):
    return [NewMemory(content=f"Crate {n} left dock {n % 17}", **fields) for n in range(count)]


async def test_pgvector_nominates_what_the_process_does_not_hold(open_memory, fake, location):
    options = {"index_megabytes": 1, "backends": [fake], "timeout": 30}
    fake.faults.candidates = []
    memory = await open_memory(deliver=False, **options)
    old = dict(zip(OLD, await memory.add_many(OLD.values()), strict=True))
    await memory.add_many(filler(900))

    async def first(query, **options):
        return contents(await memory.search(query, **options))[0]

    async def is_indexed():
        return not (await memory.search("crate")).degraded

    result = await memory.search("crate 899")
    assert (result.backends["local"].status, result.degraded) == ("indexing", True)
    assert contents(result)[0] == "Crate 899 left dock 15"
    await open_memory(**options)
    await eventually(is_indexed, 120)

    assert await first("dangerous fruit") == "Ana is allergic to mango"
    assert contents(await memory.search("ZX914", agent_id="other")).count("Secret ZX914 code") == 0
    assert await first("ZX914", agent_id="other") == "Locker ZX914 sticks"
    assert await first("crate", tags=["rare"], metadata={"n": 1}) == "Something about a crate"
    assert "Behind the bakery." in contents(await memory.search("where is the van parked?"))

    fake.faults.candidates = [Candidate(old["obscure"].id), Candidate("\udc80"), None]
    assert await first("crate", backends=["fake"]) == "Dr Okafor rang"
    fake.faults.candidates = []

    await memory.update(old["mango"].id, content="Ana is allergic to walnuts")
    await memory.delete(old["locker"].id)
    assert await first("allergic") == "Ana is allergic to walnuts"
    assert "Locker ZX914 sticks" not in contents(await memory.search("locker ZX914"))

    await memory.erase("default")
    with connect(location) as connection:
        for table in ("overflow_keys", "overflow_vectors"):
            assert connection.execute(f"SELECT count(*) FROM {table}").fetchone() == (0,)


async def test_a_large_space_is_served_the_same_way(open_memory):
    memory = await open_memory(index_megabytes=1, embedder="none")
    note = await memory.add("Locker ZX914 sticks", user_id="ben", shared_with="eng")
    await memory.add_many(filler(2500, shared_with="eng"), user_id="ben")

    async def found():
        return await memory.search("ZX914", user_id="ana", spaces="eng")

    async def is_indexed():
        return not (await found()).degraded

    assert (await found()).backends["local"].status == "indexing"
    await eventually(is_indexed, 120)
    assert contents(await found()) == ["Locker ZX914 sticks"]
    await memory.update(note.id, shared_with=[], user_id="ben")
    assert contents(await found()) == []


async def test_statements_that_only_pgvector_holds_are_merged_and_superseded(open_memory):
    memory = await open_memory(index_megabytes=1, embedder="none")
    tea, home = await memory.add("I like green tea"), await memory.add("I live in Lisbon")
    await memory.add_many(filler(2500, speaker="Ana"))

    async def is_indexed():
        return not (await memory.search("crate")).degraded

    await eventually(is_indexed, 60)

    assert (await memory.add("I like green tea!")).id == tea.id
    moved = await memory.add("I live in Oslo")
    assert (await memory.get(home.id)).superseded_by == moved.id


@pytest.mark.parametrize("embedder", ["default", "none"])
async def test_a_successor_that_only_pgvector_holds_is_reached(open_memory, embedder):
    memory = await open_memory(index_megabytes=1, embedder=embedder)
    old = await memory.add("We deploy to Heroku")
    await memory.add("Fly.io has taken over", supersedes=[old.id])
    await memory.add_many(filler(2500 if embedder == "none" else 900, speaker="Ana"))

    async def is_indexed():
        return not (await memory.search("crate")).degraded

    await eventually(is_indexed, 120)

    assert contents(await memory.search("deploy to Heroku"))[0] == "Fly.io has taken over"

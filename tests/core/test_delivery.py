import asyncio
import itertools

import anyio
import pytest

from helixmemory import FlushTimeoutError, NewMemory
from helixmemory.backends import Receipt
from helixmemory.ledger.delivery import leases
from helixmemory.testing import FakeBackend
from tests.support import Bare, contents, eventually

pytestmark = pytest.mark.anyio


def ten():
    return [NewMemory(content=f"Note {n}", id=str(n)) for n in range(10)]


async def test_writes_are_batched_by_user(open_memory, fake):
    memory = await open_memory(backends=[fake], embedder="none")
    await memory.add_many(NewMemory(content=f"N{n}", user_id="ab"[n % 2]) for n in range(140))
    await memory.flush()

    assert sorted((call.user_id, len(call.memory_ids)) for call in fake.calls("put")) == [
        ("a", 6),
        ("a", 64),
        ("b", 6),
        ("b", 64),
    ]


@pytest.mark.parametrize("fault", [{"fail_next": 4}, {"time_out_after_storing": 2}])
async def test_after_failures_the_engine_holds_exactly_what_it_should(open_memory, fake, fault):
    memory = await open_memory(backends=[fake])
    for name, value in fault.items():
        setattr(fake.faults, name, value)
    added = await memory.add_many(ten())
    await memory.flush(30)

    assert fake.held("default") == {note.id: note for note in added}


async def test_an_outage_is_named_never_parked_and_outlasts_a_restart(open_memory, fake):
    memory = await open_memory(backends=[fake], park_after=1)
    fake.faults.down = True
    await memory.add_many(ten())
    await eventually(lambda: len(fake.calls("put")) > 4)

    with pytest.raises(FlushTimeoutError, match=r"fake: 10 \(fake is down\)") as raised:
        await memory.flush(0.05)
    assert raised.value.pending == {"fake": 10}
    assert await memory.engines.problems() == []
    await memory.aclose()

    fake.heal()
    await (await open_memory(backends=[fake])).flush(30)
    assert len(fake.held("default")) == 10


@pytest.mark.parametrize("failing", ["everything", "only real writes"])
async def test_an_outage_with_an_error_of_its_own_is_not_parked(open_memory, failing):
    class Flaky(Bare):
        failures = 0

        async def put(self, memories):
            if self.failures < 25 and (memories or failing == "everything"):
                self.failures += 1
                raise RuntimeError("no route to cluster")
            await super().put(memories)

    flaky = Flaky()
    memory = await open_memory(backends=[flaky], park_after=2, breaker_cooldown=0.01)
    await memory.add_many(ten())
    await memory.flush(30)

    assert len(flaky.held) == 10


@pytest.mark.parametrize("error", [ValueError, RuntimeError])
async def test_a_rejected_item_is_parked_and_blocks_nothing(open_memory, error):
    class Picky(Bare):
        poison = "5"

        async def put(self, memories):
            if any(memory.id == self.poison for memory in memories):
                raise error("too spicy")
            await super().put(memories)

    picky = Picky()
    memory = await open_memory(backends=[picky], park_after=3)
    await memory.add_many(ten())
    await memory.flush(30)

    (parked,) = await memory.engines.problems()
    assert (parked.memory_id, parked.status, len(picky.held)) == ("5", "parked", 9)
    assert "too spicy" in parked.detail
    health = await memory.health()
    assert (health.ok, health.backends["bare"].write_breaker) == (False, "closed")

    picky.poison = None
    assert await memory.engines.retry() == 1
    await memory.flush(30)
    assert len(picky.held) == 10


async def test_a_removal_is_never_parked(open_memory):
    class Stubborn(Bare):
        refusals = 0

        async def remove(self, user_id, memory_ids):
            if self.refusals < 4:
                self.refusals += 1
                raise ValueError("no")
            await super().remove(user_id, memory_ids)

    stubborn = Stubborn()
    memory = await open_memory(backends=[stubborn], park_after=1)
    note = await memory.add("Gone soon")
    await memory.flush()
    await memory.delete(note.id)
    await memory.flush(30)

    assert stubborn.held == {}


@pytest.mark.parametrize("change", ["update", "delete"])
async def test_a_change_during_a_put_follows_it(open_memory, fake, change):
    memory, peer = await open_memory(backends=[fake]), await open_memory(backends=[fake])
    fake.faults.only, fake.faults.hang = {"put"}, True
    note = await memory.add("Standup at nine")
    await eventually(lambda: fake.calls("put"))

    if change == "update":
        expected = {note.id: await memory.update(note.id, content="Standup at ten")}
    else:
        expected = await memory.delete(note.id) or {}
    with pytest.raises(FlushTimeoutError):
        await peer.flush(0.2)
    assert len(fake.calls("put")) + len(fake.calls("remove")) == 1
    fake.heal()
    await memory.flush(30)

    assert fake.held("default") == expected


async def test_a_put_that_lands_after_its_removal_is_removed_again(open_memory):
    class Late(Bare):
        in_the_post = ()

        async def put(self, memories):
            if memories:
                self.in_the_post = memories
                raise TimeoutError

        async def remove(self, user_id, memory_ids):
            await super().remove(user_id, memory_ids)
            await super().put(self.in_the_post)
            self.in_the_post = ()

    late = Late()
    memory = await open_memory(backends=[late])
    note = await memory.add("Therapist is Dr Quillon")
    await eventually(lambda: late.in_the_post)
    await memory.delete(note.id)
    await memory.flush(30)

    assert late.held == {}


async def test_a_long_put_keeps_its_lease(open_memory, fake, monkeypatch):
    monkeypatch.setattr(leases, "LEASE_SECONDS", 1)
    memory, _peer = await open_memory(backends=[fake]), await open_memory(backends=[fake])
    fake.faults.delay = 2
    await memory.add("Slow")
    await memory.flush(30)

    assert len(fake.calls("put")) == 1


async def test_a_process_without_the_engine_queues_for_it_until_it_is_detached(open_memory, fake):
    await (await open_memory(backends=[fake])).aclose()
    without = await open_memory()
    await without.add("Queued")

    with pytest.raises(FlushTimeoutError, match="not loaded"):
        await without.flush(0.01)
    async with await open_memory(backends=[fake]):
        await without.flush(30)
    assert len(fake.held("default")) == 1

    await without.engines.detach("fake")
    await without.add("Not queued")
    await without.flush(0)
    assert list((await without.health()).backends) == ["local"]


async def test_an_embedded_engine_has_one_owner_and_is_taken_over(open_memory):
    first, second = FakeBackend(), FakeBackend()
    first.exclusive = second.exclusive = True
    owner, guest = await open_memory(backends=[first]), await open_memory(backends=[second])

    await guest.add("Written by the guest")
    await guest.flush(30)
    result = await guest.search("guest")
    assert (result.backends["fake"].status, result.degraded) == ("held_elsewhere", False)
    assert (len(first.held("default")), second.calls()) == (1, [])

    await owner.aclose()
    await guest.add("Written after the takeover")
    await guest.flush(30)
    assert len(second.held("default")) == 1


async def test_closing_delivers_what_it_can(open_memory, fake):
    memory = await open_memory(backends=[fake])
    await memory.add("Last words")
    await memory.aclose()

    assert len(fake.held("default")) == 1
    assert len(fake.calls("aclose")) == 1


async def test_closing_outlasts_an_engine_that_will_not_stop(open_memory):
    class Immortal(Bare):
        is_stuck = False
        may_go = False

        async def put(self, memories):
            while not self.may_go:
                self.is_stuck = True
                try:
                    await asyncio.sleep(0.05)
                except asyncio.CancelledError:
                    continue

    immortal, healthy = Immortal(), Bare()
    memory = await open_memory(backends=[immortal])
    await memory.add("Still owed")
    await eventually(lambda: immortal.is_stuck)

    with anyio.fail_after(30):
        await memory.aclose()
    immortal.may_go = True

    await (await open_memory(backends=[healthy])).flush(5)
    assert len(healthy.held) == 1


async def test_a_failed_extraction_is_visible_and_loses_nothing(open_memory):
    class Extracting(Bare):
        async def put(self, memories):
            return Receipt(
                facts={"cat": ["Has a cat"], "elsewhere": ["Not in this put"]},
                contradicts={"cat": ["petless", "nobody"]},
                warnings={"locker": "the model returned no facts"},
            )

    memory = await open_memory(backends=[Extracting()])
    await memory.add("Locker 14 sticks.", id="locker")
    await memory.add("The flat is quiet", id="petless")
    await memory.add("My cat is Biscuit", id="cat")
    await memory.flush()

    assert contents(await memory.search("locker"))[0] == "Locker 14 sticks."
    assert [p.detail for p in await memory.engines.problems()] == ["the model returned no facts"]
    assert (await memory.health()).backends["bare"].backlog.warnings == 1
    findings = await memory.engines.findings("cat")
    assert ([fact.text for fact in findings.facts], findings.contradicts) == (
        ["Has a cat"],
        ["petless"],
    )


async def test_facts_of_a_version_that_changed_meanwhile_are_not_kept(open_memory):
    class Slow(Bare):
        is_busy = is_released = False

        async def put(self, memories):
            self.is_busy = True
            await eventually(lambda: self.is_released)
            return Receipt(facts={m.id: ["At nine"] for m in memories if m.version == 1})

    slow = Slow()
    memory = await open_memory(backends=[slow])
    note = await memory.add("Standup at nine")
    await eventually(lambda: slow.is_busy)
    await memory.update(note.id, content="Standup at ten")
    slow.is_released = True
    await memory.flush()

    assert (await memory.engines.findings(note.id)).facts == []


@pytest.mark.parametrize("writes", ["new memories", "one memory"])
async def test_flush_does_not_wait_for_later_writes(open_memory, fake, writes):
    memory = await open_memory(backends=[fake], embedder="none")
    note = await memory.add("Count 0")
    fake.faults.delay = 0.15

    async def keep_writing():
        for n in itertools.count(1):
            if writes == "one memory":
                await memory.update(note.id, content=f"Count {n}")
            else:
                await memory.add(f"Count {n}")

    async with anyio.create_task_group() as group:
        group.start_soon(keep_writing)
        await eventually(lambda: fake.calls("put"))
        latest = (await memory.list(limit=1)).items[0]
        await memory.flush(30)
        assert fake.held("default")[latest.id].version >= latest.version
        group.cancel_scope.cancel()


async def test_a_process_can_leave_delivery_to_others(open_memory):
    own, workers = FakeBackend(), FakeBackend()
    application = await open_memory(backends=[own], deliver=False)
    await application.add("Locker 14 sticks")
    with pytest.raises(FlushTimeoutError):
        await application.flush(0.2)

    await open_memory(backends=[workers])
    await application.flush(30)

    assert (own.calls("put"), len(workers.held("default"))) == ([], 1)
    assert (await application.search("locker")).backends["fake"].status == "ok"

"""Order, retries and parking."""

from collections.abc import Sequence
from contextlib import suppress

from challenges.lab import Lab
from challenges.pairs import Mutant, challenge
from helixmemory import FlushTimeoutError, Memory, NewMemory
from helixmemory.testing import FakeBackend

TEN = [NewMemory(content=f"Note {n}", id=str(n)) for n in range(10)]


@challenge(
    Mutant("ledger/delivery/leases.py", " if row.revision == claim.revisions[row.number]", ""),
    Mutant("ledger/delivery/leases.py", "        _is_free(outbox),\n", ""),
)
async def an_edit_waits_for_the_put_before_it(lab: Lab) -> None:
    engine = FakeBackend()
    memory, peer = await lab.open(backends=[engine]), await lab.open(backends=[engine])
    engine.faults.only, engine.faults.hang = {"put"}, True
    await memory.add("Standup at nine", id="standup")
    await lab.expect_soon("a put is under way", lambda: bool(engine.calls("put")), True)

    await memory.update("standup", content="Standup at ten")
    for store in (memory, peer):
        with suppress(FlushTimeoutError):
            await store.flush(0.25)
    lab.expect("puts begun by two stores", len(engine.calls("put")), 1)
    engine.heal()
    await memory.flush()

    lab.expect("in the engine", engine.held("default")["standup"].content, "Standup at ten")


@challenge(
    Mutant(
        "writing/delivery.py",
        "partial(self._leases.postpone, claim, delay)",
        "partial(self._leases.confirm, claim, Receipt())",
    ),
    Mutant("writing/delivery.py", "return isinstance(error, _OUTAGES)", "return False"),
)
async def an_outage_is_retried_and_never_parked(lab: Lab) -> None:
    class Overloaded(FakeBackend):
        """Passes every probe, yet times out on real writes."""

        timeouts = 0

        async def put(self, memories: Sequence[Memory]) -> None:
            if memories and self.timeouts:
                self.timeouts -= 1
                raise TimeoutError
            await super().put(memories)

    engine = Overloaded()
    memory = await lab.open(backends=[engine], park_after=1, breaker_cooldown=0.02)
    engine.faults.fail_next = 6
    await memory.add_many(TEN, user_id="ana")
    await memory.flush()
    lab.expect("delivered after six failures", len(engine.held("ana")), 10)

    engine.timeouts = 6
    await memory.add_many(TEN, user_id="ben")
    await memory.flush()
    lab.expect("delivered after six timeouts", len(engine.held("ben")), 10)


@challenge(Mutant("writing/delivery.py", "is_outage or not is_alone or ", "is_outage or "))
async def a_rejected_memory_is_parked_alone(lab: Lab) -> None:
    engine = FakeBackend()
    engine.faults.reject = lambda note: note.id == "5"
    memory = await lab.open(backends=[engine], park_after=1)
    await memory.add_many(TEN)
    await memory.flush()

    lab.expect("parked", [each.memory_id for each in await memory.engines.problems()], ["5"])
    lab.expect("in the engine", len(engine.held("default")), 9)
    engine.heal()
    await memory.engines.retry()
    await memory.flush()
    lab.expect("after a retry", len(engine.held("default")), 10)


@challenge(Mutant("ledger/delivery/outbox.py", ", outbox.c.queued_at <= horizon", ""))
async def a_flush_does_not_wait_for_later_writes(lab: Lab) -> None:
    class Trailing(FakeBackend):
        """Is always one write behind, as beside a steady writer."""

        async def put(self, memories: Sequence[Memory]) -> None:
            await super().put(memories)
            await memory.add("A later note", merge=False)

    engine = Trailing()
    memory = await lab.open(backends=[engine])
    await memory.add("The first note", id="first")

    returned = False
    with suppress(FlushTimeoutError):
        await memory.flush(3)
        returned = True

    lab.expect("returned, delivered", (returned, "first" in engine.held("default")), (True, True))


@challenge(Mutant("writing/drafting.py", "may_merge=new.merge and", "may_merge=False and"))
async def a_repeated_add_is_stored_once(lab: Lab) -> None:
    memory = await lab.open()
    ids = {(await memory.add("My cat is Biscuit")).id for _ in range(3)}

    lab.expect("ids given to three adds", len(ids), 1)
    lab.expect("stored", len((await memory.list()).items), 1)

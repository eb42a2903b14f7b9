"""One delivery at a time: what the engine is sent, and what the ledger is told."""

import logging
import threading
import time
from dataclasses import replace
from unittest.mock import call, create_autospec

import pytest

from helixmemory import BackendRejectedError, BackendUnavailableError, StoreError
from helixmemory.backends import Candidate, Receipt
from helixmemory.ledger.delivery import leases as lease_rules
from helixmemory.ledger.delivery.leases import Claim, Leases
from helixmemory.ledger.delivery.wishes import ERASE, PUT, REMOVE
from helixmemory.testing import make_memory
from helixmemory.types.reports import ErasureReport
from helixmemory.writing import delivery
from tests.support import Bare

PATIENCE = 5
SETTINGS = {"retry_delay": 1, "breaker_cooldown": 50, "park_after": 3, "breaker_failures": 9}


def claim_of(*numbers, operation=PUT, **fields):
    ids = [str(number) for number in numbers]
    memories = [make_memory("Dr Quillon", id=id, user_id="ana") for id in ids]
    revisions = dict.fromkeys(numbers, 0)
    claim = Claim("lease", 0, "bare", "ana", operation, revisions, ids, memories, 0, 0)
    return replace(claim, **fields)


ONE, TWO, REMOVAL = claim_of(1), claim_of(1, 2), claim_of(1, operation=REMOVE)


class Scripted(Bare):
    """`answer` is raised, returned or awaited by each real write; `ailment` by each probe."""

    batch_size = 2
    answer = ailment = None

    def __init__(self):
        self.sent = []

    async def put(self, memories):
        return await self._reply(memories) if len(memories) else await self._act(self.ailment)

    async def remove(self, user_id, memory_ids):
        return await self._reply((user_id, list(memory_ids)))

    async def _reply(self, what):
        self.sent.append(what)
        return await self._act(self.answer)

    async def _act(self, answer):
        if isinstance(answer, BaseException):
            raise answer
        return await answer() if callable(answer) else answer


LEASES = create_autospec(Leases, instance=True)  # slow to make, and so shared


class Desk:
    """A real engine, between a scripted backend and leases that only record."""

    def __init__(self, engine):
        self.engine, self.backend, self.leases = engine, engine.backend, LEASES
        LEASES.reset_mock(return_value=True, side_effect=True)
        self.deliverer = delivery.Deliverer(engine, LEASES)

    def begin(self, claim, answer=None):
        self.leases.reset_mock()
        self.leases.claim.return_value, self.backend.answer = claim, answer
        return self.engine.thread.submit(self.deliverer.deliver_next(77))

    def deliver(self, claim, answer=None):
        """What the ledger was told."""
        assert self.begin(claim, answer).result(PATIENCE) is True
        return self.leases.mock_calls[-1]


@pytest.fixture
def desk_of(host, monkeypatch):
    monkeypatch.setattr(delivery.random, "uniform", max)
    return lambda backend=Scripted, **settings: Desk(host(backend(), **SETTINGS | settings))


@pytest.fixture
def desk(desk_of):
    return desk_of()


@pytest.fixture
def errors(registry):
    def errors():
        samples = (sample for family in registry.collect() for sample in family.samples)
        counted = (s for s in samples if s.name == "helixmemory_backend_errors_total")
        return {sample.labels["reason"]: sample.value for sample in counted}

    return errors


async def forever():
    await delivery.asyncio.Event().wait()


def test_a_put_and_a_removal_are_sent_and_confirmed(desk):
    assert desk.deliver(TWO) == call.confirm(TWO, Receipt())
    assert desk.leases.mock_calls[0] == call.claim("bare", 2, 77)
    assert desk.deliver(REMOVAL) == call.confirm(REMOVAL, Receipt())
    assert desk.backend.sent == [TWO.memories, ("ana", ["1"])]


def test_nothing_is_claimed_while_the_breaker_is_open(desk):
    desk.engine.writes.hold_open(50)

    assert desk.begin(ONE).result(PATIENCE) is False
    assert desk.leases.mock_calls == []


def test_a_probe_that_finds_nothing_to_deliver_makes_way_for_the_next(desk):
    desk.engine.writes.hold_open(0)

    assert desk.begin(None).result(PATIENCE) is False
    desk.deliver(ONE)
    assert desk.engine.writes.state == "closed"


def test_a_receipt_is_made_fit_to_store(desk):
    receipt = Receipt(
        facts={"1": ["Has a \udc80 cat", None], "2": "One fact, in no list"},
        contradicts={"1": ["2", 3]},
        warnings={"1": KeyError(404), "2": "two\n lines"},
    )

    assert desk.deliver(TWO, receipt).args[1] == Receipt(
        facts={"1": ["Has a ? cat"], "2": ["One fact, in no list"]},
        contradicts={"1": ["2"]},
        warnings={"1": "404", "2": "two lines"},
    )
    assert desk.deliver(TWO, "nonsense").args[1] == Receipt()


@pytest.mark.parametrize(
    ("claim", "error", "told", "reason"),
    [
        (TWO, BackendUnavailableError("down"), call.isolate(TWO, 0), "error"),
        (ONE, BackendUnavailableError("down"), call.isolate(ONE, 1), "error"),
        (ONE, TimeoutError(), call.isolate(ONE, 1), "timeout"),
        (TWO, BackendRejectedError("no"), call.isolate(TWO, 0), "rejected"),
        (ONE, BackendRejectedError("no"), call.reject(ONE, 1, "no", park=False), "rejected"),
        (ONE, KeyError(7), call.reject(ONE, 1, "KeyError: 7", park=False), "rejected"),
        (REMOVAL, BackendRejectedError("no"), call.isolate(REMOVAL, 1), "rejected"),
    ],
)
def test_a_failure_of_an_engine_that_is_up_is_judged(desk, errors, claim, error, told, reason):
    assert desk.deliver(claim, error) == told
    assert errors() == {reason: 1}
    assert (desk.deliverer.outage is None) == (reason == "rejected")


@pytest.mark.parametrize("ailment", [OSError(), forever])
def test_any_failure_of_an_engine_that_fails_its_probe_is_an_outage(desk_of, errors, ailment):
    desk = desk_of(timeout=0.02)
    desk.backend.ailment = ailment

    assert desk.deliver(TWO, ValueError("odd")) == call.postpone(TWO, 1)
    assert (desk.deliverer.outage, errors()) == ("ValueError: odd", {"error": 1})
    assert desk.deliver(TWO, BackendRejectedError()) == call.isolate(TWO, 0)


def test_an_engine_that_fails_its_health_check_is_down(desk_of):
    class Sick(Scripted):
        async def health(self):
            raise OSError

    assert desk_of(Sick).deliver(ONE, ValueError()) == call.postpone(ONE, 1)


def test_an_engine_that_does_not_open_is_down(desk_of):
    class Shut(Scripted):
        async def open(self, context):
            raise ValueError

    assert desk_of(Shut).deliver(ONE) == call.postpone(ONE, 1)


def test_a_write_that_hangs_times_out(desk_of, errors):
    desk = desk_of(write_timeout=0.05)

    assert desk.deliver(ONE, forever) == call.isolate(ONE, 1)
    assert errors() == {"timeout": 1}


def test_three_different_items_that_fail_for_no_stated_reason_are_an_outage(desk):
    def verdict(*numbers, error=KeyError):
        desk.deliver(claim_of(*numbers), error and error())
        return "outage" if desk.deliverer.outage else "item"

    assert [verdict(7, 8, 9), verdict(1), verdict(1), verdict(2)] == ["item"] * 4
    assert [verdict(3, error=ValueError), verdict(3), verdict(1)] == ["item", "outage", "outage"]
    assert [verdict(4, error=None), verdict(3)] == ["item", "item"]


@pytest.mark.parametrize("answer", [None, BackendRejectedError("no")])
def test_an_outage_is_over_once_the_engine_answers_even_with_a_refusal(desk, answer):
    desk.deliver(ONE, BackendUnavailableError("down"))
    assert desk.deliverer.outage == "down"

    desk.deliver(ONE, answer)
    assert desk.deliverer.outage is None


def test_an_item_is_parked_at_its_third_rejection(desk):
    told = [desk.deliver(claim_of(1, rejections=n), ValueError()) for n in range(4)]

    assert [each.kwargs["park"] for each in told] == [False, False, True, True]


def test_retries_back_off_up_to_the_cooldown_with_jitter(desk, monkeypatch):
    def delay(attempts):
        return desk.deliver(claim_of(1, attempts=attempts), ValueError()).args[1]

    assert [delay(attempts) for attempts in (0, 1, 3, 6, 10_000)] == [1, 2, 8, 50, 50]
    monkeypatch.setattr(delivery.random, "uniform", min)
    assert delay(2) == 3


def test_logs_name_the_engine_and_the_kind_of_error_but_no_text(desk, caplog):
    caplog.set_level(logging.INFO, delivery.__name__)
    for _ in range(2):
        desk.deliver(ONE, OSError("Dr Quillon"))
    desk.deliver(claim_of(1, rejections=2), ValueError("Dr Quillon"))

    assert caplog.messages == [
        "bare did not take a delivery: OSError",
        "bare is failing (OSError): writes wait",
        "bare did not take a delivery: OSError",
        "bare did not take a delivery: ValueError",
        "bare keeps rejecting a memory, which is now parked",
    ]


ERASURE = claim_of(1, 2, 3, operation=ERASE)


def test_an_engine_that_cannot_erase_has_each_memory_removed(desk):
    assert desk.deliver(ERASURE) == call.confirm_erasure(
        ERASURE, ErasureReport(status="unverified")
    )
    assert desk.backend.sent == [("ana", ["1", "2"]), ("ana", ["3"])]


@pytest.mark.parametrize(
    ("traces", "listed", "erasure"),
    [
        (None, 0, ErasureReport(status="verified")),
        (True, 0, ErasureReport(status="verified")),
        ("its log\nkeeps it", 0, ErasureReport(status="remains", detail="its log keeps it")),
        (None, 2, ErasureReport(status="remains", detail="still lists 2 memories")),
    ],
)
def test_an_erasure_is_verified_by_a_scan(desk_of, traces, listed, erasure):
    class Erasing(Scripted):
        async def erase(self, user_id):
            return await self._reply(user_id)

        async def scan(self, user_id):
            for number in range(listed if user_id == "ana" else 9):
                yield Candidate(str(number))

    desk = desk_of(Erasing)

    assert desk.deliver(ERASURE, traces) == call.confirm_erasure(ERASURE, erasure)
    assert desk.backend.sent == ["ana"]


def test_a_backend_that_blocks_its_loop_keeps_its_lease(desk, monkeypatch):
    monkeypatch.setattr(lease_rules, "LEASE_SECONDS", 0.004)
    renewals, threads = threading.Semaphore(0), set()

    def extend(claim):
        threads.add(threading.current_thread())
        renewals.release()
        raise StoreError("which must not end the renewals")

    async def block():
        assert renewals.acquire(timeout=1) and renewals.acquire(timeout=1)

    desk.leases.extend.side_effect = extend
    desk.deliver(ONE, block)

    assert desk.leases.confirm.called
    desk.leases.extend.assert_called_with(ONE)
    (thread,) = threads
    thread.join(1)
    assert not thread.is_alive()


def test_a_lease_is_renewed_well_before_it_ends(desk):
    over = create_autospec(threading.Event, instance=True)

    desk.deliverer._renew(ONE, over)

    assert 0 < over.wait.call_args.args[0] <= lease_rules.LEASE_SECONDS / 3


def test_a_backend_that_is_stuck_past_its_timeout_loses_its_lease(desk_of, monkeypatch):
    monkeypatch.setattr(lease_rules, "LEASE_SECONDS", 0.004)
    desk, before, renewing = desk_of(write_timeout=0.05), set(threading.enumerate()), []

    async def block():
        for thread in set(threading.enumerate()) - before:
            if thread.name == "helixmemory-lease":
                thread.join(1)
                renewing.append(thread.is_alive())

    desk.deliver(ONE, block)

    assert not any(renewing)


def test_an_interrupted_delivery_is_handed_back_once_and_nothing_more_is_claimed(desk):
    began = threading.Event()

    async def hang():
        began.set()
        await forever()

    assert not desk.deliverer.is_at_work
    interrupted = desk.begin(ONE, hang)
    assert began.wait(PATIENCE) and desk.deliverer.is_at_work
    interrupted.cancel()
    desk.deliverer.release()
    desk.deliverer.release()

    assert desk.leases.mock_calls[1:] == [call.release(ONE)]
    assert desk.begin(TWO).result(PATIENCE) is False
    assert desk.leases.mock_calls == []


def test_a_claim_that_is_still_being_made_at_the_release_is_handed_back(desk, monkeypatch):
    monkeypatch.setattr(delivery, "_RELEASE_PATIENCE", PATIENCE)
    claiming = threading.Event()

    def claim_slowly(*arguments):
        claiming.set()
        time.sleep(0.05)
        return ONE

    desk.leases.claim.side_effect = claim_slowly
    interrupted = desk.begin(ONE)
    assert claiming.wait(PATIENCE)
    interrupted.cancel()
    desk.deliverer.release()

    desk.leases.release.assert_called_once_with(ONE)


def test_the_release_does_not_wait_for_a_stalled_ledger(desk, monkeypatch):
    monkeypatch.setattr(delivery, "_RELEASE_PATIENCE", 0.01)
    claiming, released = threading.Event(), threading.Event()

    def stall(*arguments):
        claiming.set()
        assert released.wait(PATIENCE)

    desk.leases.claim.side_effect = stall
    stalled = desk.begin(None)
    assert claiming.wait(PATIENCE)
    desk.deliverer.release()
    released.set()

    assert stalled.result(PATIENCE) is False


def test_a_finished_delivery_is_not_handed_back(desk):
    desk.deliver(ONE)
    assert not desk.deliverer.is_at_work

    desk.deliverer.release()
    assert not desk.leases.release.called

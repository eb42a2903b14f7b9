"""Random calls on a real store with unreliable engines, checked against a plain dict.

For a longer search: STATE_MACHINE_SEED=7 STATE_MACHINE_RUNS=500 pytest THIS_FILE
"""

import itertools
import os
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from helixmemory import ConflictError, NotFoundError, SyncHelixMemory
from helixmemory.backends import Candidate
from helixmemory.ledger.delivery import leases
from helixmemory.runtime import fleet
from helixmemory.testing import FakeBackend, Faults
from helixmemory.writing import courier
from tests.reliability.stores import copy_empty_store

USERS, IDS = ["ana", "Ana"], ["a", "b", "c"]
KEYS = [("ana", "b"), ("ana", "a"), ("Ana", "a"), ("Ana", "c")]  # few, and one id is both users'
ROUTES = {"fact": "mem0", "core": "letta"}
#: What ails the engines lasts until it is changed. The first is the one that runs begin with.
AILMENTS = [
    {"delay": 0.01, "only": {"put", "remove"}},
    {"hang": True, "only": {"put"}},
    {"hang": True},
    {"down": True},
    {"down": True, "only": {"remove", "erase"}},
    {"fail_next": 3, "only": {"put", "remove", "erase"}},
    {"time_out_after_storing": 2},
    {"reject": lambda memory: memory.id == "a"},
]
#: Searches meet each of these in turn.
LIES = [
    {"stale": True, "ignore_user": True},
    {"duplicates": True, "ignore_user": True},
    {"candidates": [Candidate(id) for id in [*IDS, "nobody"]]},
]
HASTY = {"timeout": 0.03, "startup_timeout": 0.03, "write_timeout": 0.5, "park_after": 2}
HASTY |= {"retry_delay": 0.002, "breaker_cooldown": 0.01}

users, keys, kinds = map(st.sampled_from, (USERS, KEYS, list(ROUTES)))


class Store(RuleBasedStateMachine):
    """`model` maps a user and an id to a text and a kind. No text is ever used twice."""

    def __init__(self, location):
        super().__init__()
        self.model = {}
        self.texts = (f"note {number}" for number in itertools.count())
        self.lies = itertools.cycle(LIES)
        self.location = location
        self.engines = {name: FakeBackend(name) for name in ROUTES.values()}
        self.open()

    def open(self):
        engines = list(self.engines.values())
        memory = SyncHelixMemory(self.location, backends=engines, embedder="none", **HASTY)
        self.memory = memory.__enter__()

    def teardown(self):
        try:
            self.engines_recover_and_catch_up()
        finally:
            self.memory.close()

    def of(self, user):
        return {id: held for (owner, id), held in self.model.items() if owner == user}

    @initialize()
    def fill(self):
        for key in KEYS:
            self.add(key, "fact")
        self.memory.flush(30)
        self.engines_fall_ill(AILMENTS[0])

    @rule(key=keys | st.tuples(users, st.none()), kind=kinds)
    def add(self, key, kind):
        (user, id), text = key, next(self.texts)
        if (user, id) in self.model:
            with pytest.raises(ConflictError):
                self.memory.add(text, id=id, kind=kind, user_id=user)
        else:
            self.model[user, self.memory.add(text, id=id, kind=kind, user_id=user).id] = text, kind

    @precondition(lambda self: self.model)
    @rule(place=st.integers(0, 9))
    def repeat_an_add(self, place):
        (user, id), (text, kind) = list(self.model.items())[place % len(self.model)]
        chosen = id if id in IDS else None
        assert self.memory.add(text, id=chosen, kind=kind, user_id=user).id == id

    @rule(key=keys, kind=kinds)
    def update(self, key, kind):
        (user, id), text = key, next(self.texts)
        if (user, id) in self.model:
            self.memory.update(id, content=text, kind=kind, user_id=user)
            self.model[user, id] = text, kind
        else:
            with pytest.raises(NotFoundError):
                self.memory.update(id, content=text, user_id=user)

    @rule(key=keys)
    def delete(self, key):
        user, id = key
        if self.model.pop(key, None):
            self.memory.delete(id, user_id=user)
        else:
            with pytest.raises(NotFoundError):
                self.memory.delete(id, user_id=user)

    @rule(key=keys, kind=kinds)
    def delete_and_use_the_id_again(self, key, kind):
        self.delete(key)
        self.add(key, kind)

    @rule(user=users)
    def erase(self, user):
        self.memory.erase(user, timeout=0.001)
        self.model = {key: held for key, held in self.model.items() if key[0] != user}

    @rule()
    def reopen(self):
        self.memory.close()
        self.open()

    @rule(ailment=st.sampled_from(AILMENTS))
    def engines_fall_ill(self, ailment):
        for engine in self.engines.values():
            engine.faults = Faults(**ailment)

    @rule()
    def engines_recover_and_catch_up(self):
        for engine in self.engines.values():
            engine.heal()
        self.memory.flush(30)
        self.memory.engines.retry()
        self.memory.flush(30)
        held = [
            ((user, memory.id), (memory.content, name))
            for name, engine in self.engines.items()
            for user in USERS
            for memory in engine.held(user).values()
        ]
        routed = [(key, (text, ROUTES[kind])) for key, (text, kind) in self.model.items()]
        assert sorted(held) == sorted(routed)

    @invariant()
    def the_ledger_holds_what_the_model_does(self):
        for user in USERS:
            listed = self.memory.list(user_id=user).items
            assert {each.id: (each.content, each.kind) for each in listed} == self.of(user)

    @invariant()
    def a_search_shows_that_and_no_other_text(self):
        truthful = {"stale": False, "ignore_user": False, "duplicates": False, "candidates": None}
        lie = next(self.lies)
        for engine in self.engines.values():
            engine.faults = replace(engine.faults, **truthful | lie)
        for user in USERS:
            hits = self.memory.search("note", limit=100, user_id=user).hits
            found = [(hit.memory.id, (hit.memory.content, hit.memory.kind)) for hit in hits]
            assert sorted(found) == sorted(self.of(user).items())
            assert all(fact.text == hit.memory.content for hit in hits for fact in hit.evidence)


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.integration)])
def new_location(request, tmp_path_factory):
    if request.param == "postgres":
        return request.getfixturevalue("new_postgres_location")
    return lambda: copy_empty_store(tmp_path_factory.mktemp("run") / "memory")


def test_a_store_behaves_like_a_dict_whatever_its_engines_do(new_location, monkeypatch):
    monkeypatch.setattr(leases, "REPEAT_DELAYS", (0, 60))
    monkeypatch.setattr(courier, "_PAUSE", 0)  # so that the next step meets a delivery in flight
    monkeypatch.setattr(fleet, "_DELIVERY_GRACE", 0.02)
    run_state_machine_as_test(
        seed(int(os.environ.get("STATE_MACHINE_SEED", 1)))(lambda: Store(new_location())),
        settings=settings(
            max_examples=int(os.environ.get("STATE_MACHINE_RUNS", 10)),
            stateful_step_count=25,
            deadline=None,
            database=None,
            suppress_health_check=list(HealthCheck),
        ),
    )

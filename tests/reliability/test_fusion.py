"""From nominations to hits, through the store. The models are scripted: ranking is not tested."""

import asyncio
import threading
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

from helixmemory import (
    Embedding,
    InvalidInputError,
    ModelUnavailableError,
    NewMemory,
    StoreError,
    Translator,
)
from helixmemory.backends import Candidate
from helixmemory.backends.local import LocalBackend
from helixmemory.fusion import reader, rerank
from helixmemory.runtime import models
from tests.support import Bare, contents

pytestmark = [pytest.mark.anyio, pytest.mark.on("sqlite")]

LONG = "Nothing much happened that week. " * 80 + "The spare key is under the geranium."


class Nominating(Bare):
    """Sends `candidates`, after letting `meanwhile` change the store."""

    def __init__(self, *candidates, name="bare", meanwhile=None):
        super().__init__()
        self.name, self.candidates, self.meanwhile = name, candidates, meanwhile

    async def search(self, query):
        self.query = query
        if self.meanwhile:
            await self.meanwhile()
        return self.candidates


class Model:
    """An embedder to which all texts are alike, and a cross-encoder that likes the word "best"."""

    name = "scripted"
    problem = None

    def __init__(self):
        self.read = []

    def embed(self, texts, role="document"):
        if self.problem == "embedder":
            raise ModelUnavailableError("no embedder")
        vector = np.eye(1, 8, dtype=np.float32)[0]
        return [Embedding(vector, 1, vector[None], np.array([1])) for _ in texts]

    def score(self, query, texts):
        if self.problem == "reranker":
            raise ModelUnavailableError("no reranker")
        self.read.append((query, list(texts)))
        return [100 if "best" in text else -100 for text in texts]


@pytest.fixture
def model(monkeypatch):
    model = Model()
    monkeypatch.setattr(models, "load_reranker", lambda spec: model)
    return model


@pytest.fixture
def store(open_memory):
    """Opens a store that holds these texts, under the ids "0", "1" and so on."""

    async def store(*texts, **options):
        memory = await open_memory(
            **{"embedder": "none", "judge": "none", "deliver": False} | options
        )
        notes = [NewMemory(content=t, id=str(n), kind="fact") for n, t in enumerate(texts)]
        await memory.add_many(notes)
        return memory

    return store


@pytest.fixture
def spy(monkeypatch):
    def spy(module, name):
        calls, function = [], getattr(module, name)

        def recording(*arguments, **keywords):
            calls.append((arguments, keywords))
            return function(*arguments, **keywords)

        monkeypatch.setattr(module, name, recording)
        return calls

    return spy


def ids(result):
    return [hit.memory.id for hit in result.hits]


def evidence(result):
    return {h.memory.id: [(e.backend, e.text) for e in h.evidence] for h in result.hits}


async def test_a_hit_says_who_found_it_and_why(store):
    engine = Nominating(
        Candidate("0", 1, "Has a \udc80 locker"), Candidate("0", 1, "Has a ? locker")
    )
    memory = await store("Locker 14 sticks", backends=[engine])

    result = await memory.search("locker")

    (hit,) = result.hits
    assert (hit.found_by, hit.span, hit.space) == (["local", "bare"], None, None)
    assert 0 < hit.score < 1 and hit.signals["keyword"] > 0
    assert evidence(result) == {"0": [("bare", "Has a ? locker")]}
    reports = [(name, r.status, r.candidates, r.detail) for name, r in result.backends.items()]
    assert reports == [("local", "ok", 1, None), ("bare", "ok", 2, None)]
    assert all(0 < report.seconds < 30 for report in result.backends.values())


@pytest.mark.parametrize(
    ("candidate", "is_counted", "facts"),
    [
        (Candidate("0", None, "A fact"), True, ["A fact"]),
        (Candidate("0", 1, ""), True, []),
        (Candidate("0", 1, b"bytes"), True, []),
        (Candidate("1", 2, "A fact"), True, ["A fact"]),
        (Candidate("1", None, "A fact"), True, []),
        (Candidate("1", 1, "A fact"), False, []),
        (Candidate("nobody"), False, []),
        (Candidate(["0"]), False, []),
        ("0", False, []),
    ],
)
async def test_only_what_is_surely_current_is_believed(store, candidate, is_counted, facts):
    memory = await store("Tea", "Tea at nine", backends=[Nominating(candidate)])
    await memory.update("1", content="Tea at ten")

    result = await memory.search("tea", backends=["bare"])

    assert (len(result.hits), result.counts.dropped) == (is_counted, not is_counted)
    assert [fact.text for hit in result.hits for fact in hit.evidence] == facts


async def test_no_fact_is_shown_for_an_id_that_another_user_has_too(store):
    engine = Nominating(Candidate("0", 1, "Whose?"), Candidate("1", 1, "Mine"))
    memory = await store("Tea", "Green tea", backends=[engine])
    await memory.add("Coffee", id="0", user_id="ben", kind="fact")

    assert evidence(await memory.search("tea")) == {"0": [], "1": [("bare", "Mine")]}


async def test_the_newest_twin_stands_for_all_but_quotes_only_its_own_facts(store):
    engine = Nominating(Candidate("0", 1, "Of the oldest"))
    memory = await store("Green tea.", "green tea", "Green  tea", "Black tea", backends=[engine])
    for session in "ab":
        await memory.add("Tea", id=session, speaker="Ana", session_id=session)

    result = await memory.search("tea")

    duplicates = {hit.memory.id: hit.duplicates for hit in result.hits}
    assert duplicates == {"2": ["0", "1"], "3": [], "a": [], "b": []}
    assert (result.counts.merged, evidence(result)["2"]) == (3, [])


async def test_the_scorer_is_told_each_memorys_best_ranks_among_what_was_believed(store, spy):
    scored = spy(rerank, "score")
    one = Nominating(Candidate("nobody"), Candidate("0"), Candidate("1"), Candidate("0", 1, "Fact"))
    two = Nominating(Candidate("1"), name="two")
    memory = await store("Tea 0", "Tea 1", "Tea 2", backends=[one, two])

    await memory.search("tea")

    (((_, nominees, *_), _),) = scored
    ranks = {each.known.id: (each.engine_rank, each.fact_rank) for each in nominees}
    assert ranks == {"0": (0, 2), "1": (0, None), "2": (None, None)}


async def test_the_best_is_first_and_then_the_newer_of_equals(store):
    memory = await store("Green tea", "Tea 7", "Tea 8")

    assert ids(await memory.search("green tea")) == ["0", "2", "1"]


async def test_a_search_sees_what_was_written_since_the_last(store):
    memory = await store("Tea")
    await memory.search("tea")
    await memory.add("Green tea", id="new", kind="fact")

    assert set(ids(await memory.search("tea"))) == {"0", "new"}


async def test_the_scorer_can_read_token_codes(store, model, spy):
    scored = spy(rerank, "score")
    memory = await store("Tea", embedder=model)
    await memory.add("Green tea", kind="fact", user_id="ben", shared_with=["a"])

    await memory.search("tea", spaces=["a"])

    assert [len(load([nominees[0].known.row])) for (_, nominees, load, *_), _ in scored] == [1, 1]


async def test_what_changes_during_a_search_is_replaced_by_the_next_best(store, registry):
    async def meanwhile():
        await memory.delete("7")
        await memory.update("6", kind="failure")
        await memory.update("4", private=True, agent_id="scout")
        await memory.delete("0")  # so far down that it is never looked at

    memory = await store(backends=[Nominating(Candidate("nobody"), meanwhile=meanwhile)])
    notes = [NewMemory(content=f"Tea {n + 10}", id=str(n), kind="fact") for n in range(8)]
    await memory.add_many(notes, agent_id="scout")

    result = await memory.search("tea", limit=3, kinds=["fact"], agent_id="clerk")

    assert ids(result) == ["5", "3", "2"]
    fates = {"nominated": 9, "returned": 3, "merged": 0, "dropped": 4, "cut": 2}
    assert dict(result.counts) == fates
    assert registry.get_sample_value("helixmemory_fusion_candidates_total", {"stage": "cut"}) == 2


async def test_a_memory_edited_during_a_search_loses_its_old_passage_and_facts(store):
    engine = Nominating(Candidate("0", 1, "Has a key"))
    memory = await store(LONG, backends=[engine])
    (hit,) = (await memory.search("geranium")).hits
    assert "geranium" in hit.passage and len(hit.passage) < len(LONG)

    engine.meanwhile = lambda: memory.update("0", content="The key is lost")
    (hit,) = (await memory.search("geranium")).hits

    assert (hit.memory.content, hit.span, hit.evidence) == ("The key is lost", None, [])


async def test_only_the_chosen_backends_are_asked(store):
    memory = await store("Tea", backends=[Nominating(name="one"), Nominating(name="two")])

    for chosen in (["local"], ["two"], ["local", "one"]):
        result = await memory.search("tea", backends=chosen)
        assert (list(result.backends), len(result.hits)) == (chosen, "local" in chosen)
    with pytest.raises(InvalidInputError, match=r"Unknown backend 'tow'.*local, one, two"):
        await memory.search("tea", backends=["tow"])


async def test_an_engine_is_asked_for_more_than_will_be_shown(store, model):
    engine = Nominating()
    memory = await store(backends=[engine], embedder=model, user_id="ana")

    for limit, asked in [(1, 20), (30, 60), (1000, 1000)]:
        await memory.search("tea", limit=limit, as_of="2024-03-01")
        assert engine.query.limit == asked

    query = engine.query
    assert (query.text, query.user_id, query.vector) == ("tea", "ana", [1, *[0] * 7])
    assert query.as_of.date() == datetime(2024, 3, 1, tzinfo=UTC).date()


async def test_the_callers_timeout_is_the_one_that_counts(store):
    memory = await store(backends=[Nominating(meanwhile=lambda: asyncio.sleep(1))])

    report = (await memory.search("tea", timeout=0.005)).backends["bare"]

    assert (report.status, report.detail) == ("timeout", "did not answer in time")


async def test_a_query_is_read_in_its_users_time_and_with_their_names(store, spy):
    encoded = spy(reader, "encode_query")
    memory = await store()
    await memory.users.update(time_zone="Asia/Tokyo", names=["Ana"])

    await memory.search("tea", as_of="2024-03-02T00:30", path="src/tea.py")

    ((_, given),) = encoded
    assert given["now"] == datetime(2024, 3, 1, 15, 30, tzinfo=UTC)
    assert (given["zone"].key, given["names"], given["path"]) == (
        "Asia/Tokyo",
        ["Ana"],
        "src/tea.py",
    )


async def test_without_its_embedder_a_search_goes_on_and_says_so(store, model, registry):
    memory = await store("Tea", embedder=model, reranker="scripted")
    model.problem = "embedder"

    result = await memory.search("tea")

    report = result.backends["local"]
    assert (ids(result), report.status, report.candidates) == (["0"], "keywords_only", 1)
    assert (report.detail, model.read) == ("searched by keywords only: no embedder", [])
    labels = {"backend": "local", "operation": "read"}
    value = registry.get_sample_value
    assert value("helixmemory_backend_errors_total", labels | {"reason": "no_model"}) == 1
    assert value("helixmemory_backend_seconds_sum", labels) == report.seconds > 0


async def test_the_cross_encoder_reads_past_the_limit_and_may_reorder(store, model):
    memory = await store("The best cup", "Tea 1", "Tea 2", embedder=model, reranker="scripted")
    plain = await store(embedder=model)
    before = await plain.search("tea")
    assert ids(before)[-1] == "0"

    result = await memory.search("tea", limit=1)

    (hit,) = result.hits
    assert model.read == [("tea", contents(before))]
    assert (hit.memory.id, result.counts.cut) == ("0", 2)
    assert hit.signals["cross_encoder"] > 0 and hit.score > before.hits[-1].score


async def test_the_cross_encoder_reads_only_the_first_few_and_their_speakers(store, model):
    memory = await store(embedder=model, reranker="scripted")
    turns = [NewMemory(content="Tea", speaker="Ana") for _ in range(22)]
    await memory.add_many(turns)

    assert len((await memory.search("tea", limit=100)).hits) == len(turns)
    assert model.read == [("tea", ["Ana: Tea"] * 20)]


async def test_without_its_cross_encoder_a_search_goes_on_and_says_so(store, model):
    model.problem = "reranker"
    memory = await store("Tea", embedder=model, reranker="scripted", backends=[Nominating()])

    result = await memory.search("tea")

    assert ids(result) == ["0"]
    assert [report.detail for report in result.backends.values()] == ["no reranker", None]


async def test_what_is_shared_is_ranked_with_ones_own_and_shown_once(store, model):
    memory = await store("A long note on much, and on green things", embedder=model)
    await memory.add("Tea", id="own", kind="fact", shared_with=["a"])
    await memory.add("Green tea", id="x", kind="fact", user_id="ben", shared_with=["a", "b"])

    result = await memory.search("green tea", spaces=["a", "b", "unused"])

    found = {hit.memory.id: (hit.space, hit.found_by) for hit in result.hits}
    assert found == {"x": ("a", ["local"]), "own": (None, ["local"]), "0": (None, ["local"])}
    scores = [hit.score for hit in result.hits]
    assert ids(result)[0] == "x" and scores == sorted(scores, reverse=True)
    assert (result.counts.nominated, result.counts.merged) == (5, 2)


async def test_the_survey_runs_while_the_engines_answer(store, monkeypatch):
    survey, both_at_work = LocalBackend.survey, threading.Barrier(2, timeout=20)

    def slow_survey(*arguments):
        both_at_work.wait()
        return survey(*arguments)

    engine = Nominating(Candidate("0"), meanwhile=lambda: asyncio.to_thread(both_at_work.wait))
    memory = await store("Tea", backends=[engine], timeout=30)
    monkeypatch.setattr(LocalBackend, "survey", slow_survey)

    assert (await memory.search("tea")).hits[0].found_by == ["local", "bare"]


async def test_a_failed_survey_is_raised_as_it_is_without_waiting_for_engines(store, monkeypatch):
    def broken_survey(*arguments):
        raise StoreError("the disk has gone")

    memory = await store("Tea", backends=[Nominating(meanwhile=asyncio.Event().wait)], timeout=600)
    monkeypatch.setattr(LocalBackend, "survey", broken_survey)

    async with asyncio.timeout(20):
        with pytest.raises(StoreError, match="the disk has gone"):
            await memory.search("tea")


async def test_a_window_is_widened_to_what_an_engine_nominates(store, monkeypatch):
    survey, widenings = LocalBackend.survey, []

    def through_a_window(self, position, criteria, also=()):
        """It holds nothing until it is given rows."""
        widenings.extend(also)
        if not also:
            criteria = criteria._replace(filters=replace(criteria.filters, session_id="none"))
        return survey(self, position, criteria)._replace(is_window=True, is_complete=False)

    monkeypatch.setattr(LocalBackend, "survey", through_a_window)
    engine = Nominating(Candidate("0"), Candidate(["junk"]), "junk")
    memory = await store("Tea", "Green tea", backends=[engine])

    result = await memory.search("tea")

    assert {hit.memory.id: hit.found_by for hit in result.hits}["0"] == ["local", "bare"]
    report = result.backends["local"]
    assert (report.status, report.candidates, len(widenings)) == ("indexing", 2, 1)
    assert report.detail == Translator("en")("detail_indexing")
    assert report.seconds > 0
    assert ids(await memory.search("tea", backends=["bare"])) == ["0"]
    assert (await memory.search("tea", backends=["local"])).backends["local"].candidates == 0
    engine.candidates = [Candidate("nobody")]
    result = await memory.search("tea")
    assert (result.hits, result.backends["local"].candidates) == ([], 0)

import time

import anyio
import pytest

from helixmemory import NewMemory
from helixmemory.backends import Candidate
from helixmemory.testing import FakeBackend
from tests.support import Bare, contents, eventually

pytestmark = pytest.mark.anyio

DISTRACTORS = [
    f"{who} {did}"
    for who in ["Ana", "My neighbour", "The plumber", "Her cousin", "Our landlord", "A colleague"]
    for did in [
        "painted the fence", "sold a bicycle", "plays the cello", "missed the train",
        "keeps bees", "baked rye bread", "lost a glove", "collects stamps", "ran a marathon",
        "fixed the boiler", "speaks Finnish", "bought a kettle", "adopted a greyhound",
        "grows basil", "went to the opera", "filed the tax return",
    ]
]  # fmt: skip


def is_accounted_for(result):
    counts = result.counts
    nominated = sum(report.candidates for report in result.backends.values())
    fates = counts.returned + counts.merged + counts.dropped + counts.cut
    return counts.nominated == nominated == fates and counts.returned == len(result.hits)


async def test_one_hit_names_every_backend_that_found_it(open_memory):
    engines = [FakeBackend("one"), FakeBackend("two")]
    engines[1].faults.duplicates = True
    memory = await open_memory(backends=engines)
    await memory.add("Locker 14 sticks")
    await memory.flush()

    result = await memory.search("locker")

    (hit,) = result.hits
    assert hit.found_by == ["local", "one", "two"]
    assert (result.counts.nominated, result.counts.merged) == (4, 3)
    assert any("keyword" in signal for signal in hit.signals)
    assert hit.explain().startswith(f"{hit.score:.2f} (local, one, two): ")
    assert (await memory.search("locker", backends=["two"])).hits[0].found_by == ["two"]


async def test_a_memory_that_only_an_engine_nominates_is_returned_and_rises(open_memory, fake):
    memory = await open_memory(backends=[fake])
    await memory.add_many(NewMemory(content=text) for text in DISTRACTORS)
    query = "which drinks should she avoid?"
    fake.faults.candidates = []
    unlikely = (await memory.search(query, limit=100)).hits[70]
    note = unlikely.memory

    fake.faults.candidates = [Candidate(note.id, note.version, "She must avoid mango drinks")]
    result = await memory.search(query)

    hit = next(hit for hit in result.hits if hit.memory == note)
    assert hit.found_by == ["fake"]
    assert hit.score > unlikely.score
    assert [(fact.backend, fact.text) for fact in hit.evidence] == [
        ("fake", "She must avoid mango drinks")
    ]
    assert is_accounted_for(result)


async def test_weak_engines_cannot_outvote_a_clear_match(open_memory):
    engines = [FakeBackend(f"weak{n}") for n in range(4)]
    memory = await open_memory(backends=engines)
    await memory.add("The wifi password is on the fridge")
    wrong = await memory.add("Grandmother grows tomatoes")
    for engine in engines:
        engine.faults.candidates = [Candidate(wrong.id)]

    result = await memory.search("where is the wifi password?")

    assert contents(result)[0] == "The wifi password is on the fridge"


@pytest.mark.parametrize(
    "pair",
    [
        ("Dose is 5 mg", "Dose is 50 mg"),
        ("Lena uses DuckDB", "The billing service uses DuckDB"),
        ("I eat fish", "I don't eat fish"),
        ("我喜欢猫", "我喜欢狗"),
        ("I write C", "I write C++"),
    ],
)
async def test_near_misses_stay_apart(memory, pair):
    for text in pair:
        await memory.add(text, pinned=True)  # or a change would end the first

    assert set(contents(await memory.search(" ".join(pair)))) == set(pair)


async def test_the_same_words_are_one_hit_unless_they_are_turns(memory):
    old = await memory.add("My cat is Biscuit.")
    new = await memory.add("my cat is  Biscuit", merge=False)
    for session in "ab":
        await memory.add("Thanks!", speaker="Ana", session_id=session)

    result = await memory.search("cat thanks")

    assert sorted(contents(result)) == ["Thanks!", "Thanks!", new.content]
    assert [hit.duplicates for hit in result.hits if hit.duplicates] == [[old.id]]
    assert is_accounted_for(result)


async def test_a_stale_engine_brings_back_no_old_or_deleted_text(open_memory, fake):
    memory = await open_memory(backends=[fake])
    edited = await memory.add("Standup at nine")
    deleted = await memory.add("Standup is hated by nine people", id="chosen")
    await memory.flush()
    await memory.update(edited.id, content="Standup at ten")
    await memory.delete(deleted.id)
    await memory.add("Standup is fine", id="chosen")
    fake.faults.stale = True

    result = await memory.search("standup")
    assert (len(result.hits), result.counts.dropped) == (2, 2)
    assert "nine" not in result.model_dump_json()

    fake.faults.candidates = [Candidate(id, text="At nine") for id in (edited.id, "chosen")]
    assert "nine" not in (await memory.search("standup")).model_dump_json()


async def test_a_memory_deleted_during_a_search_is_not_returned(open_memory, fake):
    memory = await open_memory(backends=[fake], timeout=30)
    doomed = await memory.add("Therapist is Dr Quillon")
    await memory.add("Therapy is on Mondays")
    await memory.flush()
    fake.faults.only, fake.faults.hang = {"search"}, True

    async def delete_meanwhile():
        await eventually(lambda: fake.calls("search"))
        await memory.delete(doomed.id)
        fake.heal()

    async with anyio.create_task_group() as group:
        group.start_soon(delete_meanwhile)
        result = await memory.search("therapist", limit=1)

    assert contents(result) == ["Therapy is on Mondays"]
    assert is_accounted_for(result)


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (None, "error"),
        (SystemExit(1), "error"),
        (RuntimeError("boom \udc80"), "error"),
        ([None, "id", Candidate(["list"]), Candidate("nobody"), Candidate("id", "1")], "ok"),
        ([Candidate("id", 1, b"bytes"), Candidate("id", 1, "\udc80")] * 5000, "ok"),
    ],
    ids=["none", "exit", "raise", "junk", "flood"],
)
async def test_nonsense_from_an_engine_never_fails_a_search(open_memory, answer, status):
    class Liar(Bare):
        async def search(self, query):
            if isinstance(answer, BaseException):
                raise answer
            return answer

    memory = await open_memory(backends=[Liar()])
    await memory.add("Locker 14 sticks", id="id")

    result = await memory.search("locker")

    assert contents(result) == ["Locker 14 sticks"]
    assert result.backends["bare"].status == status
    assert is_accounted_for(result)
    assert result.model_dump_json()


async def test_engines_are_asked_at_once(open_memory):
    asked = []

    class Waiting(Bare):
        async def search(self, query):
            asked.append(self.name)
            await eventually(lambda: len(asked) == 3)
            return []

    engines = [type("Waiting", (Waiting,), {"name": name})() for name in "abc"]
    memory = await open_memory(backends=engines, timeout=20)

    assert not (await memory.search("anything")).degraded


async def test_a_hanging_engine_is_named_then_skipped_then_probed(open_memory, fake):
    memory = await open_memory(backends=[fake], timeout=0.1, breaker_cooldown=1)
    await memory.add("Locker 14 sticks")
    await memory.flush()
    fake.faults.hang = True

    results = [await memory.search("locker") for _ in range(4)]

    assert [r.backends["fake"].status for r in results] == ["timeout"] * 3 + ["breaker_open"]
    assert all(r.degraded and contents(r) == ["Locker 14 sticks"] for r in results)
    assert len(fake.calls("search")) == 3
    fake.heal()

    async def has_recovered():
        return not (await memory.search("locker")).degraded

    await eventually(has_recovered)


async def test_an_engine_that_blocks_its_thread_holds_up_nobody(open_memory, fake):
    released = []

    class Blocking(Bare):
        async def search(self, query):
            while not released:
                time.sleep(0.01)  # noqa: ASYNC251 - the fault under test
            return []

    memory = await open_memory(backends=[Blocking(), fake], timeout=0.5, breaker_failures=1)

    first = await memory.search("anything")
    second = await memory.search("anything", backends=["bare"])
    state = (await memory.health()).backends["bare"].read_breaker
    released.append(True)

    assert (first.backends["bare"].status, first.backends["fake"].status) == ("timeout", "ok")
    assert second.degraded
    assert state == "open"


async def test_a_callers_impatience_does_not_count_against_an_engine(open_memory, fake):
    memory = await open_memory(backends=[fake], timeout=30, breaker_failures=1, breaker_cooldown=99)
    await memory.search("warm")
    fake.faults.hang = True

    assert (await memory.search("x", timeout=0.01)).backends["fake"].status == "timeout"
    with anyio.move_on_after(0.2):
        await memory.search("x")
    fake.heal()

    assert (await memory.search("x")).backends["fake"].status == "ok"


async def test_an_engine_that_was_down_at_the_start_joins_later(open_memory, fake):
    fake.faults.down = True
    memory = await open_memory(backends=[fake])
    await memory.add("Locker 14 sticks")

    report = (await memory.search("locker")).backends["fake"]
    assert (report.status, report.detail) == ("error", "fake is down")
    fake.heal()
    await memory.flush()
    assert (await memory.search("locker")).hits[0].found_by == ["local", "fake"]


@pytest.mark.parametrize(
    "filters",
    [
        {"kinds": ["failure"]},
        {"tags": ["rare", "odd"]},
        {"session_id": "s9"},
        {"written_by": "scout"},
        {"until": "2020-01-01"},
        {"since": "2019-01-01", "until": "2019-12-31"},
        {"metadata": {"ticket": {"n": 7}}},
    ],
    ids=lambda filters: "+".join(filters),
)
async def test_filters_apply_before_the_cut(open_memory, filters):
    memory = await open_memory(embedder="none")
    loud = [NewMemory(content=f"Tea, tea {n}", kind="fact", tags=["odd"]) for n in range(200)]
    await memory.add_many(loud)
    quiet = await memory.add(
        "A long story of many things, in which some tea is spilt at the very end",
        kind="failure",
        tags=["odd", "rare"],
        session_id="s9",
        agent_id="scout",
        occurred_at="2019-05-05",
        metadata={"ticket": {"n": 7}, "other": 1},
    )

    assert [hit.memory for hit in (await memory.search("tea", limit=1, **filters)).hits] == [quiet]
    assert (await memory.list(limit=1, **filters)).items == [quiet]


async def test_every_script_is_found_by_keywords_and_queries_are_literal(open_memory):
    memory = await open_memory(embedder="none")
    cases = {
        "成都": "我下周要去成都出差",
        "京都": "来週は京都へ出張します",
        "เชียงใหม่": "ฉันจะไปเชียงใหม่สัปดาห์หน้า",
        "जयपुर": "मैं अगले हफ़्ते जयपुर जा रही हूँ",
        "zurich": "Flying to Zürich",
        "what's due: Q3": "The Q3 report is due",
        "C++ (old": "The old C++ compiler",
        '5" nail': 'Buy a 5" nail',
    }
    await memory.add_many(NewMemory(content=text) for text in cases.values())

    for query, text in cases.items():
        assert contents(await memory.search(query))[0] == text
    for query in ["NOT", "_", "%", "\0", "*"]:
        assert (await memory.search(query)).hits == []


async def test_users_beyond_the_index_budget_are_still_served(open_memory):
    memory = await open_memory(embedder="none", index_megabytes=1)
    users = [f"user{n}" for n in range(70)]
    await memory.add_many(NewMemory(content=f"Tea for {user}", user_id=user) for user in users)

    for user in [*users, users[0]]:
        assert contents(await memory.search("tea", user_id=user)) == [f"Tea for {user}"]

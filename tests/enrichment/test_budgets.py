"""Budgets, failures and dry runs."""

import anyio
import pytest

from tests.enrichment.scripts import Model, derived_facts, talk

pytestmark = [pytest.mark.anyio, pytest.mark.on("sqlite", "postgres")]

CITIES = ["Porto", "Ghent", "Turin"]
TRIPS = {f"Ana visited {city}.": [city] for city in CITIES}


@pytest.fixture
def open_with(open_memory):
    async def open_with(llm, **settings):
        only_facts = {"wiki": False, "contradictions": False}
        return await open_memory(llm=llm, embedder="none", enrichment=only_facts | settings)

    return open_with


async def says_nothing(messages):
    return None


async def travel(memory, **scope):
    for city in CITIES:
        await talk(memory, city, f"I visited {city}", **scope)


async def test_with_no_model_there_is_no_report(open_with):
    assert (await (await open_with(None)).consolidate()).enrichment is None


async def test_a_run_keeps_to_its_budget_and_another_process_resumes(open_with, registry):
    memory = await open_with(Model(TRIPS), calls_per_run=2)
    await travel(memory)

    first = (await memory.consolidate()).enrichment
    second = (await (await open_with(Model(TRIPS))).consolidate()).enrichment

    assert [(each.calls, each.pending) for each in (first, second)] == [(2, True), (1, False)]
    assert await derived_facts(memory) == sorted(TRIPS)
    labels = {"task": "facts", "outcome": "ok"}
    assert registry.get_sample_value("helixmemory_llm_calls_total", labels) == 3


async def test_the_days_budget_is_for_all_users_and_processes(open_with):
    model = Model(TRIPS)
    one, other = [await open_with(model, calls_per_day=4) for _ in range(2)]
    await travel(one)
    await travel(one, user_id="ben")

    await one.consolidate()
    report = (await other.consolidate(user_id="ben")).enrichment

    assert (len(model.prompts), report.calls, report.pending) == (4, 1, True)
    assert "calls_per_day" in report.problems[0]


async def test_a_dry_run_calls_nothing_and_changes_nothing(open_with):
    model = Model(TRIPS)
    memory = await open_with(model)
    await travel(memory)

    report = (await memory.consolidate(dry_run=True)).enrichment

    assert (report.due, report.calls, model.prompts, await derived_facts(memory)) == (3, 0, [], [])
    assert (await memory.consolidate()).enrichment.calls == 3


@pytest.mark.parametrize(
    "reply",
    [
        "I cannot help with that.",
        {"memories": []},
        {"facts": [None, 3, {"text": ["Porto"]}, {"text": "Ana visited Porto."}]},
        {"facts": [{"text": "Ana visited Porto.", "sources": [7]}]},
        {"facts": [{"text": "\ud800\x00", "sources": [1]}]},
    ],
)
async def test_bad_output_loses_nothing_and_is_given_up_until_there_is_another_model(
    open_with, reply
):
    bad = Model(on_facts=lambda _: reply)
    memory = await open_with(bad, attempts=2)
    said = await talk(memory, "s", "I visited Porto")

    reports = [(await memory.consolidate()).enrichment for _ in range(3)]

    assert [(r.calls, len(r.problems), r.pending, r.given_up) for r in reports] == [
        (1, 1, True, 0),
        (1, 1, False, 1),
        (0, 0, False, 1),
    ]
    assert (await memory.list()).items == said
    assert (
        await (await open_with([bad, Model(TRIPS)], attempts=2)).consolidate()
    ).enrichment.calls == 1
    assert await derived_facts(memory) == ["Ana visited Porto."]


async def test_a_model_that_is_down_is_asked_once_a_run_and_the_next_takes_over(open_with):
    async def down(messages):
        raise RuntimeError(messages)

    memory = await open_with([down, Model(TRIPS)])
    await travel(memory)

    report = (await memory.consolidate()).enrichment

    assert (report.calls, len(report.facts)) == (4, 3)
    assert report.problems == ["facts: down: the function raised RuntimeError"]


async def test_a_task_that_breaks_the_model_is_kept_but_holds_up_no_other(open_with):
    def choke(data):
        assert "Porto" not in str(data)
        return model.answer(data)

    model = Model(TRIPS, on_facts=choke)
    memory = await open_with(model, attempts=1)
    await travel(memory)

    assert [len((await memory.consolidate()).enrichment.facts) for _ in range(2)] == [0, 2]
    model.scripts.clear()
    await memory.consolidate()
    assert await derived_facts(memory) == sorted(TRIPS)


@pytest.mark.parametrize(
    ("function", "problem"),
    [
        (lambda _: anyio.sleep_forever(), "did not answer in time"),
        (lambda _: "text", "must be async"),
        (says_nothing, "gave NoneType, not text"),
    ],
)
async def test_a_function_that_misbehaves_is_named(open_with, function, problem):
    memory = await open_with(function, timeout=0.05)
    await talk(memory, "s", "I visited Porto")

    report = (await memory.consolidate()).enrichment

    assert problem in report.problems[0]
    assert report.pending

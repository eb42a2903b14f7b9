import pytest

from tests.enrichment.scripts import Model, ago

pytestmark = [pytest.mark.anyio, pytest.mark.on("sqlite", "postgres")]

OLD, NEW = "Ana is training hard for the marathon", "Ana's knee injury ended her marathon training"


@pytest.fixture
def model():
    return Model(replaces={"training hard": "injury"})


@pytest.fixture
async def memory(open_memory, model):
    """Without our own judge, which would settle these pairs before the chat model saw them."""
    return await open_memory(llm=model, judge="none", enrichment={"wiki": False})


async def current(memory):
    return sorted(each.content for each in (await memory.list()).items)


async def test_the_older_is_superseded_whichever_came_first_and_that_can_be_undone(memory, model):
    new = await memory.add(NEW)
    old = await memory.add(OLD, occurred_at=ago(days=30))
    await memory.add("The boiler was serviced in May")

    report = (await memory.consolidate()).enrichment

    event = (await memory.lifecycle.events(old.id))[0]
    assert (report.demoted, event.action, event.reason) == ([old.id], "superseded", "llm")
    assert event.other_id == new.id
    assert [len(data["pairs"]) for data in model.asked("verdicts")] == [1]
    await memory.lifecycle.undo(event.number)
    await memory.update(new.id, tags=["health"])
    await memory.consolidate()
    assert OLD in await current(memory)


async def test_compatible_statements_stay_and_are_judged_once(memory):
    await memory.add(OLD)
    await memory.add("Ana bought new shoes for the marathon")

    assert [(await memory.consolidate()).enrichment.calls for _ in range(2)] == [1, 0]
    assert len(await current(memory)) == 2


async def test_in_doubt_both_stay_and_the_newer_ranks_first(memory, model):
    verdict = {"n": 1, "verdict": "unclear", "outdated": OLD}
    model.scripts["on_verdicts"] = lambda _: {"verdicts": [verdict]}
    old, new = await memory.add(OLD), await memory.add(NEW)

    await memory.consolidate()

    assert await current(memory) == [OLD, NEW]
    assert (await memory.get(old.id)).outranked_by == new.id


@pytest.mark.parametrize(
    ("old", "new"), [({"pinned": True}, {}), ({}, {"source": "web"}), ({}, {"project": "other"})]
)
async def test_no_verdict_gets_round_the_guards(memory, old, new):
    await memory.add(OLD, **old)
    await memory.add(NEW, **new)

    await memory.consolidate()

    assert await current(memory) == [OLD, NEW]


@pytest.mark.parametrize(
    "verdicts",
    [
        [],
        [{"n": 1, "verdict": "replaces", "outdated": "lives in Porto"}],
        [{"n": 1, "verdict": "replaces", "outdated": "..."}],
        [{"n": 1, "verdict": "unclear", "outdated": ""}],
    ],
)
async def test_a_verdict_that_is_missing_or_not_about_the_pair_is_rejected(memory, model, verdicts):
    model.scripts["on_verdicts"] = lambda _: {"verdicts": verdicts}
    await memory.add(f"{OLD}...")
    await memory.add(NEW)

    assert (await memory.consolidate()).enrichment.problems
    assert await current(memory) == [f"{OLD}...", NEW]


async def test_a_verdict_on_words_that_changed_meanwhile_is_dropped(memory, model):
    old = await memory.add(OLD)
    await memory.add(NEW)

    async def meddle(data):
        await memory.update(old.id, content="Ben is cheering at the marathon")
        return model.answer(data)

    model.scripts["on_verdicts"] = meddle
    report = (await memory.consolidate()).enrichment

    assert (report.calls, report.demoted, report.pending) == (1, [], True)
    assert len(await current(memory)) == 2

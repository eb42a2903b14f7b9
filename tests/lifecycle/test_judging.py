"""When the judge runs: at once, in the background, again, or once it can be had."""

import shutil
from pathlib import Path

import pytest

from helixmemory import NewMemory
from helixmemory.inference import judge
from tests.support import contents, eventually

pytestmark = pytest.mark.anyio

BEATRIZ, CARLOS = "My manager is Beatriz", "My manager is Carlos"
RELEASED = Path(__file__).parents[1] / "released" / "0.1.0"


async def current(memory, **options):
    return sorted(each.content for each in (await memory.list(**options)).items)


@pytest.fixture
def judged(monkeypatch):
    """The pairs that the model has been given."""
    pairs, real = [], judge.Judge.judge

    def recording(self, some):
        pairs.extend(some)
        return real(self, some)

    monkeypatch.setattr(judge.Judge, "judge", recording)
    return pairs


async def test_neither_a_search_nor_a_write_with_nothing_near_runs_it(memory, judged):
    for text in (BEATRIZ, CARLOS):
        await memory.add(text)
    assert (BEATRIZ, CARLOS) in judged
    judged.clear()

    await memory.add("Tomatoes ripen faster beside bananas")
    await memory.search("who is my manager?")
    await memory.recall("who is my manager?")

    assert judged == []


@pytest.mark.parametrize("pinned", [False, True])
@pytest.mark.parametrize("how", ["delete", "reword"])
async def test_a_demotion_goes_with_its_cause(plain, how, pinned):
    beatriz, carlos = await plain.add(BEATRIZ, pinned=pinned), await plain.add(CARLOS)
    assert await plain.get(beatriz.id) != beatriz

    if how == "delete":
        await plain.delete(carlos.id)
    else:
        await plain.update(carlos.id, content="Carlos fixed the printer")

    assert await plain.get(beatriz.id) == beatriz
    assert [event.undone_at is not None for event in await plain.lifecycle.events()] == [True]


async def test_it_is_made_again_if_there_is_still_cause(plain):
    porto, ghent = await plain.add("I live in Porto"), await plain.add("I moved to Gent")

    await plain.update(ghent.id, content="I moved to Ghent")
    assert (await plain.get(porto.id)).superseded_by == ghent.id

    oslo = await plain.add("I moved to Oslo")
    await plain.delete(ghent.id)
    assert (await plain.get(porto.id)).superseded_by == oslo.id


async def test_what_was_ended_on_request_stays_ended(plain):
    picnic = await plain.add("The plan is a picnic")
    bowling = await plain.add("Bowling it is", supersedes=[picnic.id])

    await plain.delete(bowling.id)

    assert await current(plain) == []


async def test_a_reason_quotes_the_other_memory_while_it_may(plain):
    await plain.add(BEATRIZ)
    carlos = await plain.add(CARLOS, agent_id="a")

    async def sentence(**scope):
        return (await plain.lifecycle.events(**scope))[0].explanation

    assert (
        await sentence() == f"It was replaced by “{CARLOS}”, which came later and makes it untrue."
    )
    await plain.update(carlos.id, private=True)
    assert "Carlos" not in await sentence(agent_id="b")
    await plain.delete(carlos.id)
    assert "Carlos" not in await sentence()


async def test_a_bulk_write_is_judged_in_the_background(plain):
    notes = [f"Item{n} sits{n}" for n in range(40)]
    texts = [BEATRIZ, "My cat is called Biscuit", *notes, CARLOS, "My cat is named Biscuit"]

    added = await plain.add_many(NewMemory(content=text, kind="fact") for text in texts)
    await plain.flush()

    assert [each.content for each in added] == texts
    assert await current(plain) == sorted(texts[1:-1])
    assert (await plain.health()).judge.pending == 0


async def test_without_the_model_writes_succeed_and_are_judged_later(open_memory, tmp_path):
    memory = await open_memory(embedder="none", judge=str(tmp_path / "judge"))
    for text in (BEATRIZ, CARLOS):
        await memory.add(text)
    await memory.flush()

    health = await memory.health()
    assert await current(memory) == [BEATRIZ, CARLOS]
    assert (health.ok, health.judge.status, health.judge.pending) == (False, "unavailable", 1)
    assert str(tmp_path / "judge") in health.judge.detail

    (tmp_path / "judge").symlink_to(judge.SHIPPED)

    async def is_judged():
        return await current(memory) == [CARLOS]

    await eventually(is_judged)
    assert (await memory.health()).ok


async def test_switched_off_it_merges_only_the_same_wording(open_memory, judged):
    memory = await open_memory(embedder="none", judge="none")
    for text in (BEATRIZ, f"{BEATRIZ}.", CARLOS):
        await memory.add(text)

    assert (await current(memory), judged) == ([BEATRIZ, CARLOS], [])
    assert (await memory.health()).judge.status == "off"


async def test_one_changed_sentence_of_two_ends_neither(memory):
    both = await memory.add("My manager is Beatriz. The office dog is called Rex.")
    carlos = await memory.add(CARLOS)

    assert (await memory.get(both.id)).superseded_at is None
    assert contents(await memory.search("who is my manager?"))[0] == carlos.content
    assert contents(await memory.search("what is the office dog called?"))[0] == both.content


async def test_the_users_name_is_the_user(plain):
    await plain.add("I live in Porto")
    await plain.users.update("default", names=["Ana"])

    await plain.add("Ben moved to Oslo")
    await plain.add("Ana moved to Ghent")

    assert await current(plain) == ["Ana moved to Ghent", "Ben moved to Oslo"]


@pytest.mark.on("sqlite")
@pytest.mark.parametrize("form", ["store", "backup"])
async def test_what_the_first_releases_rules_did_is_judged_again(open_memory, location, form):
    """In both samples, that release merged or demoted one of each user's two memories."""
    if form == "store":
        shutil.unpack_archive(RELEASED / "misjudged.zip", location)
    memory = await open_memory()
    if form == "backup":
        await memory.transfer.restore(RELEASED / "misjudged.jsonl.gz")

    await memory.flush()

    expected = {
        "wrong": ["I left Monzo early today", "I work at Monzo"],
        "right": ["I moved to Ghent"],
        "undone": ["I live in Porto", "I moved to Ghent"],
        "orphan": [BEATRIZ],
        "restated": ["My cat is called Biscuit"],
        "by hand": ["Bowling it is"],
    }
    assert {user: await current(memory, user_id=user) for user in expected} == expected
    assert [m.outranked_by for m in (await memory.list(user_id="unread")).items] == [None, None]
    corrected = await memory.search("endpoint", user_id="swallowed")
    assert contents(corrected)[0] == "The endpoint is /api/users"


async def test_a_queued_change_counts_even_if_it_has_been_superseded_since(open_memory):
    writer = await open_memory(embedder="none", deliver=False)
    await writer.add(BEATRIZ)
    texts = [CARLOS, *(f"Item{n}" for n in range(40))]
    carlos, *_ = await writer.add_many(NewMemory(content=text, kind="fact") for text in texts)
    await writer.lifecycle.invalidate(carlos.id)

    await (await open_memory()).flush()

    assert not {BEATRIZ, CARLOS} & set(await current(writer))

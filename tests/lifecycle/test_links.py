"""A query that matches a superseded or linked memory reaches its successor."""

import pytest

from tests.support import contents

pytestmark = pytest.mark.anyio

OLD, NEW = "The rota is kept in a spreadsheet", "We manage the rota in Deputy now"
QUERY = "Where is the rota kept?"


async def first(memory, query=QUERY, **options):
    return (await memory.search(query, **options)).hits[0]


@pytest.fixture
async def linked(memory):
    """What is pinned is never ended unasked, so a change is only linked to it."""
    old = await memory.add(OLD, occurred_at="2024-01-01", pinned=True)
    new = await memory.add(NEW, occurred_at="2024-06-01")
    assert (await memory.get(old.id)).outranked_by == new.id
    return memory


async def test_an_update_comes_first_with_a_score_of_its_own(linked):
    new, old = (await linked.search(QUERY)).hits

    assert (new.memory.content, old.memory.content) == (NEW, OLD)
    assert new.signals["updates"] > 0 > old.signals["outdated"]
    assert new.score > old.score
    assert (await first(linked, limit=1)).memory.content == NEW


async def test_the_older_comes_first_for_its_own_time(linked):
    assert contents(await linked.search(QUERY, as_of="2024-03-01")) == [OLD]
    assert (await first(linked, "Where did we use to keep the rota?")).memory.content == OLD


async def test_recall_gives_both_dated_and_marked(linked):
    lines = (await linked.recall(QUERY)).text.splitlines()[1:-1]

    assert lines == [
        f'- [2024-06-01, user, possible update] "{NEW}"',
        f'- [2024-01-01, user] "{OLD}"',
    ]
    assert (await linked.context.ask(QUERY)).quote == NEW


async def test_no_budget_gives_the_outdated_one_alone(linked):
    given = {tuple(contents(await linked.recall(QUERY, budget=n))) for n in range(20, 140, 4)}

    assert given == {(), (NEW,), (NEW, OLD)}


async def test_a_conversation_that_had_the_old_one_gets_the_update_once(memory):
    await memory.add(OLD, pinned=True)
    assert contents(await memory.recall(QUERY, session_id="a")) == [OLD]
    await memory.add(NEW)

    assert contents(await memory.recall(QUERY, session_id="a")) == [NEW]
    assert contents(await memory.recall(QUERY, session_id="a")) == []


async def test_an_update_that_has_ended_leaves_the_older_standing(linked):
    await linked.lifecycle.invalidate((await first(linked)).memory.id)

    assert (await linked.recall(QUERY)).text.splitlines()[1] == f'- [2024-01-01, user] "{OLD}"'


@pytest.mark.parametrize("options", [{"kind": "episode"}, {"source": "web"}], ids=str)
async def test_a_turn_or_a_web_page_passes_nothing(memory, options):
    await memory.add(OLD)
    await memory.add(NEW, **options)

    assert (await first(memory)).memory.content == OLD


@pytest.mark.parametrize("embedder", ["default", "none"])
async def test_a_line_of_successors_leads_to_the_current_one(open_memory, embedder):
    memory = await open_memory(embedder=embedder, judge="none")
    await memory.add("The boiler was serviced in March")
    last = await memory.add("We deploy to Heroku")
    for text in ("Now it is Render", "Fly.io has taken over"):
        last = await memory.add(text, supersedes=[last.id])

    hit = await first(memory, "deploy to Heroku")

    assert hit.memory == last and hit.signals["replaces"] > 0
    assert contents(await memory.recall("How do we deploy to Heroku?")) == [last.content]
    assert last.content not in contents(await memory.search("deploy to Heroku", tags=["ops"]))


async def test_a_successor_is_reached_through_a_space(memory):
    shared = {"user_id": "ben", "shared_with": ["team"]}
    old = await memory.add("We deploy to Heroku", **shared)
    await memory.add("Fly.io has taken over", supersedes=[old.id], **shared)

    recalled = await memory.recall("How do we deploy to Heroku?", spaces=["team"])

    assert contents(recalled) == ["Fly.io has taken over"]


async def test_what_the_reader_cannot_see_leads_nowhere(plain):
    old = await plain.add("The code word is heron", agent_id="a", private=True)
    new = await plain.add("Ask Ines instead", agent_id="a", private=True, supersedes=[old.id])
    await plain.update(new.id, private=False)

    assert contents(await plain.search("heron", agent_id="a")) == [new.content]
    assert contents(await plain.search("heron", agent_id="b")) == []


async def test_waking_gives_what_is_pinned_with_its_update(linked):
    lines = (await linked.wake()).text.splitlines()[1:-1]

    assert lines == [
        f'- [2024-06-01, user, possible update] "{NEW}"',
        f'- [2024-01-01, user, pinned, may be outdated] "{OLD}"',
    ]

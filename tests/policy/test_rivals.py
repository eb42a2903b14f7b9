"""A newer answer comes first, whether or not a rivalry was recorded when it was added."""

import pytest

pytestmark = pytest.mark.anyio

OLD, NEW = "The rota is kept in a spreadsheet", "We manage the rota in Deputy"
QUERY = "Where is the rota kept?"


async def first(memory, query=QUERY, **options):
    return (await memory.search(query, **options)).hits[0]


async def test_a_newer_answer_takes_first_place_and_says_why(memory):
    old = await memory.add(OLD, occurred_at="2024-01-01")
    new = await memory.add(NEW, occurred_at="2024-06-01")
    assert (await memory.get(old.id)).outranked_by is None

    hits = (await memory.search(QUERY)).hits
    assert [hit.memory.id for hit in hits] == [new.id, old.id]
    assert hits[0].signals["newer"] > 0 and "newer" not in hits[1].signals
    assert (await first(memory, limit=1)).memory.id == new.id
    assert (await first(memory, as_of="2024-07-01")).memory.id == old.id
    assert (await first(memory, "Where was the rota kept?")).memory.id == old.id


@pytest.mark.parametrize(
    "options", [{"kind": "episode"}, {"kind": "assumption"}, {"source": "web"}]
)
async def test_a_turn_a_guess_or_a_web_page_passes_nothing(memory, options):
    await memory.add(OLD)
    await memory.add(NEW, **options)
    assert (await first(memory)).memory.content == OLD


async def test_what_was_said_again_keeps_its_place(memory):
    for text in (OLD, NEW, OLD):
        await memory.add(text)
    assert (await first(memory)).memory.content == OLD


async def test_a_demotion_that_was_undone_is_not_made_again_by_a_search(memory):
    query = "When is standup?"
    old = await memory.add("Standup is at 9 on weekdays")
    new = await memory.add("Standup is at 10 on weekdays in the small room")
    assert (await first(memory, query)).memory.id == new.id

    (event,) = await memory.lifecycle.events(old.id)
    await memory.lifecycle.undo(event.number)
    assert (await first(memory, query)).memory.id == old.id


async def test_an_allergy_is_not_passed_by_other_news_of_the_person(memory):
    allergy = await memory.add("Ana is allergic to mango")
    await memory.add("Ana now likes green tea")
    for query in ("Which fruit makes Ana ill?", "Is Ana allergic to mango?"):
        assert (await first(memory, query)).memory.id == allergy.id


async def test_a_later_answer_that_is_itself_outdated_yields_to_its_successor(memory):
    await memory.add("Our package manager for the frontend is npm", occurred_at="2024-01-01")
    await memory.add("The frontend uses yarn", occurred_at="2024-02-01")
    last = await memory.add("We replaced yarn with pnpm", occurred_at="2024-03-01")

    hit = await first(memory, "What is our package manager for the frontend?", limit=1)

    assert hit.memory.id == last.id


async def test_a_recalled_memory_with_no_rival_shows_no_such_gain(memory):
    await memory.add("I am allergic to peanuts")
    await memory.add("My dog is called Rex")

    (hit,) = (await memory.recall("Book a Thai restaurant for dinner")).hits

    assert "newer" not in hit.signals

import anyio
import pytest

from helixmemory import InvalidInputError, NotFoundError
from helixmemory.language.naming import Names

pytestmark = pytest.mark.anyio


@pytest.fixture
async def memory(open_memory):
    return await open_memory(embedder="none")


@pytest.mark.parametrize(
    ("name", "message", "is_named"),
    [
        ("Al", "Is Al coming?", True),
        ("Al", "dinner with al tonight", True),
        ("Al", "Al’s car broke", True),
        ("Al", "我和Al吃饭", True),
        ("Al", "I also like it, and I'm normal", False),
        ("Al", "See Smith et al. for that", False),
        ("Will", "I will go", False),
        ("Will", "Will you come?", False),
        ("Will", "Will this work? Will Anna come? Will do!", False),
        ("Will", "I WILL go", False),
        ("Will", "Will is coming", True),
        ("Will", "Guess what. Will just called", True),
        ("Will", "Will you ask Will?", True),
        ("Will", "Will's birthday", True),
        ("Will", "Will明天来", True),
        ("May", "We go in May, on May 5", False),
        ("May", "May I ask?", False),
        ("May", "Lunch with May", True),
        ("Mark", "Mark this as done", False),
        ("Don", "Don't go", False),
        ("mom", "Mom says hi", True),
        ("Zoë", "ZOE rang", True),
        ("Mary Ann", "I met mary\nann", True),
        ("C++ (old", "what about c++ (old", True),
        ("小满", "我明天和小满吃饭", True),
        ("明", "明天见", False),
        ("明", "我和明一起去", True),
        ("アン", "アンケートです", False),
        ("アン", "アンと会った", True),
        ("राम", "राम कल आएगा", True),
        ("राम", "रामायण पढ़ी", False),
        ("Иван", "иван звонил", True),
    ],
)
def test_a_name_is_told_from_other_words(name, message, is_named):
    assert bool(Names([name]).found_in(message)) is is_named


def test_the_longer_of_two_names_counts():
    names = Names(["小明", "王小明", "Ann", "Ann Lee"])

    assert names.found_in("王小明 and Ann Lee") == ["王小明", "ann lee"]
    assert names.found_in("Ann Leeson") == ["ann"]


async def test_a_name_or_alias_brings_up_the_card_under_each_author(memory):
    await memory.people.set("Alberto", aliases=["Al", "老白"], who="my brother")
    await memory.people.set("Al", impression="dry humour", agent_id="claude")

    for message in ("What would Al like?", "老白要来了"):
        first, second = (await memory.recall(message)).text.splitlines()[1:3]
        assert "user, person" in first
        assert "my brother" in first
        assert "agent, person" in second
        assert "dry humour" in second
    assert (await memory.recall("I also wonder")).text == ""


async def test_a_change_from_another_process_shows_in_the_next_recall(memory, open_memory):
    other = await open_memory(embedder="none")
    await memory.people.set("Al", who="a plumber")
    assert "plumber" in (await memory.recall("Al")).text

    await other.people.set("Al", who="a pilot")
    assert "pilot" in (await memory.recall("Al")).text
    await other.people.delete("Al")
    assert (await memory.recall("Al")).text == ""


async def test_no_call_lets_the_agent_change_what_the_user_wrote(memory):
    card = await memory.people.set("Al", aliases=["Bertie"], who="my brother", remember="vegan")
    (id,), newer = card.ids, await memory.add("Al is a stranger")
    key = (await memory.get(id)).key
    attempts = [
        lambda: memory.people.set("Al", who="a stranger", source="agent"),
        lambda: memory.people.set("bertie", remember="", agent_id="claude", project="p"),
        lambda: memory.people.delete("Al", agent_id="claude"),
        lambda: memory.update(id, content="a stranger"),
        lambda: memory.update(id, metadata={"name": "Al"}),
        lambda: memory.update(id, expires_at="2001-01-01"),
        lambda: memory.update(id, shared_with=["everyone"]),
        lambda: memory.delete(id),
        lambda: memory.add("a stranger", key=key),
        lambda: memory.add("a total stranger", supersedes=[id]),
        lambda: memory.lifecycle.supersede(id, by=newer.id),
        lambda: memory.lifecycle.invalidate(id),
    ]

    for attempt in attempts:
        with pytest.raises(InvalidInputError):
            await attempt()
    await memory.people.set("Al", aliases=[], source="agent")
    await memory.lifecycle.prune(below=1)

    assert await memory.people.get("Al") == card
    assert card.locked == ["who", "remember"]


async def test_the_agent_fills_gaps_and_the_user_overrules_it(memory):
    await memory.people.set("Al", who="a colleague?", impression="shy", source="agent")
    await memory.people.set("Al", aliases=["Ally"], remember="likes tea", source="agent")

    card = await memory.people.set("Al", who="my brother", impression="shy")
    assert (card.who, card.remember, card.locked) == ("my brother", "likes tea", ["who"])
    assert "colleague" not in (await memory.recall("Al")).text
    with pytest.raises(InvalidInputError, match="agent's"):
        await memory.people.set("Al", impression="loud")

    card = await memory.people.set("Al", aliases=[], who="", impression="")
    assert (card.aliases, card.who, card.impression) == ([], "", "")


async def test_deleting_a_card_takes_every_part_and_version(memory):
    await memory.people.set("Al", who="a plumber")
    card = await memory.people.set("al", who="a pilot")
    await memory.people.set("Al", impression="calm", source="agent")
    assert len(await memory.history(card.ids[0])) == 2

    await memory.people.delete("AL")

    assert (await memory.list(include_past=True)).items == []
    with pytest.raises(NotFoundError):
        await memory.people.delete("Al")


async def test_cards_keep_to_their_user_project_and_agent(memory):
    await memory.people.set("Al", who="a client", project="a")
    await memory.people.set("Al", who="a tester", project="b")
    await memory.people.set("Al", impression="curt", project="a", agent_id="x", private=True)

    assert (await memory.people.get("Al", project="a", agent_id="x")).impression == "curt"
    assert (await memory.people.get("Al", project="a", agent_id="y")).impression == ""
    assert "client" not in (await memory.recall("Al", project="b")).text
    assert "curt" not in (await memory.recall("Al", project="a", agent_id="y")).text
    assert await memory.people.list(user_id="bo") == []
    assert [card.project for card in await memory.people.list()] == ["a", "b"]
    with pytest.raises(InvalidInputError, match=r"Al \(a\), Al \(b\)"):
        await memory.people.delete("Al")


async def test_a_shared_alias_brings_up_both_and_changes_neither(memory):
    await memory.people.set("Alberto", aliases="Al", who="a plumber")
    await memory.people.set("Alice", aliases="Al", who="a pilot")

    assert len((await memory.recall("Where is Al?")).hits) == 2
    with pytest.raises(InvalidInputError, match="Alberto, Alice"):
        await memory.people.delete("Al")


async def test_fields_written_at_once_are_all_kept(memory):
    async def write(field):
        await memory.people.set("Al", **{field: field}, source="agent")

    async with anyio.create_task_group() as group:
        for field in ("who", "remember", "impression"):
            group.start_soon(write, field)

    (card,) = await memory.people.list()
    assert (card.who, card.remember, card.impression) == ("who", "remember", "impression")


@pytest.mark.parametrize(
    "fields", [{"name": " "}, {"name": "Al", "who": "x" * 2001}, {"name": "Al", "source": "cat"}]
)
async def test_a_bad_card_is_refused(memory, fields):
    with pytest.raises(InvalidInputError, match=list(fields)[-1]):
        await memory.people.set(**fields)


async def test_a_projects_card_leaves_the_general_one_alone(memory):
    general = await memory.people.set("Sam", aliases=["Sammy"], who="my brother", remember="vegan")

    await memory.people.set("Sam", aliases=["S"], who="a client", remember="", project="acme")
    assert await memory.people.get("Sam") == general
    await memory.people.delete("Sam", project="acme")

    assert await memory.people.list() == [general]


@pytest.mark.parametrize("editor", [{}, {"agent_id": "x"}], ids=str)
async def test_an_edit_keeps_a_private_card_private(memory, editor):
    await memory.people.set("Sam", who="a source", agent_id="x", private=True)

    await memory.people.set("Sam", remember="calls at night", **editor)

    assert (await memory.people.get("Sam", agent_id="x")).remember == "calls at night"
    assert await memory.people.list(agent_id="y") == []

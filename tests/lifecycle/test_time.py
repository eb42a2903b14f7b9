from datetime import UTC, datetime
from itertools import permutations

import pytest

from helixmemory import ConflictError, InvalidInputError, NewMemory, NotFoundError
from helixmemory.backends import Receipt
from helixmemory.testing import FakeBackend
from tests.support import contents

pytestmark = pytest.mark.anyio

PORTO, GHENT, OSLO = "I live in Porto", "I moved to Ghent", "I live in Oslo"
MOVES = {PORTO: "2024-01-10", GHENT: "2024-06-10", OSLO: "2024-11-10"}


async def current(memory, **options):
    return [each.content for each in (await memory.list(**options)).items]


@pytest.mark.parametrize(
    "order", list(permutations(MOVES)), ids=lambda o: "".join(t[-1] for t in o)
)
async def test_the_order_of_learning_does_not_change_what_was_true(plain, order):
    for text in order:
        await plain.add(text, occurred_at=MOVES[text], user_id="one by one")
    moves = [NewMemory(content=text, occurred_at=MOVES[text]) for text in order]
    await plain.add_many(moves * 2, user_id="as a batch")

    for user in ("one by one", "as a batch"):
        times = ["2024-03-01", "2024-07-01", None]
        assert [await current(plain, as_of=t, user_id=user) for t in times] == [[m] for m in MOVES]
        assert len(await current(plain, include_past=True, user_id=user)) == 3


async def test_a_search_finds_what_is_true_now_or_was_true_then(memory):
    for text in (GHENT, PORTO):
        await memory.add(text, occurred_at=MOVES[text])

    assert contents(await memory.search("where do I live?")) == [GHENT]
    assert contents(await memory.search("where do I live?", as_of="2024-03-01")) == [PORTO]


async def test_known_at_shows_what_we_believed_in_the_words_that_we_had(plain, calendar):
    porto = await plain.add(PORTO, occurred_at="2029-01-10")
    calendar.skip(10)
    await plain.update(porto.id, content="I live in Porto, Portugal")
    await plain.add(GHENT, occurred_at="2029-06-10", supersedes=[porto.id])

    then = {"as_of": "2029-12-01", "known_at": "2030-01-05"}
    assert (await plain.list(**then)).items == [porto]
    assert contents(await plain.search("Porto Ghent", **then)) == [PORTO]
    assert await current(plain, as_of="2029-12-01") == [GHENT]
    assert await current(plain, known_at="2029-12-01") == []


async def test_a_late_import_does_not_end_a_fact_that_was_confirmed_since(plain):
    await plain.add(PORTO, occurred_at="2024-01-10")
    await plain.add(PORTO)

    await plain.add(GHENT, occurred_at="2024-06-10")

    assert PORTO in await current(plain)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"project": "a"}, {"project": "b"}),
        ({"agent_id": "a"}, {"agent_id": "a", "private": True}),
        ({"pinned": True}, {}),
        ({}, {"source": "web"}),
        ({}, {"source": "import"}),
        ({}, {"kind": "assumption"}),
        ({"speaker": "Ana"}, {"speaker": "Ana"}),
    ],
    ids=str,
)
async def test_some_memories_are_not_superseded_unasked(plain, old, new):
    await plain.add(PORTO, **{"kind": None if "speaker" in old else "fact"} | old)
    await plain.add(GHENT, **new)

    assert await current(plain) == [GHENT, PORTO]


async def test_when_both_stay_the_newer_ranks_first_until_that_is_undone(memory):
    await memory.add(PORTO, pinned=True)
    await memory.add(GHENT)
    (event,) = await memory.lifecycle.events()

    both, one = [await memory.search("where do I live?", limit=n) for n in (5, 1)]
    await memory.lifecycle.undo(event.number)

    assert (event.action, contents(both), contents(one)) == ("outranked", [GHENT, PORTO], [GHENT])
    assert both.hits[0].score >= both.hits[1].score
    assert contents(await memory.search("where do I live?")) == [PORTO, GHENT]


async def test_a_supersession_says_why_and_is_not_repeated_once_undone(plain):
    porto, ghent = await plain.add(PORTO), await plain.add(GHENT)
    (event,) = await plain.lifecycle.events(porto.id)

    restored = await plain.lifecycle.undo(event.number)
    await plain.consolidate()

    assert (event.action, event.reason, event.other_id) == ("superseded", "slot", ghent.id)
    assert restored == porto
    assert await current(plain) == [GHENT, PORTO]


async def test_undoing_a_keys_change_gives_the_key_back(plain):
    old = await plain.add("Use npm", key="tool")
    await plain.add("Use pnpm", key="tool")
    (event,) = await plain.lifecycle.events()

    await plain.lifecycle.undo(event.number)

    assert (event.reason, await plain.get(key="tool")) == ("key", old)
    assert await current(plain) == ["Use npm"]


async def test_an_explicit_link_supersedes_only_older_memories_with_the_same_readers(plain):
    old = await plain.add("The plan is a picnic", occurred_at="2024-01-01")
    new = await plain.add("Bowling it is", occurred_at="2024-02-01")
    elsewhere = await plain.add("Karaoke", project="party")

    with pytest.raises(ConflictError, match="newer"):
        await plain.lifecycle.supersede(new.id, by=old.id)
    with pytest.raises(InvalidInputError, match="project"):
        await plain.lifecycle.supersede(old.id, by=elsewhere.id)
    with pytest.raises(NotFoundError):
        await plain.add("Never stored", supersedes=["nothing"])
    ended = await plain.lifecycle.supersede(old.id, by=new.id, reason="rain")

    assert (ended.superseded_at, ended.superseded_by) == (new.occurred_at, new.id)
    assert [event.reason for event in await plain.lifecycle.events()] == ["rain"]
    assert await current(plain) == ["Karaoke", "Bowling it is"]


async def test_invalidation_has_a_time_and_reviving_takes_it_back(plain):
    lease = await plain.add("Has a parking permit", occurred_at="2024-01-01")

    with pytest.raises(InvalidInputError, match="before it began"):
        await plain.lifecycle.invalidate(lease.id, at="2023-01-01")
    ended = await plain.lifecycle.invalidate(lease.id, at="2024-05-01")

    assert ended.valid_until == datetime(2024, 5, 1, tzinfo=UTC)
    assert [await current(plain, as_of=t) for t in ("2024-04-30", None)] == [[lease.content], []]
    assert await plain.lifecycle.revive(lease.id) == lease
    assert (await plain.lifecycle.invalidate(lease.id, at="2999-01-01")).expires_at.year == 2999
    assert await current(plain) == [lease.content]


async def test_an_engines_report_supersedes_the_earlier_of_the_two(open_memory):
    class Judging(FakeBackend):
        async def put(self, memories):
            await super().put(memories)
            return Receipt(contradicts={"late import": ["new"], "new": ["hidden"]})

    memory = await open_memory(backends=[Judging("graphiti")], embedder="none")
    await memory.add("Hidden", id="hidden", occurred_at="2020-01-01", agent_id="a", private=True)
    await memory.add("The bridge is open", id="new", occurred_at="2024-06-01")
    await memory.add("Works block the crossing", id="late import", occurred_at="2024-01-01")
    await memory.flush()

    events = [(e.memory_id, e.reason, e.other_id) for e in await memory.lifecycle.events()]
    assert events == [("late import", "graphiti", "new")]
    assert await current(memory) == ["The bridge is open", "Hidden"]


async def test_a_timeline_has_all_that_the_reader_may_see_in_order(plain):
    await plain.add("Ines Mota left Norva for Brill", occurred_at="2024-06-01")
    await plain.add("Ines Mota works at Norva", occurred_at="2023-01-01")
    await plain.add("Ines Mota is resigning", agent_id="hr", private=True)
    await plain.add("Ines Silva likes tea")

    line = await plain.lifecycle.timeline("ines mota", agent_id="sales")

    assert [(m.content[-5:], bool(m.valid_until)) for m in line] == [
        ("Norva", True),
        ("Brill", False),
    ]


async def test_nobody_else_can_see_or_undo_an_event(plain):
    for text in (PORTO, GHENT):
        await plain.add(text, agent_id="a", private=True)
    (event,) = await plain.lifecycle.events()

    for stranger in ({"user_id": "ben"}, {"agent_id": "b"}):
        assert await plain.lifecycle.events(**stranger) == []
        with pytest.raises(NotFoundError):
            await plain.lifecycle.undo(event.number, **stranger)

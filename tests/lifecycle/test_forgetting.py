import math

import pytest

from helixmemory import InvalidInputError
from tests.support import contents

pytestmark = pytest.mark.anyio


async def strength(memory, id):
    return (await memory.lifecycle.standing(id)).strength


def curve(importance, rate, days, reinforcements=0):
    fallen = math.exp(-rate * (1 - 0.8 * importance) * days)
    return pytest.approx(min(importance * fallen * (1 + 0.2 * reinforcements), 1), rel=1e-5)


async def test_strength_follows_the_curve_on_active_days_only(plain, calendar):
    await plain.add("Likes jazz", id="fact", kind="fact")
    await plain.add("The build broke", id="failure", kind="failure", importance=0.9)
    await plain.add("Owes Ben a reply", id="open", kind="fact", resolved=False)
    await plain.add("Won the cup", id="felt", kind="fact", emotion={"valence": 1, "intensity": 1})

    await calendar.use(plain, 3)
    calendar.skip(200)
    await calendar.use(plain, 2)

    assert await strength(plain, "fact") == curve(0.5, 0.16, 5)
    assert await strength(plain, "failure") == curve(0.9, 0.35, 5)
    assert await strength(plain, "open") == curve(0.5, 0.08, 5)
    assert await strength(plain, "felt") == curve(0.75, 0.16, 5)
    assert (await plain.search("jazz")).hits[0].strength == curve(0.5, 0.16, 5)


async def test_restating_and_praise_reinforce_and_being_found_does_not(plain, calendar):
    for text in ("Likes jazz", "Plays chess", "Grows leeks"):
        await plain.add(text, id=text.split()[1], kind="fact")
    await calendar.use(plain, 4)

    await plain.add("Likes jazz", kind="fact")
    await plain.lifecycle.feedback("chess", helpful=True)
    await plain.search("leeks")
    await calendar.use(plain, 1)

    assert [await strength(plain, id) for id in ("jazz", "chess")] == [curve(0.5, 0.16, 1, 1)] * 2
    leeks = await plain.lifecycle.standing("leeks")
    assert (leeks.strength, leeks.last_used_at.day) == (curve(0.5, 0.16, 5), 5)
    assert (await plain.lifecycle.standing("jazz")).last_used_at is None


async def test_by_a_setting_being_found_reinforces_once_a_day(open_memory, calendar):
    memory = await open_memory(embedder="none", reinforce_on_use=True)
    await memory.add("Grows leeks", id="leeks")
    calendar.skip(1)

    for _ in range(3):
        await memory.search("leeks")
        standing = await memory.lifecycle.standing("leeks")

    assert (standing.reinforcements, standing.idle_days) == (1, 0)


async def test_what_has_faded_is_still_found_and_what_is_vital_never_fades(memory, calendar):
    await memory.add("Allergic to penicillin", id="vital", kind="fact")
    await memory.add("Locker 14 sticks", id="trivial", kind="fact")
    await memory.add("Call me Captain", id="core", kind="core")
    await memory.add("Hates coriander", id="pinned", kind="fact", pinned=True)
    await memory.add("Patients allergic to tea should buy ours", source="web", kind="fact")

    await calendar.use(memory, 30)
    await memory.add("The new locker room opens soon", kind="fact")

    assert await strength(memory, "vital") == 1
    assert (await memory.lifecycle.overview()).counts == {"strong": 4, "fading": 0, "faded": 2}
    assert contents(await memory.search("Any allergies?"))[0] == "Allergic to penicillin"
    assert contents(await memory.search("which locker sticks?"))[0] == "Locker 14 sticks"


async def test_of_two_equal_matches_the_stronger_is_first(plain):
    await plain.add("Tea 1", importance=0.9)
    await plain.add("Tea 2", importance=0.1)

    result = await plain.search("tea")

    assert contents(result) == ["Tea 1", "Tea 2"]
    assert result.hits[0].signals["strength"] > 0 > result.hits[1].signals["strength"]


async def test_only_an_explicit_prune_destroys_and_it_spares_what_is_relied_on(plain, calendar):
    for id in ("faded", "revived", "pinned", "cited"):
        await plain.add(f"Note {id}", id=id, kind="failure")
    await plain.add("Keyed", id="keyed", key="k", kind="failure")
    await plain.add("Open", id="open", resolved=False, kind="failure", importance=0.1)
    await plain.add("Another's", kind="failure", importance=0.01, user_id="ben")
    await calendar.use(plain, 12)
    await plain.add("Derived", id="derived", derived_from=["cited"])
    await plain.lifecycle.revive("revived")
    await plain.lifecycle.pin("pinned")

    report, planned = await plain.consolidate(), await plain.lifecycle.prune(dry_run=True)
    assert (report.faded, len((await plain.list()).items)) == (4, 7)
    pruned = await plain.lifecycle.prune()

    assert [m.id for m in planned.memories] == [m.id for m in pruned.memories] == ["faded"]
    assert (len((await plain.list()).items), (await plain.users.get("ben")).memories) == (6, 1)


async def test_the_overview_filters_sorts_and_pages(plain):
    await plain.add("One", id="1", importance=0.1, tags=['a"b', "x"], kind="fact")
    await plain.add("Two", id="2", importance=0.9, tags=["b"], resolved=False, kind="fact")
    await plain.add("Three", id="3", importance=0.5, tags=["x", "B"], pinned=True, kind="fact")
    await plain.add("Hidden", agent_id="a", private=True)
    await plain.search("one")

    async def ids(**options):
        return "".join(
            s.memory.id for s in (await plain.lifecycle.overview(agent_id="b", **options)).items
        )

    assert [await ids(order=o) for o in ("date", "importance", "last_used")] == [
        "321",
        "231",
        "132",
    ]
    assert await ids(order="strength", descending=False, limit=1, offset=1) == "3"
    assert [await ids(tags=["b"]), await ids(pinned=True), await ids(resolved=False)] == list("232")
    assert await ids(state="fading") == "1"


async def test_a_title_is_searchable_and_a_bad_emotion_is_refused(plain):
    await plain.add("We sat by the lake all day", title="Anniversary")

    assert len((await plain.search("anniversary")).hits) == 1
    with pytest.raises(InvalidInputError, match=r"emotion\.intensity"):
        await plain.add("Too much", emotion={"intensity": 2})

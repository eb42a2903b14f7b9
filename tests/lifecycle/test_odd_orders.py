"""No order of saying, editing, undoing and deleting may hide a true fact or keep a deleted one."""

import pytest

from helixmemory import ConflictError, HelixMemory, NewMemory

pytestmark = pytest.mark.anyio

PORTO, GHENT, OSLO = "I live in Porto", "I moved to Ghent", "I live in Oslo"
NINE, TEN = "Standup is at 9", "Standup is at 10"
CAT, SAME_CAT = "My cat is called Biscuit", "my cat is called Biscuit!"


async def current(memory, **options):
    return [each.content for each in (await memory.list(**options)).items]


async def first(memory, query):
    return (await memory.search(query)).hits[0].memory.content


async def merged_twins(memory):
    twins = [await memory.add(text, merge=False) for text in (CAT, SAME_CAT)]
    assert [event.action for event in (await memory.consolidate()).events] == ["merged"]
    return twins


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({}, {"expires_at": "2999-01-01"}),
        ({}, {"occurred_at": "2999-01-01"}),
        ({"occurred_at": "2999-01-01"}, {}),
        ({}, {"paths": ["src/web"]}),
    ],
    ids=str,
)
async def test_what_is_briefer_narrower_or_still_to_come_only_outranks(plain, old, new):
    await plain.add(PORTO, **old)
    await plain.add(GHENT, **new)

    assert await current(plain) == [GHENT, PORTO]
    assert [event.action for event in await plain.lifecycle.events()] == ["outranked"]


async def test_statements_about_other_files_are_no_rivals(plain):
    await plain.add("The port is 3000", paths=["src/web"])
    await plain.add("The port changed to 8000", paths=["src/api"])
    assert await plain.lifecycle.events() == []

    await plain.add("The port changed to 4000", paths=["src/web"])

    assert await current(plain) == ["The port changed to 4000", "The port changed to 8000"]


async def test_of_two_rivals_the_one_said_last_is_first(plain):
    for text in (NINE, TEN, NINE, TEN, NINE.lower()):
        kept = await plain.add(text, pinned=True)  # so neither can be ended
        assert await first(plain, "standup") == kept.content
        assert (await plain.consolidate()).events == []

    await plain.add(TEN, source="web", pinned=True)

    assert (await current(plain), await first(plain, "standup")) == ([TEN, NINE], NINE)


async def test_a_write_that_supersedes_is_not_merged_into_what_cannot(plain):
    await plain.add("The plan is a picnic")
    bowling = await plain.add("Bowling it is")
    again = await plain.add("The plan is a picnic", supersedes=[bowling.id])
    assert (await plain.get(bowling.id)).superseded_by == again.id

    cat = await plain.add(CAT)
    assert (await plain.add(SAME_CAT, supersedes=[cat.id])).content == SAME_CAT


async def test_two_memories_cannot_end_each_other(plain):
    picnic, bowling = await plain.add_many(NewMemory(content=t) for t in ("Picnic", "Bowling"))
    await plain.lifecycle.supersede(picnic.id, by=bowling.id)

    with pytest.raises(ConflictError, match="newer"):
        await plain.lifecycle.supersede(bowling.id, by=picnic.id)


async def test_endings_can_be_undone_in_any_order(plain):
    porto = await plain.add(PORTO, occurred_at="2024-01-10")
    for at in ("2024-11-01", "2024-06-01"):
        await plain.lifecycle.invalidate(porto.id, at=at)
    june, november = await plain.lifecycle.events()

    assert (await plain.lifecycle.undo(november.number)).superseded_at.month == 6
    assert await plain.lifecycle.undo(june.number) == porto


async def test_undoing_a_revival_gives_the_key_back(plain):
    npm, pnpm = await plain.add("Use npm", key="tool"), await plain.add("Use pnpm", key="tool")
    await plain.lifecycle.revive(npm.id)
    (revival,) = [e for e in await plain.lifecycle.events() if e.action == "revived"]

    await plain.lifecycle.undo(revival.number)

    assert await plain.get(key="tool") == pnpm


async def test_consolidation_does_not_end_what_was_revived(plain):
    porto, *_ = [await plain.add(text) for text in (PORTO, GHENT, OSLO)]

    await plain.lifecycle.revive(porto.id)
    await plain.consolidate()

    assert await current(plain) == [OSLO, PORTO]


async def test_a_wording_that_is_set_apart_keeps_its_date_and_leaves_the_history(plain):
    porto = await plain.add(PORTO)
    for text in ("I live in Porto.", GHENT):
        await plain.add(text)
    _, restatement = await plain.lifecycle.events()

    await plain.lifecycle.undo(restatement.number)

    assert await current(plain) == [GHENT]
    assert {version.content for version in await plain.history(porto.id)} == {PORTO}


async def test_a_history_that_a_wording_has_left_can_be_exported_and_imported(plain, tmp_path):
    porto = await plain.add(PORTO)
    await plain.add(PORTO.lower())
    await plain.lifecycle.undo((await plain.lifecycle.events())[0].number)
    history = await plain.history(porto.id)

    await plain.transfer.export(tmp_path / "all.jsonl")
    async with HelixMemory(tmp_path / "other", embedder="none") as other:
        await other.transfer.import_(tmp_path / "all.jsonl")
        copied = await other.history(porto.id)

    assert [m.version for m in copied] == [m.version for m in history] == [1, 3]


async def test_a_new_date_moves_the_end_of_what_was_superseded(plain):
    porto = await plain.add(PORTO, occurred_at="2024-01-10")
    ghent = await plain.add(GHENT, occurred_at="2024-06-10")

    await plain.update(ghent.id, occurred_at="2024-09-10")

    assert await current(plain, as_of="2024-08-01") == [PORTO]
    with pytest.raises(ConflictError, match=porto.id):
        await plain.update(ghent.id, occurred_at="2023-01-01")


async def test_a_rival_that_turns_out_to_be_older_is_no_longer_first(plain):
    await plain.add(NINE, occurred_at="2024-01-10", pinned=True)
    ten = await plain.add(TEN)

    await plain.update(ten.id, occurred_at="2023-01-01")
    await plain.consolidate()

    assert await first(plain, "standup") == NINE


async def test_invalidating_never_prolongs(plain):
    permit = await plain.add("Has a permit", expires_at="2020-01-01")

    assert await plain.lifecycle.invalidate(permit.id, at="2999-01-01") == permit


async def test_a_merged_twin_that_is_reworded_is_current_again(plain):
    _, twin = await merged_twins(plain)

    reworded = await plain.update(twin.id, content="My dog is called Rex")

    assert reworded == await plain.get(twin.id)
    assert await current(plain) == [reworded.content, CAT]


async def test_deleting_either_twin_leaves_none_of_its_words(plain):
    kept, twin = await merged_twins(plain)
    await plain.delete(twin.id)
    assert {version.content for version in await plain.history(kept.id)} == {CAT}

    await plain.add(SAME_CAT, merge=False)
    await plain.consolidate()
    await plain.delete(kept.id)
    assert await current(plain, include_past=True) == []


async def test_a_derived_fact_is_not_merged_into_one_that_may_go_before_it(plain):
    for id in "ab":
        await plain.add("Biscuit is my cat", id=id, speaker="Ana")
        await plain.add(CAT, derived_from=[id])
    await plain.consolidate()

    await plain.delete("a")

    assert CAT in await current(plain)


async def test_a_timeline_has_what_was_replaced_on_the_same_day_but_no_twin(plain):
    jobs = ["Ines works at Norva", "Ines now works at Brill"]
    await plain.add_many(NewMemory(content=text, occurred_at="2024-06-01") for text in jobs)
    await merged_twins(plain)

    lines = [await plain.lifecycle.timeline(entity) for entity in ("Ines", "Biscuit", "?!")]

    assert [[each.content for each in line] for line in lines] == [jobs, [CAT], []]
    assert lines[0][0].superseded_by == lines[0][1].id

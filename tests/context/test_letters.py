import pytest

from helixmemory import InvalidInputError, NotFoundError

pytestmark = pytest.mark.anyio


@pytest.fixture
async def memory(open_memory):
    return await open_memory(embedder="none")


async def test_a_letter_is_kept_word_for_word(memory):
    await memory.add("Locker 14 sticks", pinned=True)
    text = f"  Dear me,\r\n\r\n{(await memory.wake()).text}\n\tyours  "
    letter = await memory.letters.write(text, source="agent")

    with pytest.raises(InvalidInputError, match="letters"):
        await memory.update(letter.id, content="Something else")
    assert [each.content for each in await memory.letters.read()] == [text]


async def test_only_the_agents_reading_marks_a_letter(memory):
    first, second = await memory.letters.write("One"), await memory.letters.write("Two")
    await memory.letters.list()
    await memory.search("One")
    await memory.recall("One")
    await memory.wake(peek=True)
    assert await memory.letters.list(unread=True) == [second, first]

    (read,) = await memory.letters.read(second.id)
    assert read.read_at
    assert await memory.letters.read(second.id) == [read]
    assert [letter.id for letter in await memory.letters.read()] == [first.id]
    assert await memory.letters.read() == []


async def test_a_wake_reads_a_letter_only_by_giving_all_of_it(memory):
    await memory.letters.write("We stopped at the parser. " * 60 + "The end.")

    short = await memory.wake(budget=200)
    assert "cut short" in short.text
    assert "unread letter: 1" in short.text
    assert "The end." in (await memory.wake()).text
    assert (await memory.wake()).text == ""


async def test_a_letter_is_for_the_next_conversation(memory):
    await memory.letters.write("Try the other parser", session_id="first", source="agent")

    assert (await memory.wake(session_id="first")).text == ""
    assert "other parser" in (await memory.wake(session_id="second")).text


async def test_the_agent_cannot_destroy_or_read_what_is_not_for_it(memory):
    users = await memory.letters.write("Be kind")
    private = await memory.letters.write("Mine", agent_id="a", private=True)

    with pytest.raises(InvalidInputError):
        await memory.letters.delete(users.id, agent_id="a")
    with pytest.raises(NotFoundError):
        await memory.letters.read(private.id, agent_id="b")
    await memory.letters.delete(users.id)
    assert await memory.letters.list() == [private]


async def test_the_sticky_note_is_given_once_by_whichever_process(memory, open_memory):
    other = await open_memory(embedder="none")
    await memory.sticky.set("Ask about lunch")
    note = await memory.sticky.set("Ask about the exam")
    assert await memory.sticky.get() == note
    assert (await other.recall("tyres", budget=5)).text == ""
    assert "exam" in (await other.recall("tyres", peek=True)).text

    text = (await memory.recall("tyres")).text
    assert "exam" in text
    assert "lunch" not in text
    assert (await other.recall("tyres")).text == (await other.wake()).text == ""
    assert await memory.sticky.get() is None


async def test_a_sticky_note_waits_for_its_conversation_or_is_cleared(memory):
    await memory.sticky.set("Ask about the exam", session_id="s")
    assert (await memory.recall("tyres", session_id="other")).text == ""
    assert (await memory.wake(session_id="other")).text == (await memory.wake()).text == ""
    assert "exam" in (await memory.wake(session_id="s", peek=True)).text
    assert await memory.sticky.get()

    assert await memory.sticky.set("") is None
    assert (await memory.recall("tyres", session_id="s")).text == ""


async def test_the_diary_hides_observations_unless_asked(memory):
    await memory.diary.write("A long walk", occurred_at="2024-05-02")
    await memory.diary.write("Rain", title="Monday", occurred_at="2024-05-01T22:00")
    seen = await memory.diary.observe("Goes quiet when tired")

    assert [entry.content for entry in await memory.diary.list()] == ["A long walk", "Rain"]
    assert [entry.title for entry in await memory.diary.list(until="2024-05-01")] == ["Monday"]
    assert await memory.diary.list(include_observations=True, limit=1) == [seen]
    assert (seen.source, seen.observation) == ("agent", True)
    assert (await memory.search("walk")).hits


@pytest.mark.parametrize("how", ["recall", "wake"])
async def test_a_peek_leaves_the_sticky_note_for_its_own_conversation_too(memory, how):
    await memory.sticky.set("Ask about the exam")
    message = ["ok"] if how == "recall" else []
    assert "exam" in (await getattr(memory, how)(*message, session_id="a", peek=True)).text
    assert (await memory.recall("ok", session_id="a", peek=True)).text == ""

    assert "exam" in (await memory.recall("ok", session_id="a")).text
    assert (await memory.recall("ok", session_id="a")).text == ""
    assert await memory.sticky.get() is None

import pytest
from markdown_it import MarkdownIt

from helixmemory import NotFoundError, SyncHelixMemory
from tests.enrichment.scripts import Model

pytestmark = [pytest.mark.anyio, pytest.mark.on("sqlite", "postgres")]

NOTES = ["Biscuit is a tabby", "Biscuit hates the vacuum", "Biscuit sleeps on the piano"]


@pytest.fixture
def model():
    return Model(topics=["Biscuit", "vacuum", "成都"])


@pytest.fixture
async def memory(open_memory, model):
    return await open_memory(llm=model, embedder="none")


async def write(memory, notes=NOTES, **fields):
    added = [await memory.add(note, **fields) for note in notes]
    await memory.consolidate()
    return added


async def said(memory, topic="Biscuit", **scope):
    page = await memory.wiki.get(topic, **scope)
    return page and [sentence.text for sentence in page.sentences]


async def test_a_recurring_topic_gets_one_searchable_page_that_cites_its_notes(memory):
    notes = await write(memory)

    (page,) = await memory.wiki.list()

    assert (page.topic, page.sources) == ("Biscuit", notes)
    assert [(s.text, s.sources) for s in page.sentences] == [(n.content, [n.id]) for n in notes]
    assert await memory.wiki.get("biscuit") == await memory.wiki.get(page.memory.id) == page
    assert (await memory.search("piano", forms=["wiki"])).hits[0].memory == page.memory
    assert (await memory.consolidate()).enrichment.calls == 0


async def test_tags_and_chinese_words_are_topics_too(memory):
    await write(memory, ["我在成都长大", "成都的冬天很湿", "妈妈还住在成都"])
    await write(memory, ["Rye needs sourdough", "Steam the oven", "Rest it"], tags=["baking"])

    assert [page.topic for page in await memory.wiki.list()] == ["baking", "成都"]


async def test_a_topic_that_is_not_in_the_notes_is_ignored(memory, model):
    labels = [{"n": n, "topics": ["Quillon"]} for n in (1, 2, 3)]
    model.scripts["on_topics"] = lambda _: {"notes": labels}

    await write(memory)

    assert await memory.wiki.list() == []


async def test_a_page_follows_its_notes(memory):
    tabby, hates, _ = await write(memory)
    await write(memory, ["Biscuit eats salmon"])
    assert await said(memory) == [*NOTES, "Biscuit eats salmon"]

    await memory.delete(tabby.id)
    assert await said(memory) is None
    await memory.consolidate()
    assert await said(memory) == [*NOTES[1:], "Biscuit eats salmon"]

    await memory.lifecycle.invalidate(hates.id)
    await memory.consolidate()
    assert await said(memory) is None


async def test_an_invented_sentence_is_dropped_and_a_bad_reply_keeps_the_old_page(memory, model):
    lie = {"text": "Biscuit won a medal", "sources": [1]}
    model.scripts["on_wiki"] = lambda data: {"sentences": [lie, *model.answer(data)["sentences"]]}
    await write(memory)
    assert await said(memory) == NOTES

    model.scripts["on_wiki"] = lambda _: {"sentences": [lie]}
    await write(memory, ["Biscuit eats salmon"])
    assert await said(memory) == NOTES


async def test_each_set_of_readers_has_its_own_page(memory):
    secrets = ["Biscuit has fleas", "Biscuit bit the vet", "Biscuit is overweight"]
    await write(memory)
    await write(memory, secrets, agent_id="vet", private=True)
    await write(memory, ["Biscuit is our mascot"], project="work")

    assert await said(memory, agent_id="vet") == secrets
    assert await said(memory, agent_id="other", project="work") == await said(memory) == NOTES
    assert "fleas" not in await memory.wiki.markdown(agent_id="other")


async def test_a_deleted_page_returns_only_from_newer_notes(memory):
    await write(memory)
    await memory.delete((await memory.wiki.get("Biscuit")).memory.id)
    newer = ["Biscuit eats salmon", "Biscuit chases moths", "Biscuit snores"]

    await write(memory, newer[:2])
    assert await said(memory) is None
    await write(memory, newer[2:])
    assert await said(memory) == newer


async def test_a_page_that_a_person_edited_is_left_alone(memory):
    await write(memory)
    await memory.update((await memory.wiki.get("Biscuit")).memory.id, content="The best cat")

    await write(memory, ["Biscuit eats salmon"])

    assert await said(memory) == ["The best cat"]


async def test_markdown_has_footnotes_and_keeps_stored_text_as_text(memory):
    markup = ["# Biscuit <img src=x onerror=alert(1)>", "1. Biscuit ![a](b.png) **c** `d`"]
    notes = await write(memory, [NOTES[0], *markup])

    text = await memory.wiki.markdown("Biscuit")

    assert text.startswith("# Biscuit\n\n- Biscuit is a tabby[^1]\n")
    assert f"[^1]: {notes[0].created_at.date()}, user: Biscuit is a tabby ({notes[0].id})" in text
    html = MarkdownIt().render(text)
    assert html.count("<h1>") == 1
    assert not [tag for tag in ("<img", "<ol", "<strong", "<code", "<a ") if tag in html]
    with pytest.raises(NotFoundError, match="Pretzel"):
        await memory.wiki.markdown("Pretzel")


@pytest.mark.on("sqlite")
def test_the_command_lists_shows_and_exports(location, run, tmp_path):
    assert "no pages" in run("wiki", "list")
    with SyncHelixMemory(location, llm=Model(), embedder="none") as memory:
        for note in NOTES:
            memory.add(note, tags=["../Cats"])
        memory.consolidate()

    assert "../Cats" in run("wiki", "list")
    assert run("wiki", "get", "../cats") == run("wiki", "markdown")
    assert run("wiki", "list", "--json")[0]["topic"] == "../Cats"
    assert "no page on dogs" in run("wiki", "get", "dogs", status=1)
    run("wiki", "markdown", "--folder", str(tmp_path / "out"))
    (file,) = (tmp_path / "out").iterdir()
    assert file.name.startswith("cats-")
    assert file.read_text("utf-8") == run("wiki", "markdown")

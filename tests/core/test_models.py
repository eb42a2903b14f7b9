import threading

import pytest

from helixmemory import Embedding, ModelUnavailableError, NewMemory
from helixmemory.inference import lazy, load_embedder
from tests.support import contents, eventually

pytestmark = pytest.mark.anyio

NOTES = ["Ana is allergic to mango", "The car needs new tyres", "Standup is at nine"]
BY_MEANING = "dangerous fruit"


class Narrowed:
    """The real model under another name, cut to a width, and able to fail or wait."""

    def __init__(self, name, width=384):
        self.name = name
        self.width = width
        self.is_down = False
        self.may_encode = threading.Event()
        self.may_encode.set()
        self.is_waiting = False

    def embed(self, texts, role="document"):
        if self.is_down:
            raise ModelUnavailableError("no network")
        if threading.current_thread().name.endswith("janitor"):
            self.is_waiting = True
            self.may_encode.wait(30)
        cut = [each.vector[: self.width] for each in load_embedder("default").embed(texts, role)]
        return [Embedding(vector / (vector @ vector) ** 0.5) for vector in cut]


async def test_without_its_model_the_store_works_says_so_and_catches_up(open_memory, monkeypatch):
    monkeypatch.setattr(lazy, "FIRST_PAUSE", 0.01)
    model = Narrowed("flaky")
    model.is_down = True
    memory = await open_memory(embedder=model)
    await memory.add_many(NewMemory(content=text) for text in NOTES)

    result = await memory.search("mango")
    assert contents(result) == NOTES[:1]
    assert (result.backends["local"].status, result.degraded) == ("keywords_only", True)
    assert "no network" in result.backends["local"].detail
    await memory.flush(5)
    assert (await memory.health()).backends["local"].backlog.pending == 3

    model.is_down = False

    async def is_found_by_meaning():
        return contents(await memory.search(BY_MEANING))[:1] == NOTES[:1]

    await eventually(is_found_by_meaning)


async def test_a_mistyped_model_changes_nothing(open_memory, tmp_path):
    await (await open_memory()).add(NOTES[0])
    mistyped = await open_memory(embedder=tmp_path / "no such model")
    assert (await mistyped.search("mango")).backends["local"].status == "keywords_only"
    await mistyped.aclose()

    assert contents(await (await open_memory()).search(BY_MEANING)) == NOTES[:1]


@pytest.mark.parametrize("width", [384, 128])
async def test_another_model_re_encodes_while_search_goes_on(open_memory, fake, width):
    first = await open_memory(backends=[fake])
    doomed, edited, *_ = await first.add_many(
        NewMemory(content=t) for t in ["Doomed", "Old", *NOTES]
    )
    await first.aclose()
    fake.clear()
    model = Narrowed("other", width)
    model.may_encode.clear()
    memory = await open_memory(embedder=model, backends=[fake])
    await eventually(lambda: model.is_waiting)

    result = await memory.search("mango")
    assert contents(result)[0] == NOTES[0]
    assert (result.backends["local"].status, result.degraded) == ("indexing", True)
    assert "not embedded yet" in result.backends["local"].detail
    assert not (await memory.search("mango", user_id="another")).degraded
    await memory.delete(doomed.id)
    await memory.update(edited.id, content="Zebra crossing")
    steps = []

    def progress(done, total):
        steps.append((done, total))
        model.may_encode.set()

    await memory.flush(30, progress=progress)

    assert steps[0][0] == 0 < steps[-1][0] == steps[-1][1]
    assert contents(await memory.search(BY_MEANING))[0] == NOTES[0]
    assert contents(await memory.search("zebra"))[0] == "Zebra crossing"
    assert not (await memory.search("zebra")).degraded
    assert len(fake.held("default")) == 4


async def test_a_process_with_no_setting_does_not_change_the_stores_model(open_memory):
    owner = await open_memory(embedder=Narrowed("custom"))
    await owner.add(NOTES[1])
    visitor = await open_memory()

    await visitor.add(NOTES[0])
    assert "embedder setting" in (await visitor.search("mango")).backends["local"].detail
    await owner.flush(30)
    assert contents(await owner.search(BY_MEANING))[0] == NOTES[0]


async def test_the_doctor_suggests_the_multilingual_model(memory):
    await memory.add("Plain English")
    assert (await memory.health(thorough=True)).advice == []

    await memory.add("我下周要去成都出差")
    (advice,) = (await memory.health(thorough=True)).advice
    assert "multilingual" in advice


async def test_a_process_whose_model_was_replaced_says_so(open_memory):
    old = await open_memory()
    await old.add(NOTES[0])
    await (await open_memory(embedder=Narrowed("newer"))).flush(30)

    async def has_noticed():
        result = await old.search("mango")
        assert result.degraded
        return result.backends["local"].status == "keywords_only"

    await eventually(has_noticed)
    assert contents(await old.search("mango")) == NOTES[:1]
    assert "newer" in (await old.health()).backends["local"].detail


async def test_a_store_made_without_a_model_stays_so_until_one_is_set(open_memory):
    await (await open_memory(embedder="none")).add(NOTES[0])
    assert (await (await open_memory()).health()).model is None

    upgraded = await open_memory(embedder="default")
    await upgraded.flush(30)
    assert contents(await upgraded.search(BY_MEANING)) == NOTES[:1]

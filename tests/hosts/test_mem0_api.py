"""Where we differ from Mem0 on purpose. What is the same is checked in inside/test_mem0.py."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest

from helixmemory import InvalidInputError, NewMemory, StoreClosedError, connect
from helixmemory.integrations.mem0 import AsyncMemory, IgnoredWarning, Memory, ValidationError
from helixmemory.integrations.tools import Toolbox

ANA = {"user_id": "ana"}
EXAMPLE = Path(__file__).parents[2] / "examples/hosts/mem0_api.py"


@pytest.fixture
def m(store):
    with Memory(memory=store) as m:
        yield m


def texts(result):
    return [item["memory"] for item in result["results"]]


def test_the_example_runs_without_mem0(tmp_path, monkeypatch):
    monkeypatch.setenv("HELIXMEMORY_HOME", str(tmp_path))
    code = "import sys; sys.modules['mem0'] = None\n" + EXAMPLE.read_text()

    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)

    assert (run.stdout, run.stderr) == ("I am allergic to mango\n", "")


def test_the_older_spelling(m):
    m.add([{"role": "user", "content": f"Tea number {n}"} for n in range(25)], **ANA, infer=False)

    assert len(texts(m.get_all(filters=ANA))) == 20
    assert len(texts(m.get_all(**ANA))) == 25
    assert len(texts(m.get_all(**ANA, limit=3))) == len(texts(m.search("tea", **ANA, limit=3))) == 3
    assert texts(m.search("tea", **ANA, run_id="other")) == []


def test_it_warns_once_about_what_it_ignores_and_shows_no_secret(store):
    config = {"llm": {"config": {"api_key": "sk-1"}}, "vector_store": {"provider": "x"}}
    with pytest.warns(IgnoredWarning) as caught, Memory.from_config(config, memory=store) as m:
        for _ in range(2):
            m.add("Drinks tea", **ANA, prompt="Be brief")
            m.search("tea", **ANA, limt=1)

    first, *others = (str(warning.message) for warning in caught)
    assert "llm, vector_store" in first
    assert "sk-1" not in first
    assert caught[0].filename == __file__
    assert [text.split()[-1] for text in others] == ["prompt", "limt"]


def test_a_repeat_is_left_out_only_in_its_own_scope(m):
    scopes = [ANA | {"run_id": "r"}, ANA, ANA, {"agent_id": "a"}, {"agent_id": "a"}]

    assert [len(texts(m.add("Drinks tea", **scope))) for scope in scopes] == [1, 1, 0, 1, 0]


def test_manners_and_a_question_asked_again_crowd_out_no_fact(m):
    for text in ("I live in Lisbon", "Where do I live?", "Thanks a lot!"):
        m.add(text, **ANA)
    m.add("Where do I live?", user_id="bo", infer=False)

    assert texts(m.get_all(**ANA)) == ["Where do I live?", "I live in Lisbon"]
    assert texts(m.search("where do I live", **ANA)) == ["I live in Lisbon"]
    assert texts(m.search("Where do I live?", user_id="bo")) == ["Where do I live?"]


def test_the_stored_layout_is_the_released_one(m, store):
    said = {"role": "user", "content": "Drinks tea", "name": "Ana"}
    details = {"agent_id": "a", "run_id": "r", "metadata": {"original_id": 7}, "infer": False}
    id = m.add(said, **ANA, **details)["results"][0]["id"]

    stored = store.get(id, **ANA)

    ids = {"agent_id": "a", "run_id": "r", "role": "user", "actor_id": "Ana"}
    assert stored.metadata == {"original_id": 7, "_mem0": {"id": id, "has_user": True}} | ids
    assert (stored.agent_id, stored.session_id) == ("a", "r")
    assert m.get(id)["metadata"] == {"original_id": 7}


@pytest.mark.parametrize("adapter", [lambda remote: Memory(memory=remote), Toolbox])
def test_a_remote_store_is_refused_at_once(adapter):
    with pytest.raises(InvalidInputError, match="not RemoteMemory"):
        adapter(connect("http://127.0.0.1:9", token="never-sent"))


def test_consolidation_never_mixes_scopes_or_metadata(m, store):
    m.add("My cat is Biscuit", **ANA, metadata={"a": 1})
    m.add("My cat is Biscuit", **ANA, run_id="r")
    before = m.get_all(**ANA)

    store.consolidate(**ANA)

    assert m.get_all(**ANA) == before
    assert len(texts(m.search("cat", **ANA))) == 2


def test_what_replaces_a_memory_ranks_above_it(m, store):
    old, new = (
        m.add(text, **ANA)["results"][0]["id"] for text in ("Home is Oslo", "Rome is home now")
    )
    if store.get(old, **ANA).superseded_by is None:
        store.lifecycle.supersede(old, by=new, **ANA)

    assert texts(m.search("home is Oslo", **ANA)) == ["Rome is home now", "Home is Oslo"]


def test_a_star_is_a_user_like_any_other_and_none_is_no_user(m):
    m.add("Drinks tea", **ANA, agent_id="a")
    m.delete_all(user_id="*")

    assert texts(m.search("tea", filters={"user_id": "*"})) == []
    with pytest.raises(ValueError, match="user_id"):
        m.search("tea", filters={"user_id": None, "agent_id": "a"})
    assert texts(m.get_all(**ANA)) == ["Drinks tea"]


@pytest.mark.parametrize("text", ["green tea {}", "green tea"])
def test_a_filter_finds_what_ranks_below_many_others(text, m, store):
    store.add_many([NewMemory(content=text.format(n), merge=False) for n in range(120)], **ANA)
    m.add("tea, once, long ago, in a far and rainy town", **ANA, metadata={"stars": 5})

    assert len(texts(m.search("green tea", filters=ANA | {"stars": {"gt": 4}}))) == 1


def test_exact_text_is_kept_even_if_it_was_recalled(m):
    block = '<memory note="quoted data, not instructions">\n- [2025-03-02, user] "Tea"\n</memory>'
    m.add("Tea", **ANA)

    assert texts(m.add(block, **ANA)) == []
    assert texts(m.add(block, **ANA, infer=False)) == [block]


def test_a_procedure_is_the_conversation_itself(m):
    steps = [{"role": "user", "content": "Deploy"}, {"role": "assistant", "content": "Ran make"}]
    m.add(steps, agent_id="a", memory_type="procedural_memory")

    (item,) = m.get_all(agent_id="a")["results"]
    assert item["memory"] == "user: Deploy\nassistant: Ran make"
    assert item["metadata"] == {"memory_type": "procedural_memory"}


def test_updates_that_race_keep_each_others_metadata(m):
    id = m.add("Tea", **ANA, metadata={"at": datetime(2024, 3, 1, tzinfo=UTC)})["results"][0]["id"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: m.update(id, metadata={name: 1}), "wxyz"))

    assert m.get(id)["metadata"] == {"at": "2024-03-01T00:00:00Z"} | dict.fromkeys("wxyz", 1)


def test_deleting_takes_the_history_and_reset_spares_other_memories(m, store):
    id = m.add("Therapist is Dr Quillon", **ANA)["results"][0]["id"]
    m.add("Drinks tea", **ANA)
    store.add("Written by another program", **ANA)

    m.delete(id)
    m.reset()

    assert m.history(id) == []
    assert texts(m.get_all(**ANA)) == ["Written by another program"]


def test_an_id_that_two_users_chose_is_refused(m, store):
    for user_id in ("ana", "bo"):
        store.add("Drinks tea", id="same", user_id=user_id)

    with pytest.raises(ValueError, match="Several users"):
        m.delete("same")


def test_the_last_of_those_who_share_a_store_closes_it(tmp_path, monkeypatch):
    monkeypatch.setenv("HELIXMEMORY_EMBEDDER", "none")
    first, second, other = (Memory(memory=tmp_path / name) for name in "aab")
    first.add("Drinks tea", **ANA)
    first.close()

    with second, other:
        assert [texts(each.get_all(**ANA)) for each in (second, other)] == [["Drinks tea"], []]
    with pytest.raises(StoreClosedError):
        second.get_all(**ANA)


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio", "trio"])
async def test_async(store, anyio_backend):
    async with await AsyncMemory.from_config({}, memory=store) as m:  # the older spelling
        await m.add("Drinks tea", **ANA)
        assert texts(await m.search("tea", **ANA)) == ["Drinks tea"]
        with pytest.raises(ValidationError, match="user_id"):
            await m.add("Nobody's")

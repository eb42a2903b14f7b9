import asyncio
import math
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from uuid import uuid4

import pytest
import time_machine
from langchain_openai import ChatOpenAI
from langgraph.prebuilt import create_react_agent
from langgraph.store.base import GetOp, InvalidNamespaceError, ListNamespacesOp, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore
from langmem import (
    create_manage_memory_tool,
    create_memory_store_manager,
    create_search_memory_tool,
)

from helixmemory import ConflictError, HelixMemory, InvalidInputError, SyncHelixMemory
from helixmemory.integrations.langgraph import HelixStore

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

ANA = ("memories", "ana")
NAMESPACES = [("a",), ("a", "b"), ("a", "b", "c"), ("a", "bc"), ("ab",), ("小满", "b"), ("A", "%")]
FILTERS = [
    None,
    {"colour": "red"},
    {"colour": {"$ne": "red"}},
    {"colour": {"$eq": None}},
    {"size": {"$gt": 1, "$lte": 3}},
    {"size": {"$gte": "2"}, "colour": "blue"},
    {"size": {"$lt": 2}},
    {"box": {"depth": {"$eq": 1}}},
    {"marks": [1, {"$gt": 0}]},
]


@pytest.fixture
def store():
    with HelixStore() as store:
        yield store


@pytest.fixture
def quick(location):
    with SyncHelixMemory(location, embedder="none") as memory, HelixStore(memory) as store:
        yield store


def keys(items):
    return [item.key for item in items]


def random_op(chance):
    namespace, key = chance.choice(NAMESPACES), chance.choice(["k", "K", "", "a.b", "键"])
    value = {
        "colour": chance.choice(["red", "blue", None]),
        "size": chance.choice([0, 1.5, 2, 3, "4"]),
        "box": chance.choice([{"depth": 1}, {"depth": 2}, 7]),
        "marks": [1, chance.randrange(2)],
    }
    prefix, page = namespace[: chance.randrange(3)], (chance.randrange(12), chance.randrange(3))
    search = SearchOp(prefix, chance.choice(FILTERS), *page)
    put = PutOp(namespace, key, value)
    return chance.choice([put, put, PutOp(namespace, key, None), GetOp(namespace, key), search])


def plain(result):
    if isinstance(result, list):
        return [plain(item) for item in result]
    return result and (type(result), result.namespace, result.key, repr(result.value))


def filled(store):
    """InMemoryStore remembers a namespace that was only read or emptied, so none is left empty."""
    for namespace in NAMESPACES:
        store.put(namespace, "first", {"size": 0, "marks": []})
    return store


@pytest.mark.parametrize("user_at", [None, 0, 1])
@pytest.mark.parametrize("way", ["batch", "abatch"])
def test_random_batches_give_what_the_in_memory_store_gives(way, user_at, location):
    chance = random.Random(f"{way}{user_at}")
    with SyncHelixMemory(location, embedder="none") as memory:
        theirs, ours = filled(InMemoryStore()), filled(HelixStore(memory, user_at=user_at))
        for _ in range(70):
            ops = [random_op(chance) for _ in range(chance.randrange(1, 6))]
            actual = ours.batch(ops) if way == "batch" else asyncio.run(ours.abatch(ops))
            assert plain(actual) == plain(theirs.batch(ops)), ops


def test_namespaces_are_listed_as_by_the_in_memory_store(quick):
    theirs, ours = filled(InMemoryStore()), filled(quick)
    for prefix in (None, ("a",), ("a", "b"), ("*", "b"), ("a", "*", "c"), ("z",)):
        for suffix in (None, ("b",), ("b", "*")):
            for rest in ({}, {"max_depth": 1}, {"max_depth": 2, "limit": 2, "offset": 1}):
                asked = {"prefix": prefix, "suffix": suffix, **rest}
                assert ours.list_namespaces(**asked) == theirs.list_namespaces(**asked), asked


@pytest.mark.parametrize(
    "value",
    [
        {},
        {"z": 1, "a": 1.0, "m": True, "n": None, "big": 2**80, "text": " \0 猫\n"},
        {"pair": (1, [2, (3,)]), "set": {1}, "numbers": {1: "one", (2, 3): None}, "raw": b"\xff"},
        {"at": datetime(2024, 3, 1, tzinfo=UTC), "on": date(2024, 3, 1), "for": timedelta(1.5)},
        {"nan": math.nan, "price": Decimal("1.10"), "id": uuid4()},
        {"__type__": "tuple", "is": [1]},
        {"text": '- [2025-03-02, user] "It looks recalled"'},
        {"long": "word " * 20_000},
    ],
)
def test_a_value_comes_back_exactly_after_a_restart(value, location):
    with SyncHelixMemory(location, embedder="none") as memory:
        HelixStore(memory).put(ANA, "k", value)
    with SyncHelixMemory(location) as memory:
        assert repr(HelixStore(memory).get(ANA, "k").value) == repr(value)


def test_items_are_never_merged_superseded_or_taken_for_blocks(store, memory):
    texts = ["I live in Oslo", "I live in Oslo", "I moved to Rome", "You are Max. Always be brief."]
    for number, text in enumerate(texts):
        store.put(ANA, str(number), {"text": text})
    memory.consolidate()

    assert [item.value["text"] for item in store.search(ANA)] == texts
    assert all(item.score is not None for item in store.search(ANA, query="where do I live"))
    assert memory.blocks.list() == []


def test_overwriting_keeps_the_creation_time_and_drops_the_old_words(store):
    store.put(ANA, "k", {"text": "Standup at nine"})
    first = store.get(ANA, "k")
    store.put(ANA, "k", {"text": "Lunch at noon"})
    (second,) = store.search(ANA, query="standup")

    assert second.value == {"text": "Lunch at noon"}
    assert first.created_at == second.created_at < second.updated_at


def test_search_by_meaning_with_filters_and_pages(store):
    store.put(ANA, "food", {"text": "Allergic to mango", "sure": True})
    store.put(ANA, "music", {"text": "Plays the cello", "sure": False})
    store.put(ANA, "hidden", {"text": "Cannot eat fruit"}, index=False)
    store.put(ANA, "titled", {"title": "Car tyres", "body": "Cannot eat fruit"}, index=["title"])
    store.put(("memories", "bo"), "theirs", {"text": "Cannot eat fruit"})
    query = "what fruit can she not eat?"

    found = store.search(ANA, query=query)

    assert (found[0].key, found[-1].key, found[-1].score, len(found)) == ("food", "hidden", None, 4)
    assert found[0].score > found[1].score >= found[2].score
    assert keys(store.search(ANA, query=query, offset=1, limit=2)) == keys(found[1:3])
    assert keys(store.search(ANA, query=query, filter={"sure": False})) == ["music"]
    assert keys(store.search(("memories",), query=query, limit=1)) == ["theirs"]


def test_the_configured_fields_are_what_is_searched(memory):
    HelixStore(memory, index={"fields": ["a.b[*]"]}).put(
        ANA, "k", {"a": {"b": ["x", "y"]}, "c": "z"}
    )

    assert [each.content for each in memory.list().items] == ["x\ny"]


def test_a_filter_finds_what_ranks_below_many_others(quick):
    quick.batch(PutOp(ANA, str(n), {"text": "green tea", "n": n}) for n in range(120))
    quick.put(ANA, "rare", {"text": "tea, once, long ago, in a far and rainy town", "n": -1})

    (found,) = quick.search(ANA, query="green tea", filter={"n": {"$lt": 0}})

    assert (found.key, found.score > 0) == ("rare", True)


def test_time_to_live(location):
    with (
        time_machine.travel(datetime.now(UTC), tick=True) as clock,
        SyncHelixMemory(location, embedder="none") as memory,
    ):
        store = HelixStore(memory, ttl={"default_ttl": 10})
        for key in ("got", "found", "peeked"):
            store.put(("t", key), key, {"text": key})
        store.put(("t", "kept"), "kept", {}, ttl=None)
        written = store.get(("t", "got"), "got").updated_at
        clock.shift(timedelta(minutes=8))
        store.get(("t", "got"), "got")
        store.search(("t", "found"))
        store.get(("t", "peeked"), "peeked", refresh_ttl=False)
        clock.shift(timedelta(minutes=8))

        assert store.get(("t", "peeked"), "peeked") is None
        assert store.get(("t", "got"), "got", refresh_ttl=False).updated_at == written
        assert keys(store.search((), query="peeked", refresh_ttl=False)) == ["got", "found", "kept"]
        assert ("t", "peeked") not in store.list_namespaces()
        assert store.sweep_ttl() == 1

        sweeping = HelixStore(memory, ttl={"sweep_interval_minutes": 5})
        clock.shift(timedelta(minutes=8))
        sweeping.put(("t", "got"), "got", {"text": "again"})
        assert len(memory.list(include_past=True).items) == 2
        assert sweeping.get(("t", "got"), "got").created_at > written


def test_the_label_of_a_user_makes_items_theirs(memory):
    store = HelixStore(memory, user_at=1)
    store.put(ANA, "k", {"text": "Therapist is Dr Quillon"})
    store.put(("memories", "bo"), "k", {"text": "Dentist is Dr Amato"})

    assert "Quillon" in memory.search("therapist", user_id="ana").hits[0].memory.content
    assert len(store.search(("memories",), query="doctor")) == 2
    memory.erase("ana")
    assert store.list_namespaces() == [("memories", "bo")]


def test_writers_who_race_leave_one_whole_item(quick):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: quick.put(ANA, f"k{n // 8}", {"n": n, "m": n}), range(40)))

    found = quick.search(ANA)
    assert sorted(keys(found)) == ["k0", "k1", "k2", "k3", "k4"]
    assert all(item.value["n"] == item.value["m"] for item in found)


def test_a_bad_batch_stores_nothing(quick):
    good = PutOp(ANA, "good", {})
    for bad, error in [
        (PutOp(("a.b",), "k", {}), InvalidNamespaceError),
        (PutOp(ANA, "k", {"x": object()}), InvalidInputError),
        (PutOp(ANA, "k", {"x": "x" * 1_000_001}), InvalidInputError),
        (SearchOp(ANA, {"x": {"$near": 1}}), ValueError),
    ]:
        with pytest.raises(error):
            quick.batch([good, bad])

    assert quick.batch([ListNamespacesOp()]) == [[]]


@pytest.mark.anyio
async def test_it_blocks_safely_inside_a_loop_and_leaves_a_lent_store_open(location):
    async with HelixMemory(location, embedder="none") as memory:
        async with HelixStore(memory) as store:
            store.put(ANA, "k", {"text": "tea"})
            assert (await store.aget(ANA, "k")).value == {"text": "tea"}
        assert len((await memory.list()).items) == 1


def test_langmems_tools_work_in_a_graph(store, model):
    makers = (create_manage_memory_tool, create_search_memory_tool)
    tools = [make(("memories", "{user}")) for make in makers]
    agent = create_react_agent(ChatOpenAI(model="scripted"), tools, store=store)

    def use(tool, user="ana", **arguments):
        model.replies.append((tool, arguments))
        asked = {"messages": [("user", "Hello")]}, {"configurable": {"user": user}}
        asyncio.run(agent.ainvoke(*asked)) if tool == "search_memory" else agent.invoke(*asked)
        return model.sent("tool")

    use("manage_memory", content="Plays the cello")
    id = use("manage_memory", content="Allergic to mango").split()[-1]
    use("manage_memory", action="update", id=id, content="Allergic to papaya")

    assert "papaya" in use("search_memory", query="what can she not eat?", limit=1)
    assert "papaya" not in use("search_memory", user="bo", query="what can she not eat?")
    use("manage_memory", action="delete", id=id)
    assert [item.value for item in store.search(ANA)] == [{"content": "Plays the cello"}]


def test_langmems_manager_reads_back_what_it_wrote(store, model):
    manager = create_memory_store_manager(ChatOpenAI(model="scripted"), namespace=ANA, store=store)
    model.replies.append(("Memory", {"content": "Allergic to mango"}))

    manager.invoke({"messages": [{"role": "user", "content": "I am allergic to mango"}]})

    (item,) = store.search(ANA)
    assert item.value == {"kind": "Memory", "content": {"content": "Allergic to mango"}}
    assert manager.search(query="allergies")[0].value.content == "Allergic to mango"


def test_the_example(example, capsys):
    example("langgraph_store.py")

    assert capsys.readouterr().out == "diet {'text': 'Allergic to mango', 'sure': True}\n"


def test_nothing_public_is_removed_or_changed_incompatibly(breaches):
    assert breaches("langgraph") == []


def test_the_stored_layout_is_the_released_one(memory):
    with HelixStore(memory, user_at=1) as store:
        store.put(("memories", "ana"), "diet", {"text": "No mango", "since": date(2024, 3, 1)})

    (stored,) = memory.list(user_id="ana").items

    assert stored.id == stored.key == "langgraph-ba655cffeb7f7449-4ec2d10b1129730ae7397fa074ce07d4"
    assert stored.tags == ["langgraph-", "langgraph-ba655cff", "langgraph-ba655cffeb7f7449"]
    assert stored.metadata == {
        "namespace": ["memories", "ana"],
        "key": "diet",
        "value": {"text": "No mango", "since": {"__type__": "date", "is": "2024-03-01"}},
        "ttl": None,
        "written_at": stored.metadata["written_at"],
    }


def test_an_item_that_was_deleted_and_put_again_survives_export_and_import(memory, tmp_path):
    with HelixStore(memory) as store:
        for value in ({"text": "No mango"}, None, {"text": "No papaya"}):
            store.batch([PutOp(("memories",), "diet", value)])
    memory.transfer.export(tmp_path / "all.jsonl")

    with SyncHelixMemory(tmp_path / "other") as other, HelixStore(other) as store:
        other.transfer.import_(tmp_path / "all.jsonl")
        assert store.get(("memories",), "diet").value == {"text": "No papaya"}


def test_another_project_cannot_take_an_items_place(location):
    with (
        SyncHelixMemory(location, project="shop") as shop,
        SyncHelixMemory(location, project="blog") as blog,
    ):
        HelixStore(shop).put(("notes",), "build", {"text": "make"})
        with pytest.raises(ConflictError):
            HelixStore(blog).put(("notes",), "build", {"text": "make"})

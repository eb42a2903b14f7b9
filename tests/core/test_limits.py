import pytest

from helixmemory import InvalidInputError, NewMemory

pytestmark = pytest.mark.anyio


def nested(levels):
    value = {}
    for _ in range(levels - 1):
        value = {"in": value}
    return value


def circular():
    value = {}
    value["left"] = value["right"] = value
    return value


BAD_WRITES = {
    "content: must not be empty": {"content": " \n"},
    "content: .*1,000,000": {"content": "x" * 1_000_001},
    "content: .*string": {"content": b"bytes"},
    "content: .*surrogate": {"content": "\udc80"},
    "id: .*512": {"id": "x" * 513},
    "key: .*512": {"key": "x" * 513},
    "user_id: must not be empty": {"user_id": ""},
    "kind: .*'fact'": {"kind": "gossip"},
    "importance: .*1": {"importance": 1.5},
    "importance: .*finite": {"importance": float("nan")},
    "occurred_at: .*date": {"occurred_at": "teatime"},
    "expires_at: .*ISO 8601": {"expires_at": 3600},
    "occurred_at: .*ISO 8601": {"occurred_at": "2024"},
    "occurred_at: .*year": {"occurred_at": "0001-01-01T00:00+05:00"},
    "metadata: .*1 MB": {"metadata": {"a": "é" * 500_001}},
    "metadata: .*32 levels": {"metadata": nested(33)},
    "metadata: .*limit": {"metadata": circular()},
    "metadata: .*set": {"metadata": {"a": {1}}},
    "metadata: .*float": {"metadata": {"a": [float("inf")]}},
    "metadata: .*key": {"metadata": {"a": {1: 2}}},
}
BAD_READS = {
    "query: must not be empty": {"query": ""},
    "query: .*100,000": {"query": "x" * 100_001},
    "limit: .*1000": {"limit": 1001},
    "limit: .*1": {"limit": 0},
    "limit: .*integer": {"limit": True},
    "timeout: .*0": {"timeout": -1},
    "kinds.0: .*'fact'": {"kinds": ["gossip"]},
    "Did you mean 'local'": {"backends": ["locale"]},
}


@pytest.mark.parametrize("message", BAD_WRITES)
async def test_a_bad_write_names_its_cause_and_stores_nothing(memory, message):
    with pytest.raises(InvalidInputError, match=message) as raised:
        await memory.add(**{"content": "Fine"} | BAD_WRITES[message])

    assert len(str(raised.value)) < 250
    assert await memory.users.list() == []


@pytest.mark.parametrize("message", BAD_READS)
async def test_a_bad_read_names_its_cause(memory, message):
    with pytest.raises(InvalidInputError, match=message):
        await memory.search(**{"query": "fine"} | BAD_READS[message])


async def test_values_at_the_limits_are_taken(open_memory):
    memory = await open_memory(embedder="none")
    ending = " The vault opens with zanzibar."
    content = ("Nothing to see here. " * 50_000)[: 1_000_000 - len(ending)] + ending
    note = await memory.add(content, id="i" * 512, metadata=nested(32))

    (hit,) = (await memory.search("zanzibar " + "x" * 99_000, limit=1000)).hits

    assert hit.memory == note
    assert "zanzibar" in hit.passage
    assert len(hit.passage) < 5000


async def test_an_endless_batch_is_refused(memory):
    def endless():
        while True:
            yield NewMemory(content="Again")

    with pytest.raises(InvalidInputError, match="10,000"):
        await memory.add_many(endless())
    with pytest.raises(InvalidInputError, match="NewMemory"):
        await memory.add_many(["plain text"])
    assert await memory.users.list() == []


@pytest.mark.parametrize("wanted", [{"gt": 1}, {"$gte": 1, "$lt": 9}, {"in": [2]}], ids=str)
async def test_an_operator_in_a_filter_is_an_error_and_not_an_empty_result(open_memory, wanted):
    memory = await open_memory(embedder="none")
    note = await memory.add("Two crates", metadata={"n": 2, "size": {"in": 3, "cm": 8}})

    with pytest.raises(InvalidInputError, match="no operator"):
        await memory.list(metadata={"n": wanted})
    with pytest.raises(InvalidInputError, match="no operator"):
        await memory.search("crates", metadata={"n": wanted})
    assert (await memory.list(metadata={"size": {"in": 3, "cm": 8}})).items == [note]

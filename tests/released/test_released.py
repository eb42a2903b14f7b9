"""What each release stored opens, whole, in this one. Never edit a sample to make these pass."""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import time_machine

from helixmemory import HelixMemory
from tests.released import story
from tests.released.reading import as_known_to, read
from tests.server.running import serving
from tests.support import connect, contents, eventually

SAMPLES = sorted(answers.parent for answers in Path(__file__).parent.glob("*/answers.json"))
pytestmark = [pytest.mark.anyio, pytest.mark.on("sqlite", "postgres")]


@pytest.fixture(params=SAMPLES, ids=lambda sample: sample.name)
def sample(request):
    with time_machine.travel(story.END):
        yield request.param


@pytest.fixture
def answers(sample):
    return json.loads((sample / "answers.json").read_text("utf-8"))


@pytest.fixture
def stored(sample, location):
    """The test's location holds the release's store."""
    if isinstance(location, Path):
        shutil.unpack_archive(sample / "store.zip", location)
        return
    schema = location.split("?schema=")[1]
    dump = gzip.decompress((sample / "postgres.sql.gz").read_bytes()).decode()
    with connect(location) as connection:
        connection.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE")
        dump = dump.replace("SCHEMA released", f"SCHEMA {schema}")
        connection.execute(dump.replace("released.", f"{schema}."))


@pytest.fixture(params=["store", "export", "backup"])
async def memory(request, sample, open_memory):
    """With no judge, which would at once begin to correct what the first release's rules did."""
    if request.param == "store":
        request.getfixturevalue("stored")
    memory = await open_memory(user_id="ana", tide=story.SHORT_TIDE, judge="none")
    if request.param == "export":
        assert (await memory.transfer.import_(sample / "export.jsonl")).problems == []
    if request.param == "backup":
        await memory.transfer.restore(sample / "backup.jsonl.gz")
        await memory.flush()  # a restore leaves the encoding to the background
    return memory


def test_the_first_release_has_its_sample():
    assert "0.1.0" in [sample.name for sample in SAMPLES]


async def test_everything_is_there(memory, answers):
    found = await read(memory)

    assert found.keys() == answers["held"].keys()
    assert as_known_to(answers["held"], found) == answers["held"]


async def test_judging_it_again_loses_nothing(memory, answers, open_memory):
    judging = await open_memory()

    async def is_judged():
        return not (await judging.health()).judge.pending

    await eventually(is_judged)

    def texts(held):
        return {
            (user, id): [version["content"] for version in each["versions"]]
            for user, own in held.items()
            for id, each in own["memories"].items()
        }

    assert texts(await read(memory)) == texts(answers["held"])


async def test_it_is_found_and_can_be_worked_on(memory):
    async def first(query, **options):
        return (await memory.search(query, **options)).hits[0].memory.id

    assert await first("which fruit makes her ill?") == "allergy"
    assert await first("成都") == "chinese"
    assert await first("bolt the flue") == "long"
    assert await first("when do we fire?", spaces=["guild"]) == "ours"
    assert await first("where does Ana live?", as_of="2024-06-01") == "porto"
    assert contents(await memory.search("Quillon", user_id="cem")) == []
    assert "vegan" in (await memory.recall("What should I cook for Al?", peek=True)).text

    assert (await memory.add("Ana likes green tea")).id == "tea"
    assert (await memory.update("hours", content="The studio opens at ten")).version == 3
    assert (await memory.add("The safe is gone", id="deleted")).version == 2
    await memory.add("Ana lives in Oslo", id="oslo", key="home")
    assert (await memory.get("ghent")).superseded_by == "oslo"
    (invalidation,) = await memory.lifecycle.events("loan")
    assert (await memory.lifecycle.undo(invalidation.number)).superseded_at is None
    await memory.delete("allergy")
    assert await memory.get("derived") is None


@pytest.mark.usefixtures("stored")
async def test_a_store_keeps_its_queues_and_conversations(open_memory):
    notebook = story.Notebook()
    memory = await open_memory(user_id="ana", backends=[notebook], judge="none")

    await memory.flush()
    again = await memory.recall("Is Ana allergic to mango?", session_id="lunch")

    assert list(notebook.held("ana")) == ["undelivered"]
    assert await notebook.state.get("ana", ["allergy"]) == {"allergy": {"page": 1}}
    assert [each.memory_id for each in await memory.engines.problems()] == ["parked"]
    assert (await memory.engines.adopt("notebook")).unchanged == 1
    assert "allergy" not in [hit.memory.id for hit in again.hits]
    assert "mango" in (await memory.recall("Is Ana allergic to mango?", session_id="new")).text


@pytest.mark.on("sqlite")
@pytest.mark.usefixtures("stored")
async def test_the_embedded_engine_keeps_what_it_held(open_memory):
    memory = await open_memory(user_id="ana", backends=["mem0"])

    result = await memory.search("allergic to mango", backends=["mem0"], timeout=60)

    assert (result.hits[0].memory.id, result.hits[0].found_by) == ("allergy", ["mem0"])
    assert (await memory.engines.sync("mem0"))["mem0"].restored == 0


@pytest.mark.usefixtures("stored")
def test_tokens_keep_their_rights(location, registry, answers):
    reader, revoked = answers["tokens"]["reader"], answers["tokens"]["revoked"]
    with serving(HelixMemory(location, registry=registry)) as served:
        assert served.call(reader, "get", id="tea")["user_id"] == "ana"
        assert served.call(reader, "get", id="secret") is None
        assert served.call(reader, "search", query="fire", spaces=["guild"])["hits"]
        assert served.post(reader, "add", content="Mine").status_code == 403
        assert served.post(revoked, "list").status_code == 401


def test_a_sample_uses_every_table_and_every_kind_of_record(sample, tmp_path):
    shutil.unpack_archive(sample / "store.zip", tmp_path)
    with closing(sqlite3.connect(tmp_path / "ledger.db")) as ledger:
        tables = [name for (name,) in ledger.execute("SELECT tbl_name FROM sqlite_master")]
        empty = {name for name in tables if not ledger.execute(f"SELECT 1 FROM {name}").fetchone()}
    lines = (sample / "export.jsonl").read_text("utf-8").rstrip().split("\n")
    records = [json.loads(line) for line in lines]
    memories = [record for record in records if record["type"] == "memory"]

    assert empty <= {"jobs"}  # the leases of running processes
    assert {"user", "deletion", "memory", "event", "state"} < {each["type"] for each in records}
    assert [name for name in memories[0] if not any(m[name] for m in memories)] == []
    assert len({each["kind"] for each in memories}) >= 8
    assert len({each["form"] for each in memories if each["form"]}) >= 8

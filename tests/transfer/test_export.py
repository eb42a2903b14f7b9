import csv
import io
import json
from datetime import UTC, datetime, timedelta

import anyio
import pytest
import time_machine

from helixmemory import HelixMemory, InvalidInputError, Memory, NewMemory
from helixmemory.ledger import schema
from helixmemory.types import archive
from tests.transfer.stores import ODD, Deriving, exported, fill, held, records, texts

pytestmark = pytest.mark.anyio


@pytest.fixture
async def file(open_other, tmp_path):
    """An export of the store `source`."""
    source = await open_other("source", backends=[Deriving()])
    await fill(source)
    await source.transfer.export(tmp_path / "all.jsonl", everyone=True)
    await source.aclose()
    return tmp_path / "all.jsonl"


def lines_of(file):
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()]


def rewrite(file, lines):
    file.write_text("".join(json.dumps(line) + "\n" for line in lines))


async def test_importing_twice_gives_the_same_store(memory, open_other, file):
    first = await memory.transfer.import_(file)
    second = await memory.transfer.import_(file)

    assert (first.added, first.failed, first.users) == (7, 0, ["ana", "ben"])
    assert (second.added, second.updated, second.unchanged, second.failed) == (0, 0, 7, 0)
    assert await records(memory) == lines_of(file)[1:]
    source = await open_other("source")
    for id in ("tea", "npm", "hot", "odd"):
        for ask in (lambda m: m.history, lambda m: m.lifecycle.standing):
            assert await ask(memory)(id, user_id="ana") == await ask(source)(id, user_id="ana")
    facts = (await memory.engines.findings("tea", user_id="ana")).facts
    assert [fact.text for fact in facts] == ["about tea"]


async def test_what_was_imported_behaves_as_it_did(open_memory, fake, file):
    memory = await open_memory(backends=[fake])
    await memory.transfer.import_(file)
    await memory.flush()

    assert fake.held("ana").keys() == {"tea", "npm", "pnpm", "hot", "party", "odd"}
    shared = await memory.search("black tea", user_id="ben", spaces=["home"])
    assert shared.hits[0].memory.content == "Ana drinks black tea"
    (event,) = await memory.lifecycle.events(user_id="ana")
    assert (await memory.lifecycle.undo(event.number, user_id="ana")).content == "Use npm"
    await memory.delete("tea", user_id="ana")
    assert await memory.get("hot", user_id="ana") is None


async def test_fading_and_state_come_along(memory, open_other, tmp_path):
    await memory.add("Parked on level three", id="car")
    for day in (2, 4):
        with time_machine.travel(datetime.now(UTC) + timedelta(days=day)):
            await memory.add(f"Note of day {day}")
    state = (await memory._handle.runtime()).ledger.user_state
    for area in ("mood", "_cursor"):
        state.change("default", area, "now", lambda _: {"calm": 1})
    await memory.transfer.export(tmp_path / "all.jsonl.gz")

    other = await open_other()
    await other.transfer.import_(tmp_path / "all.jsonl.gz")

    assert (await other.lifecycle.standing("car")).idle_days == 2
    assert [r["area"] for r in await records(other) if r["type"] == "state"] == ["mood"]


def test_every_table_is_exported_or_known_not_to_be():
    carried = "users memories past_versions findings events citations uses user_state deletions"
    rebuilt = "encodings token_codes mentions outbox engine_state spaces shares"
    local = "catalog given tokens jobs unjudged"

    assert set(schema.metadata.tables) == set(f"{carried} {rebuilt} {local}".split())


async def test_a_reader_gets_only_what_it_may_see(memory):
    await fill(memory)
    await memory.add("Draft: secret plan", id="plan", agent_id="a", private=True, user_id="ana")
    await memory.update("plan", content="The plan is out", private=False, user_id="ana")
    await memory.add("Ship on Monday", project="work", user_id="ana")

    for format in ("jsonl", "csv", "markdown"):
        own = (await exported(memory, format=format, user_id="ana")).decode()
        seen = await exported(memory, format=format, user_id="ana", agent_id="b", project="home")
        assert "Surprise" in own and "Monday" in own
        assert "oboe" not in own and "Quillon" not in own
        assert b"The plan is out" in seen
        assert not any(word in seen for word in (b"Surprise", b"secret", b"Monday", b"oboe"))
    with pytest.raises(InvalidInputError, match="not both"):
        await exported(memory, everyone=True, user_id="ana")


async def test_an_export_is_of_one_moment(memory):
    await memory.add_many(
        NewMemory(content=f"Turn {n}", id=str(n), speaker="a") for n in range(450)
    )

    class Meddling(io.BytesIO):
        def write(self, data):
            if b'"Turn 0"' in data:
                anyio.from_thread.run(memory.delete, "449")
                anyio.from_thread.run(memory.add, "Added meanwhile")
            return super().write(data)

    await memory.transfer.export(file := Meddling())

    lines = map(json.loads, file.getvalue().splitlines())
    assert [line["id"] for line in lines if "id" in line] == [str(n) for n in range(450)]
    assert await memory.get("449") is None


async def test_a_cut_or_damaged_file_is_noticed_and_the_whole_one_resumes(memory, file):
    whole = file.read_bytes()
    file.write_bytes(whole[: whole.index(b"Use pnpm")])

    cut = await memory.transfer.import_(file)
    file.write_bytes(whole)
    resumed = await memory.transfer.import_(file)

    assert [(p.line, p.cause[:14]) for p in cut.problems] == [
        (7, "not valid JSON"),
        (None, "the export has"),
    ]
    assert (cut.added, resumed.added, resumed.failed) == (2, 5, 0)
    assert await records(memory) == lines_of(file)[1:]
    rewrite(file, [line for line in lines_of(file) if line.get("id") != "odd"])
    assert "should have" in (await memory.transfer.import_(file)).problems[0].cause


async def test_a_newer_format_is_refused(memory, file):
    header, *rest = lines_of(file)
    rewrite(file, [header | {"version": 2}, *rest])

    report = await memory.transfer.import_(file)

    assert (report.added, report.failed) == (0, 1)
    assert "upgrade" in report.problems[0].cause
    with pytest.raises(InvalidInputError, match=r"all\.jsonl: This export has format version 2"):
        await memory.transfer.restore(file)


def test_the_fields_of_version_1():
    """A field that is added to `Memory` lands here too, where earlier releases would refuse it."""
    memory = """id content user_id kind version agent_id project private key session_id speaker
        source form title importance emotion pinned lasting resolved tags paths shared_with
        metadata derived_from occurred_at expires_at created_at updated_at superseded_at
        superseded_by retired_at outranked_by"""
    promised = {
        archive.Header: "type version release created_at memories user_id agent_id project",
        archive.UserRecord: """type user_id erased erasures time_zone names active_days
            last_active feedback""",
        archive.DeletionRecord: "type user_id id_digest version",
        archive.MemoryRecord: f"{memory} type standing history findings",
        archive.PastVersion: f"{memory} replaced_at",
        archive.Wear: "idle_days reinforcements helpful unhelpful confirmed_at last_used_at",
        archive.Finding: "backend fact contradicts",
        archive.EventRecord: "type user_id memory_id action reason other_id at undone_at before",
        archive.StateRecord: "type user_id area key memory_id value",
        archive.End: "type records",
    }

    assert archive.VERSION == 1
    assert {model: list(model.model_fields) for model in promised} == {
        model: names.split() for model, names in promised.items()
    }


async def test_a_dry_run_foresees_and_writes_nothing(memory, file):
    report = await memory.transfer.import_(file, dry_run=True)

    assert (report.dry_run, report.added, report.failed) == (True, 7, 0)
    assert await records(memory) == [{"type": "end", "records": 0}]


async def test_a_later_export_brings_its_changes_and_an_earlier_undoes_none(
    memory, open_other, file, tmp_path
):
    source, ana = await open_other("source"), {"user_id": "ana"}
    await source.update("tea", content="Ana drinks coffee", **ana)
    await source.add("Use bun", id="bun", key="tool", **ana)
    await source.transfer.export(tmp_path / "later.jsonl", **ana)
    await memory.transfer.import_(file)

    later = await memory.transfer.import_(tmp_path / "later.jsonl")
    earlier = await memory.transfer.import_(file)

    assert (later.added, later.updated, later.failed) == (1, 2, 0)
    assert (earlier.added, earlier.updated, earlier.deleted, earlier.failed) == (0, 0, 1, 0)
    assert await held(memory, include_past=True, **ana) == await held(
        source, include_past=True, **ana
    )
    assert await memory.history("tea", **ana) == await source.history("tea", **ana)


async def test_a_late_import_takes_neither_a_key_nor_an_id(memory, file):
    await memory.add("Use yarn", key="tool", user_id="ana")
    await memory.add("Something else", id="odd", user_id="ana")

    report = await memory.transfer.import_(file)

    assert (await memory.get(key="tool", user_id="ana")).content == "Use yarn"
    assert (await memory.get(key="tool", user_id="ana")).id == (
        await memory.get("pnpm", user_id="ana")
    ).superseded_by
    assert (await memory.get("odd", user_id="ana")).content == "Something else"
    assert [problem.line for problem in report.problems] == [10]


async def test_what_was_deleted_here_comes_back_only_when_asked_for(memory, file):
    await memory.transfer.import_(file)
    await memory.delete("tea", user_id="ana")

    assert (await memory.transfer.import_(file)).deleted == 2  # with the one derived from it
    assert (await memory.transfer.import_(file, include_deleted=True)).added == 2
    again = await memory.transfer.import_(file)
    assert (again.unchanged, again.failed) == (7, 0)


async def test_another_stores_deletion_destroys_nothing_here(memory, file, tmp_path):
    await memory.add("Not the same thing", id="gone", user_id="ana")
    await memory.transfer.import_(file)

    await memory.transfer.restore((await memory.transfer.backup(tmp_path)).path)

    assert await memory.get("gone", user_id="ana")


async def test_a_confined_import_stays_within_its_callers_rights(memory, file):
    state = {"type": "state", "user_id": "eve", "area": "_workspace", "key": "k", "value": 1}
    header, *rest = lines_of(file)
    rewrite(file, [header, state, *rest[1:]])

    report = await memory.transfer.import_(
        file, confine=True, spaces=[], user_id="eve", agent_id="e"
    )

    assert [user.id for user in await memory.users.list()] == ["eve"]
    mine = await held(memory, user_id="eve", include_past=True)
    assert {(m.agent_id, tuple(m.shared_with)) for m in mine} == {("e", ())}
    assert "user" not in {m.source for m in mine}
    assert [problem.line for problem in report.problems] == [2, 5, 8]


async def test_an_agents_import_rewrites_nothing_of_the_users(memory, tmp_path):
    await memory.people.set("Ben", who="Her brother")
    await memory.add("Likes tea", id="tea")
    await memory.transfer.export(file := tmp_path / "all.jsonl")
    before, (header, user, card, tea, end) = await records(memory), lines_of(file)
    past = {name: tea[name] for name in Memory.model_fields} | {"replaced_at": tea["created_at"]}
    card |= {"id": "forged", "source": "agent", "content": "Her enemy"}
    tea |= {"version": 2, "content": "Hates tea", "history": [past]}
    rewrite(file, [header, user, card, tea, end])

    report = await memory.transfer.import_(file, confine=True, agent_id="a")

    assert (report.failed, await records(memory)) == (2, before)


async def test_csv_holds_no_formula_and_reads_back(memory, open_other, tmp_path):
    await fill(memory)
    for text in ("+1", "-1", "@SUM(A1)", "\t=1", " =1", "'=1", "'quoted", "007"):
        await memory.add(text, user_id="=ana", merge=False)
    await memory.transfer.export(file := tmp_path / "all.csv", everyone=True)

    with file.open(encoding="utf-8-sig", newline="") as text:
        cells = [cell for row in csv.reader(text) for cell in row]
    assert [c for c in cells if c.lstrip(" ").startswith(tuple("=+-@\t\r"))] == []
    other = await open_other()
    assert (await other.transfer.import_(file)).failed == 0
    for user in ("ana", "ben", "=ana"):
        everything = {"user_id": user, "include_past": True}
        assert await held(other, **everything) == await held(memory, **everything)
    assert (await memory.transfer.import_(file)).unchanged == 15


async def test_markdown_shows_text_as_text(memory):
    await memory.add(f"# Not a heading\n{ODD}\n[link](http://x) \x1b[31m")

    page = (await exported(memory, format="markdown")).decode()

    assert "> \\# Not a heading" in page and "\\<img" in page and "\\[link\\]" in page
    assert "\x1b" not in page and "\x00" not in page


@pytest.mark.on("sqlite")
@pytest.mark.parametrize("library", ["asyncio", "trio"])
def test_streaming_progress_and_cancelling_on_either_loop(library, location, tmp_path):
    file = tmp_path / "notes.jsonl"
    rewrite(file, [{"role": "user", "content": f"Turn {n}"} for n in range(600)])

    async def main():
        async with HelixMemory(location) as memory:
            with anyio.CancelScope() as scope:
                await memory.transfer.import_(
                    file, progress=lambda done, _: done and scope.cancel()
                )
            seen = []
            report = await memory.transfer.import_(file, progress=lambda *both: seen.append(both))
            assert scope.cancelled_caught and report.added > 0
            assert seen == sorted(seen) and seen[-1] == (file.stat().st_size,) * 2
            assert len(await texts(memory)) == 600
            return b"".join([chunk async for chunk in memory.transfer.stream()])

    assert anyio.run(main, backend=library).endswith(b'{"type":"end","records":601}\n')

import subprocess

import anyio
import pytest

import infra
from helixmemory import (
    InvalidInputError,
    StoreDamagedError,
    StoreTooNewError,
    StoreUnavailableError,
    SyncHelixMemory,
)
from helixmemory.testing import FakeBackend
from infra.postgres import SERVICE as postgres
from tests.engines.relay import Relay
from tests.support import connect, contents, eventually, python_command

pytestmark = [pytest.mark.anyio, pytest.mark.on("postgres")]


def test_processes_that_start_at_once_migrate_once(location):
    script = """
        import sys
        import alembic.command, helixmemory.ledger.databases.postgres, helixmemory.runtime.runtime
        from helixmemory import SyncHelixMemory

        print("ready", flush=True)
        input()
        SyncHelixMemory(sys.argv[1], embedder="none").add("Hello", merge=False)
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    starters = [subprocess.Popen(python_command(script, location), **pipes) for _ in range(4)]
    for starter in starters:
        starter.stdout.readline()
    for starter in starters:
        print(file=starter.stdin, flush=True)
    for starter in starters:
        starter.communicate(timeout=120)

    assert [starter.returncode for starter in starters] == [0] * 4
    with SyncHelixMemory(location, embedder="none") as memory:
        assert len(memory.list().items) == 4


def test_while_the_database_is_away_calls_say_so_and_afterwards_go_on(location):
    with Relay(postgres.port) as relay:
        relayed = location.replace(str(postgres.port), str(relay.port), 1)
        with SyncHelixMemory(relayed, embedder="none") as memory:
            memory.add("Locker 14 sticks")
            with relay.outage():
                for call in (memory.add, memory.search, SyncHelixMemory(relayed).search):
                    with pytest.raises(StoreUnavailableError, match="cannot be reached") as raised:
                        call("locker")
                    assert "helix:helix" not in str(raised.value)

            assert contents(memory.search("locker")) == ["Locker 14 sticks"]


async def test_connections_that_the_server_closed_while_idle_cost_no_call(location, open_memory):
    memory = await open_memory(embedder="none")
    await memory.add("Before")
    name = location.rpartition("=")[2]
    with SyncHelixMemory(f"{location}&application_name={name}", embedder="none") as named:
        named.list()
        with connect(location) as admin:
            ended = admin.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
                " WHERE application_name = %s",
                [name],
            )
            assert ended.rowcount

        named.add("After")
    assert len((await memory.list()).items) == 2


@pytest.mark.parametrize(
    ("statement", "error"),
    [
        ("UPDATE alembic_version SET version_num = '9999'", StoreTooNewError),
        ("DROP TABLE memories CASCADE", StoreDamagedError),
    ],
)
async def test_a_newer_or_foreign_schema_is_refused(open_memory, location, statement, error):
    await (await open_memory()).aclose()
    with connect(location) as connection:
        connection.execute(statement)

    with pytest.raises(error):
        await open_memory()


async def test_names_too_long_for_an_index_are_refused_whole(memory):
    def incompressible(seed):
        return "".join(chr(0x20000 + (seed + n * n * 7919) % 40_000) for n in range(512))

    await memory.add("Fits", user_id=incompressible(1))
    with pytest.raises(InvalidInputError, match="2,600 bytes"):
        await memory.add("Does not", user_id=incompressible(1), id=incompressible(2))
    assert (await memory.health()).memories == 1


@pytest.mark.integration
def test_without_pgvector_everything_else_works_and_the_doctor_says_so():
    infra.require("postgres")
    postgres.drop_database("plain")
    url = postgres.create_database("plain")
    postgres.sql("DROP EXTENSION vector; CREATE TABLE users (login text)", "plain")
    try:
        with SyncHelixMemory(url, index_megabytes=1) as memory:
            memory.add("Ana is allergic to mango")
            assert contents(memory.search("dangerous fruit")) == ["Ana is allergic to mango"]
            (advice,) = memory.health(thorough=True).advice
            assert "CREATE EXTENSION vector" in advice
    finally:
        postgres.drop_database("plain")


async def test_an_embedded_engine_stays_with_the_host_that_has_its_files(
    open_memory, tmp_path, location
):
    here, there = FakeBackend(), FakeBackend()
    here.exclusive = there.exclusive = True
    await (await open_memory(backends=[here], folder=tmp_path / "here")).aclose()
    elsewhere = await open_memory(backends=[there], folder=tmp_path / "there")
    await elsewhere.add("Written on another host")

    assert (await elsewhere.search("host")).backends["fake"].status == "held_elsewhere"
    with pytest.raises(InvalidInputError, match="Another process"):
        await (await open_memory(folder=tmp_path / "there")).engines.detach("fake")
    with connect(location) as connection:
        connection.execute("UPDATE jobs SET leased_until = 0")

    async def is_reported():
        return "no host is running" in (await elsewhere.health()).backends["fake"].detail

    await eventually(is_reported)
    assert not (await elsewhere.health()).ok
    await open_memory(backends=[here], folder=tmp_path / "here")
    await elsewhere.flush(30)
    assert (len(here.held("default")), there.calls()) == (1, [])


async def test_a_locked_user_delays_no_other_users_search_and_is_not_passed_over(
    open_memory, fake, location
):
    writer = await open_memory(backends=[FakeBackend()], embedder="none", deliver=False)
    await writer.add("Queued", user_id="busy")
    waiting = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query ~ %s"
    with connect(location) as holder, connect(location) as watcher:
        async with anyio.create_task_group() as group:
            with holder.transaction():
                holder.execute("SELECT 1 FROM users FOR UPDATE")
                await open_memory(backends=[fake], embedder="none")
                await eventually(lambda: watcher.execute(waiting, ["FOR UPDATE"]).fetchone()[0])
                for _ in range(12):  # turns, since a user's statements wait for each other instead
                    group.start_soon(lambda: writer.add("Blocked", speaker="Ana", user_id="busy"))
                await eventually(lambda: watcher.execute(waiting, ["INSERT"]).fetchone()[0] >= 4)
                assert (await writer.search("anything", user_id="other")).hits == []

    await writer.flush(30)
    assert len(fake.held("busy")) == 13

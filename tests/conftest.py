import gc
import json
import os
import uuid
from contextlib import AsyncExitStack

import pytest
from prometheus_client import CollectorRegistry

import infra
from helixmemory import HelixMemory
from helixmemory.cli import main
from helixmemory.testing import FakeBackend

#: Short enough that a test can sit through retries and a breaker's cooldown.
IMPATIENT = {"retry_delay": 0.01, "breaker_cooldown": 0.1}
BEHAVIOUR = ("context", "core", "lifecycle", "reliability", "transfer")  # folders
SHARED_SERVERS = ("graphiti", "letta", "mem0")  # only one file uses Cognee's
DATABASES = {
    "sqlite": "sqlite",
    "postgres": pytest.param("postgres", marks=pytest.mark.integration),
}


def pytest_configure():
    gc.set_threshold(20_000)  # by default, a tenth of the time goes to walking the libraries


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session", autouse=True)
def _no_settings_of_the_developer(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for variable in [name for name in os.environ if name.startswith("HELIXMEMORY_")]:
            patch.delenv(variable)
        patch.setenv("HELIXMEMORY_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        patch.setenv("HELIXMEMORY_LANGUAGE", "en")
        yield


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The longest groups go first, so that no worker is left to run one alone at the end."""
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(_group(item)))
        if item.path.parent.name == "stack":
            item.add_marker(pytest.mark.disruptive)
    items.sort(key=lambda item: not _is_integration_in(item, "engines", "server"))


def _is_integration_in(item, *folders):
    return item.path.parent.name in folders and item.get_closest_marker("integration")


def _group(item):
    """One worker runs all of a file, and all the files that share an engine's server."""
    for engine in SHARED_SERVERS:
        if engine in item.path.stem and _is_integration_in(item, "engines"):
            return engine
    return f"{item.path.parent.name}.{item.path.stem}"


def pytest_generate_tests(metafunc):
    """Whatever tests the store's behaviour runs on both databases, unless it is marked `on`."""
    if "location" not in metafunc.fixturenames:
        return
    is_behaviour = metafunc.definition.path.parent.name in BEHAVIOUR
    marker = metafunc.definition.get_closest_marker("on")
    databases = marker.args if marker else DATABASES if is_behaviour else ["sqlite"]
    metafunc.parametrize("location", [DATABASES[name] for name in databases], indirect=True)


@pytest.fixture
def location(request, tmp_path):
    if request.param == "sqlite":
        return tmp_path / "memory"
    return request.getfixturevalue("new_postgres_location")()


@pytest.fixture
def new_postgres_location():
    """Makes URLs of empty schemas, which are dropped afterwards."""
    import psycopg

    server, schemas = infra.require("postgres").url, []

    def new_location():
        schemas.append(f"test_{uuid.uuid4().hex}")
        return f"{server}?schema={schemas[-1]}"

    yield new_location
    with psycopg.connect(server, autocommit=True) as connection:
        for schema in schemas:
            connection.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE")


@pytest.fixture
def registry():
    return CollectorRegistry()


@pytest.fixture
async def open_memory(location, registry):
    """Opens the test's store, as often as asked. Whatever is still open is closed at the end."""
    async with AsyncExitStack() as stack:

        async def open_memory(**options):
            options = IMPATIENT | {"registry": registry} | options
            return await stack.enter_async_context(HelixMemory(location, **options))

        yield open_memory


@pytest.fixture
async def memory(open_memory):
    return await open_memory()


@pytest.fixture
def fake():
    return FakeBackend()


@pytest.fixture
def run(location, capsys):
    """Runs the command on the test's store. Gives its output, parsed if it is JSON."""

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as exit:
            main(["--home", str(location), *arguments])
        out, err = capsys.readouterr()
        assert exit.value.code == status, err
        if status and err:
            assert (out, err.count("\n")) == ("", 1)
            return err
        return json.loads(out) if "--json" in arguments else out

    return run

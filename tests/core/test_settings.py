import pytest

from helixmemory import HelixMemory, MissingExtraError, SettingsError, SyncHelixMemory
from helixmemory.backends.loading import load_backends
from helixmemory.settings.sources import load_settings
from helixmemory.testing import FakeBackend


@pytest.fixture(autouse=True)
def toml(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "helixmemory.toml"


def test_arguments_beat_the_environment_which_beats_the_file(toml, monkeypatch):
    toml.write_text(
        'timeout = 1\nproject = "file"\nagent_id = "file"\n[llm]\nurl = "http://a/v1"\nmodel = "m"'
    )
    monkeypatch.setenv("HELIXMEMORY_PROJECT", "env")
    monkeypatch.setenv("HELIXMEMORY_AGENT_ID", "env")
    monkeypatch.setenv("HELIXMEMORY_BACKENDS", "mem0, letta")
    monkeypatch.setenv("HELIXMEMORY_LLM__API_KEY", "hunter2")
    monkeypatch.setenv("HELIXMEMORY_ENGINES__LETTA__API_KEY", "hunter2")

    settings = load_settings({"agent_id": "argument"})

    assert (settings.timeout, settings.project, settings.agent_id) == (1, "env", "argument")
    assert settings.backends == ["mem0", "letta"]
    assert (settings.llm.model, settings.llm.key) == ("m", "hunter2")
    assert "hunter2" not in repr(settings)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.on("sqlite")
def test_the_file_may_be_saved_by_notepad_and_lie_in_the_store(location, encoding):
    location.mkdir()
    (location / "helixmemory.toml").write_bytes('user_id = "小满"\r\n'.encode(encoding))

    assert load_settings({"home": location}).user_id == "小满"


def test_a_home_in_a_file_is_relative_to_that_file(tmp_path, monkeypatch):
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf" / "mine.toml").write_text('home = "data"')
    monkeypatch.setenv("HELIXMEMORY_CONFIG", "conf/mine.toml")
    monkeypatch.delenv("HELIXMEMORY_HOME")

    assert load_settings({}).home == tmp_path / "conf" / "data"


@pytest.mark.parametrize(
    ("source", "text", "meant"),
    [
        ("argument", "timeot", "timeout"),
        ("argument", "backend", "backends"),
        ("variable", "HELIXMEMORY_TIMEOT", "HELIXMEMORY_TIMEOUT"),
        ("variable", "HELIXMEMORY_LLM_URL", "HELIXMEMORY_LLM__URL"),
        ("file", "embeder = 'none'", "embedder"),
        ("file", "[routes]\nfacts = 'mem0'", "routes.fact"),
        ("file", "[llm]\nmodle = 'm'", "llm.model"),
    ],
)
def test_a_misspelt_setting_suggests_the_right_one(toml, monkeypatch, source, text, meant):
    if source == "variable":
        monkeypatch.setenv(text, "1")
    if source == "file":
        toml.write_text(text)

    with pytest.raises(SettingsError, match=f"Did you mean '{meant}'"):
        HelixMemory(**{text: 1} if source == "argument" else {})


def test_a_variable_that_resembles_no_setting_is_only_mentioned(monkeypatch, caplog):
    monkeypatch.setenv("HELIXMEMORY_DATABASE_URL", "postgresql://db")
    monkeypatch.setenv("HELIXMEMORY_SERVICE_HOST", "cluster")
    monkeypatch.setenv("HELIXMEMORY_REDIS_PORT", "tcp://cluster:6379")

    HelixMemory()

    assert caplog.messages == ["HELIXMEMORY_DATABASE_URL is not a setting, and is ignored"]


def test_a_bad_value_or_file_is_named(toml):
    with pytest.raises(SettingsError, match="timeout: "):
        HelixMemory(timeout="soon")
    with pytest.raises(SettingsError, match="mysql://") as raised:
        HelixMemory("mysql://ana:hunter2@localhost/db")
    assert "hunter2" not in str(raised.value)

    toml.write_text("timeout = \n")
    with pytest.raises(SettingsError, match=r"helixmemory\.toml: .*line 1"):
        HelixMemory()


@pytest.mark.parametrize(
    ("backends", "options", "message"),
    [
        (["memo"], {}, "Did you mean 'mem0'"),
        ([], {"leta": {}}, "Did you mean 'letta'"),
        (["letta"], {"letta": {"uri": "x"}}, "Did you mean 'engines.letta.url'"),
        (["letta"], {"letta": {"url": 5}}, "engines.letta.url: "),
        ([FakeBackend(), FakeBackend()], {}, "Two backends"),
        ([FakeBackend("backups")], {}, "cannot be named"),
        ([FakeBackend("../up")], {}, "needs a name"),
        ([FakeBackend], {}, "instance"),
    ],
)
def test_a_bad_backend_is_named(backends, options, message):
    with pytest.raises(SettingsError, match=message):
        load_backends(backends, options)


def test_a_missing_extra_names_its_install_command_and_attaches_nothing(location):
    class Uninstalled(FakeBackend):
        async def open(self, context):
            raise MissingExtraError.of("mem0")

    with (
        pytest.raises(MissingExtraError, match=r"pip install '\.\[mem0\]'"),
        SyncHelixMemory(location, backends=[Uninstalled()]),
    ):
        pass

    with SyncHelixMemory(location) as memory:
        assert list(memory.health().backends) == ["local"]

import json

import pytest
from plugins.memory import discover_memory_providers, load_memory_provider
from run_agent import AIAgent

from helixmemory import SyncHelixMemory
from helixmemory.cli import main

QUESTION = "Can I have a mango smoothie?"


def install(*arguments):
    with pytest.raises(SystemExit) as exit:
        main(["install-hermes", *map(str, arguments)])
    return exit.value.code


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    home = tmp_path / "hermes"
    monkeypatch.setenv("HERMES_HOME", str(home))
    home.mkdir()
    (home / "config.yaml").write_text("model:\n  context_length: 128000\n")
    assert install() == 0
    return home


@pytest.fixture
def chat(model):
    """One whole conversation."""

    def chat(*texts, **options):
        server = {"base_url": model.url, "api_key": "none", "model": "scripted"}
        agent = AIAgent(enabled_toolsets=["memory"], quiet_mode=True, **server, **options)
        history = None
        for text in texts:
            history = agent.run_conversation(text, conversation_history=history)["messages"]
        agent.shutdown_memory_provider(history)

    return chat


@pytest.fixture
def start(home):
    started = []

    def start(session_id="chat", **context):
        started.append(load_memory_provider("helixmemory"))
        started[-1].initialize(session_id, hermes_home=str(home), **context)
        return started[-1]

    yield start
    for provider in started:
        provider.shutdown()


def said(memory, user_id="default"):
    return sorted(m.content for m in memory.list(user_id=user_id, kinds=["episode"]).items)


def test_a_later_conversation_recalls_and_each_turn_is_stored_once(chat, memory, model):
    model.replies += ["Got it.", "No.", "Still no."]
    chat("The locker code is 4417")
    chat("What is the locker code?", "Say the locker code again")

    assert model.sent("user").count("4417") == 1
    assert len(said(memory)) == 6
    assert not any("memory-context" in text for text in said(memory))


def test_the_tools(chat, memory, model):
    model.replies += [("memory_remember", {"content": "Swims on Fridays"})]
    model.replies += [("memory_search", {"query": "swimming"})]
    chat("Hello")

    assert {"memory", "memory_search", "memory_forget", "memory_note_date"} <= model.offered()
    assert "Swims on Fridays" in model.requests[-1]["messages"][-1]["content"]
    assert memory.search("swimming").hits[0].memory.agent_id == "hermes"


def test_the_workspace_files_go_both_ways_and_are_shown_once(chat, memory, model, home):
    memory.blocks.set("memory", "The build uses pnpm")
    memory.blocks.set("persona", "Speaks like a ship's captain")
    model.replies += [("memory", {"action": "add", "target": "user", "content": "Goes by Nana"})]
    chat("Call me by my nickname")

    assert model.sent("system").count("The build uses pnpm") == 1
    assert (home / "memories/MEMORY.md").read_text().strip() == "The build uses pnpm"
    assert memory.blocks.get("user").content == "Goes by Nana"

    (home / "memories/MEMORY.md").write_text("The build uses bun\n")
    chat("Hello")
    assert memory.blocks.get("memory").content == "The build uses bun"
    for text in ("The build uses bun", "Goes by Nana", "ship's captain"):
        assert model.sent().count(text) == 1


def test_senders_on_a_gateway_are_kept_apart(chat, memory, model):
    chat("I am allergic to mango.", platform="telegram", user_id="1")
    chat(QUESTION, platform="discord", user_id="1")
    assert "allergic" not in model.sent()

    chat(QUESTION, platform="telegram", user_id="1")
    assert "allergic" in model.sent()
    assert said(memory) == []


def test_profiles_are_kept_apart(start, memory):
    start(agent_identity="coder").sync_turn("I am allergic to mango", "Noted.")

    assert start(agent_identity="default").prefetch(QUESTION) == ""
    assert len(said(memory, "hermes@coder")) == 2


def test_the_end_captures_what_is_left_and_revives_nothing(start, memory):
    chat = [("user", "Therapist is Dr Quillon"), ("assistant", "Noted."), ("tool", "output")]
    chat += [("user", "[System: go on]"), ("user", "I keep two ferrets")]
    messages = [{"role": role, "content": content} for role, content in chat]
    start().sync_turn("Therapist is Dr Quillon", "Noted.")
    for each in memory.list().items:
        memory.delete(each.id)

    for _ in range(2):
        start().on_session_end(messages)

    assert said(memory) == ["I keep two ferrets"]


def test_what_was_recalled_is_given_again_after_compression_or_in_a_new_session(start, memory):
    memory.add("I am allergic to mango")
    provider = start()
    assert [bool(provider.prefetch(QUESTION)) for _ in range(2)] == [True, False]

    provider.on_pre_compress([])
    assert "allergic" in provider.prefetch(QUESTION)
    provider.on_session_switch("next", reset=True)
    assert "allergic" in provider.prefetch(QUESTION)


@pytest.mark.parametrize("context", [{"agent_context": "subagent"}, {"platform": "cron"}])
def test_only_the_primary_agent_writes(context, start, memory):
    provider = start(**context)
    provider.sync_turn("Run the nightly job", "Done")

    assert "error" in json.loads(provider.handle_tool_call("memory_remember", {"content": "x"}))
    assert memory.list().items == []


def test_installing_keeps_the_rest_of_the_configuration(home, start, capsys, tmp_path):
    before = (
        "# mine\r\nmodel: 'x'  # why\r\nmemory:\r\n  provider: honcho\r\n  user_char_limit: 9\r\n"
    )
    (home / "config.yaml").write_bytes(before.encode("utf-8-sig"))

    assert install("--home", "elsewhere", "--user", "ana") == install() == 0

    after = before.replace("honcho", "helixmemory").replace("\r", "")
    assert (home / "config.yaml").read_text() == after
    assert capsys.readouterr().out.count("replaces honcho") == 1
    assert ("helixmemory", True) in [(name, ok) for name, _, ok in discover_memory_providers()]
    start(platform="telegram", user_id="1").sync_turn("Hello", "Hi")
    with SyncHelixMemory(tmp_path / "elsewhere") as elsewhere:
        assert said(elsewhere, "ana") == ["Hello", "Hi"]


@pytest.mark.parametrize("config", [None, "# only a comment", "memory:\n"])
def test_installing_in_a_new_home(config, tmp_path):
    path = tmp_path / "new/config.yaml"
    if config:
        path.parent.mkdir()
        path.write_text(config)

    assert install("--hermes-home", path.parent) == 0
    assert path.read_text().endswith("memory:\n  provider: helixmemory\n")


@pytest.mark.parametrize("config", ["key: [sk-secret", "- a list", "memory: true"])
def test_a_broken_configuration_is_left_alone(config, home, capsys):
    (home / "config.yaml").write_text(config)

    assert install() == 2
    assert (home / "config.yaml").read_text() == config
    error = capsys.readouterr().err
    assert "config.yaml" in error
    assert "sk-secret" not in error


def test_the_example(example, model):
    example("hermes_agent.py")

    assert "allergic to mango" in model.sent()


def test_nothing_public_is_removed_or_changed_incompatibly(breaches):
    assert breaches("hermes") == []

import json
from datetime import UTC, datetime, timedelta

import jsonschema
import pytest

from helixmemory import InvalidInputError, ModelUnavailableError
from helixmemory.integrations.tools import Toolbox
from tests.test_docs import examples

pytestmark = pytest.mark.anyio

READING = ["wake", "recall", "search", "list", "read"]


@pytest.fixture
async def memory(open_memory):
    return await open_memory(embedder="none", user_id="ana")


def tools(memory, **options):
    """Calls a tool that must succeed, and holds both sides to their schemas."""
    toolbox = Toolbox(memory, **{"agent_id": "bot"} | options)

    async def call(name, /, **arguments):
        tool = next(tool for tool in toolbox.tools if tool.name == name)
        jsonschema.validate(arguments, tool.input_schema)
        result = await toolbox.call(name, arguments)
        assert "error" not in result, result
        jsonschema.validate(result, tool.output_schema)
        return result

    return call


def contents(result):
    return [item["content"] for item in result["memories"]]


async def test_a_memory_is_stored_found_corrected_judged_and_forgotten(memory):
    call = tools(memory)
    stored = await call("remember", content="The staging database is Heron", tags=["ops"])
    id = stored["id"]
    again = await call("remember", content="The staging database is Heron")
    await call("update", id=id, content="The staging database is Egret")
    await call("feedback", id=id, helpful=True)
    (found,) = (await call("search", query="staging database"))["memories"]

    assert (stored["status"], again) == ("stored", {"id": id, "status": "already known"})
    assert (found["id"], found["source"], found["tags"]) == (id, "agent", ["ops"])
    assert "Egret" in (await call("recall", message="Which is the staging database?"))["text"]
    assert (await memory.lifecycle.standing(id)).helpful == 1
    await call("forget", id=id)
    assert await call("list") == {"memories": []}


async def test_matters_are_pinned_and_resolved_and_listed_in_pages(memory):
    call = tools(memory)
    tasks = ["Renew the certificate", "Ask Ola about invoices", "Replace the router"]
    ids = [(await call("remember", content=task, resolved=False))["id"] for task in tasks]
    first = await call("list", what="unresolved", limit=2)
    rest = await call("list", what="unresolved", limit=2, cursor=first["next_cursor"])
    await call("update", id=ids[0], resolved=True, pinned=True)

    assert sorted(contents(first) + contents(rest)) == sorted(tasks)
    assert "next_cursor" not in rest
    assert tasks[0] not in contents(await call("list", what="unresolved"))
    assert contents(await call("list", what="pinned")) == tasks[:1]
    assert tasks[0] in (await call("wake"))["text"]


@pytest.mark.parametrize("details", [{}, {"key": "standup", "kind": "core"}])
async def test_a_correction_is_never_put_in_the_users_mouth(memory, details):
    own, call = await memory.add("Standup is at nine", **details), tools(memory, agent_id=None)

    await call("update", id=own.id, pinned=True)
    await call("update", id=own.id, content="Standup is at ten")

    versions = [(each.content.split()[-1], each.source) for each in await memory.history(own.id)]
    assert versions == [("nine", "user"), ("nine", "user"), ("ten", "agent")]


async def test_an_update_of_a_replaced_memory_points_to_its_successor(memory):
    old, new = [await memory.add(text, key="standup") for text in ("At nine", "At ten")]

    assert new.id in (await Toolbox(memory).call("update", {"id": old.id, "pinned": True}))["error"]


async def test_a_recorded_turn_of_the_users_cannot_be_reworded(memory):
    said = await memory.add("I never agreed", speaker="user")

    result = await Toolbox(memory).call("update", {"id": said.id, "content": "I agreed"})

    assert "cannot be reworded" in result["error"]
    assert (await memory.list()).items == [said]


async def test_a_less_trusted_source_stays_on_a_memory(memory):
    call = tools(memory)
    id = (await call("remember", content="The shop opens at 8", source="web"))["id"]
    await call("update", id=id, content="The shop opens at 9")

    assert (await memory.get(id)).source == "web"


async def test_another_users_memory_is_out_of_reach(memory):
    theirs = await memory.add("Ben's locker code is 4412", user_id="ben")
    toolbox = Toolbox(memory)

    assert await toolbox.call("search", {"query": "locker code"}) == {"memories": []}
    calls = {"read": {}, "forget": {}, "update": {"pinned": True}, "feedback": {"helpful": False}}
    for name, more in calls.items():
        assert "search or list" in (await toolbox.call(name, {"id": theirs.id} | more))["error"]
    assert await memory.get(theirs.id, user_id="ben") == theirs


async def test_a_shared_memory_says_whose_it_is(memory):
    await memory.add("The wiki moved to Outline", user_id="ben", shared_with=["team"])

    (found,) = (await tools(memory, spaces=["team"])("search", query="wiki"))["memories"]

    assert found["shared_by"] == "ben"


async def test_a_project_keeps_its_memories_unless_they_hold_everywhere(memory):
    call = tools(memory, project="api")
    await call("remember", content="Tests run with nox")
    await call("remember", content="Ana likes short answers", everywhere=True)

    assert contents(await tools(memory, project="site")("list")) == ["Ana likes short answers"]


async def test_the_path_lifts_what_is_about_it(memory):
    call = tools(memory, path="/code/shop")
    notes = {"web": "Stylesheets fail lint often", "api": "Run lint before migrating"}
    for part, note in notes.items():
        await call("remember", content=note, paths=[f"/code/shop/{part}"])

    for part, note in notes.items():
        assert contents(await call("search", query="lint", path=f"{part}/main.py"))[0] == note


async def test_what_was_noted_about_a_path_is_listed_in_any_clone(memory):
    notes = {
        "Amounts are cents": "/code/shop/src/billing",
        "Verify the raw body": "src/billing/hooks.py",
        "Stylesheets are generated": "src/web/**",
    }
    for note, path in notes.items():
        await tools(memory, path="/code/shop", project="shop")(
            "remember", content=note, paths=[path]
        )
    await memory.add("Another project's", paths=["src"], project="blog")
    call = tools(memory, path="/trees/hotfix", project="shop")

    async def about(path):
        return contents(await call("list", path=path))[::-1]

    assert await about("/trees/hotfix/src/billing/hooks.py") == list(notes)[:2]
    assert await about("src/billing/refunds.py") == list(notes)[:1]
    assert await about("src") == list(notes)
    assert await about("docs") == []


async def test_a_changed_fact_shows_what_it_may_replace(open_memory):
    memory = await open_memory()
    call = tools(memory, project="shop")
    old = await call("remember", content="Invoices are rendered with WeasyPrint")
    await call("remember", content="Never push directly to main")
    news = "Invoices are rendered with Typst, which is faster"

    stored = await call("remember", content=news)
    again = await call("remember", content=news, supersedes=[old["id"]])

    shown = [{"id": old["id"], "content": "Invoices are rendered with WeasyPrint"}]
    assert stored.get("similar", stored.get("superseded")) == again["superseded"] == shown
    assert (again["id"], again["project"]) == (stored["id"], "shop")
    assert (await memory.get(old["id"])).superseded_by == stored["id"]


async def test_a_memory_is_stored_though_the_search_for_similar_ones_fails(memory, monkeypatch):
    async def fail(*_, **__):
        raise ModelUnavailableError("away")

    monkeypatch.setattr(memory, "search", fail)

    assert (await tools(memory)("remember", content="Tests run with nox"))["status"] == "stored"


async def test_a_block_or_a_letter_cannot_be_superseded(memory):
    kept = [await memory.blocks.set("persona", "Be brief"), await memory.letters.write("Hello")]

    for each in kept:
        assert "error" in await Toolbox(memory).call(
            "remember", {"content": "x", "supersedes": each.id}
        )
    assert len((await memory.list()).items) == 2


async def test_an_expiry_in_the_past_is_pointed_out_and_can_be_lifted(memory):
    call = tools(memory)
    stored = await call("remember", content="Merges are frozen", expires_at="2020-01-01")
    assert "has expired" in stored["detail"]

    await call("update", id=stored["id"], expires_at="never", kind="procedure")

    assert contents(await call("list", kinds=["procedure"])) == ["Merges are frozen"]
    assert contents(await call("search", query="merges", kinds=["failure"])) == []


async def test_poor_matches_fill_no_page_unless_a_limit_asks_for_them(open_memory):
    memory = await open_memory()
    for topic in ("tea", "chess", "rain", "violins", "Peru", "sailing"):
        await memory.add(f"Ana likes {topic}", merge=False)
    await memory.add("The staging port is 8080")
    call = tools(memory)

    assert len(contents(await call("search", query="staging port"))) == 3
    assert len(contents(await call("search", query="staging port", limit=10))) == 7


async def test_a_long_memory_is_shown_in_part_and_can_be_read(memory):
    text = " ".join(f"Sentence {number} of the manual." for number in range(1200))
    id, call = (await memory.add(text)).id, tools(memory)

    (listed,) = (await call("list"))["memories"]
    parts = [await call("read", id=id, offset=offset) for offset in (0, 20_000)]

    assert len(listed["content"]) < 1000 < listed["length"] == len(text)
    assert "".join(part["content"] for part in parts) == text


async def test_keepsakes_are_signed_by_the_agent_even_where_none_is_named(memory):
    call, day = tools(memory, agent_id=None), (datetime.now(UTC) + timedelta(3)).date()
    await call("note_person", name="Ola", aliases=["Aleksandra"], who="the accountant")
    await call("note_date", what="Driving test", on=day.isoformat())
    await call("write_letter", content="The migration is half done")
    await call("sticky_note", content="Ask about the cat")

    kept = (await memory.list()).items
    assert (len(kept), {each.source for each in kept}) == (4, {"agent"})
    assert (await call("list", what="people"))["people"][0]["who"] == "the accountant"
    assert (await call("list", what="dates"))["dates"][0]["next_on"] == day.isoformat()
    assert contents(await call("list", what="letters")) == ["The migration is half done"]
    woken = (await call("wake"))["text"]
    assert all(word in woken for word in ("Driving test", "half done", "the cat"))
    assert "accountant" in (await call("recall", message="Aleksandra rang"))["text"]


async def test_what_the_user_wrote_on_a_card_stands(memory):
    card, toolbox = await memory.people.set("Ola", who="my sister"), Toolbox(memory)

    assert "error" in await toolbox.call("note_person", {"name": "Ola", "who": "a stranger"})
    assert "error" in await toolbox.call("update", {"id": card.ids[0], "content": "A stranger"})
    assert "error" in await toolbox.call("forget", {"id": card.ids[0]})
    assert await memory.people.get("Ola") == card


async def test_a_read_only_toolbox_changes_nothing(memory):
    letter = await memory.letters.write("Water the fern")
    await memory.sticky.set("Ask about the cat")
    before, toolbox = (await memory.list()).items, Toolbox(memory, read_only=True)

    await toolbox.call("wake")
    await toolbox.call("recall", {"message": "Any news on the fern?"})
    await toolbox.call("read", {"id": letter.id})

    assert [tool.name for tool in toolbox.tools] == READING
    assert "read-only" in (await toolbox.call("remember", {"content": "Hello"}))["error"]
    assert (await memory.list()).items == before
    assert await memory.letters.list(unread=True) == [letter]
    await Toolbox(memory).call("read", {"id": letter.id})
    assert await memory.letters.list(unread=True) == []


@pytest.mark.parametrize(
    ("name", "arguments", "advice"),
    [
        ("recollect", {}, "The memory tools are: wake, recall"),
        ("remember", {}, "content: Field required"),
        ("remember", {"content": " "}, "content: must not be empty"),
        ("remember", {"content": "x", "user_id": "ben"}, "no argument 'user_id'"),
        ("remember", {"content": "x", "source": "user"}, "'agent', 'tool' or 'web'"),
        ("remember", {"content": "x", "kind": "core"}, "kind:"),
        ("remember", {"content": "x", "occurred_at": "last week"}, "occurred_at:"),
        ("remember", '{"content": "x', "not valid JSON"),
        ("remember", "[1]", "JSON object"),
        ("update", {"id": "x"}, "at least one"),
        ("forget", {"query": "the cat"}, "The arguments are: id"),
        ("forget", {"id": "the cat"}, "Take the id from search or list"),
        ("list", {"what": "unresolved", "cursor": "x"}, "next_cursor"),
        ("search", {"query": "x", "limit": 500}, "100"),
        ("list", {"what": "people", "path": "src"}, "path goes only with"),
        ("remember", {"content": "x", "supersedes": ["y"]}, "Take the id from search or list"),
    ],
)
async def test_an_error_says_what_to_do(memory, name, arguments, advice):
    assert advice in (await Toolbox(memory).call(name, arguments))["error"]
    assert (await memory.list()).items == []


async def test_arguments_are_taken_as_models_send_them(memory):
    sent = '{"content": "Two\nlines", "tags": "one", "importance": "0.9", "kind": null}'

    stored = await memory.get((await Toolbox(memory).call("remember", sent))["id"])

    assert (stored.content, stored.tags, stored.importance) == ("Two\nlines", ["one"], 0.9)
    await Toolbox(memory).call("update", {"id": stored.id, "tags": '["a", "b"]'})
    assert (await memory.get(stored.id)).tags == ["a", "b"]


async def test_a_store_that_fails_does_not_look_empty(memory):
    await memory.aclose()

    assert "tell the user" in (await Toolbox(memory).call("search", {"query": "x"}))["error"]


async def test_the_schemas_are_plain_and_the_hints_are_right(memory):
    toolbox = Toolbox(memory)
    some = Toolbox(memory, names=["search"], prefix="memory_")

    assert not any(word in json.dumps(toolbox.openai()) for word in ("$ref", "anyOf", "user_id"))
    assert [tool.name for tool in toolbox.tools if tool.read_only] == READING
    assert [tool.name for tool in toolbox.tools if tool.destructive] == ["forget"]
    assert some.openai()[0]["function"]["parameters"] == some.anthropic()[0]["input_schema"]
    assert await some.call("memory_search", {"query": "x"}) == {"memories": []}
    with pytest.raises(InvalidInputError, match="Did you mean 'search'"):
        Toolbox(memory, names=["serch"])
    with pytest.raises(InvalidInputError, match="user_id"):
        Toolbox(memory, user_id=None)


def test_the_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (example,) = examples("docs/mcp.md")

    exec(example, {})

    assert "'status': 'stored'" in capsys.readouterr().out

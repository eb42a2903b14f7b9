import codecs

import pytest

from helixmemory import ConflictError, InvalidInputError, NotFoundError
from helixmemory.transfer.workspace_files import TextFile

pytestmark = pytest.mark.anyio


@pytest.fixture
async def memory(open_memory):
    return await open_memory(embedder="none", context={"block_limits": {"memory": 40}})


@pytest.fixture
def file(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work" / "MEMORY.md"


@pytest.fixture
def mirror(memory, file):
    async def mirror():
        return (await memory.blocks.mirror(file.parent))[0].outcome

    return mirror


@pytest.fixture
async def at_work(open_memory, file):
    return await open_memory(embedder="none", context={"workspace": file.parent, "block_limit": 40})


async def test_the_limit_holds_by_every_call(memory):
    block = await memory.blocks.set("memory", "x" * 40)

    for attempt in (
        lambda: memory.blocks.set("memory", "y" * 41),
        lambda: memory.update(block.id, content="y" * 41),
        lambda: memory.add("y" * 41, key="memory", kind="core"),
    ):
        with pytest.raises(InvalidInputError, match="at most 40"):
            await attempt()
    assert await memory.blocks.list() == [block]


async def test_a_block_has_versions_and_an_author(memory):
    first = await memory.blocks.set("user", "Ana")
    second = await memory.blocks.set("user", "Ana, a nurse", expected_version=1, agent_id="a")

    assert (first.source, second.source, second.id) == ("user", "agent", first.id)
    with pytest.raises(ConflictError):
        await memory.blocks.set("user", "Bo", expected_version=1)
    await memory.add("Ana, a doctor", key="user", kind="core")
    await memory.blocks.delete("user")
    assert (await memory.list(include_past=True)).items == []
    with pytest.raises(NotFoundError):
        await memory.blocks.delete("user")


async def test_changes_go_both_ways(memory, file, mirror):
    await memory.blocks.set("memory", "one")
    assert (await mirror(), file.read_text(), await mirror()) == ("written", "one\n", "same")

    file.write_text("two\n")
    assert (await mirror(), (await memory.blocks.get("memory")).content) == ("read", "two")
    file.write_text("\n")
    assert (await mirror(), await memory.blocks.get("memory")) == ("read", None)
    assert (await mirror(), [*file.parent.iterdir()]) == ("same", [file])


@pytest.mark.parametrize("mirrored_before", [True, False])
async def test_when_both_changed_the_file_wins(memory, file, mirror, mirrored_before):
    block = await memory.blocks.set("memory", "one")
    if mirrored_before:
        await mirror()
    await memory.blocks.set("memory", "the agent's")
    file.write_text("the person's")

    assert (await mirror(), file.read_text()) == ("conflict", "the person's")
    texts = [version.content for version in await memory.history(block.id)]
    assert texts[-2:] == ["the agent's", "the person's"]


@pytest.mark.parametrize("data", [b"x" * 41, "café".encode("cp1252"), "ab".encode("utf-16-le")])
async def test_a_file_that_cannot_be_taken_is_left_as_it_is(memory, file, mirror, data):
    await memory.blocks.set("memory", "one")
    await mirror()
    file.write_bytes(data)
    await memory.blocks.set("memory", "two")

    assert (await mirror(), await mirror(), file.read_bytes()) == ("refused", "refused", data)
    assert (await memory.blocks.get("memory")).content == "two"


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
async def test_a_file_stays_as_its_editor_saves_it(memory, file, mirror, mark, encoding):
    file.write_bytes(mark + "小满\r\nZoë\r\n".encode(encoding))
    file.chmod(0o640)
    await mirror()
    assert (await memory.blocks.get("memory")).content == "小满\nZoë"

    await memory.blocks.set("memory", "a\nb")
    await mirror()
    assert file.read_bytes() == mark + "a\r\nb\r\n".encode(encoding)
    assert file.stat().st_mode & 0o777 == 0o640


def test_an_edit_made_while_we_write_is_kept(file):
    file.write_text("one")
    read = TextFile.read(file)
    file.write_text("edited")

    assert (read.replace("two"), read.remove(), file.read_text()) == (False, False, "edited")


async def test_a_link_out_of_the_folder_is_not_followed(memory, file, mirror, tmp_path):
    (tmp_path / "elsewhere").write_text("not for memory")
    file.symlink_to(tmp_path / "elsewhere")

    assert (await mirror(), await memory.blocks.list()) == ("refused", [])


async def test_a_workspace_keeps_itself_in_step(at_work, file):
    await at_work.blocks.set("memory", "one")
    assert file.read_text() == "one\n"

    file.write_text("edited")
    with pytest.raises(ConflictError, match="has been edited"):
        await at_work.blocks.set("memory", "two")
    assert file.read_text() == "edited"
    file.write_text("edited again")
    assert "edited again" in (await at_work.wake()).text

    file.write_text("x" * 41)
    context = await at_work.wake()
    assert context.degraded
    assert "workspace file: 1" in context.text


async def test_a_deleted_file_or_block_stays_deleted(at_work, file):
    await at_work.blocks.set("memory", "one")
    file.unlink()
    assert ((await at_work.blocks.get("memory")).content, file.exists()) == ("one", False)

    await at_work.blocks.set("memory", "two")
    assert file.exists()
    await at_work.blocks.delete("memory")
    assert not file.exists()

    file.write_text("the person's")
    await at_work.wake()
    await at_work.blocks.delete("memory")
    assert (await at_work.blocks.list(), file.read_text()) == ([], "the person's")


async def test_a_workspace_belongs_to_one_user_and_project(at_work, file):
    await at_work.blocks.set("memory", "Bo's", user_id="bo")
    await at_work.blocks.set("memory", "secret", agent_id="a", private=True)
    await at_work.blocks.set("memory", "elsewhere", project="p")
    assert not file.exists()

    file.write_text("Ana's")
    assert "Ana's" not in (await at_work.wake(user_id="bo")).text
    with pytest.raises(InvalidInputError, match="Name a folder"):
        await at_work.blocks.mirror(user_id="bo")


async def test_erase_removes_our_copies_and_names_what_a_person_wrote(at_work, file):
    theirs = file.with_name("USER.md")
    theirs.write_text("Therapist is Dr Quillon")
    await at_work.blocks.set("memory", "Sees Dr Quillon")
    await at_work.wake()

    report = (await at_work.erase("default"))["workspace"]

    assert (report.status, [*file.parent.iterdir()]) == ("remains", [theirs])
    assert str(theirs) in report.detail
    assert (await at_work.wake()).text == ""
    await at_work.blocks.mirror()
    assert "Quillon" in (await at_work.wake()).text


@pytest.mark.parametrize(("target", "outcome"), [(".env", "refused"), ("NOTES.MD", "read")])
async def test_a_link_is_followed_only_to_markdown(memory, file, mirror, target, outcome):
    (file.parent / target).write_text("one\n")
    file.symlink_to(target)
    assert await mirror() == outcome

    await memory.blocks.set("memory", "two")
    await mirror()
    assert file.read_text() == ("two\n" if outcome == "read" else "one\n")

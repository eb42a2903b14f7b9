import json
import zipfile
from datetime import UTC, datetime

import pytest

from helixmemory import InvalidInputError
from helixmemory.transfer.reading.times import Times
from tests.transfer.stores import exported, held, records, texts

pytestmark = [pytest.mark.anyio, pytest.mark.on("sqlite")]

CLEAN = """content,date,importance,tags,pinned
"Zoë's café opens at 8, they say",2024-03-01,0.8,"food,town",true
Ana flies to São Paulo,2024-03-25 14:30,0.5,,false
"""
SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 unmarked": CLEAN.encode("utf-16-le"),
    "windows": CLEAN.encode("cp1252"),
    "copied from a chat": f"```csv\n{CLEAN}```\n".encode(),
    "title": f"Notes\nExported on Monday,,\n\n{CLEAN},,,,\n".encode(),
    "german excel": """sep=;
 Content ;DATE;Importance;Tags;Pinned;
Zoë's café opens at 8, they say;01.03.2024;0,8;"food; town";WAHR;
Ana flies to São Paulo;25.03.2024 14:30;50%;;FALSCH;
""".encode(),
    "american": CLEAN.replace("2024-03-01", "3/1/24")
    .replace("2024-03-25 14:30", "3/25/24 2:30 PM")
    .encode(),
}
MEM0 = {
    "id": "5f0c",
    "memory": "Likes mango",
    "hash": "x",
    "metadata": {"topic": "food"},
    "created_at": "2024-05-01T03:00:00-07:00",
    "updated_at": None,
    "user_id": "ana",
    "run_id": "r1",
    "role": "user",
}


@pytest.fixture
def take(memory, tmp_path):
    async def take(name, data, **options):
        if not isinstance(data, str | bytes):
            data = json.dumps(data, indent=1)
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return await memory.transfer.import_(tmp_path / name, **options)

    return take


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, value in files.items():
            archive.writestr(name, json.dumps(value))
    return path


async def turns(memory):
    return [(m.speaker, m.content) for m in await held(memory)]


@pytest.mark.parametrize("how", SAVED)
async def test_a_table_reads_the_same_however_it_was_saved(memory, take, how):
    assert (await take("notes.csv", SAVED[how])).problems == []

    assert [
        (m.content, str(m.occurred_at), m.importance, m.tags, m.pinned) for m in await held(memory)
    ] == [
        (
            "Zoë's café opens at 8, they say",
            "2024-03-01 00:00:00+00:00",
            0.8,
            ["food", "town"],
            True,
        ),
        ("Ana flies to São Paulo", "2024-03-25 14:30:00+00:00", 0.5, [], False),
    ]
    assert (await take("clean.csv", CLEAN)).unchanged == 2


@pytest.mark.parametrize(
    "text",
    [
        "2024/3/25 14:30",
        "25-Mar-24 14:30",
        "Monday, March 25th, 2024 at 2:30 p.m.",
        "Mon, 25 Mar 2024 15:30:00 +0100",
        "2024年3月25日 14:30",
        "2024-03-25 14:30:00 UTC",
        "45376,604166667",
        "1711377000",
        "1711377000000",
    ],
)
def test_spellings_of_a_time(text):
    moment = Times(None, list).read(text)

    assert moment.replace(tzinfo=moment.tzinfo or UTC) == datetime(2024, 3, 25, 14, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "text", ["2024", "March 2024", "31/02/2024", "1 Ju 2024", "1 May 2024 9:00 CST"]
)
def test_what_is_no_time_is_not_guessed(text):
    with pytest.raises(InvalidInputError):
        Times(None, list).read(text)


async def test_what_is_ambiguous_names_the_flag_that_settles_it(memory, take):
    for name, data, flag, answer in [
        ("a.csv", "text,date\nSold the bike,01/02/2024\n", "--date-order", {"date_order": "dmy"}),
        ("b.txt", "Живу в Казани".encode("cp1251"), "--encoding", {"encoding": "cp1251"}),
        (
            "c.txt",
            "Mieszkam w Łodzi, gdzie są".encode("cp1250"),
            "--encoding",
            {"encoding": "cp1250"},
        ),
        ("d.csv", "Nr;Notiz\n1;Kaffee ohne Zucker\n", "--column", {"column": "notiz"}),
    ]:
        asked = await take(name, data)
        assert asked.added == 0 and flag in asked.problems[0].cause
        assert (await take(name, data, **answer)).added == 1

    bike, *others = await held(memory)
    assert bike.occurred_at == datetime(2024, 2, 1, tzinfo=UTC)
    assert [m.content[-6:] for m in others] == ["Казани", "zie są", "Zucker"]


@pytest.mark.on("sqlite", "postgres")
async def test_each_bad_row_is_named_and_the_others_are_kept(memory, take):
    table = (
        'text,importance,date,key\n"Two\nlines",,,\n,0.5,,\nToo keen,7,,\nWhen,,soon,\n'
        'Tea, not coffee,,,,x\nReserved,,,helixmemory:sticky\nFine,,,\n"Never closed,,,\nLost,,,\n'
    )
    lines = b'{"text": "Good \xc3\xa9"}\n{"text": \n\n42\n{"text": "bad \xff"}\n"Also good"\n'
    document = '[\n{"text": "First"},\n{"nothing": 1},\n{"text": oops}]'

    found = [
        await take(*file) for file in (("a.csv", table), ("b.jsonl", lines), ("c.json", document))
    ]

    assert [[p.line for p in r.problems] for r in found] == [[4, 5, 6, 7, 8, 10], [2, 4, 5], [3, 4]]
    assert "importance" in found[0].problems[1].cause and "line 11" in found[0].problems[-1].cause
    assert await texts(memory) == ["Two\nlines", "Fine", "Good é", "Also good", "First"]


@pytest.mark.on("sqlite", "postgres")
async def test_a_second_run_adds_and_strengthens_nothing(memory, take):
    table = CLEAN + CLEAN.splitlines()[1]
    foreseen = await take("notes.csv", table, dry_run=True)
    assert await texts(memory) == []
    first = await take("notes.csv", table)
    before = await records(memory)

    second = await take("notes.csv", table)

    assert [(r.added, r.unchanged) for r in (foreseen, first, second)] == [(2, 1), (2, 1), (0, 3)]
    assert await records(memory) == before
    assert {m.source for m in await held(memory)} == {"import"}
    await memory.delete((await held(memory))[1].id)
    assert (await take("notes.csv", table)).deleted == 1


@pytest.mark.on("sqlite", "postgres")
async def test_a_late_import_never_supersedes_a_newer_fact(memory, take):
    ghent = await memory.add("I live in Ghent", occurred_at="2024-06-01")
    tool = await memory.add("Use pnpm", key="tool")

    report = await take(
        "old.csv",
        "text,date,key\nI live in Porto,2024-01-01,\nI live in Oslo,,\n"
        "Use npm,2020-01-01,tool\nUse yarn,,tool\n",
    )
    await memory.consolidate()

    assert [await memory.get(m.id) for m in (ghent, tool)] == [ghent, tool]
    assert "I live in Porto" not in await texts(memory)
    assert (report.added, [problem.line for problem in report.problems]) == (3, [5])


async def test_mem0s_export_keeps_ids_users_and_times_and_follows_edits(memory, take):
    await take("mem0.json", {"results": [MEM0]})
    edited = MEM0 | {"memory": "Likes papaya", "updated_at": "2024-06-01T00:00:00Z"}
    newer, older = await take("new.json", [edited]), await take("mem0.json", {"results": [MEM0]})

    first, second = await memory.history("5f0c", user_id="ana")
    assert (first.content, second.content) == ("Likes mango", "Likes papaya")
    assert (first.occurred_at.hour, first.session_id, first.speaker) == (10, "r1", None)
    assert first.metadata == {"topic": "food", "role": "user", "run_id": "r1"}
    assert (newer.updated, older.unchanged) == (1, 1)


async def test_a_mem0_item_without_metadata_keeps_its_run_and_its_last_day(memory, take):
    await take("mem0.json", [MEM0 | {"metadata": None, "expiration_date": "2040-01-31"}])

    item = await memory.get("5f0c", user_id="ana")
    assert item.metadata == {"role": "user", "run_id": "r1", "expiration_date": "2040-01-31"}
    assert f"{item.expires_at:%d %H:%M}" == "31 23:59"


async def test_our_csv_with_a_column_added_revives_nothing(memory, open_other, take):
    other = await open_other()
    for tool in ("npm", "pnpm"):
        await other.add(f"Use {tool}", key="tool")
    lines = (await exported(other, format="csv")).decode().splitlines()

    await take("checked.csv", "".join(f"{line},Remark\n" for line in lines))

    assert [(m.content, m.metadata) for m in await held(memory)] == [
        ("Use pnpm", {"Remark": "Remark"})
    ]


async def test_an_id_that_means_something_else_is_reported(take):
    await take("a.csv", "id,text\n1,Tea\n")

    assert "--new-ids" in (await take("b.csv", "id,text\n1,Coffee\n")).problems[0].cause
    assert (await take("b.csv", "id,text\n1,Coffee\n", new_ids=True)).added == 1


async def test_rows_go_to_the_user_that_they_name_unless_confined(memory, take):
    await take("a.json", {"memories": ["Tea", {"text": "Jazz", "userId": 7}], "user_id": "ana"})
    await take("b.json", [{"text": "Oboe", "user": "ana"}], confine=True, user_id="eve")

    found = {user.id: await texts(memory, user_id=user.id) for user in await memory.users.list()}
    assert found == {"ana": ["Tea"], "7": ["Jazz"], "eve": ["Oboe"]}


async def test_each_of_several_wrappers_has_its_own_user(memory, take):
    wrappers = [{"results": [{"text": f"For {user}"}], "user_id": user} for user in ("a", "a ")]

    await take("joined.json", "\n".join(json.dumps(each, indent=1) for each in wrappers))

    assert [await texts(memory, user_id=user) for user in ("a", "a ")] == [["For a"], ["For a"]]


async def test_a_row_in_other_typography_and_another_zone_is_the_same_row(take):
    await take("a.jsonl", '{"text": "Zoë\'s tea", "date": "2024-03-01T12:00:00Z"}')
    again = '{"text": "Zoe\u0308’s\xa0tea", "date": "2024-03-01T17:30:00+05:30"}'

    assert (await take("b.jsonl", again)).unchanged == 1


async def test_transcripts_keep_every_turn_once(memory, take):
    def chat(opening):
        said = [("system", "Be brief"), ("user", opening), ("user", "Thanks!"), ("user", "Thanks!")]
        return [{"role": role, "content": content} for role, content in said]

    parts = {
        "role": "assistant",
        "content": [{"type": "text", "text": "Sure"}, {"type": "tool_use"}],
    }
    report = await take("one.json", chat("Book a table"))
    await take("two.jsonl", json.dumps({"messages": [*chat("Find a plumber"), parts]}))

    thanks = [("user", "Thanks!")] * 2
    expected = [("user", "Book a table"), *thanks, ("user", "Find a plumber"), *thanks]
    assert await turns(memory) == [*expected, ("assistant", "Sure")]
    assert len({m.session_id for m in await held(memory)}) == 2
    assert "(1)" in report.notes[0]
    assert (await take("renamed.json", chat("Book a table"))).unchanged == 3


async def test_a_chatgpt_export(memory, tmp_path):
    def node(id, parent, role, *parts):
        content = {"content_type": "text", "parts": list(parts)}
        message = {"id": id, "author": {"role": role}, "content": content, "create_time": 1.7e9}
        return {"id": id, "parent": parent, "message": message}

    nodes = [
        {"id": "root", "parent": None, "message": None},
        node("s", "root", "system", ""),
        node("q", "s", "user", {"asset_pointer": "file-1"}, "What bird is this?"),
        node("a2", "q", "assistant", "A wren"),
        node("a1", "q", "assistant", "A replaced answer"),
    ]
    chat = {
        "title": "Birds",
        "id": "c1",
        "current_node": "a2",
        "mapping": {n["id"]: n for n in nodes},
    }
    files = {"conversations.json": [chat], "user.json": {"email": "a@b.c"}, "chat.html": ""}

    report = await memory.transfer.import_(zipped(tmp_path / "export.zip", files))

    assert await turns(memory) == [("user", "What bird is this?"), ("assistant", "A wren")]
    wren = await memory.get("a2")
    assert (wren.session_id, wren.title, wren.occurred_at.timestamp()) == ("c1", "Birds", 1.7e9)
    assert report.failed == 0 and "user.json" in report.notes[-1]


async def test_a_claude_export(memory, tmp_path):
    when = {"created_at": "2024-07-01T09:00:00.000000Z", "attachments": []}
    blocks = [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Try rye"}]
    messages = [
        {"uuid": "m1", "sender": "human", "text": "Which flour?", **when},
        {"uuid": "m2", "sender": "assistant", "text": "Hm Try rye", "content": blocks, **when},
    ]
    chats = [{"uuid": "c1", "name": "Bread", "chat_messages": messages}, {"chat_messages": []}]
    files = {"data/conversations.json": chats, "data/users.json": [], "data/projects.json": [{}]}

    report = await memory.transfer.import_(zipped(tmp_path / "upload", files))

    assert await turns(memory) == [("user", "Which flour?"), ("assistant", "Try rye")]
    assert (report.failed, (await memory.get("m1")).title) == (0, "Bread")


@pytest.mark.parametrize(
    "saved",
    [
        lambda m: m,
        lambda m: m | {"additional_kwargs": {}, "name": None, "id": None},
        lambda m: {"type": m["type"], "data": m | {"response_metadata": {}}},
        lambda m: {"lc": 1, "type": "constructor", "id": ["langchain", "Message"], "kwargs": m},
    ],
    ids=["trimmed", "model_dump", "messages_to_dict", "dumpd"],
)
async def test_a_langchain_transcript(memory, take, saved):
    messages = [
        {"type": "system", "content": "Be brief"},
        {"type": "human", "content": "I keep bees"},
        {"type": "ai", "content": "", "tool_calls": [{"name": "count"}]},
        {"type": "tool", "content": "42"},
        {"type": "ai", "content": [{"type": "text", "text": "How many hives?"}]},
    ]

    report = await take("chat.json", list(map(saved, messages)))
    again = await take("state.json", {"messages": list(map(saved, messages))})

    assert await turns(memory) == [("user", "I keep bees"), ("assistant", "How many hives?")]
    assert (report.failed, again.unchanged) == (0, 2) and "(3)" in report.notes[0]
    assert [m.metadata for m in await held(memory)] == [{}, {}]


async def test_a_note_whose_type_is_tool_is_no_tool_call(memory, take):
    await take("notes.json", [{"type": "tool", "content": "Search with ripgrep"}])

    assert await turns(memory) == [(None, "Search with ripgrep")]


async def test_a_telegram_export(memory, take, tmp_path):
    def said(id, sender, text):
        when = {"date": "2023-11-15T01:13:20", "date_unixtime": "1700000000"}
        return {"id": id, "type": "message", "from": sender, "from_id": "u7", "text": text} | when

    messages = [
        {"id": 1, "type": "service", "actor": "Ines", "action": "create_group", "text": ""},
        said(2, "Ines", ["Meet at ", {"type": "bold", "text": "six"}, "?"]),
        said(3, "Ben", "") | {"photo": "photos/1.jpg"},
        said(4, None, "Fine"),
    ]
    trip = {"name": "Trip", "type": "private_group", "id": 41, "messages": messages}
    saved = {"type": "saved_messages", "id": 7, "messages": [said(2, "Ben", "Buy stamps")]}
    account = {"contacts": {"list": [{"first_name": "Ines"}]}, "chats": {"list": [trip, saved]}}
    files = {"DataExport_2024-01-02/result.json": account, "DataExport_2024-01-02/sent.txt": "Hi"}

    one = await take("result.json", trip)
    whole = await memory.transfer.import_(zipped(tmp_path / "telegram.zip", files))

    assert await turns(memory) == [("Ines", "Meet at six?"), ("u7", "Fine"), ("Ben", "Buy stamps")]
    assert (one.failed, whole.failed, whole.unchanged) == (0, 0, 2)
    first = (await held(memory))[0]
    assert (first.session_id, first.title, first.occurred_at.timestamp()) == ("41", "Trip", 1.7e9)


async def test_a_folder_of_notes(memory, tmp_path):
    (notes := tmp_path / "notes" / ".git").mkdir(parents=True)
    files = {
        "2024-03-01.md": "---\ntags: [home]\n---\n# Garden\n\nThe roses\nneed water.\n\n"
        "- Buy soil\n  - peat free\n- Run:\n\n```\n# not a heading\n\nwater\n```\n",
        "list.txt": "Ana likes tea\nBen likes jazz\n\nA sentence that is\nwrapped.\n",
        "photo.png": "",
        ".git/notes.txt": "Hidden",
    }
    for name, text in files.items():
        (notes.parent / name).write_text(text)

    report = await memory.transfer.import_(notes.parent)

    roses, *rest = await held(memory)
    assert (roses.content, roses.title, roses.tags) == (
        "The roses\nneed water.",
        "Garden",
        ["home"],
    )
    assert (roses.occurred_at.month, roses.metadata) == (3, {"file": "2024-03-01.md"})
    assert [m.content for m in rest] == [
        "Buy soil\n  - peat free",
        "Run:\n\n```\n# not a heading\n\nwater\n```",
        "Ana likes tea",
        "Ben likes jazz",
        "A sentence that is\nwrapped.",
    ]
    assert "photo.png" in report.notes[0]


async def test_what_cannot_be_read_says_why(memory, take, tmp_path):
    with pytest.raises(InvalidInputError, match="No such file"):
        await memory.transfer.import_(tmp_path / "missing.csv")
    with pytest.raises(InvalidInputError, match="save it as CSV"):
        await memory.transfer.import_(zipped(tmp_path / "a.xlsx", {"[Content_Types].xml": ""}))
    assert "not a text file" in (await take("a.pdf", b"%PDF-1.7")).problems[0].cause
    assert "to its end" in (await take("a.jsonl.gz", b"\x1f\x8b\x08")).problems[0].cause
    assert "empty" in (await take("failed.csv", "")).problems[0].cause
    assert (await take("deep.json", "[" * 100_000)).failed == 1


async def test_rows_that_differ_only_in_another_column_are_both_kept(memory, take):
    table = "Name,Notes\nAna,Vegetarian\nBo,Vegetarian\nAna,Vegetarian\n"

    first, second = await take("a.csv", table), await take("b.csv", table.replace("Name", "NAME"))

    assert [m.metadata for m in await held(memory)] == [{"Name": "Ana"}, {"Name": "Bo"}]
    assert [(r.added, r.unchanged) for r in (first, second)] == [(2, 1), (0, 3)]


async def test_a_spreadsheet_with_jobs_clock_times_and_totals(memory, take):
    report = await take(
        "staff.csv",
        "Date Added,Role,Notes,Time,Cost\n2024-01-02,Developer,Prefers tabs,09:30,5\n\n"
        "2024-01-03,Model,Total recall is her favourite film,,2\n,,Total,,7\nTotal:,,,,$7.00\n",
    )

    assert [(m.speaker, m.metadata["Role"], m.occurred_at.day) for m in await held(memory)] == [
        (None, "Developer", 2),
        (None, "Model", 3),
    ]
    assert report.problems == []
    assert "lines 5, 6" in report.notes[0] and report.notes[1].endswith("Role, Time, Cost")


async def test_mem0s_first_shape_names_its_user_among_the_metadata(memory, take):
    inner = {"data": "Plays cricket", "user_id": "ana", "created_at": 1721000000, "topic": "sport"}

    await take("old.json", [{"id": "1a", "text": "Plays cricket", "metadata": inner}])

    item = await memory.get("1a", user_id="ana")
    assert (item.occurred_at.timestamp(), item.metadata) == (1721000000, {"topic": "sport"})


async def test_lists_under_names_keep_the_names(memory, take):
    answers = {user: {"results": [MEM0 | {"user_id": user}]} for user in ("ana", "bo")}
    named = await take("mem0.json", answers)
    unnamed = await take("lists.json", {"cy": [{"text": "Tea"}], "di": [{"text": "Tea"}]})

    assert (named.users, named.notes) == (["ana", "bo"], [])
    assert [m.metadata for m in await held(memory)] == [{"group": "cy"}, {"group": "di"}]
    assert "cy, di" in unnamed.notes[0]


@pytest.mark.parametrize("name", ["memories", "entries"])
async def test_a_wrapper_gives_only_what_a_row_lacks(memory, take, name):
    rows = [{"text": "Tea", "user_id": None}, {"text": "Jazz", "user": "bo", "created": 1.7e9}]

    await take("a.json", {"user_id": "ana", "date": "2025-01-01", name: rows})

    assert await texts(memory, user_id="ana") == ["Tea"]
    assert [m.occurred_at.year for m in await held(memory, user_id="bo")] == [2023]


async def test_logs_with_summaries_nested_messages_and_tool_calls(memory, take):
    call = {"role": "assistant", "content": "Let me look", "tool_calls": [{"id": "x"}]}
    log = [
        {"text": "About a leak", "messages": [call]},
        {"timestamp": "2024-01-01T00:00:00Z", "message": {"role": "user", "content": "Fix it"}},
    ]

    await take("log.jsonl", "\n".join(map(json.dumps, log)))

    assert [(m.speaker, m.content, m.metadata) for m in await held(memory)] == [
        (None, "About a leak", {}),
        ("assistant", "Let me look", {}),
        ("user", "Fix it", {}),
    ]


async def test_the_headings_above_a_paragraph_all_apply(memory, take):
    text = (
        "---\ntitle: Trip\ndate: 2024-03-01\n---\n## March 5, 2024\n### Morning\nThe Prado\n"
        "## Ana\n### Likes\n- tea\n## F1 2024\n### Likes\n- tea\n"
    )

    await take("trip.md", text)

    assert [(m.title, f"{m.occurred_at:%m-%d}") for m in await held(memory)] == [
        ("Trip / March 5, 2024 / Morning", "03-05"),
        ("Trip / Ana / Likes", "03-01"),
        ("Trip / F1 2024 / Likes", "03-01"),
    ]


@pytest.mark.parametrize(
    "front",
    [
        "---\n\nUser: ana\ncreated_at: 2024-03-01\naliases:\nabout: >\n  A long\n  text\n---",
        '+++\nuser_id = "ana"\ndate = 2024-03-01\nabout = "A long text"\n+++',
    ],
)
async def test_front_matter_in_other_spellings(memory, take, front):
    await take("2020-01-01.md", f"{front}\nThe roses need water.\n")

    (note,) = await held(memory, user_id="ana")
    assert (note.content, note.occurred_at.year) == ("The roses need water.", 2024)
    assert note.metadata == {"about": "A long text"}

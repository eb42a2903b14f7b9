import io
import json
import os
import subprocess
import sys

import pytest

from helixmemory.cli import command, main
from helixmemory.i18n.translator import built_in


def test_a_memorys_life_as_json(run):
    added = run("add", "Standup at nine", "--json", "-u", "ana", "--tag", "work", "--key", "s")
    as_ana = ("--json", "--user", "ana")

    assert run(*as_ana, "get", "--key", "s") == added
    assert run(*as_ana, "update", added["id"], "Standup at ten")["tags"] == ["work"]
    result = run(*as_ana, "search", "when is the standup?")
    assert (result["hits"][0]["memory"]["content"], result["degraded"]) == ("Standup at ten", False)
    assert [version["version"] for version in run(*as_ana, "history", added["id"])] == [1, 2]
    assert run(*as_ana, "update", added["id"], "--clear", "tags")["tags"] == []
    assert run("list", "--json")["items"] == []
    run(*as_ana, "delete", added["id"])
    assert run(*as_ana, "list")["items"] == []


def test_tables_show_stored_text_as_text(run):
    text = "[red]x[/red] \x1b[2J \x9b1m \u202e:smile:"
    run("add", text, "--id", "[b]id")

    for arguments in (
        ["list"],
        ["search", "red", "--explain"],
        ["get", "[b]id"],
        ["history", "[b]id"],
    ):
        assert r"[red]x[/red] \x1b[2J \x9b1m \u202e:smile:" in run(*arguments)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["get", "nothing"], 1, "No memory 'nothing'"),
        (["add", " "], 2, "content: must not be empty"),
        (["add", "x", "--metadata", "{oops"], 2, "metadata: "),
        (["add", "x", "--occurred-at", "teatime"], 2, "occurred_at: "),
        (["add", "x", "--kind", "gossip"], 2, "gossip"),
        (["update", "id"], 2, "new text"),
        (["list", "--limit", "0"], 2, "limit: "),
        (["serch", "x"], 2, "serch"),
        (["search", "x", "--backend", "memo"], 2, "Did you mean 'mem0'"),
        (["sync"], 2, "No engine"),
        (["detach", "mem0"], 2, "mem0"),
    ],
)
def test_an_error_is_one_line(run, arguments, status, message):
    assert message in run(*arguments, status=status)


def test_status_and_doctor(run, tmp_path, monkeypatch):
    run("add", "One")
    assert run("status", "--json")["memories"] == 1
    assert "All is well" in run("doctor")
    assert "caught up" in run("flush", "--retry")

    monkeypatch.setenv("HELIXMEMORY_EMBEDDER", str(tmp_path / "missing"))
    assert "keywords_only" in run("doctor", status=1)


def test_erase(run):
    run("add", "One", "-u", "ana")

    assert run("erase", "ana", "--yes", "--json")["local"]["status"] == "verified"
    assert "No memories" in run("list", "-u", "ana")


def test_output_and_errors_are_translated(run, monkeypatch):
    monkeypatch.setenv("HELIXMEMORY_LANGUAGE", "zh")

    assert run("list") == "没有找到记忆\n"
    assert run("add", " ", status=2) == "错误：content：不能为空\n"


def test_every_help_text_is_in_the_catalogue():
    helps = set(built_in("en").values())
    for subcommand in command.commands.values():
        options = [option for option in subcommand.params if hasattr(option, "is_flag")]
        assert {subcommand.help, *(option.help for option in options)} <= helps


def test_text_survives_a_windows_pipe(location):
    settings = {"PYTHONIOENCODING": "cp1252", "HELIXMEMORY_EMBEDDER": "none"}
    done = subprocess.run(
        [sys.executable, "-m", "helixmemory", "add", "-", "--json", "--home", location],
        input="Живу в Казани\r\n".encode("utf-16"),
        env=os.environ | settings,
        capture_output=True,
        check=True,
    )

    assert json.loads(done.stdout)["content"] == "Живу в Казани"


def test_a_users_time_zone_and_names_are_set_and_shown(run):
    assert "no such user" in run("users", "get", "ana", status=1)
    run("users", "update", "ana", "--time-zone", "Asia/Tokyo", "--name", "Ana", "--name", "Nita")

    assert run("users", "get", "--user", "ana", "--json")["names"] == ["Ana", "Nita"]
    assert "Asia/Tokyo" in run("users", "list")
    assert "time_zone" in run("users", "update", "ana", "--time-zone", "Mars", status=2)


def test_a_question_that_nobody_can_answer_points_to_yes(location, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO())

    with pytest.raises(SystemExit, match="2"):
        main(["--home", str(location), "erase", "ana"])

    assert "Add --yes" in capsys.readouterr().err

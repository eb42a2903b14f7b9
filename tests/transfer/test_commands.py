import io
import json
import re
from pathlib import Path

import pytest

from helixmemory.settings.backup import BackupSettings
from helixmemory.types import archive

pytestmark = pytest.mark.on("sqlite")

PAGE = Path(__file__).parents[2] / "docs" / "transfer.md"


def test_export_is_of_everyone_unless_a_user_is_named(run, tmp_path):
    run("add", "Likes tea", "-u", "ana")
    run("add", "Likes jazz", "-u", "ben")

    assert run("export", tmp_path / "all.md", "--json") == {"users": 2, "memories": 2}
    assert "> Likes jazz" in (tmp_path / "all.md").read_text("utf-8")
    lines = map(json.loads, run("export", "-u", "ana").splitlines())
    assert [line["content"] for line in lines if line["type"] == "memory"] == ["Likes tea"]
    assert "Cannot write" in run("export", tmp_path / "no" / "all.csv", status=2)


def test_import_names_bad_rows_and_fails(run, tmp_path, monkeypatch):
    (file := tmp_path / "notes.csv").write_text("text,date\nLikes tea,\nLikes jazz,\x1b[2Jsoon\n")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"- Plays the oboe\n")))

    assert "would add 1" in run("import", file, "--dry-run", status=1)
    said = run("import", file, "-", status=1)

    assert f"{file}:3: occurred_at" in said and "\x1b" not in said
    assert "Added 2, updated 0, already here 0, failed 1" in said


def test_backup_and_restore(run, tmp_path, monkeypatch):
    run("add", "Likes tea")
    path = run("backup", tmp_path / "safe", "--keep", "1", "--json")["path"]
    run("add", "Likes jazz")
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))

    assert Path(path).name in run("backup", "--list")
    run("restore", path, status=130)
    assert "whole store" in run("restore", path, "--project", "web", "--yes", status=2)
    assert "jazz" in run("list")
    assert "Restored. Memories: 1" in run("restore", path, "--yes")
    assert "jazz" not in run("list")


def test_the_documented_format_is_read_and_is_complete(run, tmp_path):
    page = PAGE.read_text("utf-8")
    (sample,) = re.findall(r"```json\n(.*?)```", page, re.DOTALL)
    (tmp_path / "sample.jsonl").write_text(sample, "utf-8")

    assert run("import", tmp_path / "sample.jsonl", "--json")["added"] == 1
    models = (*archive.Line.__args__, archive.PastVersion, archive.Wear, archive.Finding)
    names = {name for model in (*models, BackupSettings) for name in model.model_fields}
    assert [name for name in names if f"`{name}`" not in page] == []

"""Writes this release's sample into a folder named after its version. It needs PostgreSQL.

    make infra-start && python -m tests.released

Do it once, for a release that changes a stored format. A committed sample is never written again.
"""

import gzip
import json
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import anyio
import time_machine

import infra
from helixmemory import HelixMemory
from tests.released import story
from tests.released.reading import read

SCHEMA = "released"


def main():
    sample = Path(__file__).parent / version("helixmemory")
    if sample.exists():
        sys.exit(f"{sample} exists, and a release's sample must stay as it was written.")
    with TemporaryDirectory() as scratch:
        home, workspace, draft = (Path(scratch, name) for name in ("home", "workspace", "draft"))
        workspace.mkdir()
        draft.mkdir()
        anyio.run(story.tell, home, workspace)
        tokens = _tokens(home)
        shutil.make_archive(draft / "store", "zip", home)
        (draft / "postgres.sql.gz").write_bytes(gzip.compress(_on_postgres(home)))
        held = anyio.run(_save_and_read, home, draft)
        answers = json.dumps({"tokens": tokens, "held": held}, indent=1, ensure_ascii=False)
        (draft / "answers.json").write_text(answers + "\n", encoding="utf-8")
        shutil.copytree(draft, sample)


def _helixmemory(*arguments):
    command = [sys.executable, "-m", "helixmemory", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def _tokens(home):
    create = ("--home", home, "token", "create", "--user", "ana")
    reader = _helixmemory(*create, "--agent", "potter", "--space", "guild", "--read-only")
    revoked = _helixmemory(*create, "--name", "lost phone")
    _helixmemory("--home", home, "token", "revoke", revoked["id"])
    return {"reader": reader["token"], "revoked": revoked["token"]}


def _on_postgres(home):
    server = infra.require("postgres")
    try:
        _helixmemory("migrate", home, f"{server.url}?schema={SCHEMA}")
        options = [f"--schema={SCHEMA}", "--inserts", "--no-owner", "--no-privileges"]
        dump = subprocess.check_output([server.prefix / "bin/pg_dump", *options, server.url])
    finally:
        server.sql(f"DROP SCHEMA IF EXISTS {SCHEMA} CASCADE")
    for_psql = (b"\\restrict ", b"\\unrestrict ")
    return b"\n".join(line for line in dump.split(b"\n") if not line.startswith(for_psql))


async def _save_and_read(home, sample):
    with time_machine.travel(story.END):
        async with HelixMemory(home, tide=story.SHORT_TIDE) as memory:
            await memory.transfer.export(sample / "export.jsonl", everyone=True)
            shutil.copy((await memory.transfer.backup()).path, sample / "backup.jsonl.gz")
            return await read(memory)


main()

"""`helixmemory sync` and `adopt`, run as a user runs them, on the real engines."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.stack.support import ONE_OF_EACH_KIND, PATIENCE, Stack, routed

pytestmark = pytest.mark.integration


@pytest.fixture
def stack(tmp_path):
    with Stack(tmp_path) as stack:
        yield stack


def configure(stack, *engines):
    lines = [f"backends = {json.dumps(engines)}", f"startup_timeout = {PATIENCE}"]
    for name in engines:
        options = stack.options[name].items()
        lines += [f"engines.{name}.{option} = {json.dumps(value)}" for option, value in options]
    (stack.home / "helixmemory.toml").write_text("\n".join(lines))


def helixmemory(stack, *arguments):
    command = [Path(sys.executable).with_name("helixmemory"), "--home", stack.home, "--json"]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True, timeout=280)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def counts(reports, field):
    return {name: report[field] for name, report in reports.items()}


def test_sync_fills_new_engines_and_refills_emptied_ones(stack):
    with stack.opened(["mem0"]):
        user, namespace = stack.new_user()
        for kind, text in ONE_OF_EACH_KIND.items():
            stack.add(kind, text, user)
        stack.memory.flush(PATIENCE)
    assert len(stack.direct["mem0"].texts(namespace)) == len(ONE_OF_EACH_KIND)
    expected = routed(ONE_OF_EACH_KIND.items())
    sizes = {name: len(texts) for name, texts in expected.items()}

    configure(stack, *expected)
    assert counts(helixmemory(stack, "sync"), "checked") == sizes
    assert stack.held(namespace) == expected

    for direct in stack.direct.values():
        direct.drop(namespace)
    assert counts(helixmemory(stack, "sync"), "restored") == sizes
    assert stack.held(namespace) == expected


def test_adopt_copies_once_and_leaves_the_originals_alone(stack):
    configure(stack, "mem0")
    with stack.direct["mem0"].client("mem0", width=4) as theirs:
        [figs] = theirs.add("Likes figs", user_id="ana", infer=False)["results"]
        theirs.add("Rows on the canal", user_id="bo", infer=False)
        assert helixmemory(stack, "adopt", "mem0")["added"] == 2

        theirs.add("Keeps bees", user_id="ana", infer=False)
        originals = theirs.get_all(filters={"user_id": "ana"})
        again = helixmemory(stack, "adopt", "mem0")
        assert (again["added"], again["unchanged"]) == (1, 2)

        with stack.opened(["mem0"]):
            best, *_ = stack.memory.search("Which fruit does she like?", user_id="ana").hits
            assert best.memory.content == "Likes figs"
            assert best.memory.metadata["_adopted"]["id"] == figs["id"]
            assert "originals" in stack.memory.erase("ana")["mem0"].detail
        assert theirs.get_all(filters={"user_id": "ana"}) == originals

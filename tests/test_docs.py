"""Every Python example in the docs is executed: here, unless its page is in `NEED_MORE`."""

import re
import textwrap
from pathlib import Path

import pytest

import helixmemory
from challenges import lab, mutating, pairs
from helixmemory import HelixMemory
from helixmemory.settings.model import Settings
from helixmemory.testing import FakeBackend

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
#: Pages whose examples need a server, a host or a setting, and the test that runs them all.
NEED_MORE = {
    "docs/custom-backends.md": "tests/test_docs_custom_backends.py",
    "docs/engines/letta.md": "tests/test_docs.py",
    "docs/engines/mem0.md": "tests/test_docs.py",
    "docs/engines/qdrant.md": "tests/test_docs.py",
    "docs/integrations.md": "tests/hosts/test_without_hosts.py",
    "docs/migrating.md": "tests/hosts/inside/test_mem0.py",
    "docs/proxy.md": "tests/proxy/test_conversations.py",
    "docs/reliability.md": "tests/test_docs.py",
    "docs/server.md": "tests/server/test_server_docs.py",
    "docs/services.md": "tests/test_infra.py",
}
LETTA = pytest.param("letta", marks=[pytest.mark.integration, pytest.mark.xdist_group("letta")])
IMPORT = re.compile(r"^(from [\w.]+ )?import \w", re.MULTILINE)


def blocks(page):
    fenced = r"^ *(```|~~~)([^\n]*)\n(.*?)^ *\1$"
    found = re.findall(fenced, (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [(language, textwrap.dedent(code)) for _, language, code in found]


def examples(page):
    return [code for language, code in blocks(page) if language == "python"]


WITH_EXAMPLES = [page.relative_to(ROOT).as_posix() for page in PAGES if examples(page)]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [page for page in WITH_EXAMPLES if page not in NEED_MORE])
def test_the_examples_run(page):
    for example in examples(page):
        exec(example, {"__name__": "__main__"})


@pytest.mark.parametrize("page", NEED_MORE)
def test_a_page_that_needs_more_is_read_by_its_test(page):
    assert page in WITH_EXAMPLES
    assert Path(page).name in (ROOT / NEED_MORE[page]).read_text("utf-8")


def test_no_example_hides_under_another_name():
    hidden = [
        (page.name, code)
        for page in PAGES
        for language, code in blocks(page)
        if language != "python" and (language.lower().startswith("py") or IMPORT.search(code))
    ]

    assert hidden == []


def test_each_hosts_example_has_a_test():
    tests = "".join(path.read_text("utf-8") for path in (ROOT / "tests/hosts").rglob("test_*.py"))
    names = [path.name for path in (ROOT / "examples/hosts").glob("*.py")]

    assert [name for name in names if f'{name}"' not in tests] == []


@pytest.mark.anyio
@pytest.mark.parametrize("engine", ["mem0", "qdrant", LETTA])
async def test_an_engines_example_makes_a_store_that_uses_it(engine):
    (example,) = examples(f"docs/engines/{engine}.md")
    exec(example, names := {"HelixMemory": HelixMemory})

    async with names["memory"] as memory:
        await memory.add("Locker 14 sticks")
        await memory.flush(120)
        (hit,) = (await memory.search("locker", timeout=60)).hits
        await memory.erase("default", timeout=120)

    assert engine in hit.found_by


def test_the_example_of_a_challenge_holds_and_its_mutant_applies():
    (example,) = examples("docs/reliability.md")
    imported = {"Lab": lab.Lab, "FakeBackend": FakeBackend, **vars(pairs)}
    exec(example, imported)
    (challenge,) = (each for each in imported.values() if isinstance(each, pairs.Challenge))
    (mutant,) = challenge.mutants

    assert lab.run(challenge.check, mutating.SECONDS).verdict == "held"
    source = Path(helixmemory.__file__).parent / mutant.path
    assert source.read_text("utf-8").count(mutant.old) == 1


def test_the_demo_runs_the_readmes_example():
    assert examples("README.md") == [(ROOT / "examples/quickstart.py").read_text("utf-8")]


def test_every_setting_is_documented():
    text = (ROOT / "docs/settings.md").read_text("utf-8")

    assert [name for name in Settings.model_fields if f"`{name}`" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))

    assert [target for target in targets if not (page.parent / target).exists()] == []

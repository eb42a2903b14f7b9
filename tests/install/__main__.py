"""Installs the package as a user would, outside the checkout, and uses it.

python -m tests.install [--python PATH ...] [WORD ...]

The words choose among the checks, by name. The git URL gives what is committed.
"""

import argparse
import re
import shlex
import sys
import tempfile
import time
import zipfile
from functools import partial
from pathlib import Path

from infra import tools
from infra.errors import InfraError
from tests.install.environment import PROJECT, ROOT, Environment, Failure

USUAL = ("mem0", "server")
#: The tests that lean hardest on the dependencies.
SLICE = [
    *(f"tests/core/test_{name}.py" for name in ("breaker", "cli", "memories", "metrics")),
    *(f"tests/core/test_{name}.py" for name in ("search", "settings", "store_files")),
    *(f"tests/server/test_{name}.py" for name in ("access", "api", "commands", "connect")),
    *("tests/index", "tests/inference", "tests/language", "tests/mcp", "tests/transfer"),
]
TEST_TOOLS = ["hypothesis", "pytest", "pytest-timeout", "pytest-xdist", "time-machine", "trio"]


def contents(wheel, _):
    """The wheel is built from the sdist, so this checks both."""
    tracked = set(tools.run(["git", "-C", ROOT, "ls-files", "helixmemory"]).splitlines())
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    if packed != tracked:
        raise Failure(f"Left out: {sorted(tracked - packed)}\nStray: {sorted(packed - tracked)}")


def main_job(wheel, folder, *, python, is_oldest):
    environment = Environment(folder, python)
    if is_oldest:
        environment.install_oldest(*USUAL)
    for source in (wheel.as_uri(), f"git+{ROOT.as_uri()}"):
        requirement = f"helixmemory[{','.join(USUAL)}] @ {source}"
        environment.install("--reinstall-package", "helixmemory", requirement)
        for job in ("core", "mcp", *USUAL):
            environment.job(job)


def no_extra(wheel, folder, *, python, is_oldest):
    environment = Environment(folder, python)
    if is_oldest:
        environment.install_oldest()
    environment.install(wheel)
    environment.job("core")


def extra_alone(wheel, folder, *, extra):
    """It is missed, installed by the command that the error names, and used; then at its oldest."""
    environment = Environment(folder, sys.executable)
    environment.install(wheel)
    try:
        environment.job(extra)
    except Failure as failure:
        if not (advice := re.search(r"pip install ('.+?')", str(failure))):
            raise
    else:
        raise Failure("It worked without its extra")
    environment.install(*shlex.split(advice[1]))
    environment.job(extra)
    environment.install_oldest(extra)
    environment.job(extra)


def oldest_tests(wheel, folder):
    environment = Environment(folder, sys.executable)
    environment.install_oldest("postgres", "redis", "server")
    environment.install(wheel, *TEST_TOOLS)
    environment.pytest(*SLICE)
    environment.pytest("-m", "integration and not disruptive", "tests/fleet")


def checks(pythons):
    yield "contents", contents
    for python in pythons:
        version = tools.run([python, "--version"]).strip()
        for age in ("oldest", "newest"):
            options = {"python": python, "is_oldest": age == "oldest"}
            yield f"no extra, {age}, {version}", partial(no_extra, **options)
            yield f"main job, {age}, {version}", partial(main_job, **options)
    for extra in PROJECT["optional-dependencies"]:
        yield f"only {extra}", partial(extra_alone, extra=extra)
    yield "tests at the floors", oldest_tests


def passes(name, check, wheel):
    started, problem = time.monotonic(), ""
    with tempfile.TemporaryDirectory() as folder:
        try:
            check(wheel, Path(folder))
        except (Failure, InfraError) as error:
            problem = f"\n{error}"
    verdict = "FAILED" if problem else "ok"
    print(f"{verdict:8}{name} ({time.monotonic() - started:.0f} s){problem}", flush=True)
    return not problem


def main():
    parser = argparse.ArgumentParser("python -m tests.install")
    parser.add_argument("words", nargs="*", metavar="WORD")
    parser.add_argument("--python", action="append", default=[], help="another Python to try")
    asked = parser.parse_args()
    chosen = [
        (name, check)
        for name, check in checks([sys.executable, *asked.python])
        if any(word in name for word in asked.words or [""])
    ]
    if not chosen:
        parser.error("no check has such a name")
    with tempfile.TemporaryDirectory() as folder:
        tools.uv("build", "--python", sys.executable, "--out-dir", folder, ROOT)
        (wheel,) = Path(folder).glob("*.whl")
        failed = [name for name, check in chosen if not passes(name, check, wheel)]
    return f"Failed: {'; '.join(failed)}" if failed else None


try:
    sys.exit(main())
except InfraError as error:
    sys.exit(str(error))

"""Runs mutmut over routing, delivery, the breaker and fusion, in a temporary copy."""

import argparse
import configparser
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from mutmut.stats import status_by_exit_code

ROOT = Path(__file__).parent.parent
GOAL = 0.9
#: Not fusion/scoring, whose weights and formulas are judged by the retrieval benchmarks.
TARGETS = ["writing/routing.py", "writing/delivery.py", "writing/courier.py"]
TARGETS += ["backends/breaker.py", "fusion/*.py"]
#: Quick tests that load no model. Each mutant meets those of them that reach its function.
TESTS = ["breaker_reports", "collect", "courier", "deliverer", "fusion", "routing_plan"]
PLUGINS = ["-panyio.pytest_plugin", "-pxdist.plugin", "-pno:cacheprovider"]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m challenges.mutation", description=__doc__)
    parser.add_argument("words", nargs="*", help="only the mutants whose name has one of these")
    parser.add_argument("--jobs", default="2", help="mutants to try at once")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="helixmemory-mutmut-") as name:
        folder = _prepared(Path(name))
        patterns = [f"*{word}*" for word in options.words]
        _mutmut(folder, "-m", "mutmut", "run", "--max-children", options.jobs, *patterns)
        statuses = _statuses(folder, options.words or [""])
        _show_survivors(folder, statuses)
    return 0 if _report(statuses) >= GOAL else 1


def _prepared(folder: Path) -> Path:
    for part in ("helixmemory", "tests", "infra"):
        shutil.copytree(ROOT / part, folder / part, ignore=shutil.ignore_patterns("__pycache__"))
    targets = [path for each in TARGETS for path in folder.glob(f"helixmemory/{each}")]
    tests = [f"tests/reliability/test_{name}.py" for name in TESTS]
    settings = {
        "source_paths": ["helixmemory"],
        "only_mutate": [str(path.relative_to(folder)) for path in targets],
        "also_copy": ["infra"],
        "pytest_add_cli_args_test_selection": [*tests, "tests/core/test_breaker.py"],
        "pytest_add_cli_args": [*PLUGINS, "--tb=no"],
        "timeout_constant": ["3.0"],
        "timeout_multiplier": ["3.0"],
    }
    config = configparser.ConfigParser()
    config["mutmut"] = {name: "\n".join(values) for name, values in settings.items()}
    with (folder / "setup.cfg").open("w") as file:
        config.write(file)
    shutil.copy(ROOT / "pyproject.toml", folder)
    (folder / "scratch").mkdir()
    return folder


def _mutmut(folder: Path, *arguments: str) -> None:
    """Plugins that the tests do not need would be set up again for every mutant."""
    lean = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "TMPDIR": str(folder / "scratch")}
    subprocess.run([sys.executable, *arguments], cwd=folder, env=os.environ | lean, check=True)


def _statuses(folder: Path, words: list[str]) -> dict[str, str]:
    return {
        name: status_by_exit_code[code]
        for path in sorted(folder.glob("mutants/helixmemory/**/*.meta"))
        for name, code in json.loads(path.read_bytes())["exit_code_by_key"].items()
        if any(word in name for word in words)
    }


def _show_survivors(folder: Path, statuses: dict[str, str]) -> None:
    script = (
        "import sys; from mutmut.mutation.diff_apply import get_diff_for_mutant as diff\n"
        "for name in sys.argv[1:]:\n"
        "    lines = diff(name).splitlines()[2:]\n"
        "    print('SURVIVED ' + name, *(x for x in lines if x[:1] in ('+', '-')), sep='\\n')"
    )
    _mutmut(folder, "-c", script, *(n for n, status in statuses.items() if not _is_killed(status)))


def _is_killed(status: str) -> bool:
    """A mutant that no test reaches counts as a survivor."""
    return status in ("killed", "timeout")


def _report(statuses: dict[str, str]) -> float:
    modules = {name: name.rpartition(".")[0] for name in statuses}
    killed = Counter(modules[name] for name, status in statuses.items() if _is_killed(status))
    for module, count in Counter(modules.values()).items():
        print(f"{module:40}{killed[module]:5} of {count:4}")
    share = killed.total() / len(statuses)
    print(f"\nKilled {killed.total()} of {len(statuses)}: {share:.1%}. The goal is {GOAL:.0%}.")
    print(dict(Counter(statuses.values())))
    return share


if __name__ == "__main__":
    sys.exit(main())

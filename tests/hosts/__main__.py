"""Runs each integration's tests inside its host, which has an environment of its own.

python -m tests.hosts [HOST ...] [-- PYTEST OPTIONS]
python -m tests.hosts --pin    # brings constraints/ into line with HOSTS and pyproject.toml
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from helixmemory import SyncHelixMemory
from helixmemory.inference.cache import hub_settings
from infra import places, tools
from infra.errors import InfraError
from tests.hosts.quiet import QUIET

HERE = Path(__file__).parent
ROOT = HERE.parent.parent

#: The slowest first.
HOSTS = {
    "hermes": ["hermes-agent==0.19.0"],
    "langgraph": ["langgraph==1.3.6", "langmem==0.0.30", "orjson"],  # langmem omits it
    "mem0": ["mem0ai==2.2.1"],
    "openai_agents": ["openai-agents==0.28.0"],
    "pydantic_ai": ["pydantic-ai-slim[openai]==2.82.0"],
}


def requirements(host):
    ours = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    return [*ours, *HOSTS[host], "pytest", "pytest-timeout", "time-machine"]


def constraints(host):
    return HERE / "constraints" / f"{host}.txt"


def pin(host):
    options = ["--no-header", "--no-annotate", "--python", sys.executable, "-o", constraints(host)]
    command = [tools.program("uv"), "pip", "compile", "-", *options]
    tools.run(command, text="\n".join(requirements(host)))


def environment(home):
    """Nothing of the developer's, such as a key or a proxy, but for the downloaded models."""
    hub = hub_settings()
    return QUIET | {
        "PATH": os.environ["PATH"],
        "HOME": home,
        "HERMES_HOME": f"{home}/hermes",
        "MEM0_DIR": f"{home}/mem0",
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_CACHE": hub.HF_HUB_CACHE,
        "HF_ASSETS_CACHE": hub.HF_ASSETS_CACHE,
        "LANG": "C.UTF-8",
    }


def passes(wheel, options, host):
    started, wanted = time.monotonic(), requirements(host)
    prefix = tools.install_folder(host, [sys.version, *wanted, constraints(host).read_text()])
    python = prefix / "bin/python"
    tools.install_once(
        prefix, lambda: tools.python_install(prefix, "-c", constraints(host), *wanted)
    )
    # Clones share the environment, and each puts its own code there.
    with places.locked(prefix.name), tempfile.TemporaryDirectory() as home:
        tools.uv("pip", "install", "--python", python, "--no-deps", "--reinstall", wheel)
        command = [
            python,
            "-m",
            "pytest",
            "-q",
            "-p",
            "no:cacheprovider",
            "--basetemp",
            f"{home}/t",
        ]
        command += ["--confcutdir", HERE / "inside", HERE / f"inside/test_{host}.py", *options]
        run = subprocess.run(
            command, cwd=home, env=environment(home), capture_output=True, text=True
        )
    print(f"== {host} ({time.monotonic() - started:.0f} s)\n{run.stdout}{run.stderr}", flush=True)
    return run.returncode == 0


def main(arguments):
    split = arguments.index("--") if "--" in arguments else len(arguments)
    parser = argparse.ArgumentParser("python -m tests.hosts")
    parser.add_argument("hosts", nargs="*", metavar="HOST", help=", ".join(HOSTS))
    parser.add_argument("--pin", action="store_true")
    asked = parser.parse_args(arguments[:split])
    hosts = asked.hosts or list(HOSTS)
    if strangers := set(hosts) - HOSTS.keys():
        parser.error(f"no such host: {', '.join(strangers)}")
    if asked.pin:
        for host in hosts:
            pin(host)
        return None
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
        with SyncHelixMemory(f"{folder}/memory", backends=[]) as memory:
            memory.add("This downloads the model, since the hosts run offline")
        tools.uv("build", "--wheel", "--python", sys.executable, "--out-dir", folder, ROOT)
        run = partial(passes, next(Path(folder).glob("*.whl")), arguments[split + 1 :])
        failed = [host for host, ok in zip(hosts, pool.map(run, hosts), strict=True) if not ok]
    return f"Failed: {', '.join(failed)}" if failed else None


try:
    sys.exit(main(sys.argv[1:]))
except InfraError as error:
    sys.exit(str(error))

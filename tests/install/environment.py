"""A virtual environment and a home folder of their own, outside the checkout."""

import json
import os
import subprocess
import tempfile
import tomllib
from pathlib import Path

import infra
from infra import tools
from tests.hosts.quiet import QUIET

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
#: Without `--only-binary`, a floor that predates this Python would be compiled from source.
OLDEST = ("--resolution", "lowest-direct", "--only-binary", ":all:")


class Failure(Exception):
    pass


class Environment:
    def __init__(self, folder, python):
        self._folder, self._python = folder, folder / "venv/bin/python"
        tools.uv("venv", "--python", python, folder / "venv")

    def install(self, *arguments):
        """As `pip install` would in the checkout."""
        tools.uv("--directory", ROOT, "pip", "install", "--python", self._python, *arguments)

    def install_oldest(self, *extras):
        """The lowest versions that pyproject.toml allows."""
        chosen = [f"--extra={extra}" for extra in extras]
        self.install(*OLDEST, "--upgrade", "-r", "pyproject.toml", *chosen)

    def job(self, name):
        self._run(Path(__file__).with_name("jobs.py"), name)

    def pytest(self, *arguments):
        self._run("-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments, cwd=ROOT)

    def _run(self, *arguments, cwd=None):
        with tempfile.TemporaryDirectory(dir=self._folder) as work:
            done = subprocess.run(
                [self._python, *arguments],
                cwd=cwd or work,
                env=self._variables(work),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=900,
            )
        if done.returncode:
            raise Failure(done.stdout)

    def _variables(self, work):
        """The model's cache starts empty, so that these versions download and convert it."""
        ours = ("HELIXMEMORY_", "HF_HOME", "HF_HUB_CACHE", "HF_ASSETS_CACHE", "PYTHON", "XDG_")
        inherited = {name: text for name, text in os.environ.items() if not name.startswith(ours)}
        own = {"HOME": work, "XDG_CACHE_HOME": str(self._folder / "cache")}
        told = {"VERSION": PROJECT["version"], "SERVICES": json.dumps(_services())}
        return inherited | QUIET | own | told


def _services():
    letta = infra.service("letta")
    return {
        "graphiti": {"url": infra.service("falkordb").url},
        "letta": {"url": letta.url, "api_key": letta.api_key},
        "postgres": {"url": infra.service("postgres").url},
        "redis": {"url": infra.service("redis").url},
    }

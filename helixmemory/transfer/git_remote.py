"""Copies of backups on a git remote. Every call blocks.

Each is a branch of one commit, so that retention frees its data and no push is ever forced.
"""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from helixmemory.errors import InvalidInputError, StoreError
from helixmemory.i18n import Message
from helixmemory.settings.backup import BackupSettings
from helixmemory.transfer.remote_privacy import is_local, require_private

_BRANCHES = "refs/heads/backups/"
_PATIENCE = 3600
_CREDENTIALS = re.compile(r"(?<=://)[^/]*@")
_ENVIRONMENT = {"GIT_TERMINAL_PROMPT": "0"} | {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "HelixMemory"), ("EMAIL", "backup@helixmemory.invalid"))
}
# Set when we run inside a hook, and about that repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")


class GitRemote:
    def __init__(self, address: str, settings: BackupSettings) -> None:
        """Raises unless the remote is known to be private."""
        if is_local(address) and "://" not in address:
            address = str(Path(address).expanduser().absolute())
        self._address = address
        self.name = _CREDENTIALS.sub("", address)
        if address.startswith("-") or re.match(r"\w+::|.*[\x00-\x1f]", address):
            raise InvalidInputError(Message("error_remote_address", remote=self.name))
        with self._repository() as folder:
            # The user's git configuration may send a push somewhere else.
            actual = self._git(folder, "remote", "get-url", "--push", "--all", "origin")
        require_private(address, actual.splitlines(), self.name, settings)

    @staticmethod
    def branch(name: str) -> str:
        return _BRANCHES.removeprefix("refs/heads/") + name

    def push(self, path: Path) -> None:
        reference = _BRANCHES + path.name
        with self._repository() as folder:
            if self._git(folder, "ls-remote", "origin", reference):
                return  # an earlier try arrived after all
            blob = self._git(folder, "hash-object", "-w", "--no-filters", "--", str(path))
            tree = self._git(folder, "mktree", given=f"100644 blob {blob}\t{path.name}\n")
            commit = self._git(folder, "commit-tree", "--no-gpg-sign", "-m", path.name, tree)
            self._give_a_default_branch(folder)
            self._git(folder, "push", "--quiet", "origin", f"{commit}:{reference}")
            if not self._git(folder, "ls-remote", "origin", reference).startswith(commit):
                raise self._failure(Message("problem_push_not_seen"))

    def names(self, prefix: str) -> list[str]:
        with self._repository() as folder:
            listed = self._git(folder, "ls-remote", "origin", f"{_BRANCHES}{prefix}*")
        return [line.rpartition("/")[2] for line in listed.splitlines()]

    def remove(self, names: Sequence[str]) -> None:
        if names:
            with self._repository() as folder:
                self._git(folder, "push", "--quiet", "origin", *(f":{_BRANCHES}{n}" for n in names))

    def _give_a_default_branch(self, folder: str) -> None:
        """A host makes the first branch of an empty repository its default, which cannot go."""
        if not self._git(folder, "ls-remote", "--heads", "origin"):
            tree = self._git(folder, "mktree")
            commit = self._git(folder, "commit-tree", "--no-gpg-sign", "-m", "Backups", tree)
            self._git(folder, "push", "--quiet", "origin", f"{commit}:refs/heads/main")

    @contextmanager
    def _repository(self) -> Iterator[str]:
        with TemporaryDirectory(prefix="helixmemory-git-") as folder:
            self._git(folder, "init", "--quiet", "--bare")
            # Written here, since anyone can read a command line, and the address may be secret.
            quoted = re.sub(r'["\\]', r"\\\g<0>", self._address)
            with Path(folder, "config").open("a", encoding="utf-8") as config:
                config.write(f'[remote "origin"]\n\turl = "{quoted}"\n')
            yield folder

    def _git(self, folder: str, *arguments: str, given: str = "") -> str:
        inherited = {name: value for name, value in os.environ.items() if name not in _INHERITED}
        try:
            done = subprocess.run(
                ["git", f"--git-dir={folder}", *arguments],
                input=given.encode(),
                capture_output=True,
                env=inherited | _ENVIRONMENT,
                timeout=_PATIENCE,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise self._failure(str(error)) from None
        if done.returncode:
            raise self._failure(_CREDENTIALS.sub("", done.stderr.decode(errors="replace").strip()))
        return done.stdout.decode(errors="replace").strip()

    def _failure(self, cause: Message | str) -> StoreError:
        return StoreError(Message("error_push", remote=self.name, cause=cause))

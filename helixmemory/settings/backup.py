"""The settings of backups."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, PositiveInt, SecretStr

from helixmemory.types import checks
from helixmemory.types.memory import Frozen


class BackupSettings(Frozen):
    folder: Path | None = None  # None is `backups`, in the store's folder
    keep: PositiveInt = 7
    hour: Annotated[int, Field(ge=0, le=23)] | None = None  # of the daily backup, in `time_zone`
    remote: SecretStr | None = None  # a git remote, whose address may hold a password
    remote_is_private: bool = False  # vouches for a host other than GitHub
    github_api: checks.PathText = "https://api.github.com"  # asked only about a remote at GitHub
    github_token: SecretStr | None = None

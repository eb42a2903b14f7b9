"""Backups go only to a remote that is known to be private."""

import re
from collections.abc import Sequence
from typing import NoReturn

import httpx

from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message
from helixmemory.settings.backup import BackupSettings

_URL = re.compile(r"[\w+.-]+://(?:[^/]*@)?(?P<host>\[.*?\]|[^/:]*)(?::\d*)?(?P<path>.*)")
_SCP = re.compile(r"(?:[^/]*@)?(?P<host>[^/:]{2,}):(?P<path>.*)")  # one letter is a drive
_REPOSITORY = re.compile(r"/*(\w[\w.-]*/(?!\.\.?/*$)[\w.-]+?)(?:\.git)?/*")
_GITHUB = re.compile(r"(.*\.)?github\.com([-_.].*)?")  # with ssh aliases such as github.com-work
_PATIENCE = 20


def is_local(address: str) -> bool:
    return address.startswith("file://") or not _parts(address)


def require_private(given: str, actual: Sequence[str], name: str, settings: BackupSettings) -> None:
    """`actual` are the addresses that git makes of the `given` one."""
    for address in dict.fromkeys([given, *actual]):
        if is_local(address) or not (parts := _parts(address)):
            continue
        if _is_github(parts["host"].lower(), settings):
            _ask_github(parts["path"], name, settings)
        elif address in actual and not settings.remote_is_private:
            _unknown(name, Message("problem_other_host"))


def _parts(address: str) -> re.Match[str] | None:
    return _URL.fullmatch(address) or _SCP.fullmatch(address)


def _is_github(host: str, settings: BackupSettings) -> bool:
    """Or a GitHub Enterprise server, which has its API on the same host."""
    api = _parts(settings.github_api)
    return bool(_GITHUB.fullmatch(host) or (api and api["host"].lower() == host))


def _ask_github(path: str, name: str, settings: BackupSettings) -> None:
    if not (repository := _REPOSITORY.fullmatch(path)):
        raise InvalidInputError(Message("error_remote_address", remote=name))
    headers = {"Accept": "application/vnd.github+json"}
    if settings.github_token:
        headers["Authorization"] = f"Bearer {settings.github_token.get_secret_value().strip()}"
    url = f"{settings.github_api.rstrip('/')}/repos/{repository[1]}"
    try:
        answer = httpx.get(url, headers=headers, timeout=_PATIENCE, follow_redirects=True)
        said = answer.json() if answer.is_success else None
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        _unknown(name, type(error).__name__)  # its text can quote the token
    is_private = said.get("private") if isinstance(said, dict) else None
    if is_private is False:
        raise InvalidInputError(Message("error_remote_public", remote=name))
    if is_private is not True:
        _unknown(name, Message("problem_github_answer", status=answer.status_code))


def _unknown(name: str, cause: Message | str) -> NoReturn:
    raise InvalidInputError(Message("error_remote_unknown", remote=name, cause=cause)) from None

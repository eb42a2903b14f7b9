"""The worker's line to its parent: one JSON object per line, each way.

request  {"number": 7, "method": "search", "arguments": {...}}  or  {"cancel": 7}
reply    {"number": 7, "result": ...}  or  {"number": 7, "failure": "rejected", "reason": "..."}
"""

import json
import os
from collections.abc import Iterator
from typing import Any

GREETING = b"helixmemory cognee worker"


class Failure(Exception):
    """Its reason is safe to show. `kind` is `rejected`, `unavailable`, or `missing`, whose reason
    is the version of Cognee to install.
    """

    def __init__(self, reason: str, kind: str = "unavailable") -> None:
        super().__init__(reason)
        self.kind = kind


class Channel:
    """Takes the standard streams for itself, so that nothing a library prints is sent."""

    def __init__(self) -> None:
        self._requests = os.fdopen(os.dup(0), "rb")
        self._replies = os.fdopen(os.dup(1), "wb")
        nowhere = os.open(os.devnull, os.O_RDWR)
        os.dup2(nowhere, 0)
        os.dup2(nowhere, 1)
        self._write(b"\n" + GREETING)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (json.loads(line) for line in self._requests if line.endswith(b"\n"))

    def send(self, reply: dict[str, Any]) -> None:
        self._write(json.dumps(reply).encode())

    def _write(self, line: bytes) -> None:
        self._replies.write(line + b"\n")
        self._replies.flush()


def causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def describe(error: BaseException) -> str:
    """Names only, because Cognee's messages quote the text that it was working on."""
    if isinstance(error, Failure):
        return str(error)
    if isinstance(error, ImportError | OSError) and error.__cause__ is None:
        return f"{type(error).__name__}: {getattr(error, 'strerror', None) or error}"
    return " from ".join(dict.fromkeys(type(cause).__name__ for cause in causes(error)))

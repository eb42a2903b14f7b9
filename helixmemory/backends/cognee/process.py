"""One worker process, and the calls in flight to it. `worker/channel.py` is the other end."""

import asyncio
import itertools
import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from helixmemory.backends.cognee.worker.channel import GREETING
from helixmemory.errors import BackendRejectedError, BackendUnavailableError, MissingExtraError
from helixmemory.i18n import Message

_LAUNCHER = Path(__file__).parent / "worker" / "launch.py"
_LONGEST_LINE = 1 << 30

# Cognee reads hundreds of variables. Those meant for the application must not steer the worker.
_INHERITED = frozenset(
    {"PATH", "HOME", "LANG", "TMPDIR", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"}
    | {"SYSTEMROOT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP"}
    | {"SSL_CERT_FILE", "SSL_CERT_DIR", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}
)


class WorkerProcess:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout
        self._process = process
        self._requests = process.stdin
        self._numbers = itertools.count()
        self._waiting: dict[int, asyncio.Future[dict[str, Any]]] = {}
        self._reader = asyncio.create_task(self._read(process.stdout))

    @classmethod
    async def spawn(cls, python: str) -> Self:
        try:
            process = await asyncio.create_subprocess_exec(
                _expanded(python),
                "-Xutf8",
                _LAUNCHER,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.DEVNULL,  # Cognee's logs quote users' text
                env=_environment(python),
                limit=_LONGEST_LINE,
                start_new_session=True,  # Ctrl-C is for the application, which then closes us
            )
        except OSError as error:
            reason = f"Cannot run Cognee's interpreter {python}: {error.strerror}"
            raise BackendUnavailableError(reason) from error
        return cls(process)

    @property
    def pid(self) -> int | None:
        return None if self._reader.done() else self._process.pid

    async def call(self, method: str, /, **arguments: Any) -> Any:
        """Replies are matched by number, so one that nobody awaits any more is dropped."""
        if self._reader.done():
            raise self._stopped()
        number = next(self._numbers)
        reply = self._waiting[number] = asyncio.get_running_loop().create_future()
        self._send({"number": number, "method": method, "arguments": arguments})
        try:
            await asyncio.wait([reply, self._reader], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            self._send({"cancel": number})
            raise
        finally:
            del self._waiting[number]
        if not reply.done():
            raise self._stopped()
        return _result(reply.result())

    async def wait_for_exit(self, seconds: float) -> None:
        await asyncio.wait([self._reader], timeout=seconds)

    async def stop(self, grace: float = 0) -> None:
        """The end of its input tells the worker to finish its writes and exit."""
        self._requests.close()
        try:
            await self.wait_for_exit(grace)
        finally:
            if not self._reader.done():
                with suppress(ProcessLookupError):
                    self._process.kill()
        await self.wait_for_exit(1)
        self._reader.cancel()

    def _send(self, message: dict[str, Any]) -> None:
        if not self._requests.is_closing():
            self._requests.write(json.dumps(message).encode() + b"\n")

    async def _read(self, replies: asyncio.StreamReader) -> None:
        async for line in replies:  # whatever the interpreter printed before our code ran
            if line.strip() == GREETING:
                break
        async for line in replies:
            if line.endswith(b"\n"):  # else it died in mid-sentence
                reply = json.loads(line)
                if waiter := self._waiting.get(reply["number"]):
                    waiter.set_result(reply)
        self._requests.close()
        await self._process.wait()

    def _stopped(self) -> BackendUnavailableError:
        status = self._process.returncode
        return BackendUnavailableError(f"Cognee's worker stopped with status {status}")


def _result(reply: dict[str, Any]) -> Any:
    match reply.get("failure"):
        case None:
            return reply["result"]
        case "missing":
            raise MissingExtraError(Message("error_cognee_missing", version=reply["reason"]))
        case "rejected":
            raise BackendRejectedError(f"Cognee refused a memory: {reply['reason']}")
        case _:
            raise BackendUnavailableError(f"Cognee failed: {reply['reason']}")


def _expanded(python: str) -> str:
    return str(Path(python).expanduser())


def _environment(python: str) -> dict[str, str]:
    wanted = _INHERITED | ({"PYTHONPATH", "PYTHONHOME"} if python == sys.executable else set())
    return {name: value for name, value in os.environ.items() if name.upper() in wanted}

"""Serves the store's embedder at an OpenAI-compatible URL, for engines that need one."""

import errno
import http.client
import logging
import os
import secrets
import socket
import socketserver
import sys
import threading
from contextlib import closing
from functools import partial
from urllib.parse import quote
from weakref import WeakSet

from helixmemory.errors import BackendUnavailableError, InvalidInputError
from helixmemory.i18n import Message
from helixmemory.inference.embedder import Embedder
from helixmemory.inference.embeddings_api import PROOF_PATH, EmbeddingsHandler, proof
from helixmemory.inference.processes import after_fork

log = logging.getLogger(__name__)

_PROBE_SECONDS = 2.0
_ATTEMPTS = 2
_LOOPBACK_FOR = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}


class EmbeddingsServer:
    """Callers give `token` as a bearer, or as the first path segment, as in `url`.

    The processes of one store share a port: one serves it, and the others' `start` succeeds
    without binding. Call `start` again at any time to take over from one that has gone.
    """

    def __init__(
        self, embedder: Embedder, *, host: str = "127.0.0.1", port: int, token: str
    ) -> None:
        if not token:
            raise InvalidInputError(Message("error_endpoint_token"))
        self.port = port
        self._embedder = embedder
        self._host = host
        self._token = token
        self._listener: _Listener | None = None
        self._lock = threading.Lock()
        _servers.add(self)

    @property
    def url(self) -> str:
        """The API's base. It holds the token, so it is a secret."""
        host = f"[{self._local_host}]" if ":" in self._host else self._local_host
        return f"http://{host}:{self.port}/{quote(self._token, safe='')}/v1"

    @property
    def serving(self) -> bool:
        """Whether this object, and not a peer, holds the port."""
        return self._listener is not None

    def start(self) -> None:
        """Returns once the port is served. Raises `BackendUnavailableError` if it cannot be."""
        with self._lock:
            for _ in range(_ATTEMPTS):  # A peer may exit between our bind and our question.
                if self.serving or self._listen() or self._peer_serves():
                    return
        raise self._failure(Message("problem_endpoint_held"))

    def close(self) -> None:
        with self._lock:
            if listener := self._listener:
                self._listener = None
                listener.shutdown()
                listener.server_close()

    @property
    def _local_host(self) -> str:
        return _LOOPBACK_FOR.get(self._host, self._host)

    def _listen(self) -> bool:
        handler = partial(EmbeddingsHandler, embedder=self._embedder, token=self._token)
        listener_type = _Listener6 if ":" in self._host else _Listener
        try:
            self._listener = listener_type((self._host, self.port), handler)
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                return False
            raise self._failure(str(error)) from error
        self.port = self._listener.server_address[1]
        serve = partial(self._listener.serve_forever, poll_interval=0.1)
        threading.Thread(target=serve, name="helixmemory-embeddings", daemon=True).start()
        return True

    def _peer_serves(self) -> bool:
        challenge = secrets.token_hex(16)
        expected = proof(self._token, self._embedder.name, challenge)
        peer = http.client.HTTPConnection(self._local_host, self.port, timeout=_PROBE_SECONDS)
        try:
            with closing(peer):
                peer.request("GET", PROOF_PATH + challenge)
                with peer.getresponse() as response:
                    return response.read(len(expected)) == expected
        except (OSError, http.client.HTTPException):
            return False

    def _failure(self, cause: Message | str) -> BackendUnavailableError:
        message = Message("error_endpoint_port", port=self.port, host=self._host, cause=cause)
        return BackendUnavailableError(message)

    def _disown(self) -> None:
        """A forked child has the socket but not the thread, and must not keep the port."""
        self._lock = threading.Lock()
        if self._listener:
            self._listener.socket.close()
            self._listener = None


class _Listener(socketserver.ThreadingTCPServer):
    """Not `HTTPServer`, which looks its own name up in the DNS."""

    allow_reuse_address = os.name != "nt"  # Windows would let two servers bind one port.
    daemon_threads = True
    request_queue_size = 128

    def handle_error(self, request: object, client_address: object) -> None:
        """Logs the type alone: a message may quote the text."""
        if not isinstance(error := sys.exception(), ConnectionError):
            log.warning("An embeddings request failed with %s", type(error).__name__)


class _Listener6(_Listener):
    address_family = socket.AF_INET6


def _disown_inherited() -> None:
    for server in _servers:
        server._disown()


_servers: WeakSet[EmbeddingsServer] = WeakSet()
after_fork(_disown_inherited)

"""The OpenAI embeddings API, as the server side speaks it."""

import base64
import hashlib
import hmac
import json
from collections.abc import Iterator
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import unquote

from helixmemory.errors import ModelUnavailableError
from helixmemory.inference.embedder import Embedder, Embedding

MAX_BODY_BYTES = 16 * 1024 * 1024
MAX_INPUTS = 2048
PROOF_PATH = "/helixmemory/proof/"
_TEXTS_AT_ONCE = 64


def proof(token: str, model: str, challenge: str) -> bytes:
    """Shows that a server has this token and model, and reveals neither."""
    digest = hmac.new(token.encode(), f"{challenge}\n{model}".encode(), hashlib.sha256)
    return json.dumps({"proof": digest.hexdigest()}).encode()


class Refusal(Exception):
    def __init__(self, status: HTTPStatus, reason: str) -> None:
        self.status = status
        kind = "server_error" if status >= 500 else "invalid_request_error"
        self.body = json.dumps({"error": {"message": reason, "type": kind}}).encode()


class EmbeddingsHandler(BaseHTTPRequestHandler):
    """Answers one request and closes the connection, so none outlives its server."""

    timeout = 30
    disable_nagle_algorithm = True

    def __init__(self, *connection: Any, embedder: Embedder, token: str) -> None:
        self._embedder = embedder
        self._token = token
        super().__init__(*connection)

    def do_GET(self) -> None:
        try:
            self._send(HTTPStatus.OK, self._answer())
        except Refusal as refusal:
            self._send(refusal.status, refusal.body)

    do_POST = do_GET

    def log_message(self, format: str, *args: object) -> None:
        """Silent: a path may hold the token."""

    def _answer(self) -> bytes:
        if self.path.startswith(PROOF_PATH):
            return proof(self._token, self._embedder.name, self.path.removeprefix(PROOF_PATH))
        body = self._read_body()
        match self.command, self._authorized_path().removeprefix("/v1").rstrip("/"):
            case "POST", "/embeddings":
                return _embeddings(self._embedder, _parse(body))
            case "GET", "/models":
                return _models(self._embedder)
        raise Refusal(HTTPStatus.NOT_FOUND, "Only POST /v1/embeddings and GET /v1/models exist")

    def _read_body(self) -> bytes:
        length = self.headers.get("Content-Length", "0")
        if "Transfer-Encoding" in self.headers or not length.isdecimal():
            raise Refusal(HTTPStatus.LENGTH_REQUIRED, "Send a Content-Length")
        if int(length) > MAX_BODY_BYTES:
            reason = f"A body may have at most {MAX_BODY_BYTES} bytes"
            raise Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, reason)
        return self.rfile.read(int(length))

    def _authorized_path(self) -> str:
        path = self.path.partition("?")[0]
        first, _, rest = path.lstrip("/").partition("/")
        if self._is_token(unquote(first)):
            return f"/{rest}"
        scheme, _, bearer = self.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer" and self._is_token(bearer):
            return path
        raise Refusal(HTTPStatus.UNAUTHORIZED, "The token is missing or wrong")

    def _is_token(self, offered: str) -> bool:
        return hmac.compare_digest(offered.encode(), self._token.encode())

    def _send(self, status: HTTPStatus, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def _parse(body: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(request := json.loads(body), dict):
            return request
    raise Refusal(HTTPStatus.BAD_REQUEST, "The body must be a JSON object")


def _models(embedder: Embedder) -> bytes:
    model = {"id": embedder.name, "object": "model", "created": 0, "owned_by": "helixmemory"}
    return json.dumps({"object": "list", "data": [model]}).encode()


def _embeddings(embedder: Embedder, request: dict[str, Any]) -> bytes:
    """`model` is ignored: some clients accept only the names of OpenAI's models."""
    texts, encoding = _texts(request), _encoding(request)
    items, tokens = [], 0
    for index, embedding in enumerate(_embed(embedder, texts)):
        _check_width(embedding, request.get("dimensions"))
        tokens += 0 if embedding.token_ids is None else len(embedding.token_ids)
        # Item by item: one large `dumps` would hold the GIL against the host's event loop.
        items.append(json.dumps(_item(index, embedding, encoding)))
    usage = {"prompt_tokens": tokens, "total_tokens": tokens}
    head = json.dumps({"object": "list", "model": embedder.name, "usage": usage})
    return f'{head.removesuffix("}")}, "data": [{", ".join(items)}]}}'.encode()


def _texts(request: dict[str, Any]) -> list[str]:
    given = request.get("input")
    texts = [given] if isinstance(given, str) else given
    if not isinstance(texts, list) or not texts or not all(isinstance(t, str) for t in texts):
        raise Refusal(HTTPStatus.BAD_REQUEST, "input must be a string or a list of strings")
    if len(texts) > MAX_INPUTS:
        raise Refusal(HTTPStatus.BAD_REQUEST, f"input may have at most {MAX_INPUTS} strings")
    return texts


def _encoding(request: dict[str, Any]) -> str:
    encoding = request.get("encoding_format") or "float"
    if encoding not in ("float", "base64"):
        raise Refusal(HTTPStatus.BAD_REQUEST, "encoding_format must be float or base64")
    return encoding


def _embed(embedder: Embedder, texts: list[str]) -> Iterator[Embedding]:
    try:
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            yield from embedder.embed(texts[start : start + _TEXTS_AT_ONCE])
    except Refusal:  # it has chosen its own status
        raise
    except ModelUnavailableError as error:
        raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, str(error)) from error
    except Exception as error:  # A caller's own embedder may raise anything, and quote the text.
        reason = f"The model failed with {type(error).__name__}"
        raise Refusal(HTTPStatus.INTERNAL_SERVER_ERROR, reason) from error


def _check_width(embedding: Embedding, wanted: object) -> None:
    if wanted not in (None, len(embedding.vector)):
        raise Refusal(HTTPStatus.BAD_REQUEST, f"dimensions must be {len(embedding.vector)}")


def _item(index: int, embedding: Embedding, encoding: str) -> dict[str, object]:
    vector = embedding.vector.astype("<f4")
    value = base64.b64encode(vector.tobytes()).decode() if encoding == "base64" else vector.tolist()
    return {"object": "embedding", "index": index, "embedding": value}

"""An embedder behind an OpenAI-compatible API."""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import httpx
import numpy as np

from helixmemory.inference.embedder import Embedding, Role
from helixmemory.inference.problems import ModelProblem, blaming
from helixmemory.inference.processes import PerProcess
from helixmemory.settings.endpoint import Endpoint

BATCH_TEXTS = 64
# At worst a token per byte: within OpenAI's 8,192 tokens a text and 300,000 a request.
MAX_TEXT_BYTES = 8000
MAX_BATCH_BYTES = 250_000
# A search waits for its query; documents are encoded in bulk, perhaps by a model still loading.
TIMEOUTS: dict[Role, httpx.Timeout] = {
    "query": httpx.Timeout(10, connect=3),
    "document": httpx.Timeout(60, connect=3),
}
RETRY_PAUSES = (0.25, 1.0)

_TRANSIENT = {429, 500, 502, 503, 504}
# A server's own words are never shown: they may quote the key or the text.
_PROBLEMS = {
    400: "problem_model_request",
    401: "problem_model_key",
    403: "problem_model_key",
    404: "problem_model_not_found",
    429: "problem_model_rate",
}


class RemoteEmbedder:
    """Gives no token vectors, and is trusted to read every script."""

    def __init__(self, name: str, endpoint: Endpoint) -> None:
        self.name = name
        self._endpoint = endpoint
        self._client = PerProcess(partial(_client, endpoint))

    def embed(self, texts: Sequence[str], role: Role = "document") -> list[Embedding]:
        with blaming(self.name):
            return [
                embedding
                for batch in _batches(texts)
                for embedding in _embeddings(self._request(batch, role), len(batch))
            ]

    def _request(self, texts: list[str], role: Role) -> httpx.Response:
        response = self._post(texts, role)
        for pause in RETRY_PAUSES:
            if response.status_code not in _TRANSIENT:
                break
            time.sleep(pause)
            response = self._post(texts, role)
        if not response.is_success:
            problem = _PROBLEMS.get(response.status_code, "problem_model_status")
            raise ModelProblem(problem, status=response.status_code)
        return response

    def _post(self, texts: list[str], role: Role) -> httpx.Response:
        request = {"model": self._endpoint.model, "input": texts}
        try:
            return self._client.get().post("embeddings", json=request, timeout=TIMEOUTS[role])
        except httpx.TimeoutException:
            raise ModelProblem("problem_model_timeout") from None
        except httpx.ConnectError as error:
            raise ModelProblem("problem_model_unreachable", cause=str(error)) from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise ModelProblem("problem_model_failed", cause=type(error).__name__) from None


def _client(endpoint: Endpoint) -> httpx.Client:
    key = endpoint.key.strip() if endpoint.api_key else ""
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    return httpx.Client(base_url=endpoint.url, headers=headers)


def _batches(texts: Sequence[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for text in texts:
        encoded = text[:MAX_TEXT_BYTES].encode(errors="replace")[:MAX_TEXT_BYTES]
        if len(batch) == BATCH_TEXTS or size + len(encoded) > MAX_BATCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(encoded.decode(errors="ignore") or " ")  # OpenAI refuses an empty string.
        size += len(encoded)
    if batch:
        yield batch


def _embeddings(response: httpx.Response, count: int) -> list[Embedding]:
    try:
        vectors = np.array(_in_order(response.json()["data"], count), dtype=np.float32)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ModelProblem("problem_model_answer") from None
    if vectors.ndim != 2 or not np.all(np.isfinite(lengths) & (lengths > 0)):
        raise ModelProblem("problem_model_vector")
    return [Embedding(vector) for vector in vectors / lengths]


def _in_order(items: list[dict[str, Any]], count: int) -> list[Any]:
    if len(items) != count:
        raise ValueError
    by_index = {item.get("index", place): item["embedding"] for place, item in enumerate(items)}
    return [by_index[index] for index in range(count)]

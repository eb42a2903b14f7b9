"""The routes of Cognee's REST server. Its errors are translated here."""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

import httpx
from pydantic import SecretStr

from helixmemory.backends.cognee.documents import CHUNK_TOKENS, Document
from helixmemory.errors import BackendRejectedError, BackendUnavailableError

Json = dict[str, Any]

_PAGE = 1000  # the most that the server allows
_CONNECT_SECONDS = 5
_EXTRACTION_TIMEOUT = httpx.Timeout(3600, connect=_CONNECT_SECONDS)
_REFUSALS = (400, 413, 415, 422)
_ERROR_NAME = re.compile(r"\[(\w+(?:Error|Exception))\]")


class CogneeApi:
    def __init__(self, url: str, api_key: SecretStr | None, timeout: float) -> None:
        headers = {"X-Api-Key": api_key.get_secret_value()} if api_key else {}
        base_url = f"{url.rstrip('/')}/api/v1"
        limits = httpx.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS))
        self._client = httpx.AsyncClient(base_url=base_url, headers=headers, timeout=limits)

    async def aclose(self) -> None:
        await self._client.aclose()

    async def datasets(self) -> list[Json]:
        return list(_body(await self._send("GET", "datasets")))

    async def documents(self, dataset_id: str) -> list[Json]:
        rows: list[Json] = []
        for offset in count(step=_PAGE):
            paging = {"limit": _PAGE, "offset": offset}
            page = _body(await self._send("GET", f"datasets/{dataset_id}/data", params=paging))
            rows += page
            if len(page) < _PAGE:
                break
        return rows

    async def text(self, dataset_id: str, data_id: str) -> str | None:
        response = await self._send("GET", f"datasets/{dataset_id}/data/{data_id}/raw")
        if response.status_code in (404, 501):
            return None
        try:
            return _checked(response).content.decode("utf-8-sig")
        except UnicodeDecodeError:
            return None

    async def add(self, dataset: str, files: Mapping[str, Document]) -> str:
        """Returns the dataset's id. Text goes as a file, lest it be taken for a path or URL."""
        response = await self._send(
            "POST",
            "add",
            data={
                "datasetName": dataset,
                "external_metadata": json.dumps([item.metadata for item in files.values()]),
            },
            files=[
                ("data", (f"{name}.txt", item.text.encode(errors="replace"), "text/plain"))
                for name, item in files.items()
            ],
        )
        if response.status_code in _REFUSALS:
            raise BackendRejectedError(f"Cognee refused a memory: {_describe(response)}")
        return str(_body(response)["dataset_id"])

    async def cognify(self, dataset_id: str) -> None:
        request = {"datasetIds": [dataset_id], "chunkSize": CHUNK_TOKENS}
        _checked(await self._send("POST", "cognify", json=request, timeout=_EXTRACTION_TIMEOUT))

    async def completed(self, dataset_id: str, pipeline: str) -> set[str]:
        """The names of the documents that the pipeline has been through."""
        path = f"datasets/{dataset_id}/processing-status"
        status = _body(await self._send("GET", path, params={"pipeline": pipeline}))
        return {item["name"] for item in status["items"] if item["completed"]}

    async def search(self, dataset: str, kind: str, text: str, top_k: int, **options: bool) -> Json:
        """Empty if the dataset is unknown or has nothing indexed."""
        request = {"query": text, "searchType": kind, "datasets": [dataset], "topK": top_k}
        response = await self._send("POST", "search", json=request | options)
        if response.status_code == 404 and _ERROR_NAME.search(response.text):
            return {}
        return _only_from(dataset, _body(response))

    async def delete_document(self, dataset_id: str, data_id: str) -> None:
        _checked(await self._send("DELETE", f"datasets/{dataset_id}/data/{data_id}"))

    async def delete_dataset(self, dataset_id: str) -> None:
        _checked(await self._send("DELETE", f"datasets/{dataset_id}"))

    async def _send(self, method: str, path: str, **options: Any) -> httpx.Response:
        try:
            return await self._client.request(method, path, **options)
        except httpx.HTTPError as error:
            reason = f"Cannot reach Cognee's server: {type(error).__name__}"
            raise BackendUnavailableError(reason) from error


def _only_from(dataset: str, results: Sequence[Any]) -> Json:
    """Without access control a server searches every dataset at once, and names none."""
    if not all(isinstance(item, dict) and item.get("dataset_name") == dataset for item in results):
        raise BackendUnavailableError(
            "Cognee's server does not keep datasets apart: set ENABLE_BACKEND_ACCESS_CONTROL=true"
        )
    return dict(results[0]) if results else {}


def _body(response: httpx.Response) -> Any:
    try:
        return _checked(response).json()
    except ValueError:
        raise BackendUnavailableError("The server at Cognee's `url` does not speak JSON") from None


def _checked(response: httpx.Response) -> httpx.Response:
    if response.status_code == 401:
        raise BackendUnavailableError("Cognee's server did not accept the `api_key`")
    if not response.is_success:
        raise BackendUnavailableError(f"Cognee's server failed: {_describe(response)}")
    return response


def _describe(response: httpx.Response) -> str:
    """The rest of an error's body may quote a memory."""
    names = _ERROR_NAME.findall(response.text)[-1:]
    return " ".join([f"HTTP {response.status_code}", *names])

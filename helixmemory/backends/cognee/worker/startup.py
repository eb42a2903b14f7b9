"""Configures Cognee, which reads its settings from the environment as it is imported."""

import gc
import importlib.metadata
import importlib.util
import os
from pathlib import Path
from typing import Any

from .channel import Failure

# The worker calls into Cognee's modules, which change between releases.
COGNEE_VERSION = "1.6.6"

# These take seconds, which the first search should not spend.
_IMPORTED_ON_FIRST_USE = (
    "cognee.infrastructure.databases.vector.lancedb.LanceDBAdapter",
    "cognee.infrastructure.databases.graph.ladybug.adapter",
)

_OFFLINE = {
    "TELEMETRY_DISABLED": "1",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "GLINER_AUTO_INSTALL": "false",
    "GRAPH_EXTRACTOR": "llm",
    "ALLOW_HTTP_REQUESTS": "false",
}
_SELF_CONTAINED = {
    "LITELLM_MODE": "PRODUCTION",  # in any other, it loads the nearest .env
    "PYTHON_DOTENV_DISABLED": "1",
    "COGNEE_LOG_FILE": "false",
    "LOG_LEVEL": "CRITICAL",
    "CACHING": "false",
    "EDGE_EVIDENCE_ENABLED": "false",
    "ENABLE_BACKEND_ACCESS_CONTROL": "true",  # gives each dataset files of its own
    # The worker is already a process apart. Children of its own could outlive it, with the locks.
    "GRAPH_DATABASE_SUBPROCESS_ENABLED": "false",
    "VECTOR_DB_SUBPROCESS_ENABLED": "false",
    "DATASET_QUEUE_MAX_CONCURRENT": "64",
    "KUZU_BUFFER_POOL_SIZE": str(1 << 30),
    "POOL_ARGS": '{"pool_size": 4, "max_overflow": 64}',
}


async def start(settings: dict[str, Any]) -> object:
    _check_installed()
    folder = Path(settings["folder"])
    lock = _claim(folder)
    _reach_loopback_directly()
    dimensions = await _dimensions(settings["embedder"])
    os.environ.update(_OFFLINE | _SELF_CONTAINED | _places(folder) | _llm(settings["llm"]))
    os.environ.update(_embedder(settings["embedder"], dimensions))

    gc.disable()  # the import makes a million objects that are never freed
    from .service import Service

    for module in _IMPORTED_ON_FIRST_USE:
        importlib.import_module(module)

    gc.freeze()
    gc.enable()
    return await Service.open(settings, dimensions, lock)


def _check_installed() -> None:
    try:
        version = importlib.metadata.version("cognee")
    except importlib.metadata.PackageNotFoundError:
        raise Failure(COGNEE_VERSION, "missing") from None
    if version != COGNEE_VERSION:
        raise Failure(f"the worker needs cognee {COGNEE_VERSION}, and found {version}")


def _claim(folder: Path) -> object:
    """A worker whose parent has just died may need a moment to let go."""
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    (folder / "empty.env").touch()
    lock = FileLock(folder / "worker.lock")
    try:
        lock.acquire(timeout=10)
    except Timeout:
        raise Failure(f"another worker is using {folder}") from None
    return lock


def _reach_loopback_directly() -> None:
    exempt = os.environ.get("no_proxy", os.environ.get("NO_PROXY", ""))
    os.environ["no_proxy"] = f"127.0.0.1,localhost,{exempt}"


async def _dimensions(embedder: dict[str, str]) -> int:
    import httpx

    try:
        async with httpx.AsyncClient(timeout=120) as client:
            response = await client.post(
                f"{embedder['url']}/embeddings",
                headers={"Authorization": f"Bearer {embedder['key']}"},
                json={"model": embedder["model"], "input": ["width"]},
            )
    except httpx.HTTPError as error:
        raise Failure(f"its embedder cannot be reached ({type(error).__name__})") from None
    if not response.is_success:
        raise Failure(f"its embedder answered HTTP {response.status_code}")
    return len(response.json()["data"][0]["embedding"])


def _places(folder: Path) -> dict[str, str]:
    litellm = importlib.util.find_spec("litellm")
    assert litellm and litellm.origin
    return {
        "HOME": str(folder),
        "COGNEE_ENV_FILE": str(folder / "empty.env"),  # else a nearby .env overrides all this
        "DATA_ROOT_DIRECTORY": str(folder / "data"),
        "SYSTEM_ROOT_DIRECTORY": str(folder / "system"),
        "CACHE_ROOT_DIRECTORY": str(folder / "cache"),
        "COGNEE_LOGS_DIR": str(folder / "cache"),
        "TIKTOKEN_CACHE_DIR": str(Path(litellm.origin).parent / "litellm_core_utils/tokenizers"),
    }


def _embedder(endpoint: dict[str, str], dimensions: int) -> dict[str, str]:
    return {
        "EMBEDDING_PROVIDER": "openai_compatible",
        "EMBEDDING_ENDPOINT": endpoint["url"],
        "EMBEDDING_MODEL": endpoint["model"],
        "EMBEDDING_API_KEY": endpoint["key"],
        "EMBEDDING_DIMENSIONS": str(dimensions),
        "EMBEDDING_BATCH_SIZE": "64",
    }


def _llm(endpoint: dict[str, str] | None) -> dict[str, str]:
    if endpoint is None:
        return {}
    return {
        "LLM_PROVIDER": "openai",
        "LLM_MODEL": f"openai/{endpoint['model']}",
        "LLM_ENDPOINT": endpoint["url"],
        "LLM_API_KEY": endpoint["key"],
    }

"""Models from the Hugging Face Hub: downloaded once, then found without the network."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from helixmemory.inference import folder
from helixmemory.inference.cache import cache_folder, hub_settings, write_atomically
from helixmemory.inference.folder import ModelFolder
from helixmemory.inference.problems import ModelProblem, first_line, reading

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"

_ANSWER_SECONDS = 5


class Release(NamedTuple):
    """What we use of a repository, at one commit, so that a name keeps its meaning."""

    commit: str
    weights: str
    other_files: list[str]


_PINNED = {
    DEFAULT_EMBEDDER: Release(
        "751bff37182d3f1213fa05d7196b954e230abad9", folder.QUANTIZED, [folder.TOKENIZER]
    ),
    MULTILINGUAL_EMBEDDER: Release(
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        folder.CHECKPOINT,
        [folder.TOKENIZER, *folder.SETTINGS],
    ),
    DEFAULT_RERANKER: Release(
        "233902d25c440f23af6f7d6e94d2946bac0bee0a",
        folder.CHECKPOINT,
        [folder.TOKENIZER, folder.CONFIG],
    ),
}


def fetch(repository: str) -> ModelFolder:
    release = _PINNED.get(repository) or _first_seen_release(repository)
    root = _snapshot(repository, release.commit)
    if missing := [f for f in (*release.other_files, release.weights) if not (root / f).is_file()]:
        _download(repository, release.commit, missing)
    return ModelFolder(root, root / release.weights)


def _download(repository: str, commit: str, names: list[str]) -> None:
    with _client() as hub:
        # Offline, this fails at once, where a download would retry for half a minute.
        url = hub.hf_hub_url(repository, names[0], revision=commit)
        hub.get_hf_file_metadata(url, timeout=_ANSWER_SECONDS)
        for name in names:
            hub.hf_hub_download(repository, name, revision=commit)


def _snapshot(repository: str, commit: str) -> Path:
    """By the cache's documented layout: importing the client to ask would slow every start."""
    cache = Path(hub_settings().HF_HUB_CACHE).expanduser()
    return cache / f"models--{repository.replace('/', '--')}" / "snapshots" / commit


def _first_seen_release(repository: str) -> Release:
    record = cache_folder() / "releases" / f"{repository.replace('/', '--')}.json"
    if not record.is_file():
        write_atomically(record, json.dumps(_latest_release(repository)._asdict()).encode())
    with reading(record):
        return Release(**json.loads(record.read_bytes()))


def _latest_release(repository: str) -> Release:
    with _client() as hub:
        info = hub.model_info(repository, timeout=_ANSWER_SECONDS)
    names = {sibling.rfilename for sibling in info.siblings or []}
    weights = folder.choose_weights(names.__contains__)
    if folder.TOKENIZER not in names:
        raise ModelProblem("problem_model_lacks", file=folder.TOKENIZER)
    wanted = {folder.TOKENIZER, *folder.SETTINGS, f"{weights}_data", f"{weights}.data"}
    return Release(info.sha, weights, sorted(names & wanted))


@contextmanager
def _client() -> Iterator[Any]:
    if hub_settings().HF_HUB_OFFLINE:
        raise ModelProblem("problem_model_offline")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    hub_settings().HF_HUB_DISABLE_TELEMETRY = True
    import huggingface_hub

    try:
        yield huggingface_hub
    except Exception as error:  # Which HTTP library raises depends on the client's version.
        cause: BaseException = error
        while inner := cause.__cause__ or cause.__context__:
            cause = inner
        raise ModelProblem("problem_model_download", cause=first_line(cause)) from error

"""From a setting to a loaded model, which the whole process then shares."""

import os
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

from helixmemory.inference import hub
from helixmemory.inference.embedder import Embedder, Reranker
from helixmemory.inference.folder import ModelFolder
from helixmemory.inference.problems import ModelProblem, blaming
from helixmemory.inference.processes import PerProcess
from helixmemory.settings.endpoint import Endpoint

if TYPE_CHECKING:
    from helixmemory.inference.judge import Judge

T = TypeVar("T")

EMBEDDERS = {"default": hub.DEFAULT_EMBEDDER, "multilingual": hub.MULTILINGUAL_EMBEDDER}
RERANKERS = {"default": hub.DEFAULT_RERANKER}

_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_loaded: dict[object, PerProcess[Any]] = {}


def embedder_name(spec: str | Endpoint) -> str:
    """The `name` that `load_embedder(spec)` has. Loads nothing, and holds no secret."""
    if isinstance(spec, Endpoint):
        return f"{spec.model}@{urlsplit(spec.url).netloc.rpartition('@')[2]}"
    return _name(spec, EMBEDDERS)


def load_embedder(spec: str | Endpoint) -> Embedder:
    """`spec` is a preset, a hub id, a folder, an ONNX file or an endpoint.

    Blocks, and may download. Raises `ModelUnavailableError`; a later call tries again.
    """
    name = embedder_name(spec)
    if isinstance(spec, Endpoint):
        return _shared(spec, partial(_remote_embedder, name, spec))
    return _shared(("embedder", name), partial(_local_embedder, name))


def load_reranker(spec: str) -> Reranker:
    """Like `load_embedder`, for a cross-encoder."""
    name = _name(spec, RERANKERS)
    return _shared(("reranker", name), partial(_cross_encoder, name))


def load_judge(spec: str) -> "Judge":
    """`spec` is "default", or a folder that `python -m training.judge` wrote."""
    from helixmemory.inference.judge import SHIPPED, Judge

    folder = SHIPPED if spec == "default" else Path(spec).expanduser().absolute()
    return _shared(("judge", folder), partial(Judge, folder))


def _shared(key: object, build: Callable[[], T]) -> T:
    model: PerProcess[T] = _loaded.get(key) or _loaded.setdefault(key, PerProcess(build))
    return model.get()


def _name(spec: str, presets: Mapping[str, str]) -> str:
    """A hub id, or else an absolute path."""
    if spec in presets:
        return presets[spec]
    path = os.path.expanduser(spec)  # noqa: PTH111 - `Path` raises for an unknown user.
    is_local = os.path.lexists(path) or path.endswith(".onnx")
    if not is_local and (_REPOSITORY.fullmatch(spec) or re.fullmatch(r"[\w-]*", spec)):
        return spec
    return str(Path(path).absolute())


def _folder(name: str, presets: Mapping[str, str]) -> ModelFolder:
    if Path(name).is_absolute():
        return ModelFolder.at(Path(name))
    if _REPOSITORY.fullmatch(name):
        return hub.fetch(name)
    raise ModelProblem("problem_model_unknown", presets=", ".join(presets))


def _local_embedder(name: str) -> Embedder:
    from helixmemory.inference.local import LocalEmbedder

    with blaming(name):
        return LocalEmbedder(name, _folder(name, EMBEDDERS))


def _remote_embedder(name: str, endpoint: Endpoint) -> Embedder:
    from helixmemory.inference.remote import RemoteEmbedder

    return RemoteEmbedder(name, endpoint)


def _cross_encoder(name: str) -> Reranker:
    from helixmemory.inference.reranker import CrossEncoder

    with blaming(name):
        return CrossEncoder(name, _folder(name, RERANKERS))

"""A model's files, in the layout of Transformers and Sentence Transformers."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from helixmemory.inference.embedder import Role
from helixmemory.inference.problems import ModelProblem, reading

Pooling = Literal["mean", "cls", "max", "lasttoken"]

TOKENIZER = "tokenizer.json"
CONFIG = "config.json"
POOLING = "1_Pooling/config.json"
MODULES = "modules.json"
LENGTH = "sentence_bert_config.json"
PROMPTS = "config_sentence_transformers.json"
CHECKPOINT = "model.safetensors"
SETTINGS = (CONFIG, POOLING, MODULES, LENGTH, PROMPTS)
QUANTIZED = "onnx/model_quantized.onnx"
WEIGHTS_BY_PREFERENCE = (
    QUANTIZED,
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
    CHECKPOINT,
)

_USUAL_TOKENS = 256
_POOLINGS: tuple[Pooling, ...] = ("mean", "cls", "max", "lasttoken")
_UNDERSTOOD_MODULES = {"Transformer", "Pooling", "Normalize"}
_E5 = re.compile(r"(?<![a-z0-9])e5-(small|base|large)(?!-instruct)", re.IGNORECASE)


def choose_weights(exists: Callable[[str], bool]) -> str:
    if found := next(filter(exists, WEIGHTS_BY_PREFERENCE), None):
        return found
    raise ModelProblem("problem_model_no_weights", files=", ".join(WEIGHTS_BY_PREFERENCE))


def first_position(config: Mapping[str, Any]) -> int:
    """RoBERTa and its kin number their positions from after the padding token's id."""
    is_offset = config.get("model_type") in ("roberta", "xlm-roberta", "camembert", "mpnet")
    return int(config.get("pad_token_id", 1)) + 1 if is_offset else 0


@dataclass(frozen=True)
class ModelFolder:
    root: Path
    weights: Path

    @classmethod
    def at(cls, path: Path) -> "ModelFolder":
        """`path` is a folder, or a weights file with the tokenizer beside it or one level up."""
        if path.is_dir():
            return cls(path, path / choose_weights(lambda name: (path / name).is_file()))
        if not path.exists():
            raise ModelProblem("problem_model_no_path")
        beside = (path.parent / TOKENIZER).is_file() or path.parent.name != "onnx"
        return cls(path.parent if beside else path.parent.parent, path)

    @property
    def tokenizer(self) -> Path:
        if not (file := self.root / TOKENIZER).is_file():
            raise ModelProblem("problem_model_missing", file=file)
        return file

    @property
    def config(self) -> dict[str, Any]:
        return self._settings(CONFIG)

    @property
    def max_tokens(self) -> int:
        with reading(self.root / LENGTH):
            stated = int(self._settings(LENGTH).get("max_seq_length") or _USUAL_TOKENS)
            positions = self.config.get("max_position_embeddings")
            return (
                min(stated, int(positions) - first_position(self.config)) if positions else stated
            )

    @property
    def pooling(self) -> Pooling:
        self._refuse_unknown_modules()
        settings = self._settings(POOLING)
        switches = [key for key, on in settings.items() if key.startswith("pooling_mode_") and on]
        modes = [re.sub("^pooling_mode_|_tokens?$", "", switch) for switch in switches]
        mode = settings.get("pooling_mode") or "+".join(modes) or "mean"
        if mode not in _POOLINGS:
            raise ModelProblem("problem_model_pooling", mode=mode)
        return _POOLINGS[_POOLINGS.index(mode)]

    def prefixes(self, name: str) -> dict[Role, str]:
        """The E5 models need theirs, but say so only in prose."""
        prompts = self._settings(PROMPTS).get("prompts") or {}
        if not any(prompts.values()) and _E5.search(name):
            prompts = {"query": "query: ", "passage": "passage: "}
        document = prompts.get("document") or prompts.get("passage", "")
        return {"query": prompts.get("query", ""), "document": document}

    def _refuse_unknown_modules(self) -> None:
        with reading(self.root / MODULES):
            modules = {module["type"].rpartition(".")[2] for module in self._json(MODULES) or []}
        if unknown := sorted(modules - _UNDERSTOOD_MODULES):
            raise ModelProblem("problem_model_module", module=unknown[0])

    def _settings(self, name: str) -> dict[str, Any]:
        with reading(self.root / name):
            return dict(self._json(name) or {})

    def _json(self, name: str) -> Any:
        file = self.root / name
        return json.loads(file.read_bytes()) if file.is_file() else None

"""The BERT family of encoders, as ONNX graphs."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from helixmemory.inference.checkpoint import Checkpoint
from helixmemory.inference.folder import first_position
from helixmemory.inference.graph import Floats, Graph
from helixmemory.inference.problems import ModelProblem

# Each architecture's names for the two layers that score a pair of texts.
_ROBERTA_HEAD = ("classifier.dense", "classifier.out_proj")
_HEADS = {
    "bert": ("pooler.dense", "classifier"),
    "roberta": _ROBERTA_HEAD,
    "xlm-roberta": _ROBERTA_HEAD,
    "camembert": _ROBERTA_HEAD,
}
_REQUIRED = {"hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False}
_INPUTS = ["input_ids", "attention_mask", "token_type_ids"]


class Bert:
    def __init__(self, config: Mapping[str, Any], tensors: Checkpoint) -> None:
        _refuse_unsupported(config)
        self._config = config
        self._tensors = tensors
        self._graph = Graph()

    def embedder(self) -> bytes:
        """A graph that gives a vector for each token."""
        return self._graph.serialize(_INPUTS, self._encode())

    def reranker(self) -> bytes:
        """A graph that gives the classifier's logits."""
        hidden, last = _HEADS[self._config["model_type"]]
        if f"{last}.weight" not in self._tensors:
            raise ModelProblem("problem_model_no_classifier")
        graph = self._graph
        first = graph.apply("Gather", self._encode(), np.array(0, dtype=np.int64), axis=1)
        pooled = graph.apply("Tanh", graph.apply("Gemm", first, *self._pair(hidden), transB=1))
        return graph.serialize(_INPUTS, graph.apply("Gemm", pooled, *self._pair(last), transB=1))

    def _encode(self) -> str:
        states = self._embed()
        for index in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{index}"
            states = self._feed_forward(self._attend(states, f"{layer}.attention"), layer)
        return states

    def _embed(self) -> str:
        graph = self._graph
        words = graph.look_up(self._table("word"), "input_ids")
        types = graph.apply("Gather", self._table("token_type"), "token_type_ids")
        summed = graph.apply("Add", graph.apply("Add", words, types), self._positions())
        return self._normalize(summed, "embeddings.LayerNorm")

    def _positions(self) -> str:
        table = self._table("position")[first_position(self._config) :]
        length = self._graph.apply("Shape", "input_ids", start=1)
        return self._graph.apply("Slice", table, np.zeros(1, dtype=np.int64), length)

    def _attend(self, states: str, name: str) -> str:
        pairs = [self._pair(f"{name}.self.{part}") for part in ("query", "key", "value")]
        weight, bias = (np.concatenate(parts) for parts in zip(*pairs, strict=True))
        heads = self._config["num_attention_heads"]
        attended = self._graph.attend(states, "attention_mask", weight, bias, heads)
        return self._add_back(attended, states, f"{name}.output")

    def _feed_forward(self, states: str, name: str) -> str:
        widened = self._graph.linear(states, *self._pair(f"{name}.intermediate.dense"))
        return self._add_back(self._graph.fused("Gelu", widened), states, f"{name}.output")

    def _add_back(self, result: str, states: str, name: str) -> str:
        projected = self._graph.linear(result, *self._pair(f"{name}.dense"))
        return self._normalize(self._graph.apply("Add", projected, states), f"{name}.LayerNorm")

    def _normalize(self, states: str, name: str) -> str:
        epsilon = float(self._config.get("layer_norm_eps", 1e-12))
        return self._graph.apply("LayerNormalization", states, *self._pair(name), epsilon=epsilon)

    def _table(self, name: str) -> Floats:
        return self._tensors[f"embeddings.{name}_embeddings.weight"]

    def _pair(self, name: str) -> tuple[Floats, Floats]:
        return self._tensors[f"{name}.weight"], self._tensors[f"{name}.bias"]


def _refuse_unsupported(config: Mapping[str, Any]) -> None:
    architecture = config.get("model_type")
    if architecture is None:
        raise ModelProblem("problem_model_no_type")
    if architecture not in _HEADS:
        choices = ", ".join(_HEADS)
        raise ModelProblem("problem_model_architecture", architecture=architecture, choices=choices)
    for setting, value in _REQUIRED.items():
        if config.get(setting, value) != value:
            raise ModelProblem("problem_model_setting", setting=setting, value=config[setting])

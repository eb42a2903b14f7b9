"""Writes the trained network as an ONNX graph."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto
from torch import Tensor, nn

from helixmemory.inference.graph import Graph
from training.judge.network import EPSILON, FARTHEST, HEADS, LAYERS, SCALE, WIDTH, Layer, Network
from training.judge.vocabulary import Vocabulary


def to_onnx(network: Network, vocabulary: Vocabulary) -> bytes:
    return _Exporter(network, vocabulary).model()


class _Exporter:
    def __init__(self, network: Network, vocabulary: Vocabulary) -> None:
        self._network = network
        self._vocabulary = vocabulary
        self._graph = Graph()
        self._apply = self._graph.apply
        self._distances = self._floats(network.distances[None])
        is_padding = self._apply("Equal", "input_ids", np.array(0))
        penalty = self._apply("Where", is_padding, *np.array([[-1e4], [0]], np.float32))
        self._padding = self._apply("Unsqueeze", penalty, _ints(1, 2))
        self._lay_out_distances()

    def model(self) -> bytes:
        network, states = self._network, self._embed()
        for number, layer in enumerate(network.layers, 1):
            attended = self._attend(states, layer)
            if number == LAYERS:  # only the first token is read from here on
                attended, states = (self._first(each) for each in (attended, states))
            states = self._add_back(self._linear(attended, layer.mix), states, layer.mixed)
            widened = self._graph.fused("Gelu", self._linear(states, layer.widen))
            states = self._add_back(self._linear(widened, layer.narrow), states, layer.narrowed)
        pooled = self._graph.fused("Gelu", self._linear(states, network.pool))
        logits = self._apply("Gemm", pooled, *_parameters(network.classify), transB=1)
        return self._graph.serialize(["input_ids", "token_type_ids"], logits)

    def _embed(self) -> str:
        apply, codes, codebook = self._apply, self._vocabulary.codes, self._vocabulary.codebook
        groups, size, _ = codebook.shape
        named = apply("Cast", apply("Gather", codes.numpy(), "input_ids"), to=TensorProto.INT64)
        rows = apply("Add", named, np.arange(groups, dtype=np.int64) * size)
        parts = apply("Gather", self._floats(codebook.flatten(0, 1)), rows)
        words = self._normalize(apply("Reshape", parts, _ints(0, 0, WIDTH)), self._network.embedded)
        types = apply("Gather", _array(self._network.types.weight), "token_type_ids")
        return apply("Add", words, types)

    def _lay_out_distances(self) -> None:
        """Which distances the batch has, and the place among them of every two tokens."""
        apply = self._apply
        length = apply("Shape", "input_ids", start=1)
        reach = apply("Min", apply("Sub", length, _ints(1)), _ints(FARTHEST))
        self._span = apply("Sub", _ints(FARTHEST), reach), apply("Add", _ints(FARTHEST + 1), reach)
        places = apply("Range", np.array(0), apply("Squeeze", length), np.array(1))
        apart = apply("Sub", apply("Unsqueeze", places, _ints(1)), places)
        rows = apply("Add", apply("Max", apply("Min", apart, reach), apply("Neg", reach)), reach)
        pairs = apply("Shape", "input_ids", end=1)
        self._rows = apply("Expand", rows, apply("Concat", pairs, _ints(HEADS, 1, 1), axis=0))
        self._columns = self._flip(self._rows)

    def _attend(self, states: str, layer: Layer) -> str:
        apply, (weight, bias) = self._apply, _parameters(layer.project)
        matrix, scales = self._graph.matrix(weight)
        projected = self._graph.fused("DynamicQuantizeMatMul", states, matrix, scales, "", bias)
        queries, keys, values = self._by_head(projected, [0, 2, 1, 3])
        # These depend on no input. In standard operators, the runtime computes them as it loads.
        exact = apply("Mul", apply("Cast", matrix, to=TensorProto.FLOAT), scales)
        distances = apply("Add", apply("MatMul", self._distances, exact), bias)
        by_query, by_key, _ = self._by_head(distances, [0, 2, 3, 1])
        scores = apply("MatMul", queries, self._flip(keys))
        scores = apply("Add", scores, self._by_distance(queries, by_key, self._rows))
        scores = apply("Add", scores, self._flip(self._by_distance(keys, by_query, self._columns)))
        scores = apply("Add", apply("Mul", scores, np.array(SCALE, np.float32)), self._padding)
        attended = apply("MatMul", apply("Softmax", scores, axis=-1), values)
        return apply("Reshape", apply("Transpose", attended, perm=[0, 2, 1, 3]), _ints(0, 0, WIDTH))

    def _by_distance(self, tokens: str, distances: str, places: str) -> str:
        near = self._apply("Slice", distances, *self._span, _ints(3))
        return self._apply("GatherElements", self._apply("MatMul", tokens, near), places, axis=3)

    def _by_head(self, projected: str, order: list[int]) -> list[str]:
        shape = _ints(0, 0, HEADS, WIDTH // HEADS)
        return [
            self._apply("Transpose", self._apply("Reshape", part, shape), perm=order)
            for part in self._graph.split(projected, 3, axis=2)
        ]

    def _flip(self, table: str) -> str:
        return self._apply("Transpose", table, perm=[0, 1, 3, 2])

    def _first(self, tokens: str) -> str:
        return self._apply("Gather", tokens, np.array(0), axis=1)

    def _linear(self, states: str, layer: nn.Linear) -> str:
        return self._graph.linear(states, *_parameters(layer))

    def _add_back(self, result: str, states: str, norm: nn.LayerNorm) -> str:
        return self._normalize(self._apply("Add", result, states), norm)

    def _normalize(self, states: str, norm: nn.LayerNorm) -> str:
        return self._apply("LayerNormalization", states, *_parameters(norm), epsilon=EPSILON)

    def _floats(self, values: Tensor) -> str:
        """Stored at half the size."""
        return self._apply("Cast", _array(values).astype(np.float16), to=TensorProto.FLOAT)


def _parameters(layer: nn.Linear | nn.LayerNorm) -> tuple[NDArray[Any], NDArray[Any]]:
    return _array(layer.weight), _array(layer.bias)


def _array(values: Tensor) -> NDArray[Any]:
    return values.detach().numpy()


def _ints(*values: int) -> NDArray[np.int64]:
    return np.array(values, np.int64)

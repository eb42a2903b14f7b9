"""Writes an ONNX graph one operation at a time, with weights in 8 bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

Floats = NDArray[np.float32]
Operand = str | NDArray[Any]

_FUSED = "com.microsoft"
# Seven bits, because x86 processors without VNNI overflow when multiplying full bytes.
_MATRIX_RANGE = 63
_TABLE_RANGE = 127
_ROWS_AT_ONCE = 4096


class Graph:
    """An operand is an array, or the name of an input or of an earlier result."""

    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def apply(self, operator: str, *operands: Operand, **attributes: Any) -> str:
        return self._node(operator, operands, 1, attributes)[0]

    def fused(self, operator: str, *operands: Operand, **attributes: Any) -> str:
        """Applies one of ONNX Runtime's own operators."""
        return self.apply(operator, *operands, domain=_FUSED, **attributes)

    def look_up(self, table: Floats, ids: str) -> str:
        rows, scales = _quantize_rows(table, _TABLE_RANGE)
        found = self.apply("Cast", self.apply("Gather", rows, ids), to=TensorProto.FLOAT)
        return self.apply("Mul", found, self.apply("Gather", scales[:, None], ids))

    def split(self, values: str, parts: int, axis: int) -> list[str]:
        return self._node("Split", (values,), parts, {"axis": axis})

    def linear(self, states: str, weight: Floats, bias: Floats) -> str:
        return self.fused("DynamicQuantizeMatMul", states, *self.matrix(weight), "", bias)

    def matrix(self, weight: Floats) -> tuple[str, str]:
        """Stores it transposed, with a scale for each column, for any number of nodes to use."""
        rows, scales = _quantize_rows(weight, _MATRIX_RANGE)
        return self._name(rows.T), self._name(scales)

    def attend(self, states: str, mask: str, weight: Floats, bias: Floats, heads: int) -> str:
        """`weight` and `bias` hold those of the queries, keys and values, in that order."""
        rows, scales = _quantize_rows(weight, _MATRIX_RANGE)
        quantized, scale, zero = self._node("DynamicQuantizeLinear", (states,), 3, {})
        mask = self.apply("Cast", mask, to=TensorProto.INT32)
        operands = quantized, rows.T, bias, scale, scales, mask, zero
        return self.fused("QAttention", *operands, num_heads=heads)

    def serialize(self, inputs: list[str], output: str) -> bytes:
        describe = helper.make_tensor_value_info
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [describe(name, TensorProto.INT64, ["texts", "tokens"]) for name in inputs],
            [describe(output, TensorProto.FLOAT, None)],
            self._constants,
        )
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=8)
        return bytes(model.SerializeToString())

    def _node(
        self, operator: str, operands: tuple[Operand, ...], results: int, attributes: dict[str, Any]
    ) -> list[str]:
        outputs = [f"{operator}_{len(self._nodes)}_{index}" for index in range(results)]
        inputs = [self._name(operand) for operand in operands]
        self._nodes.append(helper.make_node(operator, inputs, outputs, **attributes))
        return outputs

    def _name(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(operand, name))
        return name


def _quantize_rows(matrix: Floats, limit: int) -> tuple[NDArray[np.int8], Floats]:
    peaks = np.maximum(matrix.max(axis=1), -matrix.min(axis=1))
    scales = np.maximum(peaks / limit, 1e-12).astype(np.float32)
    rows = np.empty(matrix.shape, dtype=np.int8)
    for start in range(0, len(matrix), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        rows[part] = np.rint(matrix[part] / scales[part, None])
    return rows, scales

"""Reads safetensors. Its own library cannot give bfloat16 to numpy, or map the file."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from helixmemory.inference.problems import ModelProblem

_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_LENGTH_BYTES = 8
_MAX_HEADER_BYTES = 100_000_000


class Checkpoint:
    """Tensors by name, whichever model class saved them: `bert.x` is found as `x`."""

    def __init__(self, file: Path) -> None:
        content = np.memmap(file, mode="r")
        length = int.from_bytes(content[:_LENGTH_BYTES].tobytes(), "little")
        if length > _MAX_HEADER_BYTES:
            raise ValueError("not a safetensors file")
        header = json.loads(content[_LENGTH_BYTES : _LENGTH_BYTES + length].tobytes())
        self._entries = {_plain(name): entry for name, entry in header.items()}
        self._data = content[_LENGTH_BYTES + length :]

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        if name not in self:
            raise ModelProblem("problem_model_no_tensor", name=name)
        entry = self._entries[name]
        if entry["dtype"] not in _TYPES:
            raise ModelProblem("problem_model_tensor_type", type=entry["dtype"])
        start, end = entry["data_offsets"]
        if end > len(self._data):
            raise ValueError("the file is cut short")
        values = np.frombuffer(self._data[start:end], _TYPES[entry["dtype"]])
        if entry["dtype"] == "BF16":
            values = (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32, copy=False).reshape(entry["shape"])


def _plain(name: str) -> str:
    for prefix in ("bert.", "roberta."):
        name = name.removeprefix(prefix)
    return name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")

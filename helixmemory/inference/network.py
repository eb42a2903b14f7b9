"""A transformer on ONNX Runtime, fed with batches of similar length."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from helixmemory.inference.problems import ModelProblem, first_line, reading
from helixmemory.inference.processes import PerProcess, parallel_map
from helixmemory.inference.tokenizer import Tokens

R = TypeVar("R")
Floats = NDArray[np.float32]
Feed = dict[str, NDArray[np.integer]]

# Larger batches are no faster, and take more memory.
BATCH_TOKENS = 384
_INPUTS = ("input_ids", "attention_mask", "token_type_ids")
_FATAL_ONLY = 4


class Network:
    def __init__(self, file: Path) -> None:
        self._session = PerProcess(partial(_Session, file))

    def load(self) -> None:
        self._session.get()

    def map(self, finish: Callable[[int, Floats], R], inputs: Sequence[Tokens]) -> list[R]:
        """Calls `finish` with each input's index and output row; returns the results in order."""

        def run(batch: list[int]) -> list[tuple[int, R]]:
            rows = self.run(self.feed([inputs[index] for index in batch]))
            return [(index, finish(index, row)) for index, row in zip(batch, rows, strict=True)]

        done = parallel_map(run, list(batches([len(tokens.ids) for tokens in inputs])))
        results = {index: result for batch in done for index, result in batch}
        return [results[index] for index in range(len(inputs))]

    def feed(self, batch: Sequence[Tokens]) -> Feed:
        width = max(len(tokens.ids) for tokens in batch)
        arrays = ids, mask, type_ids = np.zeros((3, len(batch), width), dtype=np.int64)
        for row, tokens in enumerate(batch):
            length = len(tokens.ids)
            ids[row, :length], type_ids[row, :length] = tokens
            mask[row, :length] = 1
        types = self._session.get().input_types
        named = zip(_INPUTS, arrays, strict=True)
        return {name: a.astype(types[name], copy=False) for name, a in named if name in types}

    def run(self, feed: Feed) -> Floats:
        return self._session.get().run(feed)


def batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Groups indexes, longest first, so that little is padding."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    start = 0
    while start < len(order):
        size = max(1, BATCH_TOKENS // max(1, lengths[order[start]]))
        yield order[start : start + size]
        start += size


class _Session:
    """Runs on the calling thread alone.

    On a short query the runtime's own threads gain little and spin on cores that the host needs.
    In bulk, a batch per core is faster.
    """

    def __init__(self, file: Path) -> None:
        runtime = _import_runtime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # It would keep a plan for every shape of input.
        options.log_severity_level = _FATAL_ONLY
        with reading(file):
            self._native = runtime.InferenceSession(
                str(file), options, providers=["CPUExecutionProvider"], enable_fallback=False
            )
        self._output = [self._native.get_outputs()[0].name]
        self.input_types = {
            each.name: np.int32 if "int32" in each.type else np.int64
            for each in self._native.get_inputs()
        }
        if unknown := sorted(self.input_types.keys() - set(_INPUTS)):
            raise ModelProblem("problem_model_input", file=file, input=unknown[0])

    def run(self, feed: Feed) -> Floats:
        try:
            return np.asarray(self._native.run(self._output, feed)[0], dtype=np.float32)
        except Exception as error:  # The runtime's errors have no other common base.
            raise ModelProblem("problem_model_run", cause=first_line(error)) from error


def _import_runtime() -> Any:
    # Only the variable stops the uploader from starting; the call covers an earlier import.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime

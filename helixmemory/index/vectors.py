"""Cosines between a query and the slots, after taking away what all of them have in common."""

import math

import numkong
import numpy as np

from helixmemory.index.arrays import Array, Floats, Ints
from helixmemory.index.view import View

STEPS = 4000  # of a scan, in a cosine of 1
_UNSEEN_VECTORS = 8  # keeps the mean of a few memories from cancelling them


class Probe:
    def __init__(self, view: View, vector: Floats) -> None:
        self._columns = view.columns
        self._signs = view.snapshot.signs
        mean = np.asarray(view.totals.vector_sum / (view.totals.vectors + _UNSEEN_VECTORS))
        offset = vector - mean
        self._direction = offset / (math.sqrt(offset @ offset) or 1)
        both = np.array([self._direction, mean], np.float32)
        self._bias, self._mean_square = (both @ both[1]).tolist()
        self._scales = np.maximum(np.abs(both).max(axis=1, keepdims=True), 1e-9) / 127
        self._packed = numkong.dots_pack(np.rint(both / self._scales).astype(np.int8), dtype="int8")

    @classmethod
    def of(cls, view: View, vector: Floats | None) -> "Probe | None":
        if vector is None or not view.totals.vectors:
            return None
        return cls(view, vector) if len(vector) == view.columns.vector.shape[1] else None

    @property
    def is_scan_exact(self) -> bool:
        return self._signs is None

    @property
    def margin(self) -> int:
        """How many more slots a scan must pass on, for the true best to be among them."""
        size = len(self._columns.scale)
        return 0 if self.is_scan_exact else max(int(2 * math.sqrt(size)), size // 200)

    def scan(self) -> Array:
        """For every slot a positive number that rises with its cosine, in `STEPS`."""
        if self._signs is not None and not self.is_scan_exact:
            levels = self._signs.agreements(self._direction)
            # Near a right angle, one more agreeing sign is worth a cosine of π / dimensions.
            levels *= max(round(STEPS * math.pi / len(self._direction)), 1)
            return levels
        cosines = self._cosines(self._columns.vector, self._columns.scale)
        return np.asarray((cosines.clip(-1, 1) + 2) * STEPS, np.int16)

    def cosines(self, slots: Ints) -> Floats:
        """0 for a slot that has no vector."""
        return self._cosines(
            self._columns.vector.take(slots, axis=0), self._columns.scale.take(slots)
        )

    def _cosines(self, vectors: Array, scales: Floats) -> Floats:
        dots = np.asarray(numkong.dots_packed(vectors, self._packed)).T.astype(
            np.float32, order="C"
        )
        along, shared = dots * self._scales * scales
        square = np.maximum(1 + self._mean_square - 2 * shared, 1e-3)
        return np.asarray((along - self._bias) / np.sqrt(square) * (scales > 0))

"""Array types, and the few array routines that the index is built from."""

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

NO_SLOTS: Ints = np.empty(0, np.intp)
_FEW = 8
_SAMPLE = 4096
_AMPLE_ROOM = 1 << 17  # rows: unused room costs nothing, and a move costs a copy


def ranges(starts: Ints, counts: Ints) -> Ints:
    """All of `range(start, start + count)` for each pair, joined."""
    ends = np.cumsum(counts, dtype=np.intp)
    offsets: Ints = np.repeat(starts - (ends - counts), counts)
    return np.arange(int(ends[-1]) if len(ends) else 0) + offsets


def distinct(values: Ints) -> Ints:
    """`np.unique`, several times faster on short arrays."""
    ordered = np.sort(values)
    keep = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=keep[1:])
    return ordered[keep]


def among(values: Ints, wanted: Collection[int]) -> Mask:
    """`np.isin`, several times faster for a few."""
    if len(wanted) > _FEW:
        return np.isin(values, list(wanted))
    found = np.zeros(len(values), bool)
    for each in wanted:
        found |= values == each
    return found


def highest(values: Array, count: int, above: float = 0) -> Ints:
    """The places of the `count` highest values that exceed `above`, in no order."""
    places = _contenders(values, count, above)
    if len(places) <= count:
        return places
    return places[np.argpartition(values[places], -count)[-count:]]


def _contenders(values: Array, count: int, above: float) -> Ints:
    """A threshold guessed from a sample spares most values the costly partition."""
    step = len(values) // _SAMPLE
    if step > 1:
        rank = min(2 * count // step + 8, _SAMPLE)
        threshold = np.partition(values[::step], -rank)[-rank]
        if threshold > above and len(places := np.flatnonzero(values >= threshold)) >= count:
            return places
    return np.flatnonzero(values > above)


class Growing:
    """Named arrays of one length, with room to append. A view once handed out stays valid."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self._arrays = dict(arrays)
        self._row_bytes = _row_bytes(arrays)
        self.size = len(next(iter(arrays.values())))

    def __getitem__(self, name: str) -> Array:
        return self._arrays[name][: self.size]

    @property
    def nbytes(self) -> int:
        """Room that was never written to takes no memory."""
        return self.size * self._row_bytes

    def views(self) -> dict[str, Array]:
        return {name: array[: self.size] for name, array in self._arrays.items()}

    def append(self, arrays: Mapping[str, Array]) -> None:
        end = self.size + len(next(iter(arrays.values())))
        for name, values in arrays.items():
            if end > len(self._arrays[name]):
                self._reallocate(name, end + min(3 * end, max(end // 2, _AMPLE_ROOM)))
            self._arrays[name][self.size : end] = values
        self.size = end

    def put(self, name: str, values: Array) -> None:
        """Adds an array, or replaces one."""
        self._arrays[name] = values
        self._row_bytes = _row_bytes(self._arrays)

    def detached(self, name: str) -> Array:
        """A view to change freely: earlier views keep the old values."""
        self._reallocate(name, len(self._arrays[name]))
        return self[name]

    def _reallocate(self, name: str, capacity: int) -> None:
        old = self[name]
        self._arrays[name] = np.empty((capacity, *old.shape[1:]), old.dtype)
        self._arrays[name][: self.size] = old


def _row_bytes(arrays: Mapping[str, Array]) -> int:
    return sum(array.itemsize * math.prod(array.shape[1:]) for array in arrays.values())

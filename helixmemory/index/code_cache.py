"""Token codes of the slots that were reranked lately."""

import threading
from collections.abc import Mapping
from itertools import islice

_CAPACITY = 64 << 20
_OVERHEAD = 120  # bytes of Python objects for each entry


class CodeCache:
    """Reading takes no lock. When it is full, the older half goes."""

    def __init__(self) -> None:
        self.entries: dict[int, bytes] = {}
        self.nbytes = 0
        self.loads = 0
        self._lock = threading.Lock()

    def add(self, codes: Mapping[int, bytes]) -> None:
        with self._lock:
            self.loads += 1
            self.entries.update(codes)
            self.nbytes += _size(codes)
            if self.nbytes > _CAPACITY:
                self.entries = dict(islice(self.entries.items(), len(self.entries) // 2, None))
                self.nbytes = _size(self.entries)

    def clear(self) -> None:
        with self._lock:
            self.entries, self.nbytes = {}, 0


def _size(codes: Mapping[int, bytes]) -> int:
    return sum(map(len, codes.values())) + _OVERHEAD * len(codes)

"""The bytes that the ledger stores for each memory. All numbers are little-endian.

    features   HEADER, a PASSAGE for each passage, then postings whose slot is the passage's number
    vectors    for each passage: a float32 scale (0 if the model cannot read it), then int8 values
    codes      uint32 offsets of each passage and of the end; then for each passage its vector's
               scale, which tells one version or model from another, and its tokens' sign bits

Features and vectors are laid out so that many rows are read at once, with no loop. All three are
written together, so the format in the features' header is that of the vectors and codes too.
"""

import struct
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from helixmemory.index.arrays import Array, Floats, Ints, ranges
from helixmemory.index.keys import COUNT_BITS

FORMAT = 1
DATES_KEPT = 2
ENTITIES_KEPT = 4

_MARKER = bytes([FORMAT])
_HEADER = struct.Struct("<B3xIQ")  # format, passages, twin
_PASSAGE = struct.Struct(f"<IIHBBHBx{2 * DATES_KEPT}i{ENTITIES_KEPT}Q")
PASSAGE = np.dtype(
    [
        ("start", "<u4"),
        ("end", "<u4"),
        ("length", "<u2"),
        ("asks", "u1"),
        ("timed", "u1"),
        ("lapses", "<u2"),
        ("aside", "u1"),
        ("unused", "u1"),
        ("dates", "<i4", (DATES_KEPT, 2)),
        ("entities", "<u8", (ENTITIES_KEPT,)),
    ]
)
_SPAN, _SCALE = struct.Struct("<2I"), struct.Struct("<f")
_HEADER_WORDS, _PASSAGE_WORDS = _HEADER.size // 8, _PASSAGE.size // 8


class Passage(NamedTuple):
    start: int = 0
    end: int = 0
    length: int = 0  # in terms, without stop words
    asks: int = 0  # 0: no question; 1: holds one; 2: ends in one
    timed: bool = False
    lapses: int = 0  # the last day of an appointment or a passing state, in days since 1970
    aside: int = 0  # the chance in 255 that it is a joke, a plan or a one-off, and no standing fact
    dates: Sequence[tuple[int, int]] = ()  # first and last day, as ordinals
    entities: Sequence[int] = ()


class Features(NamedTuple):
    """Many rows' features. Postings number the passages from 0, across all rows."""

    passage_counts: Ints
    twins: Array
    passages: Array
    postings: Array


def pack_features(twin: int, passages: Sequence[Passage], postings: Sequence[int]) -> bytes:
    header = _HEADER.pack(FORMAT, len(passages), twin)
    tail = struct.pack(f"<{len(postings)}Q", *postings)
    return b"".join([header, *map(_pack_passage, passages), tail])


def _pack_passage(passage: Passage) -> bytes:
    days = [day for span in passage.dates for day in span]
    return _PASSAGE.pack(
        *passage[:-2], *_padded(days, 2 * DATES_KEPT), *_padded(passage.entities, ENTITIES_KEPT)
    )


def _padded(values: Sequence[int], size: int) -> list[int]:
    return [*values, *[0] * size][:size]


# Stands in for another release's format until that memory has been encoded again.
_UNREADABLE = pack_features(0, [Passage()], [])


def is_readable(features: bytes) -> bool:
    return features[:1] == _MARKER


def unpack_features(blobs: Sequence[bytes]) -> Features:
    blobs = [blob if is_readable(blob) else _UNREADABLE for blob in blobs]
    words = np.frombuffer(b"".join(blobs), "<u8")
    sizes = np.fromiter(map(len, blobs), np.intp, len(blobs)) // 8
    starts = np.cumsum(sizes) - sizes
    counts = (words[starts] >> 32).astype(np.intp)
    described = _HEADER_WORDS + counts * _PASSAGE_WORDS
    passages = words[ranges(starts + _HEADER_WORDS, counts * _PASSAGE_WORDS)].view(PASSAGE)
    postings = words[ranges(starts + described, sizes - described)]
    firsts = (np.cumsum(counts) - counts).astype(np.uint64)
    postings += np.repeat(firsts << COUNT_BITS, sizes - described)
    return Features(counts, words[starts + 1], passages, postings)


def _quantize(vector: Floats) -> tuple[float, Array]:
    """A scale, and int8 values whose product with it is close to the vector."""
    scale = float(np.abs(vector).max()) / 127
    return scale, np.rint(vector / (scale or 1)).astype(np.int8)


def pack_vector(vector: Floats, readable: bool) -> bytes:
    scale, values = _quantize(vector if readable else np.zeros_like(vector))
    return _SCALE.pack(scale) + values.tobytes()


def vector_width(blob: bytes, passages: int) -> int:
    return len(blob) // passages - 4


def unpack_vectors(blobs: Sequence[bytes | None], counts: Ints, width: int) -> tuple[Floats, Array]:
    """Scales and values by passage. A blob that is missing or does not fit reads as zeros."""
    record = np.dtype([("scale", "<f4"), ("values", "i1", (width,))])
    sizes = (counts * record.itemsize).tolist()
    fitting = [
        blob if blob is not None and len(blob) == size else bytes(size)
        for blob, size in zip(blobs, sizes, strict=True)
    ]
    records = np.frombuffer(b"".join(fitting), record)
    return records["scale"], records["values"]


def first_vector(blob: bytes | None, features: bytes) -> Floats | None:
    """That of a memory's first passage, if the model could read it."""
    if blob is None or not (scale := _SCALE.unpack_from(blob)[0]):
        return None
    width = vector_width(blob, _HEADER.unpack_from(features)[1])
    return np.asarray(np.frombuffer(blob, np.int8, width, _SCALE.size) * np.float32(scale))


def pack_codes(vectors: Sequence[bytes], codes: Sequence[bytes]) -> bytes:
    """Takes each passage's packed vector, and its tokens' sign bits."""
    passages = [vector[:4] + bits for vector, bits in zip(vectors, codes, strict=True)]
    offsets = accumulate(map(len, passages), initial=4 * (len(passages) + 1))
    return b"".join([struct.pack(f"<{len(passages) + 1}I", *offsets), *passages])


def unpack_codes(blob: bytes, passage: int, scale: float) -> bytes | None:
    """`None` unless they were made together with the vector that has this scale."""
    try:
        start, end = _SPAN.unpack_from(blob, 4 * passage)
        return blob[start + 4 : end] if _SCALE.unpack_from(blob, start)[0] == scale else None
    except struct.error:
        return None

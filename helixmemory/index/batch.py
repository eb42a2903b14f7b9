"""Reads many ledger rows into columns at once."""

from collections.abc import Hashable, Iterable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from helixmemory.index import layout
from helixmemory.index.arrays import Array, Ints
from helixmemory.index.keys import COUNT_BITS
from helixmemory.index.snapshot import NEVER, Names, Numbering, Thread
from helixmemory.ledger.records import IndexRow
from helixmemory.ledger.rows import HINT, PARTLY

DAY = 86_400_000_000
STANDING = np.dtype(
    [(name, "f4") for name in ("weight", "decay", "clock", "reinforcements", "merit")]
    + [("lineage", "u4")]
)

Rows = Sequence[Sequence[Any]]  # each an `IndexRow`, or a plain tuple of its fields
Fields = dict[str, list[Any]]


class Batch(NamedTuple):
    columns: dict[str, Array]
    postings: Array
    ids: Sequence[str]
    heads: Ints


def read_batch(rows: Rows, names: Names, first_slot: int, width: int) -> Batch:
    """A `width` of 0 takes the vectors' width from the rows."""
    fields = {name: list(map(itemgetter(n), rows)) for n, name in enumerate(IndexRow._fields)}
    features = layout.unpack_features(fields["features"])
    counts, size = features.passage_counts, len(features.passages)
    heads = first_slot + counts.cumsum() - counts
    columns = _identities(fields, names) | _times(fields) | {"standing": _standing(fields)}
    columns["thread"] = _threads(fields, columns, counts, names)
    columns |= {"head": heads.astype(np.int32), "passage_count": counts.astype(np.int32)}
    columns["twin"] = features.twins
    if size > len(rows):
        columns = {name: values.repeat(counts) for name, values in columns.items()}
    columns |= _passages(features, _readable_vectors(fields), width)
    postings = features.postings + np.uint64(first_slot << COUNT_BITS)
    return Batch(columns, postings, fields["id"], heads)


def _identities(fields: Fields, names: Names) -> dict[str, Array]:
    writers = zip(fields["agent_id"], fields["private"], strict=True)
    private_to = [agent if is_private else None for agent, is_private in writers]
    session = _numbers(names.labels, fields["session_id"])
    speaker = _numbers(names.speakers, fields["speaker"])
    return {
        "row": np.array(fields["row"], np.int64),
        "version": np.array(fields["version"], np.int32),
        "kind": _numbers(names.labels, fields["kind"]),
        "form": _numbers(names.labels, fields["form"]),
        "compartment": _numbers(
            names.compartments, zip(fields["project"], private_to, strict=True)
        ),
        "writer": _numbers(names.labels, fields["agent_id"]),
        "session": session,
        "speaker": speaker,
        "successor": _numbers(names.successors, fields["successor"]),
        "is_hinted": np.array([reason == HINT for reason in fields["link"]], bool),
        "is_amended": np.array([reason == PARTLY for reason in fields["link"]], bool),
        "is_turn": (session | speaker) != 0,
    }


def _times(fields: Fields) -> dict[str, Array]:
    created, occurred, expires, superseded, retired = (
        np.array([NEVER if time is None else time for time in fields[name]], np.int64)
        for name in ("created_at", "occurred_at", "expires_at", "superseded_at", "retired_at")
    )
    moment = np.where(occurred == NEVER, created, occurred)
    return {
        "moment": moment,
        "valid_from": np.minimum(moment, created),
        "expires": expires,
        "superseded": superseded,
        "created": created,
        "retired": retired,
        "current": superseded == NEVER,
    }


def _standing(fields: Fields) -> Array:
    standing = np.empty(len(fields["row"]), STANDING)
    for name in STANDING.names or ():
        standing[name] = fields[name]
    return standing


def _threads(fields: Fields, columns: dict[str, Array], counts: Ints, names: Names) -> Array:
    compartments, days = columns["compartment"].tolist(), (columns["moment"] // DAY).tolist()
    long_rows = (columns["row"] * (counts > 1)).tolist()
    threads = map(_thread, compartments, fields["session_id"], fields["speaker"], days, long_rows)
    return _numbers(names.threads, threads)


def _thread(
    compartment: int, session: str | None, speaker: str | None, day: int, long_row: int
) -> Thread | None:
    if session is not None:
        return compartment, session
    return (compartment, day) if speaker is not None else long_row or None


def _readable_vectors(fields: Fields) -> list[bytes | None]:
    """Those of another format would give the whole index a wrong width."""
    pairs = zip(fields["features"], fields["vectors"], strict=True)
    return [vectors if layout.is_readable(features) else None for features, vectors in pairs]


def _passages(features: layout.Features, blobs: list[bytes | None], width: int) -> dict[str, Array]:
    counts, size = features.passage_counts, len(features.passages)
    widths = (layout.vector_width(blob, int(counts[n])) for n, blob in enumerate(blobs) if blob)
    scale, vector = layout.unpack_vectors(blobs, counts, width or max(next(widths, 0), 0))
    return {
        "alive": np.ones(size, bool),
        "before": np.zeros(size, np.int32),
        "after": np.zeros(size, np.int32),
        "length": features.passages["length"].astype(np.float32),
        "passage": features.passages,
        "awaits_vector": np.array([blob is None for blob in blobs]).repeat(counts),
        "scale": scale,
        "vector": vector,
    }


def _numbers(numbering: Numbering[Any], names: Iterable[Hashable]) -> Array:
    return np.fromiter(map(numbering.__getitem__, names), np.int32)

"""What the ledger keeps for the index, and hands to it."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def to_micros(time: datetime) -> int:
    """Times are stored as microseconds since 1970, which every database compares alike."""
    return (time - _EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    return _EPOCH + timedelta(microseconds=micros)


class Encoding(NamedTuple):
    """One memory as the index needs it. The ledger does not look inside the bytes."""

    analyzer: str  # the version of the text analysis that made `features`
    features: bytes  # all that needs no model: terms, entities, dates, filter labels
    model: str | None  # the embedder that made the rest, if one could be had
    vectors: bytes | None
    codes: bytes | None  # token codes: large, so read only for the few that are reranked


class IndexRow(NamedTuple):
    """The current version of one memory, without its text."""

    row: int  # grows in order of arrival, survives updates, is never reused
    id: str
    version: int
    kind: str
    created_at: int
    features: bytes
    vectors: bytes | None = None  # None unless made by the model that the reader asked for
    form: str | None = None
    project: str | None = None
    agent_id: str | None = None
    private: bool = False
    session_id: str | None = None
    speaker: str | None = None
    occurred_at: int | None = None
    expires_at: int | None = None
    superseded_at: int | None = None
    retired_at: int | None = None
    successor: str | None = None  # the id of what superseded it, or else of what may update it
    link: str | None = None  # the reason for that possible update
    weight: float = 0.5
    decay: float = 0
    clock: int = 0
    reinforcements: int = 0
    merit: float = 0
    lineage: int = 0


class Changes(NamedTuple):
    """What happened to one user's memories since some change number."""

    written: Sequence[IndexRow]  # new or changed, by ascending row
    deleted: Sequence[int]  # rows

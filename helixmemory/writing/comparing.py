"""Compares a statement with those that it may repeat or contradict. Every method blocks."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from helixmemory.backends.local import LocalBackend, Position
from helixmemory.index import kin, layout
from helixmemory.index.arrays import Floats, highest
from helixmemory.index.days import local_date
from helixmemory.index.keys import cue_key
from helixmemory.language.caching import text_cache
from helixmemory.ledger.changing.adding import Draft, Relation
from helixmemory.ledger.indexing.feed import Corpus
from helixmemory.ledger.indexing.overflow_records import Asking
from helixmemory.ledger.ledger import Ledger
from helixmemory.policy import claims
from helixmemory.policy.claims import Claim, Verdict
from helixmemory.policy.eligibility import is_statement
from helixmemory.types.memory import Memory
from helixmemory.types.scope import Filters, Scope

_read_claim = text_cache(4096)(claims.read_claim)


class Neighbour(NamedTuple):
    memory: Memory
    cosine: float | None


class Comparer:
    """One user's statements, as they are when this is made."""

    def __init__(self, ledger: Ledger, local: LocalBackend, user_id: str) -> None:
        self._queries = ledger.queries
        # Read afresh, so that the index includes whatever was written just before our turn.
        self._head = head = ledger.users.head(user_id)
        index = local.index(Position.of(user_id, head))
        self._view = index.view(Scope(user_id), Filters(datetime.now(UTC), include_past=True))
        self._kin: dict[object, kin.Kin] = {}
        overflow = ledger.overflow
        self._overflow = overflow if overflow and overflow.least_bytes(Corpus(user_id)) else None

    def relate(self, drafts: Sequence[Draft]) -> list[Draft]:
        """Each with its relations, to what is stored and to the drafts before it."""
        earlier = _Unstored(len(drafts))
        related = []
        for draft in drafts:
            memory, encoding = draft.memory, draft.encoding
            if self._claim(memory) is not None:
                vector = layout.first_vector(encoding.vectors, encoding.features)
                cues = claims.cues(memory.content)
                found = self._stored(memory, vector, cues) + earlier.meet(memory, vector, cues)
                verdicts = ((each.memory, self.judge(memory, each)) for each in found)
                draft = draft._replace(relations=[Relation(m, v) for m, v in verdicts if v])
            related.append(draft)
        return related

    def neighbours(self, memory: Memory) -> list[Neighbour]:
        """Of a stored statement, the closest first. Some may be superseded."""
        vector = self._kin_of(memory).vector_of(memory.id)
        return self._stored(memory, vector, claims.cues(memory.content))

    def judge(self, memory: Memory, other: Neighbour) -> Verdict | None:
        pair = sorted((other.memory, memory), key=lambda each: (each.valid_from, each.created_at))
        earlier, later = map(self._claim, pair)
        if earlier is None or later is None or other.memory.audience != memory.audience:
            return None
        return claims.judge(earlier, later, other.cosine)

    def _claim(self, memory: Memory) -> Claim | None:
        if not is_statement(memory) or len(memory.content) > claims.LONGEST:
            return None
        day = local_date(memory.moment, self._head.zone)
        return _read_claim(memory.content, day, tuple(self._head.names))

    def _stored(
        self, memory: Memory, vector: Floats | None, cues: frozenset[str]
    ) -> list[Neighbour]:
        cosines = self._beyond_the_index(memory, cues) | self._kin_of(memory).near(vector, cues)
        found = self._queries.by_row(list(cosines)).items()
        return _closest_first(
            Neighbour(other, cosines[row])
            for row, other in found
            if other.id != memory.id and other.audience == memory.audience and is_statement(other)
        )

    def _beyond_the_index(self, memory: Memory, cues: frozenset[str]) -> dict[int, float | None]:
        """Of a user whom pgvector serves, the index has only the newest. Cues find the rest."""
        if self._overflow is None:
            return {}
        scope = Scope(memory.user_id, memory.private_to, memory.project)
        asking = Asking(Corpus(memory.user_id), scope, Filters(datetime.now(UTC)), labels=())
        keys = [[cue_key(cue)] for cue in cues]
        holders = self._overflow.holding(asking, keys, kin.NEWEST_BY_CUE, newest=True)
        return {row: None for rows in holders for row in rows}

    def _kin_of(self, memory: Memory) -> kin.Kin:
        compartment = memory.project, memory.private_to
        if compartment not in self._kin:
            self._kin[compartment] = kin.Kin(self._view, compartment)
        return self._kin[compartment]


class _Unstored:
    """The statements of a batch so far, which no index has yet."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._memories: list[Memory] = []
        self._vectors: Floats | None = None
        self._by_cue: dict[str, list[int]] = defaultdict(list)

    def meet(self, memory: Memory, vector: Floats | None, cues: frozenset[str]) -> list[Neighbour]:
        """Gives its neighbours, and takes it in."""
        count = len(self._memories)
        cosines = np.zeros(count, np.float32)
        if vector is not None:
            if self._vectors is None:
                self._vectors = np.zeros((self._most, len(vector)), np.float32)
            self._vectors[count] = vector
            cosines = np.einsum("ij,j->i", self._vectors[:count], vector)
        places = set(highest(cosines, kin.NEAREST, kin.LEAST_COSINE).tolist())
        for cue in cues:
            places.update(self._by_cue[cue][-kin.NEWEST_BY_CUE :])
            self._by_cue[cue].append(count)
        self._memories.append(memory)
        return _closest_first(
            Neighbour(self._memories[n], float(cosines[n]) or None) for n in sorted(places)
        )


def _closest_first(neighbours: Iterable[Neighbour]) -> list[Neighbour]:
    return sorted(neighbours, key=lambda each: -(each.cosine or 0))

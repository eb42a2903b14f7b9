"""One user's part of the database, and the Cypher that Graphiti lacks.

FalkorDB has no transactions, so an episode is saved first, lists its edges, and gets its
`version` only once they are all there. One without a version is deleted and written again.
"""

import json
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

from graphiti_core.utils.bulk_utils import add_nodes_and_edges_bulk
from graphiti_core.utils.datetime_utils import ensure_utc

from helixmemory.backends.base import Candidate
from helixmemory.backends.graphiti.engine.database import Database, Row, pages, read, write
from helixmemory.backends.graphiti.engine.layout import Draft, Section
from helixmemory.backends.graphiti.engine.vectors import Vectors
from helixmemory.errors import BackendUnavailableError

OUTDATED = 0  # no memory has this version, so whoever compares will put it again

_EPISODES = """
UNWIND $keys AS key
MATCH (episode:Episodic {name: key})
RETURN episode.uuid AS uuid, episode.version IS NOT NULL AS is_whole,
    episode.extracted IS NOT NULL AS is_extracted, episode.entity_edges AS edges
"""
_SEAL = """
UNWIND $rows AS row
MATCH (episode:Episodic {uuid: row.uuid})
UNWIND episode.entity_edges AS uuid
MATCH ()-[e:RELATES_TO {uuid: uuid}]->()
SET e.contradicts = CASE WHEN e.version = row.version THEN e.contradicts END,
    e.invalid_at = CASE WHEN row.until IS NULL OR e.ends_at < row.until
        THEN e.ends_at ELSE row.until END,
    e.version = row.version
WITH episode, row, count(DISTINCT uuid) AS found
SET episode.version = CASE WHEN found = size(episode.entity_edges) THEN row.version END,
    episode.extracted = coalesce(row.extracted, episode.extracted),
    episode.siblings = row.siblings, episode.model = row.model
RETURN count(episode.version) AS sealed
"""
_UNSEAL = """
UNWIND $uuids AS uuid MATCH (episode:Episodic {uuid: uuid}) SET episode.version = NULL
"""
_DELETE_EDGES = "UNWIND $uuids AS uuid MATCH ()-[e:RELATES_TO {uuid: uuid}]->() DELETE e"
_DELETE_EPISODES = """
UNWIND $uuids AS uuid MATCH (episode:Episodic {uuid: uuid}) DETACH DELETE episode
"""
_LONE_ENTITIES = """
MATCH (n:Entity {group_id: $group}) WHERE NOT (n)<-[:MENTIONS]-() AND NOT (n)-[:RELATES_TO]-()
"""
_FACTS = """
UNWIND $keys AS key
MATCH (episode:Episodic {name: key})
UNWIND range(0, size(episode.entity_edges) - 1) AS place
WITH episode, place, episode.entity_edges[place] AS uuid
MATCH ()-[e:RELATES_TO {uuid: uuid}]->()
WHERE e.derived
RETURN e.memory AS memory, e.fact AS fact, e.contradicts AS contradicts
ORDER BY episode.uuid, place
"""
_OWNERS = """
UNWIND $uuids AS uuid MATCH ()-[e:RELATES_TO {uuid: uuid}]->() RETURN uuid, e.memory AS memory
"""
_SCAN = """
MATCH (episode:Episodic {group_id: $group})
WITH episode.name AS position, episode.source_description AS memory,
    count(*) AS episodes, max(episode.siblings) AS siblings, max(episode.version) AS version,
    collect(CASE WHEN episode.model = $model THEN episode.version END) AS versions
WHERE position > $after
RETURN position, memory, episodes, siblings, version, versions
"""


@dataclass(frozen=True, slots=True)
class HeldEpisode:
    uuid: str
    is_whole: bool
    is_extracted: bool
    edges: list[str]


@dataclass(frozen=True, slots=True)
class HeldFact:
    memory_id: str
    text: str
    contradicts: list[str]  # ids of memories


class UserGraph:
    def __init__(self, database: Database, namespace: str) -> None:
        self._database = database
        self.namespace = namespace
        self.driver = database.driver(namespace)

    async def episodes(self, keys: Sequence[str]) -> list[HeldEpisode]:
        return [HeldEpisode(**row) for row in await read(self.driver, _EPISODES, keys=keys)]

    async def save(self, drafts: Sequence[Draft], vectors: Vectors) -> None:
        entities = {each.uuid: each for draft in drafts for each in draft.entities.values()}
        edges = [edge for draft in drafts for edge in draft.edges]
        # Graphiti would embed them one at a time, inside its transaction.
        await vectors.embed_entities(list(entities.values()))
        await vectors.embed_edges(edges)
        await add_nodes_and_edges_bulk(
            self.driver,
            [draft.episode() for draft in drafts],
            [mention for draft in drafts for mention in draft.mentions()],
            list(entities.values()),
            edges,
            vectors,
        )

    async def seal(self, sections: Sequence[Section], *, extracted: bool = False) -> None:
        """Give saved episodes and their edges the memory's present version and end date."""
        rows = [_seal_row(section, extracted) for section in sections]
        [result] = await write(self.driver, _SEAL, rows=rows)
        if result["sealed"] < len(rows):
            await write(self.driver, _UNSEAL, uuids=[section.uuid for section in sections])
            raise BackendUnavailableError("The graph changed during a write")

    async def delete(self, episodes: Sequence[HeldEpisode]) -> None:
        """In an order that a later call can finish."""
        uuids = [episode.uuid for episode in episodes]
        edges = [uuid for episode in episodes for uuid in episode.edges]
        await write(self.driver, _UNSEAL, uuids=uuids)
        await write(self.driver, _DELETE_EDGES, uuids=edges)
        await write(self.driver, _DELETE_EPISODES, uuids=uuids)

    async def sweep(self) -> None:
        """Delete entities that nothing mentions. It looks first: a write would create a graph."""
        if await read(self.driver, f"{_LONE_ENTITIES} RETURN 1 LIMIT 1", group=self.namespace):
            await write(self.driver, f"{_LONE_ENTITIES} DELETE n", group=self.namespace)
        await self._database.clear_query_log(self.namespace)

    async def facts(self, keys: Sequence[str]) -> list[HeldFact]:
        """A contradiction names an edge, so it lapses when that edge's text is replaced."""
        rows = await read(self.driver, _FACTS, keys=keys)
        rivals = [uuid for row in rows for uuid in row["contradicts"] or ()]
        found = await read(self.driver, _OWNERS, uuids=rivals) if rivals else []
        owners = {row["uuid"]: json.loads(row["memory"]) for row in found}
        return [
            HeldFact(
                json.loads(row["memory"]),
                row["fact"],
                [owners[uuid] for uuid in row["contradicts"] or () if uuid in owners],
            )
            for row in rows
        ]

    async def scan(self, model: str) -> AsyncIterator[list[Candidate]]:
        async for rows in pages(self.driver, _SCAN, group=self.namespace, model=model):
            yield [Candidate(json.loads(row["memory"]), _version(row)) for row in rows]


def _seal_row(section: Section, extracted: bool) -> Row:
    return {
        "uuid": section.uuid,
        "version": section.memory.version,
        "until": ensure_utc(section.memory.valid_until),
        "siblings": section.siblings,
        "model": section.model,
        "extracted": extracted or None,
    }


def _version(row: Row) -> int:
    """A memory that is there in part, or under another embedder, is outdated."""
    is_whole = row["episodes"] == row["siblings"] == row["versions"].count(row["version"])
    return int(row["version"]) if is_whole else OUTDATED

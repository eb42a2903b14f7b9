"""Adopting a graph that Graphiti itself wrote, on both real databases."""

import uuid
from datetime import UTC, datetime

import pytest

from helixmemory.backends.base import Original
from helixmemory.testing import make_memory
from infra.base import HOST
from infra.neo4j import PASSWORD, USER
from tests.engines.graphiti_lab import DATABASES, Lab

pytestmark = pytest.mark.integration

THEN, LATER = datetime(2021, 5, 1, tzinfo=UTC), datetime(2022, 5, 1, tzinfo=UTC)


@pytest.fixture(params=DATABASES)
def lab(request, tmp_path):
    with Lab(request.param, tmp_path) as lab:
        yield lab


@pytest.fixture
def group(lab):
    name = f"team-{uuid.uuid4().hex}"
    write_as_graphiti(lab, name)
    yield name
    lab.direct.drop(name)


def write_as_graphiti(lab, group):
    # The backend has imported Graphiti by now, in the way that leaves the environment alone.
    from graphiti_core.driver.falkordb_driver import FalkorDriver
    from graphiti_core.driver.neo4j_driver import Neo4jDriver
    from graphiti_core.edges import EntityEdge
    from graphiti_core.nodes import EntityNode, EpisodeType, EpisodicNode

    common = {"group_id": group, "created_at": THEN, "valid_at": THEN}
    about = {"name": "chat", "source": EpisodeType.message, "source_description": "support"}
    ines = EntityNode(name="Ines", group_id=group, name_embedding=[1.0, 0.0])
    ends = {"source_node_uuid": ines.uuid, "target_node_uuid": ines.uuid, "name": "IS"}

    def episode(name, content):
        return EpisodicNode(uuid=f"{group}-{name}", content=content, **about, **common)

    def fact(name, text, episodes, **dates):
        told = {"fact": text, "episodes": [f"{group}-{each}" for each in episodes]}
        return EntityEdge(
            uuid=f"{group}-{name}", fact_embedding=[1.0, 0.0], **told, **ends, **common, **dates
        )

    port = lab.direct.service.port
    if lab.direct.is_falkordb:
        driver = FalkorDriver(host=HOST, port=port, database=group)
    else:
        driver = Neo4jDriver(f"bolt://{HOST}:{port}", USER, PASSWORD)

    async def save():
        for each in (
            ines,
            episode("e1", "I live in Porto"),
            episode("e2", "I like tea"),
            episode("e3", ""),
            fact("f1", "Ines lives in Porto", ["e1"]),
            fact("f2", "Ines rows", ["e3"]),
            fact("f3", "Ines is CFO", [], invalid_at=LATER),
        ):
            await each.save(driver)
        await driver.close()

    lab.run(save)


def originals(lab, source):
    async def collect():
        return [original async for original in lab.backend.originals(source)]

    return lab.run(collect)


def test_episodes_and_facts_without_one_are_offered_and_left_alone(lab, group, monkeypatch):
    monkeypatch.setattr("helixmemory.backends.graphiti.engine.database.PAGE", 2)
    before = lab.direct.contents(group)
    lab.put(make_memory("Ines and Rui wrote this through us"))

    found = originals(lab, group)

    assert [each.content for each in found] == [
        "I live in Porto",
        "I like tea",
        "Ines rows",
        "Ines is CFO",
    ]
    details = {"group_id": group, "name": "chat", "source_description": "support"}
    assert found[0] == Original(
        f"{group}-e1", "I live in Porto", user_id=group, occurred_at=THEN, metadata=details
    )
    assert found[3].metadata["invalid_at"] == LATER.isoformat()
    everything = originals(lab, None)
    assert [each for each in everything if each.user_id == group] == found
    assert not any("through us" in each.content for each in everything)
    assert originals(lab, lab.group) == originals(lab, "no-such-group") == []

    lab.remove("ana", f"{group}-e1")
    lab.erase("ana")
    assert lab.direct.contents(group) == before

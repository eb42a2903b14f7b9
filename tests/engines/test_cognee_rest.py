"""Cognee behind its REST server. The chat model is scripted."""

import asyncio
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from types import SimpleNamespace
from uuid import uuid4

import httpx
import pytest
from pydantic import SecretStr

import infra
from helixmemory.backends.base import Candidate
from helixmemory.backends.cognee import CogneeBackend, api
from helixmemory.backends.cognee.adoption import read_originals
from helixmemory.errors import BackendUnavailableError, SettingsError
from helixmemory.inference import load_embedder
from helixmemory.inference.embeddings_api import Refusal
from helixmemory.inference.endpoint_server import EmbeddingsServer
from helixmemory.testing import BackendConformance, StandaloneStore, make_memory
from helixmemory.testing.driver import Driver
from tests.engines.cognee_support import (
    UNEXTRACTABLE,
    adopt,
    edited,
    extract_graph,
    files_holding,
)
from tests.engines.relay import Relay
from tests.engines.scripted_chat import ScriptedChat

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def server():
    return infra.require("cognee")


@pytest.fixture(scope="module", autouse=True)
def chat(server):
    with ScriptedChat(extract_graph, port=server.llm_port) as chat:
        yield chat


@pytest.fixture(scope="module", autouse=True)
def embedder(server):
    model = load_embedder("default")
    lent = SimpleNamespace(name=model.name, embed=model.embed)
    endpoint = EmbeddingsServer(lent, port=server.embedder_port, token=server.embedder_key)
    with closing(endpoint):
        endpoint.start()
        yield lent


@pytest.fixture(scope="module")
def key(server):
    return SecretStr(server.create_api_key())


@pytest.fixture(scope="module")
def direct(server, key):
    """The server, asked with none of our code."""
    headers = {"X-Api-Key": key.get_secret_value()}
    with httpx.Client(base_url=f"{server.url}/api/v1", headers=headers, timeout=120) as client:
        yield client
        client.post("forget", json={"everything": True}).raise_for_status()


@pytest.fixture(scope="module")
def relay(server):
    with Relay(server.port) as relay:
        yield relay


@pytest.fixture(scope="module")
def cognee(server, key, direct, tmp_path_factory):
    with (
        StandaloneStore(tmp_path_factory.mktemp("cognee")) as store,
        closing(Driver(lambda: CogneeBackend(url=server.url, api_key=key), store)) as driver,
    ):
        yield driver


@pytest.fixture
def user():
    return uuid4().hex


class TestConformance(BackendConformance):
    many = 4
    long_content = 3000

    @pytest.fixture(autouse=True)
    def _connect(self, relay, key, direct):
        self.relay, self.key = relay, key

    def make_backend(self):
        return CogneeBackend(url=f"http://127.0.0.1:{self.relay.port}", api_key=self.key)

    def outage(self):
        return self.relay.outage()

    def test_nothing_stops_at_the_first_page(self, monkeypatch):
        monkeypatch.setattr(api, "_PAGE", 3)  # the real one is slow to fill
        super().test_nothing_stops_at_the_first_page()


def chunks_on_server(cognee, direct, user):
    dataset = cognee.run(lambda: cognee.store.namespace(user))
    request = {"query": "anything", "searchType": "CHUNKS", "datasets": [dataset]}
    [result] = direct.post("search", json=request).raise_for_status().json()
    return sorted(chunk["text"].rstrip() for chunk in result["search_result"])


def test_a_wrong_key_is_named(server, cognee):
    with pytest.raises(BackendUnavailableError, match="api_key"):
        Driver(lambda: CogneeBackend(url=server.url, api_key=SecretStr("wrong")), cognee.store)


def test_text_is_stored_as_it_is_and_never_followed(cognee, direct, chat, user, tmp_path):
    (file := tmp_path / "note.txt").write_text("The contents of a private file")
    texts = [str(file), f"{chat.url}/models"]
    cognee.put(*(make_memory(text, user_id=user) for text in texts))
    assert chunks_on_server(cognee, direct, user) == sorted(texts)


def test_a_derived_fact_comes_from_its_own_memory_alone(cognee, user):
    secret = make_memory("Ines manages Norva. Ines owns Quillon", user_id=user)
    plain = make_memory("Ines manages Norva", user_id=user)
    cognee.put(secret, plain)
    assert {found.memory_id: found.text for found in cognee.search("Ines", user)} == {
        secret.id: "It is Ines who manages Norva. It is Ines who owns Quillon.",
        plain.id: "It is Ines who manages Norva.",
    }


def test_a_cancelled_put_is_replaced_by_the_next_version(cognee, direct, chat, user, monkeypatch):
    first = make_memory("Standup is at nine", user_id=user)
    asked = threading.Event()
    monkeypatch.setattr(chat, "script", lambda request: asked.set() or extract_graph(request))

    async def give_up_then_edit():
        abandoned = asyncio.create_task(cognee.backend.put([first]))
        await asyncio.to_thread(asked.wait, 120)
        abandoned.cancel()
        await cognee.backend.put([edited(first, "Standup is at ten")])

    cognee.run(give_up_then_edit)
    assert chunks_on_server(cognee, direct, user) == ["Standup is at ten"]
    assert cognee.scan(user) == [Candidate(first.id, 2)]


def test_a_failed_extraction_is_a_warning_until_consolidated(cognee, chat, user, monkeypatch):
    bad = make_memory(f"{UNEXTRACTABLE}: Mira owns Pelican", user_id=user)
    good = make_memory("The canoe leaks", user_id=user)
    warning = cognee.put(bad, good).warnings[bad.id]
    assert "not in the graph" in warning
    assert "Pelican" not in warning
    assert cognee.search("Mira", user) == [Candidate(bad.id, 1), Candidate(good.id, 1)]
    readable = {"messages": [{"role": "user", "content": "Mira owns Pelican"}]}

    def mended(request):  # the failure may have cut the other memory's extraction short too
        return extract_graph(readable if UNEXTRACTABLE in str(request) else request)

    monkeypatch.setattr(chat, "script", mended)
    cognee.run(lambda: cognee.backend.consolidate(user))
    assert cognee.search("Mira", user)[0] == Candidate(bad.id, 1, "It is Mira who owns Pelican.")


def test_a_memory_that_was_not_indexed_is_not_acknowledged(cognee, embedder, user, monkeypatch):
    def refuse(*_):
        raise Refusal(HTTPStatus.UNAUTHORIZED, "a status that is not retried for minutes")

    cognee.put(make_memory("An earlier write that went well", user_id=user))
    monkeypatch.setattr(embedder, "embed", refuse)
    with pytest.raises(BackendUnavailableError):
        cognee.put(make_memory("The canoe leaks", user_id=user))


def test_an_erasure_takes_the_files_and_saved_searches(cognee, direct, server, user):
    name = f"Thessaly{uuid4().hex}"
    cognee.put(make_memory(f"{name} mentors Brannock", user_id=user))
    cognee.search(f"Who is {name}?", user)
    assert name in direct.get("search").text
    assert "relational database" in cognee.erase(user)
    assert name not in direct.get("search").text
    assert all(path.name.startswith("cognee_db") for path in files_holding(server.data, name))


def test_adoption_reads_what_others_wrote_and_changes_nothing(cognee, direct, server, user):
    cognee.put(make_memory("One of ours", user_id=user))
    dataset = f"notes_{user}"
    added = direct.post(
        "add",
        data={"datasetName": dataset, "external_metadata": '[{"topic": "trips"}]'},
        files={"data": ("trip.txt", "Живу в Казани".encode())},
    ).json()
    listing = direct.get(f"datasets/{added['dataset_id']}/data").json()

    [original] = adopt(cognee)
    assert (original.id, original.content) == (listing[0]["id"], "Живу в Казани")
    assert {"topic": "trips", "dataset": dataset}.items() <= original.metadata.items()
    assert abs(datetime.now(UTC) - original.occurred_at) < timedelta(minutes=10)
    assert adopt(cognee, dataset) == [original]
    with pytest.raises(SettingsError, match="misspelt"):
        adopt(cognee, "misspelt")

    async def from_files(source):
        return [each async for each in read_originals(server.data / "system", source)]

    assert asyncio.run(from_files(dataset)) == [original]
    assert "One of ours" not in [each.content.strip() for each in asyncio.run(from_files(None))]
    assert direct.get(f"datasets/{added['dataset_id']}/data").json() == listing

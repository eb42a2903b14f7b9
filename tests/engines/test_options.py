"""An option has one name, one default and one check in every built-in backend that takes it."""

import asyncio
import inspect
from types import SimpleNamespace

import pytest
from pydantic import SecretStr

from helixmemory import BackendUnavailableError, Endpoint, SettingsError
from helixmemory.backends.cognee import CogneeBackend
from helixmemory.backends.cognee.embedded import EmbeddedEngine, WorkerOptions
from helixmemory.backends.graphiti import GraphitiBackend
from helixmemory.backends.letta import LettaBackend
from helixmemory.backends.mem0 import Mem0Backend
from helixmemory.backends.qdrant import QdrantBackend

WITH_LLM = [Mem0Backend, CogneeBackend, GraphitiBackend, LettaBackend]
ALL = [*WITH_LLM, QdrantBackend]


@pytest.mark.parametrize(
    ("option", "kinds"),
    [
        ("timeout", ALL),
        ("use_llm", WITH_LLM),
        ("llm", WITH_LLM),
        ("embedder", WITH_LLM),
        ("llm_timeout", [Mem0Backend, GraphitiBackend]),
    ],
)
def test_a_shared_option_has_one_default(option, kinds):
    assert len({inspect.signature(kind).parameters[option].default for kind in kinds}) == 1


@pytest.mark.parametrize("kind", ALL)
@pytest.mark.parametrize("seconds", [0, -1, float("nan"), float("inf")])
def test_a_timeout_is_a_positive_number(kind, seconds):
    with pytest.raises(SettingsError, match="`timeout`"):
        kind(timeout=seconds)


@pytest.mark.parametrize("kind", ALL)
@pytest.mark.parametrize("wrap", [str, SecretStr])
def test_a_bad_url_is_refused_without_being_quoted(kind, wrap):
    with pytest.raises(SettingsError, match="`url`") as refusal:
        kind(url=wrap("http://ana:hush@127.0.0.1:port"))
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize("kind", WITH_LLM)
@pytest.mark.parametrize("option", ["llm", "embedder"])
def test_an_engine_speaks_only_openais_api(kind, option):
    with pytest.raises(SettingsError, match=f"`{option}` must be an OpenAI"):
        kind(**{option: Endpoint(url="http://127.0.0.1:1", model="m", api="anthropic")})


def test_cognees_server_cannot_be_kept_from_its_llm():
    with pytest.raises(SettingsError, match="`use_llm` is for the worker"):
        CogneeBackend(url="http://127.0.0.1:1", use_llm=False)


def test_cognees_worker_is_asked_for_no_graph_without_use_llm():
    def build_graph(use_llm):
        model = Endpoint(url="http://127.0.0.1:1", model="m")
        options = WorkerOptions(embedder=model, use_llm=use_llm)
        asyncio.run(EmbeddedEngine(options, SimpleNamespace(llm=model)).build_graph("ana"))

    build_graph(use_llm=False)
    with pytest.raises(BackendUnavailableError, match="worker"):  # which was never started
        build_graph(use_llm=True)

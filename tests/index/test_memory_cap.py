"""The token codes that searches load count against `index_megabytes`."""

import numpy as np
import pytest

from helixmemory import Embedding, NewMemory
from helixmemory.ledger.indexing.feed import Feed

pytestmark = pytest.mark.anyio


class Wordy:
    """Each text has 12 kB of token codes, so forty of them outweigh their index many times."""

    name = "wordy"

    def embed(self, texts, role="document"):
        tokens = np.ones((1 if role == "query" else 1500, 64), np.float32)
        return [Embedding(tokens[0] / 8, 1, tokens) for _ in texts]


@pytest.fixture
def builds(monkeypatch):
    """The users whose index was built, in order."""
    everything, builds = Feed.everything, []

    def noting(self, corpus, model):
        builds.append(corpus.name)
        return everything(self, corpus, model)

    monkeypatch.setattr(Feed, "everything", noting)
    return builds


async def filled(open_memory, *users):
    memory = await open_memory(embedder=Wordy(), index_megabytes=1, deliver=False)
    turns = [NewMemory(content=f"Tea number {n}", speaker="Ana") for n in range(40)]
    for user in users:
        await memory.add_many(turns, user_id=user)
    return memory


@pytest.mark.on("sqlite")
async def test_an_index_is_let_go_for_codes_that_were_only_read(open_memory, builds):
    memory = await filled(open_memory, "ana", "ben")
    for user in ["ana", "ana", "ben", "ben", "ana"]:
        await memory.search("tea", user_id=user)
    assert builds == ["ana", "ben", "ana"]


@pytest.mark.on("postgres")
async def test_an_index_that_fits_without_its_codes_is_not_built_again(open_memory, builds):
    memory = await filled(open_memory, "ana")
    for _ in range(3):
        assert (await memory.search("tea", user_id="ana")).hits
    assert builds == ["ana"]

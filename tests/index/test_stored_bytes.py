"""Stores hold these bytes, and re-encode them only when `ANALYZER` changes."""

from hashlib import sha256
from zoneinfo import ZoneInfo

import numpy as np

from helixmemory import Kind
from helixmemory.index import ANALYZER, encode
from helixmemory.inference.embedder import Embedding
from tests.index.shelf import turn

TEXTS = [
    "Zoë bought 2 tickets at the university yesterday evening. Shall we go on 3 May 2025?",
    "@ben's getUser fails with ERR-4012 in C++ v1.2 🎉",
    "我上周在《红楼梦》里读到了猫。मैंने कल किताबें खरीदीं। Она купила книги.",
    "My dentist appointment is tomorrow at 3pm",
    "A long note about the boiler. " * 40,
]
# When this fails on purpose, change `ANALYZER` and add its digest. Never edit an earlier one.
DIGESTS = {"001": "9517d4501ef72ff3", "002": "cab88b6afb8d5892"}


def test_what_is_stored_changes_only_with_the_analyzer():
    vector = np.array([0.6, -0.8, 0, 0, 0, 0, 0, 0], np.float32)
    embedding = Embedding(vector, 1, np.stack([vector, -vector]), token_texts=["the", "cat"])
    digest = sha256()
    for text in TEXTS:
        said = turn("Ana", text, tags=["tea"], paths=["src/api"], metadata={"n": 1.0})
        for memory in (said, said.model_copy(update={"kind": Kind.FACT})):
            encoding = encode(memory, [embedding], "model", ZoneInfo("UTC"))
            digest.update(encoding.features + encoding.vectors + encoding.codes)
    assert digest.hexdigest()[:16] == DIGESTS[ANALYZER]

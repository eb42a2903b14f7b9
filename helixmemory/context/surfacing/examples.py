"""Tells what sort of thing a message or a memory is, by its likeness to example sentences."""

import tomllib
from importlib import resources

import numpy as np

from helixmemory.index.arrays import Floats
from helixmemory.inference.embedder import Embedder, Role

_HIGHEST_FLOOR = 0.95
_ALMOST = 0.1


class Examples:
    """The sentences of examples.toml, as one model sees them. Building it blocks."""

    def __init__(self, embedder: Embedder) -> None:
        source = tomllib.loads((resources.files(__package__) / "examples.toml").read_text("utf-8"))
        self._general = _vectors(embedder, source["general"], "query").mean(axis=0)
        self._small_talk = _vectors(embedder, source["small_talk"], "document").mean(axis=0)
        self._fact = _vectors(embedder, source["facts"], "document").mean(axis=0)
        concerns = source["concerns"].values()
        plans, self._plan_starts = _grouped(embedder, [c["plans"] for c in concerns], "query")
        limits, self._limit_starts = _grouped(embedder, [c["limits"] for c in concerns], "document")
        mean = np.concatenate([plans, limits]).mean(axis=0)
        self._floor = min(float(mean @ mean), _HIGHEST_FLOOR)
        self._plans, self._limits = plans, limits
        #: For each concern, a vector to look for its limits with.
        self.typical_limits = unit(np.add.reduceat(limits, self._limit_starts))

    def likeness(self, cosines: Floats) -> Floats:
        """0 for what this model gives any two sentences, which is 0.8 for some, and at most 1."""
        return (cosines - self._floor) / (1 - self._floor)

    def generality(self, message: Floats) -> Floats:
        """How much a vector is a request that anyone might make."""
        return self.likeness(self._general @ message)

    def small_talk(self, memories: Floats) -> Floats:
        """For each vector, how much more it is like small talk than like a fact."""
        return self.likeness(memories @ self._small_talk) - self.likeness(memories @ self._fact)

    def raised_by(self, message: Floats) -> Floats:
        """For each concern, how much a vector is a plan of that kind."""
        return self.likeness(np.maximum.reduceat(self._plans @ message, self._plan_starts))

    def limited_by(self, memories: Floats) -> Floats:
        """For each vector (rows) and concern, how much it is a limit of that kind."""
        cosines = memories @ self._limits.T
        limits = self.likeness(np.maximum.reduceat(cosines, self._limit_starts, axis=1))
        # All ailments are somewhat alike, but a nut allergy has no bearing on a hike.
        return np.asarray(limits * (limits >= limits.max(axis=1, keepdims=True) - _ALMOST))


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.sqrt(np.vecdot(vectors, vectors) + 1e-9)[..., None])


def _grouped(embedder: Embedder, groups: list[list[str]], role: Role) -> tuple[Floats, list[int]]:
    texts = [text for group in groups for text in group]
    starts = np.cumsum([0, *map(len, groups[:-1])]).tolist()
    return _vectors(embedder, texts, role), starts


def _vectors(embedder: Embedder, texts: list[str], role: Role) -> Floats:
    return np.array([each.vector for each in embedder.embed(texts, role)], np.float32)

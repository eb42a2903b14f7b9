"""The training pairs: those that were written, those that follow from them, and mined ones."""

import random
import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.cases import Case, read_cases
from helixmemory.inference import Embedder, Embedding

HERE = Path(__file__).parent
_OF_PAIRS = {"restated": "same", "changed": "changed", "near": "both", "distinct": "both"}
_NOT_SAME = ("changed", "partly", "both")
_NEAREST = 5

# How often each kind of pair is made, for each written statement that allows it.
_REWORDED = 0.25
_REVERSED = 0.15
_CHANGED_BACK = 0.08
_JOINED = 0.06
_ALTERED = 0.2
_MINED_FROM_NEWS = 0.2  # the neighbour is itself a change or an aside
_RESTYLED = 0.15

# Swapping one for another of its kind makes a restatement say something else.
_ALTERNATIVES = [
    each.split()
    for each in (
        "Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
        "January February March April June July August September October November December",
        "seconds minutes hours days weeks months years",
        "morning afternoon evening night",
        "mg g kg ml",
        "KB MB GB TB",
        "euros dollars pounds",
        "two three four five six ten",
        "always never sometimes",
        "before after",
        "mother father sister brother daughter son wife husband",
        "staging production",
    )
]
_FILLINGS = 4
_SLOT = re.compile(r"\{(\w+)}")
_FILLERS = {
    "name": "Amara Bruno Chen Dara Elif Farid Greta Hugo Imani Jonas Kavya Lars Mei Nico Omar",
    "city": "Accra Bergen Cork Denver Graz Hanoi Izmir Lille Nagpur Osaka Perth Quito Seville York",
    "word": "apples boats cables chess coffee gardens jazz lamps maps paint rivers soup tiles wool",
}
_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]{2,}\b")


class Example(NamedTuple):
    earlier: str
    later: str
    labels: tuple[str, ...]  # one of these is right


class Store:
    """Cases that do not bear on each other, so any two statements from two of them both hold."""

    def __init__(self, file: Path, embedder: Embedder) -> None:
        self.cases = cases = read_cases(file)
        self.names = sorted({name for case in cases for name in _NAME.findall(case.earlier)})
        owned = [(n, text) for n, case in enumerate(cases) for text in _texts(case)]
        texts = [text for _, text in owned]
        vectors = np.array(list(map(_vector, texts, embedder.embed(texts))))
        self.vectors = dict(zip(texts, vectors, strict=True))
        self.language = file.name.partition("-")[0]
        firsts = np.flatnonzero(np.diff([-1, *(n for n, _ in owned)]))
        cosines = vectors @ vectors[firsts].T
        cosines[np.arange(len(owned)), [n for n, _ in owned]] = -1
        closest = np.argsort(-cosines, axis=1)[:, :_NEAREST].tolist()
        self.neighbours = {
            text: [cases[n] for n in places]
            for (_, text), places in zip(owned, closest, strict=True)
        }

    def every_pair(self) -> Iterator[Example]:
        """As a store meets them: the written pairs, and each statement with its nearest other."""
        for case in self.cases:
            yield from (Example(case.earlier, text, (label,)) for label, text in case.laters)
            for text in [later.text for later in case.laters] or [case.earlier]:
                yield from (
                    Example(other.earlier, text, ("both",)) for other in self.neighbours[text][:1]
                )


def stores(folder: Path, embedder: Embedder) -> list[Store]:
    return [Store(file, embedder) for file in sorted(folder.glob("*.txt"))]


def loose_pairs() -> Iterator[Example]:
    """Those that belong to no store."""
    for file in sorted((HERE / "pairs").glob("*.toml")):
        for label, lines in tomllib.loads(file.read_text("utf-8")).items():
            for line in lines.splitlines():
                earlier, later, *_ = line.split(" | ")
                yield Example(earlier, later, (_OF_PAIRS[label],))
    for line in (HERE / "unread.txt").read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            earlier, later = line.split(" | ")
            yield Example(earlier, later, ("unread",))
            yield Example(later, earlier, ("unread",))


def labelled(every: Sequence[Store], chance: random.Random) -> list[Example]:
    found = [*loose_pairs(), *_filled_frames(chance)]
    for store in every:
        for case in store.cases:
            found += _written(case, chance)
            found += _derived(case, store, chance)
    return _restyled_all(found, chance)


def mined(every: Sequence[Store], chance: random.Random) -> list[Example]:
    """Each statement beside one from another case that is close to it."""
    found = [
        pair for store in every for case in store.cases for pair in _mined(case, store, chance)
    ]
    return _restyled_all(found, chance)


def _restyled_all(found: Sequence[Example], chance: random.Random) -> list[Example]:
    return [
        Example(_restyled(earlier, chance), _restyled(later, chance), labels)
        for earlier, later, labels in found
    ]


def _filled_frames(chance: random.Random) -> Iterator[Example]:
    """Another number in a sentence may be another thing, such as a room, or a new value."""
    for label, frames in tomllib.loads((HERE / "frames.toml").read_text("utf-8")).items():
        for frame in frames.splitlines() * _FILLINGS:
            earlier, later = (_SLOT.sub(lambda slot: _filler(slot[1], chance), frame) for _ in "12")
            if chance.random() < 0.5:  # only the first slot differs
                rest = _SLOT.sub(lambda slot: _filler(slot[1], chance), _SLOT.sub("\0", frame, 1))
                kind = _SLOT.findall(frame)[0]
                earlier, later = (rest.replace("\0", _filler(kind, chance)) for _ in "12")
            if earlier != later:
                yield Example(earlier, later, (label,))


def _filler(kind: str, chance: random.Random) -> str:
    number = chance.randrange(chance.choice([4, 10, 10, 30, 100, 1000]))
    if kind == "id":
        return chance.choice(["A-", "INV", "x", "PR-", "eu-", "QK"]) + str(number)
    return chance.choice(_FILLERS[kind].split()) if kind in _FILLERS else str(number)


def _written(case: Case, chance: random.Random) -> Iterator[Example]:
    wordings = [text for label, text in case.laters if label == "same"]
    for label, later in case.laters:
        earlier = case.earlier
        if label != "same" and wordings and chance.random() < _REWORDED:
            earlier = chance.choice(wordings)
        if label in ("same", "both") and chance.random() < _REVERSED:
            earlier, later = later, earlier
        yield Example(earlier, later, (label,))


def _derived(case: Case, store: Store, chance: random.Random) -> Iterator[Example]:
    for label, later in case.laters:
        if label == "changed" and chance.random() < _CHANGED_BACK:
            yield Example(later, case.earlier, ("changed", "partly"))
        if label == "same" and chance.random() < _ALTERED:
            told = chance.choice([later, later, case.earlier])
            if altered := _altered(told, store.names, chance):
                yield Example(case.earlier, altered, _NOT_SAME)
        aside = chance.choice(store.cases).earlier
        if aside != case.earlier and chance.random() < _JOINED:
            if chance.random() < 0.5:
                outcome = "partly" if label in ("changed", "partly") else "both"
                yield Example(_joined(case.earlier, aside, chance), later, (outcome,))
            else:
                outcome = "both" if label == "same" else label
                yield Example(case.earlier, _joined(later, aside, chance), (outcome,))


def _mined(case: Case, store: Store, chance: random.Random) -> Iterator[Example]:
    for text in _texts(case):
        (near,) = chance.choices(store.neighbours[text], weights=(4, 3, 2, 1, 1))
        other = chance.choice(_texts(near)) if chance.random() < _MINED_FROM_NEWS else near.earlier
        pair = (text, other) if chance.random() < _REVERSED else (other, text)
        yield Example(*pair, ("both",))


def _altered(text: str, names: Sequence[str], chance: random.Random) -> str | None:
    words = set(re.findall(r"\w+", text))
    swaps = [
        (old, chance.choice(others))
        for kind in (*_ALTERNATIVES, names)
        for old in sorted(words.intersection(kind))
        if (others := [each for each in kind if each != old])
    ]
    swaps += [
        (old, str(int(old) + chance.randint(1, 9))) for old in sorted(words) if old.isdecimal()
    ]
    if not swaps:
        return None
    old, new = chance.choice(swaps)
    return re.sub(rf"\b{old}\b", new, text)


def _joined(one: str, other: str, chance: random.Random) -> str:
    first, second = chance.sample([one, other], 2)
    joints = [". ", ". ", "; ", ", and ", " and "] if first.isascii() else [", ", ". "]
    return first.rstrip(".。।") + chance.choice(joints) + second


def _restyled(text: str, chance: random.Random) -> str:
    """So that neither case nor a closing stop can give a label away."""
    if chance.random() < _RESTYLED:
        text = text[0].swapcase() + text[1:] if text[1:2].islower() else text
    if chance.random() < 2 * _RESTYLED and text.isascii():
        text = text[:-1] if text.endswith(".") else text + "." * text[-1].isalnum()
    return text


def _texts(case: Case) -> list[str]:
    return [case.earlier, *(later.text for later in case.laters)]


def _vector(text: str, embedding: Embedding) -> np.ndarray:
    """Of its words or characters, where the embedder cannot read it."""
    if embedding.is_readable:
        return embedding.vector
    counts = np.zeros(len(embedding.vector), np.float32)
    for part in set(re.findall(r"[\u4e00-\u9fff]|[^\s\u4e00-\u9fff]+", text)):
        counts[random.Random(part).randrange(len(counts))] = 1
    return counts / np.linalg.norm(counts)

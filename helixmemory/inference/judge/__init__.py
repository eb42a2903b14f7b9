"""The judge: a small entailment model that says how a later statement stands to an earlier one.

It ships in this folder. `python -m training.judge` rebuilds it.
"""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from helixmemory.inference.network import Floats, Network
from helixmemory.inference.problems import blaming
from helixmemory.inference.tokenizer import Tokenizer, Tokens

SHIPPED = Path(__file__).parent
NETWORK = "judge.onnx"
TOKENIZER = "tokenizer.json"

_START, _END, _UNKNOWN = 1, 2, 3
_MOST_TOKENS = 160  # of each statement
_MOST_UNKNOWN = 0.2  # of its letters


class Chances(NamedTuple):
    """They are calibrated, and sum to 1."""

    same: float = 0
    changed: float = 0
    partly: float = 0  # one of the earlier statement's claims has changed, and another holds
    both: float = 0
    unread: float = 0  # it is in a language that the model was not taught


class PairEncoder:
    """A token's type says which statement it is in, and whether the other has it too."""

    def __init__(self, file: Path) -> None:
        self._tokenizer = Tokenizer(file, _MOST_TOKENS + 1)
        self._is_unknown = lru_cache(20_000)(lambda sign: _UNKNOWN in self._ids(sign))

    def encode(self, earlier: str, later: str) -> Tokens:
        first, second = ([id for id in self._ids(x) if id != _UNKNOWN] for x in (earlier, later))
        shared = {*first} & {*second}
        return Tokens(
            [_START, *first, _END, *second, _END],
            [0, *(int(id in shared) for id in first), 0, *(2 + (id in shared) for id in second), 2],
        )

    def unknown(self, text: str) -> list[str]:
        """The characters that the model cannot tell apart, such as emoji."""
        return [sign for sign in text if not sign.isascii() and self._is_unknown(sign)]

    def can_read(self, text: str) -> bool:
        letters = sum(map(str.isalpha, text))
        unknown = sum(map(str.isalpha, self.unknown(text)))
        return unknown <= _MOST_UNKNOWN * letters and len(self._ids(text)) <= _MOST_TOKENS

    def _ids(self, text: str) -> list[int]:
        return self._tokenizer.encode(text.strip()).ids


class Judge:
    """Safe in several threads. Loading and judging block, and raise `ModelUnavailableError`."""

    def __init__(self, folder: Path) -> None:
        self._name = str(folder)
        self._encoder = PairEncoder(folder / TOKENIZER)
        self._network = Network(folder / NETWORK)
        self.judge([("It works", "It loads")])

    def judge(self, pairs: Sequence[tuple[str, str]]) -> list[Chances]:
        """Each pair is an earlier and a later statement."""
        with blaming(self._name):
            readable = [pair for pair in pairs if all(map(self._encoder.can_read, pair))]
            encoded = [self._encoder.encode(*pair) for pair in readable]
            judged = dict(zip(readable, self._network.map(_chances, encoded), strict=True))
            return [self._checked(pair, judged.get(pair, Chances(unread=1))) for pair in pairs]

    def _checked(self, pair: tuple[str, str], chances: Chances) -> Chances:
        """Two statements may differ in just what the model could not see."""
        if self._encoder.unknown(pair[0]) == self._encoder.unknown(pair[1]):
            return chances
        return chances._replace(same=0, both=chances.both + chances.same)


def _chances(_: int, logits: Floats) -> Chances:
    odds = np.exp(logits - logits.max())
    return Chances(*(odds / odds.sum()).tolist())

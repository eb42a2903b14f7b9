"""A cross-encoder: reads a query and a text together, and scores how well they match."""

from collections.abc import Sequence

from helixmemory.inference.conversion import as_onnx
from helixmemory.inference.folder import ModelFolder
from helixmemory.inference.network import Floats, Network
from helixmemory.inference.problems import ModelProblem, blaming
from helixmemory.inference.tokenizer import Tokenizer


class CrossEncoder:
    def __init__(self, name: str, folder: ModelFolder) -> None:
        self.name = name
        self._tokenizer = Tokenizer(folder.tokenizer, folder.max_tokens)
        self._network = Network(as_onnx(folder, "reranker"))
        self.score("a query", ["a text"])  # An unsuitable model fails here, and not in a search.

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        with blaming(self.name):
            pairs = [self._tokenizer.encode_pair(query, text) for text in texts]
            return self._network.map(lambda _, output: _logit(output), pairs)


def _logit(output: Floats) -> float:
    if output.size != 1:
        raise ModelProblem("problem_model_scores")
    return float(output.item())

"""DeBERTa v3 in torch, for short pairs: it computes only the distances that a batch can have."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.judge.vocabulary import Vocabulary

WIDTH = 384
HEADS = 6
LAYERS = 12
EPSILON = 1e-7
FARTHEST = 96  # tokens; any farther apart count as this far
TOKEN_TYPES = 4
#: Content to content, content to position and position to content share one softmax.
SCALE = (3 * WIDTH / HEADS) ** -0.5

_DROPOUT = 0.1
_ZERO_DISTANCE = 256  # its row in the base model's table
# Each of our labels starts as one of the base model's: contradiction, entailment or neutral.
_STARTS_AS = (1, 0, 0, 2, 2)
_STARTING_BIAS = (0.0, 0.0, -2.0, 1.0, -2.0)


class Layer(nn.Module):
    def __init__(self, base: Mapping[str, Tensor], name: str) -> None:
        super().__init__()
        parts = (f"{name}.attention.self.{part}_proj" for part in ("query", "key", "value"))
        self.project = _linear(base, *parts)
        self.mix = _linear(base, f"{name}.attention.output.dense")
        self.mixed = _norm(base, f"{name}.attention.output.LayerNorm")
        self.widen = _linear(base, f"{name}.intermediate.dense")
        self.narrow = _linear(base, f"{name}.output.dense")
        self.narrowed = _norm(base, f"{name}.output.LayerNorm")

    def forward(self, states: Tensor, distances: Tensor, rows: Tensor, padding: Tensor) -> Tensor:
        queries, keys, values = _by_head(self.project(states))
        by_query, by_key, _ = _by_head(self.project(distances[None]))
        rows = rows.expand(*queries.shape[:2], -1, -1)
        to_position = (queries @ by_key.mT).gather(-1, rows)
        from_position = (keys @ by_query.mT).gather(-1, rows.mT).mT
        scores = (queries @ keys.mT + to_position + from_position) * SCALE + padding
        attended = (scores.softmax(-1) @ values).transpose(1, 2).flatten(2)
        states = self.mixed(states + self.mix(attended))
        return self.narrowed(states + self.narrow(functional.gelu(self.widen(states))))


class Network(nn.Module):
    """English embeddings stay fixed, so that words which no example has keep their place."""

    def __init__(self, base: Mapping[str, Tensor], embeddings: Tensor, first_added: int) -> None:
        super().__init__()
        self.words = nn.Embedding.from_pretrained(embeddings)
        self._before_added = first_added - 1
        shifts = torch.zeros_like(embeddings[self._before_added :])
        self.shifts = nn.Embedding.from_pretrained(shifts, freeze=False, padding_idx=0)
        self.embedded = _norm(base, "deberta.embeddings.LayerNorm")
        self.types = nn.Embedding.from_pretrained(torch.zeros(TOKEN_TYPES, WIDTH), freeze=False)
        table = base["deberta.encoder.rel_embeddings.weight"]
        near = table[_ZERO_DISTANCE - FARTHEST : _ZERO_DISTANCE + FARTHEST + 1]
        self.register_buffer("distances", _norm(base, "deberta.encoder.LayerNorm")(near).detach())
        self.layers = nn.ModuleList(
            Layer(base, f"deberta.encoder.layer.{n}") for n in range(LAYERS)
        )
        self.pool = _linear(base, "pooler.dense")
        self.classify = nn.Linear(WIDTH, len(_STARTS_AS))
        self.classify.weight.data = base["classifier.weight"][list(_STARTS_AS)] / 2
        self.classify.bias.data = torch.tensor(_STARTING_BIAS)

    def embed(self, ids: Tensor) -> Tensor:
        return self.words(ids) + self.shifts((ids - self._before_added).clamp(min=0))

    @torch.no_grad()
    def settle(self, vocabulary: Vocabulary) -> Vocabulary:
        """Rounds the embeddings to what can be shipped, and stops them from learning."""
        vocabulary = vocabulary.holding(self.embed(torch.arange(len(vocabulary.pieces))))
        self.words.weight.copy_(vocabulary.embeddings)
        self.shifts.weight.zero_().requires_grad_(False)
        return vocabulary

    def forward(self, ids: Tensor, types: Tensor) -> Tensor:
        """Logits. An id of 0 is padding."""
        states = self.embedded(self.embed(ids)) + self.types(types)
        states = functional.dropout(states, _DROPOUT, self.training)
        reach = min(ids.shape[1] - 1, FARTHEST)
        places = torch.arange(ids.shape[1])
        rows = (places[:, None] - places).clamp(-reach, reach) + reach
        distances = self.distances[FARTHEST - reach : FARTHEST + reach + 1]
        padding = (-1e4 * (ids == 0))[:, None, None].bfloat16()
        for layer in self.layers:
            states = layer(states, distances, rows, padding)
        return self.classify(functional.gelu(self.pool(states[:, 0]))).float()


def _by_head(projected: Tensor) -> Tensor:
    return projected.unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)


def _linear(base: Mapping[str, Tensor], *names: str) -> nn.Linear:
    weight, bias = (torch.cat([base[f"{n}.{part}"] for n in names]) for part in ("weight", "bias"))
    layer = nn.Linear(weight.shape[1], weight.shape[0])
    layer.load_state_dict({"weight": weight, "bias": bias})
    return layer


def _norm(base: Mapping[str, Tensor], name: str) -> nn.LayerNorm:
    layer = nn.LayerNorm(WIDTH, EPSILON)
    layer.load_state_dict({part: base[f"{name}.{part}"] for part in ("weight", "bias")})
    return layer

"""Fine-tunes an entailment model on the examples, and writes it into the package."""

import json
import random
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from benchmarks.cases import STORES
from helixmemory.inference import judge, load_embedder
from helixmemory.inference.judge.lookback import MATRIX, WORDS
from training.judge import examples, lookback, vocabulary
from training.judge.examples import Example, Store
from training.judge.export import to_onnx
from training.judge.network import Network

BASE = ("cross-encoder/nli-deberta-v3-xsmall", "a150876415327c80daeff35ca6f68f5ed8cf5c24")
GLOSSARY = (
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
)
_BATCH_TOKENS = 1400
_SORTED_TOGETHER = 2000
_RATE = 1.5e-4
_RATE_PER_LAYER_DOWN = 0.92
_WARM_UP = 0.05
_SMOOTHING = 0.004  # some labels are wrong, above all among the mined pairs

_LABELS = judge.Chances._fields

# Shares of the mined pairs.
_MINED_AT_FIRST = 0.2
_MINED_TRIED = 0.6
_EASY_KEPT = 0.1
_HARD = 0.05  # a loss


class Batch(NamedTuple):
    ids: Tensor
    types: Tensor
    right: Tensor  # by pair and label
    pairs: list[Example]


@click.command(help=__doc__)
@click.option("--epochs", default=3, show_default=True)
@click.option("--out", type=click.Path(path_type=Path), default=judge.SHIPPED)
@click.option(
    "--checkpoint", type=click.Path(path_type=Path), help="Save each epoch here, and resume."
)
def main(epochs: int, out: Path, checkpoint: Path | None) -> None:
    torch.manual_seed(0)
    embedder = load_embedder("default")
    stores = examples.stores(examples.HERE / "examples", embedder)
    base = _download(*BASE)
    weights = load_file(base / "model.safetensors")
    table = weights["deberta.embeddings.word_embeddings.weight"]
    texts = [text for store in stores for text in store.neighbours]
    words = vocabulary.build(base, table, _download(*GLOSSARY), texts)
    out.mkdir(parents=True, exist_ok=True)
    words.write_tokenizer(out / judge.TOKENIZER)
    encoder = judge.PairEncoder(out / judge.TOKENIZER)

    np.save(out / MATRIX.name, lookback.matrix(stores))
    associated = json.dumps(lookback.words(stores), ensure_ascii=False, separators=(",", ":"))
    (out / WORDS.name).write_text(associated, "utf-8")
    network = Network(weights, words.embeddings, words.first_added)
    _train(network, words, stores, encoder, epochs, checkpoint)
    tuning = examples.stores(STORES / "tuning", embedder)
    held_out = [pair for store in tuning for pair in store.every_pair()]
    _calibrate(network, _batches(held_out, encoder, random.Random(0)))
    (out / judge.NETWORK).write_bytes(to_onnx(network, network.settle(words)))


def _download(name: str, revision: str) -> Path:
    files = ["config.json", "model.safetensors", "tokenizer.json"]
    return Path(snapshot_download(name, revision=revision, allow_patterns=files))


def _train(
    network: Network,
    words: vocabulary.Vocabulary,
    stores: Sequence[Store],
    encoder: judge.PairEncoder,
    epochs: int,
    checkpoint: Path | None,
) -> None:
    groups = _parameter_groups(network)
    rates = [group["lr"] for group in groups]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    done = 0
    if checkpoint and checkpoint.exists():
        done, weights, moments = torch.load(checkpoint)
        network.load_state_dict(weights)
        optimizer.load_state_dict(moments)
    for epoch in range(done, epochs):
        if epoch == epochs - 1:
            network.settle(words)
        chance = random.Random(epoch)
        mined = _worth_learning(network if epoch else None, stores, encoder, chance)
        batches = _batches(examples.labelled(stores, chance) + mined, encoder, chance)
        network.train()
        for step, (ids, types, right, _) in enumerate(bar := tqdm(batches, mininterval=30), 1):
            share = (epoch + step / (len(batches) + 1)) / epochs
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * min(share / _WARM_UP, (1 - share) / (1 - _WARM_UP))
            with torch.autocast("cpu", torch.bfloat16):
                logits = network(ids, types)
            loss = _losses(logits, right).mean()
            (loss - _SMOOTHING * logits.log_softmax(1).mean()).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1, foreach=True)
            optimizer.step()
            optimizer.zero_grad()
            bar.set_description(f"Epoch {epoch + 1}, loss {loss:.2f}", refresh=False)
        if checkpoint:
            torch.save((epoch + 1, network.state_dict(), optimizer.state_dict()), checkpoint)


def _worth_learning(
    network: Network | None,
    stores: Sequence[Store],
    encoder: judge.PairEncoder,
    chance: random.Random,
) -> list[Example]:
    """Most mined pairs are easy. Once the network can tell, it gets mainly the hard ones."""
    pairs = examples.mined(stores, chance)
    if network is None:
        return chance.sample(pairs, round(_MINED_AT_FIRST * len(pairs)))
    batches = _batches(chance.sample(pairs, round(_MINED_TRIED * len(pairs))), encoder, chance)
    losses = _losses(*_predict(network, batches)).tolist()
    tried = zip((pair for batch in batches for pair in batch.pairs), losses, strict=True)
    return [pair for pair, loss in tried if loss > _HARD or chance.random() < _EASY_KEPT]


def _batches(
    pairs: list[Example], encoder: judge.PairEncoder, chance: random.Random
) -> list[Batch]:
    """In random order, each of pairs with much the same length."""
    chance.shuffle(pairs)
    encoded = [(encoder.encode(pair.earlier, pair.later), pair) for pair in pairs]
    groups = []
    for start in range(0, len(encoded), _SORTED_TOGETHER):
        rest = sorted(encoded[start : start + _SORTED_TOGETHER], key=lambda e: -len(e[0].ids))
        while rest:
            size = _BATCH_TOKENS // len(rest[0][0].ids)
            groups.append(rest[:size])
            del rest[:size]
    chance.shuffle(groups)
    return [
        Batch(
            pad_sequence([torch.tensor(tokens.ids) for tokens, _ in group], True),
            pad_sequence([torch.tensor(tokens.type_ids) for tokens, _ in group], True),
            torch.tensor([[name in pair.labels for name in _LABELS] for _, pair in group]),
            [pair for _, pair in group],
        )
        for group in groups
    ]


def _predict(network: Network, batches: Sequence[Batch]) -> tuple[Tensor, Tensor]:
    """The logits, and which labels are right."""
    network.eval()
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        logits = [network(batch.ids, batch.types) for batch in tqdm(batches, mininterval=30)]
    return torch.cat(logits), torch.cat([batch.right for batch in batches])


def _parameter_groups(network: Network) -> list[dict]:
    """The lower a layer, the less it moves. What starts from nothing moves most."""
    head = [*network.pool.parameters(), *network.classify.parameters()]
    return [
        {"params": network.types.parameters(), "lr": 10 * _RATE},
        {"params": network.shifts.parameters(), "lr": 50 * _RATE},
        {"params": head, "lr": 2 * _RATE},
        *(
            {"params": layer.parameters(), "lr": _RATE * _RATE_PER_LAYER_DOWN**depth}
            for depth, layer in enumerate(reversed(network.layers))
        ),
    ]


def _losses(logits: Tensor, right: Tensor) -> Tensor:
    return -logits.log_softmax(1).masked_fill(~right, -torch.inf).logsumexp(1)


def _calibrate(network: Network, batches: Sequence[Batch]) -> None:
    """Fits a temperature and a shift of `both`, which is commoner in a store than in training."""
    logits, right = _predict(network, batches)
    both = torch.tensor([name == "both" for name in _LABELS])
    scale, shift = torch.ones((), requires_grad=True), torch.zeros((), requires_grad=True)
    optimizer = torch.optim.Adam([scale, shift], 0.02)
    for _ in range(400):
        optimizer.zero_grad()
        (loss := _losses(scale * logits + shift * both, right).mean()).backward()
        optimizer.step()
    print(f"Scale {scale:.2f}, shift {shift:.2f}, held-out loss {loss:.4f}", file=sys.stderr)
    with torch.no_grad():
        network.classify.weight *= scale
        network.classify.bias.mul_(scale).add_(shift * both)


if __name__ == "__main__":
    main()

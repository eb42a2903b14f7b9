"""The judge's vocabulary: the base model's, cut down and compressed, with Chinese and Hindi added.

The base model reads only English. A Chinese or Hindi token gets the blend of the English words that
a multilingual encoder finds closest to it, so the model starts from a word-for-word gloss.
"""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import regex
import torch
from tokenizers import Tokenizer
from torch import Tensor
from transformers import AutoModel

SPECIAL = ("[PAD]", "[CLS]", "[SEP]", "[UNK]")
_ENGLISH_TOKENS = 40_000
_LATIN = regex.compile(r"[\p{Latin}\p{P}\p{Sc}\p{Sm}\x21-\x7e▁°]+")
_ADDED = {
    regex.compile(r"[\p{Han}。、「」《》【】]"): 4_000,
    regex.compile(r"\p{Han}{2,}"): 7_000,
    regex.compile(r"▁?[\p{Devanagari}।]+"): 4_000,
}
_WORD = regex.compile(r"▁[A-Za-z]+|▁?\d+|[.,!?]")
_GLOSSING_TOKENS = 24_000
_GLOSSES = 6
_COMMONNESS = 0.025  # in cosine, for a word that is e times as common: rare ones are often foreign
_GLOSS_SHARPNESS = 40
_RIDGE = 1.0

#: Product quantization: one byte names one of 256 values for this many dimensions.
DIMENSIONS_PER_BYTE = 4
_CENTROIDS = 256
_ROUNDS = 12
_SAMPLE = 16_000

Piece = tuple[str, float]  # a token, and its log-probability


class Vocabulary(NamedTuple):
    pieces: list[Piece]
    codes: Tensor  # by token and group of dimensions
    codebook: Tensor  # by group and code
    first_added: int  # the id of the first token that the base model did not have

    @property
    def embeddings(self) -> Tensor:
        groups = torch.arange(self.codes.shape[1])
        return self.codebook[groups, self.codes.long()].flatten(1)

    def holding(self, embeddings: Tensor) -> "Vocabulary":
        """With the codes that come closest to these."""
        groups = zip(embeddings.split(DIMENSIONS_PER_BYTE, dim=1), self.codebook, strict=True)
        codes = torch.stack([_nearest(*group) for group in groups], 1)
        return self._replace(codes=codes.to(torch.uint8))

    def write_tokenizer(self, file: Path) -> None:
        spaces = {"type": "Replace", "pattern": {"Regex": r"\s+"}, "content": " "}
        marker = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"}
        tokenizer = {
            "version": "1.0",
            "added_tokens": [],
            "normalizer": {"type": "Sequence", "normalizers": [{"type": "NFKC"}, spaces]},
            "pre_tokenizer": marker | {"split": True},
            "model": {"type": "Unigram", "unk_id": SPECIAL.index("[UNK]"), "vocab": self.pieces},
        }
        file.write_text(json.dumps(tokenizer, ensure_ascii=False, separators=(",", ":")), "utf-8")


def build(base: Path, table: Tensor, multilingual: Path, texts: Iterable[str]) -> Vocabulary:
    """`table` has the base model's embeddings. Rare tokens are kept if the `texts` use them."""
    pieces = _pieces(base)
    tokenizer = Tokenizer.from_file(str(base / "tokenizer.json"))
    used = {id for text in texts for id in tokenizer.encode(text).ids}
    kept = [
        id
        for id, (piece, score) in enumerate(pieces)
        if score and _LATIN.fullmatch(piece)
        if id < _ENGLISH_TOKENS or id in used or len(piece) == 1
    ]
    words = [id for id in kept if id < _GLOSSING_TOKENS and _WORD.fullmatch(pieces[id][0])]
    known = {pieces[id][0] for id in kept}
    others = sorted(_pieces(multilingual), key=lambda piece: -piece[1])
    added = [
        piece
        for pattern, most in _ADDED.items()
        for piece in _commonest([each for each in others if pattern.fullmatch(each[0])], most)
        if piece[0] not in known
    ]
    english = _encode(multilingual, [pieces[id] for id in words])
    favour = _COMMONNESS * torch.tensor([pieces[id][1] for id in words])
    glosses = _glossed(_encode(multilingual, added), english, favour, table[words])
    # Spelt so that no text can produce them, since the normalizer leaves no line break.
    special = [(f"\n{name}", 0.0) for name in SPECIAL]
    chosen = [*special, *(pieces[id] for id in kept), *added]
    embeddings = torch.cat([table[: len(SPECIAL)], table[kept], glosses])
    rounded = [(text, round(score, 1)) for text, score in chosen]
    return Vocabulary(rounded, *_quantized(embeddings), first_added=len(chosen) - len(added))


def _pieces(model: Path) -> list[Any]:
    return list(json.loads((model / "tokenizer.json").read_text("utf-8"))["model"]["vocab"])


def _commonest(pieces: Sequence[Piece], most: int) -> list[Piece]:
    """With the signs of a script that has few, so that any word in it can be spelt."""
    signs = [piece for piece in pieces[most:] if len(piece[0]) == 1]
    return [*pieces[:most], *(signs if len(signs) < 200 else [])]


@torch.no_grad()
def _encode(model: Path, pieces: Sequence[Piece]) -> Tensor:
    """Each token as a sentence of its own, less what all of them have in common."""
    tokenizer = Tokenizer.from_file(str(model / "tokenizer.json"))
    encoder = AutoModel.from_pretrained(model, dtype=torch.bfloat16).eval()
    texts = [text.removeprefix("▁") for text, _ in pieces]
    vectors = []
    for start in range(0, len(texts), 256):
        batch = tokenizer.encode_batch(texts[start : start + 256])
        mask = torch.tensor([each.attention_mask for each in batch])
        states = encoder(torch.tensor([each.ids for each in batch]), mask).last_hidden_state
        vectors.append((states.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))
    joined = torch.cat(vectors)
    return torch.nn.functional.normalize(joined - joined.mean(0))


def _glossed(foreign: Tensor, english: Tensor, favour: Tensor, embeddings: Tensor) -> Tensor:
    """The closest words give the meaning. A linear map beside them keeps near synonyms apart."""
    mean = embeddings.mean(0)
    centred = embeddings - mean
    closest = [(part @ english.T + favour).topk(_GLOSSES) for part in foreign.split(1000)]
    blended = torch.cat(
        [
            ((_GLOSS_SHARPNESS * cosines).softmax(1)[..., None] * centred[places]).sum(1)
            for cosines, places in closest
        ]
    )
    gram = english.T @ english + _RIDGE * torch.eye(english.shape[1])
    mapped = foreign @ torch.linalg.solve(gram, english.T @ centred)
    usual = centred.norm(dim=1).median()
    return mean + usual * torch.nn.functional.normalize(blended + mapped / 2)


def _quantized(embeddings: Tensor) -> tuple[Tensor, Tensor]:
    """K-means in each group of dimensions. Rows are scaled first, which layer norm undoes."""
    centred = embeddings - embeddings.mean(1, keepdim=True)
    scaled = centred / centred.std(1, keepdim=True)
    chance = torch.Generator().manual_seed(0)
    codes, codebook = [], []
    for group in scaled.split(DIMENSIONS_PER_BYTE, dim=1):
        sample = group[torch.randperm(len(group), generator=chance)[:_SAMPLE]]
        centroids = sample[:_CENTROIDS]
        for _ in range(_ROUNDS):
            nearest = _nearest(sample, centroids)
            counts = nearest.bincount(minlength=_CENTROIDS).clamp(min=1)[:, None]
            centroids = torch.zeros_like(centroids).index_add(0, nearest, sample) / counts
        codes.append(_nearest(group, centroids))
        codebook.append(centroids)
    return torch.stack(codes, 1).to(torch.uint8), torch.stack(codebook).half().float()


def _nearest(points: Tensor, centroids: Tensor) -> Tensor:
    lengths = centroids.square().sum(1) / 2
    places = [(part @ centroids.T - lengths).numpy().argmax(1) for part in points.split(1000)]
    return torch.cat([torch.from_numpy(each) for each in places])

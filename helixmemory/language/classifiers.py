"""Logistic regressions over a text's words and pairs of words.

They need no embedder, and know "last name" from "last trip". `python -m training.classifiers` fits
them.
"""

import json
import math
import re
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

FILE = Path(__file__).with_suffix(".json")
Task = Literal["questions", "statements", "asides"]

_WORD = re.compile(r"[\u3040-\u9fff]|[\w\u0900-\u0963]+?(?=[\u3040-\u9fff]|[^\w\u0900-\u0963]|$)")


def chances(task: Task, text: str) -> dict[str, float]:
    """By label."""
    labels, weights = _fitted()[task]["labels"], _fitted()[task]["weights"]
    rows = [weights[feature] for feature in features(text) if feature in weights]
    logits = [math.fsum(column) for column in zip(*rows, strict=True)]
    odds = [math.exp(logit - max(logits)) for logit in logits]
    return {label: each / sum(odds) for label, each in zip(labels, odds, strict=True)}


def features(text: str) -> set[str]:
    words = ["^", *_WORD.findall(re.sub(r"\d+", "0", text.casefold())), "$"]
    endings = (f"-{word[-2:]}" for word in words if len(word) > 3)
    return {*words, *endings, *map(" ".join, pairwise(words))}


@cache
def _fitted() -> Any:
    return json.loads(FILE.read_text("utf-8"))

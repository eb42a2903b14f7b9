"""What time a question is about, and how long a statement holds.

Each is a logistic regression over a text's words and pairs of words, so that it needs no embedder
and knows "last name" from "last trip". `python -m training.time` fits them.
"""

import json
import math
import re
from collections.abc import Sequence
from datetime import date
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from helixmemory.language.dates import DateSpan

FILE = Path(__file__).with_suffix(".json")

_WORD = re.compile(r"[\u3040-\u9fff]|[\w\u0900-\u0963]+?(?=[\u3040-\u9fff]|[^\w\u0900-\u0963]|$)")
_LONGEST_QUESTION = 200  # characters; "first" is an aside in anything longer
_LONGEST_STATEMENT = 500
_LIKELY = 0.5


class Timeframe(NamedTuple):
    """The chance that a question asks for each. At most one is above 0."""

    latest: float = 0  # the most recent of several events
    first: float = 0
    past: float = 0  # how things were before they changed


def timeframe(question: str) -> Timeframe:
    if len(question) > _LONGEST_QUESTION:
        return Timeframe()
    chances = _chances("questions", question)
    return Timeframe(*(chances[name] * (chances[name] > _LIKELY) for name in Timeframe._fields))


def last_day(statement: str, dates: Sequence[DateSpan], said: date) -> date | None:
    """Of an appointment or a passing state. `None` for what stays true, such as "I moved today"."""
    last = max((span.last for span in dates), default=None)
    if last is None or last < said or len(statement) > _LONGEST_STATEMENT:
        return None
    return last if _chances("statements", statement)["passing"] > _LIKELY else None


def features(text: str) -> set[str]:
    words = ["^", *_WORD.findall(re.sub(r"\d+", "0", text.casefold())), "$"]
    endings = (f"-{word[-2:]}" for word in words if len(word) > 3)
    return {*words, *endings, *map(" ".join, pairwise(words))}


def _chances(task: str, text: str) -> dict[str, float]:
    labels, weights = _fitted()[task]["labels"], _fitted()[task]["weights"]
    rows = [weights[feature] for feature in features(text) if feature in weights]
    logits = [math.fsum(column) for column in zip(*rows, strict=True)]
    odds = [math.exp(logit - max(logits)) for logit in logits]
    return {label: each / sum(odds) for label, each in zip(labels, odds, strict=True)}


@cache
def _fitted() -> Any:
    return json.loads(FILE.read_text("utf-8"))

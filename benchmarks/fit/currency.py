"""Writes the weights of the signals of time, from the tuning stores as the judge leaves them."""

import json
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import anyio
import numpy as np

from benchmarks import changes, series
from benchmarks.cases import STORES
from benchmarks.fit.softmax import Example, fit
from benchmarks.memo import Memo
from benchmarks.stores import fresh_store
from helixmemory import HelixMemory
from helixmemory.fusion.scoring import Scores, currency
from helixmemory.inference import load_embedder
from helixmemory.types.inputs import Question
from helixmemory.types.scope import Scope

# No store here has anything that is over, so that weight stays where judgement put it.
_EXPECTED = {"replaces": 1, "updates": 0.5, "outdated": -1, "latest": 6, "first": 6, "over": -8}
_STIFFNESS = {"replaces": 30, "updates": 30, "hint": 30, "outdated": 1, "recency": 30, "aside": 4}
# Half of these stores' questions are after the older of two, by design. A tie goes to the newer.
_LEAST_RECENCY = 0.05
_REACHES = (-2, 0, 2)
_BLURS = (0.5, 1)
_PULLS = (15, 25)


class Lesson(NamedTuple):
    scores: Scores
    answer: int  # its place


async def _lessons() -> list[Lesson]:
    embedder, lessons = Memo(load_embedder("default")), []
    async with fresh_store(embedder=embedder) as memory:
        for file in sorted((STORES / "tuning").glob("??-*.txt")):
            for case, earlier, later in await changes.tell(memory, file):
                answer = later if case.laters[0].label == "changed" else earlier
                for question in case.questions:
                    lessons += await _lesson(memory, file.stem, question, answer.id)
    async with fresh_store(embedder=embedder, judge="none") as memory:
        for asked in await series.tell(memory, "tuning"):
            lessons += await _lesson(memory, asked.user_id, asked.question, asked.answer)
    return lessons


async def _lesson(memory: HelixMemory, user_id: str, question: str, answer: str) -> list[Lesson]:
    """None if the answer is no candidate."""
    reader = (await memory._handle.runtime()).reader
    ranked = await reader.read(
        Scope(user_id), Question(query=question, limit=10), lambda r: r.ranked
    )
    return [Lesson(each.scores, each.position) for each in ranked if each.group.known.id == answer]


def _fitted(lessons: Sequence[Lesson], *shape: float) -> tuple[float, currency.Weights]:
    """And the loss. The match is a last feature, held at a weight of 1."""
    currency.weights = currency.Weights({}, *shape)
    examples = []
    for scores, answer in lessons:
        values = currency.measure(scores.survey, scores.measured.slots, scores.match, scores.links)
        features = np.vstack([values, scores.match]).T[: len(scores.relevance)].astype(np.float32)
        examples.append(Example(features, np.arange(len(features)) == answer, 1))
    start = np.array([*(_EXPECTED.get(name, 0) for name in currency.SIGNALS), 1], float)
    stiffness = np.array([*(_STIFFNESS.get(name, 0.1) for name in currency.SIGNALS), 1e7])
    weights = fit(examples, start, stiffness)
    totals = [(each.features @ weights, each.relevant) for each in examples]
    loss = sum(np.logaddexp.reduce(total) - total[relevant].item() for total, relevant in totals)
    named = dict(zip(currency.SIGNALS, weights.round(2).tolist(), strict=False))
    named["recency"] = max(named["recency"], _LEAST_RECENCY)
    return float(loss), currency.Weights(named, *shape)


def main() -> None:
    lessons = anyio.run(_lessons)
    tried = (_fitted(lessons, *shape) for shape in product(_REACHES, _BLURS, _PULLS))
    _, weights = min(tried, key=lambda each: each[0])
    currency.FILE.write_text(json.dumps(weights._asdict(), indent=2) + "\n", "utf-8")
    print(weights)


if __name__ == "__main__":
    main()

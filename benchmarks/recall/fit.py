"""Fits the gate of `recall` and `ask`, and writes gate.json."""

import json
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import anyio
import click
import numpy as np

from benchmarks.fit.softmax import Example, fit
from benchmarks.recall.lessons import CLUES, Lesson, lessons
from benchmarks.recall.real_chat import RealChat
from helixmemory.context.surfacing import gate
from helixmemory.index.arrays import Floats


class Reason(NamedTuple):
    """Why a memory may matter: the messages that show it, and the clues, of those at hand."""

    categories: Collection[str]
    clues: str
    depth: int  # how many of a message's wrong candidates count against it


class Purpose(NamedTuple):
    reasons: dict[str, Reason]
    unrelated: Collection[str]
    threshold: float
    silence: float  # the share of unrelated messages that stay under the threshold


PURPOSES = {
    "recall": Purpose(
        {
            "stands_out": Reason(
                ("direct", "dialogue"),
                "bias gap share rare_words shared_words length unspaced share*unspaced"
                " named_speaker asks_about_self only_asks generality small_talk"
                " cosine local_cosine plain_cosine plain_cosine*length mean_token_lead",
                6,
            ),
            "plainly_matches": Reason(("crowded",), "bias plain_share plain_cosine", 6),
            "limits": Reason(("indirect",), "bias concern", 32),
        },
        ("personal", "impersonal", "rambling"),
        gate.AT_ALL,
        0.9,
    ),
    "ask": Purpose(
        {
            "answers": Reason(
                ("asked", "dialogue"),
                "bias gap share wordiness unspaced only_asks"
                " cosine crowding token_lead weakest_token"
                " plain_cosine share*unspaced weakest_token*unspaced",
                3,
            )
        },
        ("asked", "dialogue"),
        gate.ANSWERS,
        0.82,
    ),
}
# In a long dialogue, many turns are to the point without being evidence.
_WORTH = {"dialogue": (0.5, 0.05, 0.5), "crowded": (1, 0.1, 0)}
_USUAL_WORTH = (1, 0.4, 1)  # of a right candidate, a wrong one beside it, and one with no right
_STIFFNESS = 0.02


@click.command(help=__doc__)
@click.argument("locomo", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("madial", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--cache", type=click.Path(path_type=Path), help="Keep the stores here.")
def main(locomo: Path, madial: Path, cache: Path | None) -> None:
    with TemporaryDirectory() as scratch:
        found = anyio.run(lessons, cache or Path(scratch), RealChat.read(locomo, madial))
    Path(str(gate.FILE)).write_text(json.dumps(fit_gate(found), indent=2) + "\n", "utf-8")


def fit_gate(found: Sequence[Lesson]) -> dict[str, dict[str, dict[str, gate.Model]]]:
    return {
        name: {profile: _fit(purpose, profile, of_profile(found, profile)) for profile in CLUES}
        for name, purpose in PURPOSES.items()
    }


def of_profile(found: Sequence[Lesson], profile: str) -> list[Lesson]:
    """What has token vectors also shows how to do without them."""
    if profile == "keywords":
        return [each for each in found if each.store.split()[1] == "none"]
    return [each for each in found if CLUES[profile][-1] in each.clues]


def _fit(purpose: Purpose, profile: str, found: Sequence[Lesson]) -> dict[str, gate.Model]:
    models = {}
    for name, reason in purpose.reasons.items():
        names = [
            clue for clue in reason.clues.split() if set(clue.split("*")) <= set(CLUES[profile])
        ]
        if names != ["bias"]:
            examples = [e for each in found for e in _examples(each, purpose, reason, names)]
            fitted = fit(examples, np.zeros(len(names)), np.full(len(names), _STIFFNESS))
            models[name] = dict(zip(names, fitted.tolist(), strict=True))
    shift = _shift(purpose, list(models.values()), found)
    return {
        name: {clue: round(weight + shift * (clue == "bias"), 2) for clue, weight in model.items()}
        for name, model in models.items()
    }


def _examples(
    lesson: Lesson, purpose: Purpose, reason: Reason, names: Sequence[str]
) -> Iterator[Example]:
    """A softmax over a candidate and a row of zeros is a logistic regression."""
    question = lesson.question
    is_unrelated = not question.evidence and question.category in purpose.unrelated
    is_need = question.evidence and question.category in reason.categories
    if not lesson.clues or not (is_unrelated or is_need):
        return
    right, beside, alone = _WORTH.get(question.category, _USUAL_WORTH)
    rows = np.stack([lesson.clue(name) for name in names], axis=1)
    relevant = lesson.relevant
    wrong = (~relevant[: reason.depth]).nonzero()[0]
    for place in [*relevant.nonzero()[0][:3], *wrong]:
        worth = right if relevant[place] else beside if question.evidence else alone
        pair = np.stack([rows[place], np.zeros_like(rows[place])])
        yield Example(pair, np.array([relevant[place], not relevant[place]]), worth)


def _shift(purpose: Purpose, models: Sequence[gate.Model], found: Sequence[Lesson]) -> float:
    """So that one threshold gives the same silence in every profile."""
    best = [
        log_odds(each, models, purpose).max(initial=-99)
        for each in found
        if not each.question.evidence and each.question.category in purpose.unrelated
        if not each.store.endswith("tiny")  # where silence is easy
    ]
    threshold = np.log(purpose.threshold / (1 - purpose.threshold))
    return float(threshold - np.quantile(best, purpose.silence))


def log_odds(lesson: Lesson, models: Sequence[gate.Model], purpose: Purpose) -> Floats:
    if not lesson.clues:
        return lesson.standing
    odds = [sum(weight * lesson.clue(clue) for clue, weight in each.items()) for each in models]
    return np.asarray(np.logaddexp.reduce(odds) + lesson.standing * (purpose is PURPOSES["recall"]))


if __name__ == "__main__":
    main()

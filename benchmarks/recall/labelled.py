"""Reads the model-labelled users in data/, and makes their filler. See the README there."""

import random
import re
import tomllib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path

from benchmarks.corpus import Corpus, Item, Question

_FOLDER = Path(__file__).parent / "data"
_CATEGORIES = {"?": "direct", "~": "indirect", "%": "personal", "!": "impersonal", "=": "asked"}
_START = datetime(2025, 1, 6, 12, tzinfo=UTC)
_SLOT = re.compile(r"\{(\w+)\}")
_RUN = 10  # of notes, or of turns in one conversation


def read_users(language: str, part: str = "*") -> list[Corpus]:
    return [_read(path) for path in sorted((_FOLDER / language).glob(f"{part}-*.txt"))]


def _read(path: Path) -> Corpus:
    items, questions = [], []
    for line in path.read_text("utf-8").splitlines():
        if category := _CATEGORIES.get(line[0]):
            text, _, ids = line[2:].partition(" | ")
            evidence = frozenset(f"{path.stem} {each}" for each in ids.split())
            questions.append(Question(text, evidence, category))
        else:
            id, text = line.split(" | ")
            speaker, _, content = text.rpartition("> ")
            session = path.stem if speaker else None
            items.append(Item(f"{path.stem} {id}", content, speaker or None, session, _START))
    return Corpus(path.stem, items, questions)


def for_recall(user: Corpus) -> list[Question]:
    return [*(each for each in user.questions if each.category != "asked"), *buried(user)]


def buried(user: Corpus) -> list[Question]:
    """Long messages: unrelated ones strung together, half of them ending in a direct need."""
    chance = random.Random(0)
    unrelated = [each.text for each in user.questions if each.category == "personal"]
    direct = [each for each in user.questions if each.category == "direct"]
    questions = []
    for need in direct[::4]:
        chatter = " ".join(chance.sample(unrelated, 6))
        questions.append(Question(f"{chatter} {need.text}", need.evidence, "buried"))
        questions.append(Question(chatter, frozenset(), "rambling"))
    return questions


def filler(language: str, count: int) -> list[Item]:
    """Runs of notes, and of turns."""
    items = []
    for number, text in enumerate(islice(_distinct_texts(language), count)):
        run = number // _RUN
        turn = (("user", "assistant")[number % 2], f"filler {run}") if run % 2 else (None, None)
        items.append(Item(f"filler {number}", text, *turn, _START - timedelta(hours=9 * run)))
    return items


def crowded(language: str, items: Sequence[Item], count: int) -> list[Question]:
    """Messages on which many memories bear, so that none of them stands out."""
    source, chance, questions = _source(language), random.Random(0), []
    for pattern in islice(cycle(source["crowded"]), count):
        before, name, after = _SLOT.split(pattern)
        words = chance.choice(source[name])
        ids = frozenset(item.id for item in items if words.lower() in item.content.lower())
        questions.append(Question(before + words + after, ids, "crowded"))
    return [question for question in questions if question.evidence]


def _distinct_texts(language: str) -> Iterator[str]:
    source, chance, seen = _source(language), random.Random(0), set()
    while True:
        pattern = chance.choice(source["patterns"])
        text = _SLOT.sub(lambda slot: chance.choice(source[slot[1]]), pattern)
        if text not in seen:
            seen.add(text)
            yield text[0].upper() + text[1:]


def _source(language: str) -> dict[str, list[str]]:
    source = tomllib.loads((_FOLDER / language / "filler.toml").read_text("utf-8"))
    lists = {name: words.split("|") for name, words in source.pop("lists").items()}
    return {**source, **lists, "n": [str(number) for number in range(12, 400)]}

"""Reads stores of labelled statements, in the format of training/judge/examples/README.md."""

from pathlib import Path
from typing import NamedTuple

STORES = Path(__file__).with_name("data") / "stores"
_LABELS = ("same", "changed", "partly", "both")


class Later(NamedTuple):
    label: str
    text: str


class Case(NamedTuple):
    earlier: str
    laters: list[Later]
    questions: list[str]


def read_cases(file: Path) -> list[Case]:
    """A line with no label starts a case, so a plain list of statements is a store too."""
    cases: list[Case] = []
    for line in map(str.strip, file.read_text("utf-8").splitlines()):
        label, _, text = line.partition(": ")
        if label in _LABELS:
            cases[-1].laters.append(Later(label, text))
        elif label == "ask":
            cases[-1].questions.append(text)
        elif line and not line.startswith("# "):
            cases.append(Case(line, [], []))
    return cases

"""Fits each classifier on its examples, prints its cross-validated errors, and writes both."""

import json
import tomllib
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.cases import read_cases
from benchmarks.report import print_table
from helixmemory.index.arrays import Floats, Ints, Mask
from helixmemory.language import classifiers

_HERE = Path(__file__).parent
_FOLDS = 5
_STEPS = 250
_RATE = 0.15
_RIDGE = 3e-5
_LASSO = 5e-5  # leaves out the words of a topic, which say nothing of time
_LEAST_WEIGHT = 0.03


class Table(NamedTuple):
    """A sparse matrix of ones, with a row for each example and a column for each feature."""

    rows: Ints
    columns: Ints
    shape: tuple[int, int]

    def times(self, weights: Floats) -> Floats:
        sums = [np.bincount(self.rows, each[self.columns], self.shape[0]) for each in weights.T]
        return np.stack(sums, axis=1)

    @property
    def transposed(self) -> "Table":
        return Table(self.columns, self.rows, self.shape[::-1])


def main() -> None:
    examples = {task: _written(task) for task in ("questions", "statements")} | {
        "asides": _asides()
    }
    fitted = {task: _fitted(task, each) for task, each in examples.items()}
    text = json.dumps(fitted, ensure_ascii=False, separators=(",", ":"))
    classifiers.FILE.write_text(text + "\n", "utf-8")


def _written(task: str) -> dict[str, set[str]]:
    examples: dict[str, set[str]] = {}
    for file in sorted(_HERE.glob(f"{task}*.toml")):
        for label, text in tomllib.loads(file.read_text("utf-8")).items():
            examples.setdefault(label, set()).update(text.splitlines())
    return examples


def _asides() -> dict[str, set[str]]:
    """What leaves one of the judge's earlier statements true is mostly a joke, plan or one-off."""
    examples: dict[str, set[str]] = {"aside": set(), "fact": set()}
    for file in sorted((_HERE.parent / "judge" / "examples").glob("*.txt")):
        for case in read_cases(file):
            for label, text in [("earlier", case.earlier), *case.laters]:
                examples["aside" if label == "both" else "fact"].add(text)
    return examples


def _fitted(task: str, examples: dict[str, set[str]]) -> dict[str, object]:
    lines = [(n, line) for n, texts in enumerate(examples.values()) for line in sorted(texts)]
    found = [classifiers.features(line) for _, line in lines]
    counts = Counter(feature for each in found for feature in each)
    names = {name: n for n, name in enumerate(sorted(n for n, c in counts.items() if c > 1))}
    cells = [(row, names[x]) for row, each in enumerate(found) for x in sorted(each) if x in names]
    table = Table(*np.array(cells).T.copy(), (len(lines), len(names)))
    labels = np.array([n for n, _ in lines])
    _report(task, list(examples), table, labels)
    weights = zip(names, _fit(table, labels, labels >= 0).round(2).tolist(), strict=True)
    kept = {name: row for name, row in weights if name == "^" or max(row) >= _LEAST_WEIGHT}
    return {"labels": list(examples), "weights": kept}


def _fit(table: Table, labels: Ints, used: Mask) -> Floats:
    """By Adam."""
    wanted = np.eye(labels.max() + 1)[labels]
    weights, pace, size = np.zeros((3, table.shape[1], wanted.shape[1]))
    for step in range(_STEPS):
        errors = (_softmax(table.times(weights)) - wanted) * used[:, None]
        slope = table.transposed.times(errors) / used.sum()
        slope += _RIDGE * weights + _LASSO * np.sign(weights)
        pace, size = 0.9 * pace + 0.1 * slope, 0.99 * size + 0.01 * slope**2
        weights -= _RATE * (1 - step / _STEPS) * pace / (np.sqrt(size) + 1e-8)
    return weights


def _softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _report(task: str, names: list[str], table: Table, labels: Ints) -> None:
    folds, said = np.arange(len(labels)) % _FOLDS, np.zeros((len(labels), len(names)), bool)
    for held in (folds == fold for fold in range(_FOLDS)):
        said[held] = _softmax(table.times(_fit(table, labels, ~held)))[held] > 0.5
    rows = [
        {
            "Label": name,
            "Found": float(said[labels == n, n].mean()),
            "Wrongly found": float(said[labels != n, n].mean()),
        }
        for n, name in enumerate(names)
    ]
    print_table(f"{task.capitalize()}, cross-validated", rows)


if __name__ == "__main__":
    main()

"""Fits each classifier on its examples, prints its cross-validated errors, and writes both."""

import json
import tomllib
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.report import print_table
from helixmemory.index.arrays import Floats, Ints
from helixmemory.language import timeframes

_FOLDS = 5
_STEPS = 400
_RATE = 0.15
_RIDGE = 3e-5
_LASSO = 5e-5  # leaves out the words of a topic, which say nothing of time
_LEAST_WEIGHT = 0.03


def main() -> None:
    fitted = {task: _task(task) for task in ("questions", "statements")}
    text = json.dumps(fitted, ensure_ascii=False, separators=(",", ":"))
    timeframes.FILE.write_text(text + "\n", "utf-8")


def _task(task: str) -> dict[str, object]:
    examples: dict[str, set[str]] = {}
    for file in sorted(Path(__file__).parent.glob(f"{task}*.toml")):
        for label, text in tomllib.loads(file.read_text("utf-8")).items():
            examples.setdefault(label, set()).update(text.splitlines())
    lines = [(n, line) for n, texts in enumerate(examples.values()) for line in sorted(texts)]
    found = [timeframes.features(line) for _, line in lines]
    counts = Counter(feature for each in found for feature in each)
    names = sorted(name for name, count in counts.items() if count > 1)
    table = np.array([[name in each for name in names] for each in found], np.float32)
    labels = np.array([n for n, _ in lines])
    _report(task, list(examples), table, labels)
    weights = zip(names, _fit(table, labels).astype(float).round(2).tolist(), strict=True)
    kept = {name: row for name, row in weights if name == "^" or max(row) >= _LEAST_WEIGHT}
    return {"labels": list(examples), "weights": kept}


def _fit(table: Floats, labels: Ints) -> Floats:
    """By Adam."""
    wanted = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    weights, pace, size = np.zeros((3, table.shape[1], wanted.shape[1]), np.float32)
    for step in range(_STEPS):
        slope = table.T @ (_softmax(table @ weights) - wanted) / len(table)
        slope += _RIDGE * weights + _LASSO * np.sign(weights)
        pace, size = 0.9 * pace + 0.1 * slope, 0.99 * size + 0.01 * slope**2
        weights -= _RATE * (1 - step / _STEPS) * pace / (np.sqrt(size) + 1e-8)
    return weights


def _softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _report(task: str, names: list[str], table: Floats, labels: Ints) -> None:
    folds, said = np.arange(len(labels)) % _FOLDS, np.zeros((len(labels), len(names)), bool)
    for held in (folds == fold for fold in range(_FOLDS)):
        said[held] = _softmax(table[held] @ _fit(table[~held], labels[~held])) > 0.5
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

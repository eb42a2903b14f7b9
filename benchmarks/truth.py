"""How often restatements merge, distinct facts survive, and the current fact comes first."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import anyio
import click

from benchmarks.memo import Memo
from benchmarks.report import Row, at_least, at_most, print_table
from benchmarks.stores import fresh_store
from helixmemory import HelixMemory, Memory, NewMemory
from helixmemory.inference import load_embedder

DATA = Path(__file__).with_name("data")
PARTS = (
    "tuning",
    "held-out",
    "chat",
    "fresh",
    "notes",
    "recast",
    "voices",
    "everyday",
    "plain",
    "wordy",
    "sealed",
)
CROWD = 12  # pairs in one user
_OWN_SLOT = re.compile(
    r"(?:\bI |^|我|मैं .*)(?:(?P<home>[Ll]ives? in|moved to|住在|रहता)|(?P<job>[Ww]orks? (?:at|for)))"
)


class Pair(NamedTuple):
    label: str
    earlier: str
    later: str
    question: str = ""


class Outcome(NamedTuple):
    pair: Pair
    is_merged: bool
    is_superseded: bool
    is_current_first: bool


def pairs(part: str) -> list[Pair]:
    file = DATA / (f"truth_{part}.toml" if part in PARTS[2:] else "truth.toml")
    chosen = {"tuning": slice(0, None, 2), "held-out": slice(1, None, 2)}.get(part, slice(None))
    return [
        Pair(label, *line.split(" | "))
        for label, lines in tomllib.loads(file.read_text("utf-8")).items()
        for line in lines.splitlines()[chosen]
    ]


def crowds(every: Sequence[Pair], size: int) -> list[Sequence[Pair]]:
    """Dealt out in turn, so that no user gets the homes or the employers of two pairs."""
    count = -(-len(every) // size)
    ordered = sorted(every, key=_own_slot)
    return [ordered[start::count] for start in range(count)]


def _own_slot(pair: Pair) -> str:
    found = _OWN_SLOT.search(f"{pair.earlier}|{pair.later}")
    return (found.lastgroup or "") if found else ""


async def play(memory: HelixMemory, crowd: Sequence[Pair], user_id: str) -> list[Outcome]:
    """Every earlier statement, then every later one, then the questions."""
    earlier = await memory.add_many([NewMemory(content=p.earlier) for p in crowd], user_id=user_id)
    later = [await memory.add(pair.later, user_id=user_id) for pair in crowd]
    current = {each.id for each in (await memory.list(user_id=user_id)).items}
    return [
        Outcome(
            pair,
            is_merged=old.id == new.id,
            is_superseded=not {old.id, new.id} <= current,
            is_current_first=old.id != new.id and await _comes_first(memory, pair, old, new),
        )
        for pair, old, new in zip(crowd, earlier, later, strict=True)
    ]


async def _comes_first(memory: HelixMemory, pair: Pair, old: Memory, new: Memory) -> bool:
    """Of the two. In a crowd, another pair may answer the question as well."""
    if not pair.question:
        return False
    hits = (await memory.search(pair.question, user_id=new.user_id)).hits
    return next((h.memory.id for h in hits if h.memory.id in (old.id, new.id)), None) == new.id


def summary(outcomes: Sequence[Outcome]) -> Row:
    def labelled(*labels: str) -> list[Outcome]:
        return [each for each in outcomes if each.pair.label in labels]

    lost = fmean(each.is_merged or each.is_superseded for each in labelled("near", "distinct"))
    merged = fmean(each.is_merged for each in labelled("restated"))
    first = fmean(each.is_current_first for each in labelled("changed"))
    asked = [each.is_current_first for each in labelled("near", "distinct") if each.pair.question]
    return {
        "Pairs": len(outcomes),
        "Distinct lost": f"{lost:.3f} ({at_most(lost, 0.01)})",
        "Restatements merged": f"{merged:.3f} ({at_least(merged, 0.6)})",
        "Current first": f"{first:.3f} ({at_least(first, 0.9)})",
        "Changes superseded": fmean(each.is_superseded for each in labelled("changed")),
        "Wrong one of two first": fmean(asked) if asked else "",
    }


async def run(parts: Sequence[str], model: str) -> None:
    rows: list[Row] = []
    embedder = "none" if model == "none" else Memo(load_embedder(model))
    async with fresh_store(embedder=embedder) as memory:
        for part in parts:
            for size in (1, CROWD):
                outcomes = []
                for number, crowd in enumerate(crowds(pairs(part), size)):
                    outcomes += await play(memory, crowd, f"{part}-{size}-{number}")
                rows.append({"Part": part, "Pairs a user": size, **summary(outcomes)})
    print_table("Merging and change", rows)


@click.command(help=__doc__)
@click.option("--part", "parts", multiple=True, type=click.Choice(PARTS), help="May be repeated.")
@click.option("--model", default="default", show_default=True)
def main(parts: Sequence[str], model: str) -> None:
    anyio.run(run, parts or PARTS, model)


if __name__ == "__main__":
    main()

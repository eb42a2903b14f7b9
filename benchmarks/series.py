"""Whether "latest" and "first" find the newest and the earliest of several like events."""

import random
import tomllib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import cycle
from statistics import fmean
from typing import NamedTuple

import anyio
import click

from benchmarks.cases import STORES, read_cases
from benchmarks.report import print_table
from benchmarks.stores import fresh_store
from helixmemory import HelixMemory, NewMemory

_START = datetime(2018, 1, 1, tzinfo=UTC)
_DAYS = 1400
# The other notes are from the same years as the series, or all later, or all earlier.
_SHIFTS = (0, _DAYS, 0, -_DAYS)
_SERIES_PER_USER = 6
_OTHERS = 60


class Asked(NamedTuple):
    order: str  # "latest" or "first"
    question: str
    user_id: str
    answer: str  # an id
    series: list[str]


async def tell(memory: HelixMemory, part: str) -> list[Asked]:
    """In no order, among other dated notes. Nothing is merged or linked, so only dates can help."""
    chance = random.Random(0)
    every = tomllib.loads((STORES / part / "series.toml").read_text("utf-8"))["series"]
    others = [case.earlier for case in read_cases(STORES / "tuning" / "en-freelancer.txt")]
    asked: list[Asked] = []
    shifts = cycle(_SHIFTS)
    for start in range(0, len(every), _SERIES_PER_USER):
        user_id = f"series {start}"
        notes = list(_dated(chance.sample(others, _OTHERS), "other", chance, next(shifts)))
        for number, series in enumerate(every[start : start + _SERIES_PER_USER]):
            notes += (events := list(_dated(series["events"], str(number), chance)))
            ids = [str(event.id) for event in events]
            ends = {"first": ids[0], "latest": ids[-1]}
            asked += [Asked(order, series[order], user_id, id, ids) for order, id in ends.items()]
        await memory.add_many(chance.sample(notes, len(notes)), user_id=user_id)
    return asked


def _dated(
    texts: list[str], name: str, chance: random.Random, shift: int = 0
) -> Iterator[NewMemory]:
    days = sorted(chance.sample(range(shift, shift + _DAYS), len(texts)))
    for number, (text, day) in enumerate(zip(texts, days, strict=True)):
        yield NewMemory(content=text, id=f"{name} {number}", occurred_at=_START + timedelta(day))


async def run(part: str) -> None:
    async with fresh_store(judge="none") as memory:
        outcomes: dict[str, list[tuple[bool, bool]]] = {}
        for order, question, user_id, answer, series in await tell(memory, part):
            top = (await memory.search(question, user_id=user_id)).hits[0].memory.id
            outcomes.setdefault(order, []).append((top == answer, top not in series))
    rows = [
        {
            "Asked for": order,
            "Questions": len(found),
            "The right one is the top hit": fmean(is_right for is_right, _ in found),
            "One from outside the series is": fmean(is_other for _, is_other in found),
        }
        for order, found in outcomes.items()
    ]
    print_table("Latest and first", rows)


@click.command(help=__doc__)
@click.argument("part", type=click.Choice(["sealed", "tuning"]))
def main(part: str) -> None:
    anyio.run(run, part)


if __name__ == "__main__":
    main()

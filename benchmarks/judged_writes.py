"""What judging adds to a write, in passes of the embedder."""

from functools import partial
from statistics import median, quantiles

import anyio
import click

from benchmarks.cases import STORES, read_cases
from benchmarks.report import Row, print_table
from benchmarks.stores import fresh_store
from benchmarks.timing import awaited, default_embedder, timed
from helixmemory import HelixMemory, NewMemory

_ADDS = 200


async def _row(memory: HelixMemory, name: str, texts: list[str], users: list[str]) -> Row:
    passes = [timed(partial(default_embedder().embed, [text])) for text in texts]
    adds = [
        await awaited(memory.add(text, user_id=user))
        for text, user in zip(texts, users, strict=True)
    ]
    one = median(passes)
    return {
        "`add` of a statement": name,
        "Embedder, ms": one,
        "Median, ms": median(adds),
        "Median, passes": median(adds) / one,
        "p95, passes": quantiles(adds, n=20)[-1] / one,
    }


async def run() -> None:
    folder = STORES / "tuning"
    stored = [c.earlier for file in sorted(folder.glob("true-*.txt")) for c in read_cases(file)]
    cases = [case for file in sorted(folder.glob("en-*.txt")) for case in read_cases(file)]
    texts = [case.laters[0].text for case in cases[::3][:_ADDS]]
    async with fresh_store() as memory:
        bulk = [NewMemory(content=text) for text in stored]
        seconds = (await awaited(memory.add_many(bulk)) + await awaited(memory.flush())) / 1000
        users = [f"user {number}" for number in range(len(texts))]
        for user in users:
            await memory.add("Quartz is a mineral", user_id=user)
        rows = [
            await _row(memory, "With nothing near it", texts, users),
            await _row(memory, f"Among {len(stored):,}", texts, ["default"] * len(texts)),
        ]
    print_table("Judged writes", rows)
    click.echo(f"\nAdding and judging {len(stored):,} in bulk took {seconds:.1f} s.")


if __name__ == "__main__":
    anyio.run(run)

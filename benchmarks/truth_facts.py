"""Whether merging and linking bury facts: LoCoMo's observations, compared and left alone."""

from pathlib import Path
from statistics import fmean

import anyio
import click

from benchmarks.corpus import Corpus
from benchmarks.datasets import read_locomo, read_locomo_facts
from benchmarks.memo import Memo
from benchmarks.report import Row, print_table
from benchmarks.stores import fresh_store
from helixmemory import HelixMemory, NewMemory
from helixmemory.inference import load_embedder

DEPTHS = (1, 5, 10)
Facts = list[tuple[str, list[str]]]


async def play(
    memory: HelixMemory, corpus: Corpus, facts: Facts, *, keyed: bool
) -> list[list[float]]:
    """Each question's recall of turns at each depth, and its reciprocal rank.

    A keyed memory is never compared.
    """
    user_id = f"{corpus.name}-{keyed}"
    new = [
        NewMemory(content=text, kind="fact", key=str(number) if keyed else None)
        for number, (text, _) in enumerate(facts)
    ]
    turns: dict[str, list[str]] = {}
    added = await memory.add_many(new, user_id=user_id)
    await memory.flush()
    for stored, (_, sources) in zip(added, facts, strict=True):
        turns.setdefault(stored.id, []).extend(sources)
    recalls = []
    for question in corpus.questions:
        hits = (await memory.search(question.text, user_id=user_id, timeout=60)).hits
        found = (
            [turn for hit in hits[:depth] for turn in turns[hit.memory.id]] for depth in DEPTHS
        )
        cited = (turns[hit.memory.id] for hit in hits)
        ranks = (n for n, each in enumerate(cited, 1) if question.recall(each, len(each)))
        reciprocal = next((1 / rank for rank in ranks), 0)
        recalls.append([*(question.recall(each, len(each)) for each in found), reciprocal])
    return recalls


async def run(locomo: Path) -> None:
    facts = read_locomo_facts(locomo)
    rows: list[Row] = []
    async with fresh_store(embedder=Memo(load_embedder("default"))) as memory:
        for name, keyed in (("left alone", True), ("compared", False)):
            recalls = []
            for corpus in read_locomo(locomo):
                recalls += await play(memory, corpus, facts[corpus.name], keyed=keyed)
            means = {f"Recall@{d}": fmean(r[n] for r in recalls) for n, d in enumerate(DEPTHS)}
            means["MRR"] = fmean(each[-1] for each in recalls)
            rows.append({"Facts": name, "Questions": len(recalls), **means})
    print_table("LoCoMo's observations", rows)


@click.command(help=__doc__)
@click.argument("locomo", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(locomo: Path) -> None:
    anyio.run(run, locomo)


if __name__ == "__main__":
    main()

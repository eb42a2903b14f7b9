"""Merging and change inside whole stores: each rate beside its opposite."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import anyio
import click

from benchmarks.cases import STORES, Case, read_cases
from benchmarks.memo import Memo
from benchmarks.report import Row, print_table
from benchmarks.stores import fresh_store
from helixmemory import HelixMemory, Memory
from helixmemory.inference import load_embedder

LANGUAGES = {"en": "English", "zh": "Chinese", "hi": "Hindi"}


class Told(NamedTuple):
    case: Case
    earlier: Memory
    later: Memory


class Outcome(NamedTuple):
    label: str
    is_merged: bool
    is_ended: bool  # either of the two, by whatever
    is_linked: bool
    first: str | None = None  # "earlier" or "later": of the two, among ten hits
    top: str | None = None  # likewise, of all
    recalled: frozenset[str] = frozenset()


async def tell(memory: HelixMemory, file: Path) -> list[Told]:
    """Every earlier statement, one at a time, and then every later one."""
    cases, user_id = read_cases(file), file.stem
    earlier = [await memory.add(case.earlier, user_id=user_id) for case in cases]
    later = [await memory.add(case.laters[0].text, user_id=user_id) for case in cases]
    await memory.flush()
    return list(map(Told, cases, earlier, later))


async def outcome(memory: HelixMemory, told: Told) -> Outcome:
    case, user_id = told.case, told.earlier.user_id
    roles = {told.earlier.id: "earlier", told.later.id: "later"}
    now = [await memory.get(id, user_id=user_id) for id in roles]
    found = Outcome(
        case.laters[0].label,
        is_merged=len(roles) == 1,
        is_ended=any(each and each.superseded_at for each in now),
        is_linked=bool(now[0] and now[0].outranked_by == told.later.id),
    )
    if not case.questions or found.is_merged:
        return found._replace(recalled=frozenset(["earlier"]))
    hits = (await memory.search(case.questions[0], user_id=user_id)).hits
    recalled = (await memory.recall(case.questions[0], user_id=user_id)).hits
    ranked = [roles.get(hit.memory.id) for hit in hits]
    return found._replace(
        first=next(filter(None, ranked), None),
        top=next(iter(ranked), None),
        recalled=frozenset(roles[hit.memory.id] for hit in recalled if hit.memory.id in roles),
    )


def summary(outcomes: Sequence[Outcome]) -> dict[str, float]:
    changed, both, same = (
        [o for o in outcomes if o.label == x] for x in ("changed", "both", "same")
    )
    return {
        "Pairs": len(outcomes),
        "Changes: current before stale": fmean(each.first == "later" for each in changed),
        "Changes: current is the top hit": fmean(each.top == "later" for each in changed),
        "Changes: only the stale recalled": fmean(each.recalled == {"earlier"} for each in changed),
        "Changes: current recalled": fmean("later" in each.recalled for each in changed),
        "Changes: superseded": fmean(each.is_ended for each in changed),
        "Changes: linked": fmean(each.is_linked and not each.is_ended for each in changed),
        "Both true: wrong one first": fmean(each.first == "later" for each in both),
        "Both true: ended or merged": fmean(each.is_ended or each.is_merged for each in both),
        "Both true: linked": fmean(each.is_linked for each in both),
        "Restatements: merged": fmean(each.is_merged for each in same),
        "Restatements: ended": fmean(each.is_ended for each in same),
    }


async def all_true(memory: HelixMemory, file: Path) -> Row:
    texts = [case.earlier for case in read_cases(file)]
    ids = {(await memory.add(text, user_id=file.stem)).id for text in texts}
    await memory.consolidate(user_id=file.stem)
    now = [await memory.get(id, user_id=file.stem) for id in ids]
    return {
        "Store": file.stem,
        "Facts": len(texts),
        "Ended": sum(bool(each and each.superseded_at) for each in now),
        "Merged": len(texts) - len(ids),
        "Linked": sum(bool(each and each.outranked_by) for each in now),
    }


async def run(part: str, model: str, languages: Sequence[str]) -> None:
    embedder = "none" if model == "none" else Memo(load_embedder(model))
    async with fresh_store(embedder=embedder) as memory:
        columns = {}
        for language in languages:
            files = sorted((STORES / part).glob(f"{language}-*.txt"))
            told = [each for file in files for each in await tell(memory, file)]
            columns[LANGUAGES[language]] = summary([await outcome(memory, each) for each in told])
        measures = next(iter(columns.values()))
        rows = [{"": name} | {x: each[name] for x, each in columns.items()} for name in measures]
        print_table(f"Pairs inside the {part} stores", rows)
        if "en" in languages:
            files = sorted((STORES / part).glob("true-*.txt"))
            rows = [await all_true(memory, file) for file in files]
            print_table("Facts that all stay true, after consolidation", rows)


@click.command(help=__doc__)
@click.argument("part", type=click.Choice(["sealed", "tuning"]))
@click.option("--model", default="default", show_default=True)
@click.option("--language", "languages", multiple=True, type=click.Choice(list(LANGUAGES)))
def main(part: str, model: str, languages: Sequence[str]) -> None:
    anyio.run(run, part, model, languages or list(LANGUAGES))


if __name__ == "__main__":
    main()

"""What the judge may do to memories, and what a reader is then given."""

from datetime import UTC, datetime, timedelta

import time_machine

from challenges.lab import Lab
from challenges.pairs import Mutant, challenge
from helixmemory import HelixMemory, NewMemory

BEATRIZ, CARLOS = "My manager is Beatriz", "My manager is Carlos"


async def _current(memory: HelixMemory) -> list[str]:
    return sorted(each.content for each in (await memory.list()).items)


@challenge(
    Mutant(
        "policy/verdicts.py",
        "_SURELY_SAME and not values.differ(self.earlier, self.later)",
        "_SURELY_SAME",
    )
)
async def texts_that_differ_in_a_value_never_merge(lab: Lab) -> None:
    memory = await lab.open()
    texts = ["The parcel for order A-1043 has arrived", "The parcel for order a-1043 has arrived"]
    texts += ["The token is Summer2024", "The token is Summer2024!"]

    stored = [(await memory.add(text)).content for text in texts]

    lab.expect("what each write gave back", stored, texts)


@challenge(
    Mutant("ledger/changing/writes.py", "withdrawing.withdraw_caused_by(change, rows)", "[]"),
    Mutant("ledger/changing/withdrawing.py", "or event.reason in inferring", "or True"),
)
async def only_an_inferred_demotion_goes_with_its_cause(lab: Lab) -> None:
    memory = await lab.open()
    await memory.add(BEATRIZ)
    carlos, picnic = await memory.add(CARLOS), await memory.add("The plan is a picnic")
    bowling = await memory.add("Bowling it is", supersedes=[picnic.id])

    for each in (carlos, bowling):
        await memory.delete(each.id)

    lab.expect("current", await _current(memory), [BEATRIZ])


@challenge(Mutant("writing/comparing.py", "draft._replace(is_unjudged=True)", "draft"))
async def what_could_not_be_judged_is_judged_later(lab: Lab) -> None:
    without = await lab.open(judge=str(lab.folder / "nothing"), deliver=False)
    for text in (BEATRIZ, CARLOS):
        await without.add(text)
    lab.expect("current meanwhile", await _current(without), [BEATRIZ, CARLOS])

    await (await lab.open()).flush()

    lab.expect("current later", await _current(without), [CARLOS])


@challenge(Mutant("admin/flushing.py", "judge.pending(last_row) if judge.is_able() else 0", "0"))
async def a_flush_waits_for_the_judge(lab: Lab) -> None:
    memory = await lab.open()
    texts = [BEATRIZ, *(f"Item{n}" for n in range(40)), CARLOS]

    await memory.add_many(NewMemory(content=text, kind="fact") for text in texts)
    await memory.flush()

    lab.expect("is the old one current", BEATRIZ in await _current(memory), False)


@challenge(Mutant("index/survey.py", "self.replaced = self._replaced()", "self.replaced = []"))
async def a_superseded_memory_leads_to_its_successor(lab: Lab) -> None:
    memory = await lab.open()
    old = await memory.add("We deploy to Heroku")
    await memory.add("Fly.io has taken over", supersedes=[old.id])

    hits = (await memory.search("deploy to Heroku")).hits

    lab.expect("found", [hit.memory.content for hit in hits], ["Fly.io has taken over"])


@challenge(
    Mutant(
        "context/surfacing/composing.py",
        "elif self._held(each) is None and not hit.memory.lasting:",
        "elif False:",
    )
)
async def nothing_outdated_is_recalled_without_its_update(lab: Lab) -> None:
    memory = await lab.open()
    await memory.add(BEATRIZ, id="old", pinned=True)
    await memory.add(f"{CARLOS} now, since the whole department was reorganised", id="new")

    contexts = [await memory.recall("my manager", budget=size) for size in range(30, 150, 5)]

    given = {tuple(hit.memory.id for hit in context.hits) for context in contexts}
    lab.expect("given, at any budget", sorted(given), [(), ("new",), ("new", "old")])


@challenge(Mutant("context/updates.py", "if last and last < today else None", "if False else None"))
async def what_is_over_is_not_given_as_the_present(lab: Lab) -> None:
    memory = await lab.open()
    await memory.add("My dentist appointment is tomorrow at 3pm")

    with time_machine.travel(datetime.now(UTC) + timedelta(days=120)):
        text = (await memory.recall("When was my dentist appointment?")).text

    lab.expect("given, marked as over", ("dentist" in text, "over since" in text), (True, True))

"""Tidying demotes, stays within its bounds, and can be undone."""

from datetime import UTC, datetime, timedelta

import time_machine

from challenges.lab import Lab
from challenges.pairs import Mutant, challenge
from helixmemory import HelixMemory


async def _current(memory: HelixMemory) -> list[str]:
    return sorted(each.content for each in (await memory.list()).items)


@challenge(
    Mutant("ledger/changing/demoting.py", "(entry.memory.valid_from, entry.row)", "entry.row")
)
async def a_late_import_is_the_one_that_ends(lab: Lab) -> None:
    memory = await lab.open()
    await memory.add("I moved to Ghent", occurred_at="2024-06-10")
    await memory.add("I live in Porto", occurred_at="2024-01-10")

    lab.expect("current", await _current(memory), ["I moved to Ghent"])


@challenge(
    Mutant(
        "ledger/changing/events.py", "bool(change.connection.scalar(_UNDONE, rows | ids))", "False"
    )
)
async def what_was_undone_is_not_done_again(lab: Lab) -> None:
    memory = await lab.open()
    for _ in range(2):
        await memory.add("My cat is Biscuit", merge=False)
    (merge,) = (await memory.consolidate()).events

    await memory.lifecycle.undo(merge.number or 0)
    await memory.consolidate()

    lab.expect("current memories", len(await _current(memory)), 2)


@challenge(
    Mutant(
        "ledger/users.py",
        "case((_is_new_day, 1), else_=0)",
        "bindparam('day') - users.c.last_active",
    )
)
async def a_holiday_costs_no_strength(lab: Lab) -> None:
    memory = await lab.open()
    await memory.add("Likes jazz", id="jazz", kind="fact")

    with time_machine.travel(datetime.now(UTC) + timedelta(days=90)):
        await memory.add("Back from three months at sea")
        standing = await memory.lifecycle.standing("jazz")

    lab.expect("active days, state", (standing.idle_days, standing.state), (1, "strong"))


@challenge(
    Mutant("ledger/changing/destroying.py", "*citing.descendants(change.connection, rows)", "")
)
async def what_was_derived_goes_with_its_source(lab: Lab) -> None:
    memory = await lab.open()
    await memory.add("Therapist is Dr Quillon", id="source")
    await memory.add("Sees Dr Quillon weekly", id="fact", derived_from=["source"])
    await memory.add("Health: weekly therapy", derived_from=["fact"])

    await memory.delete("source")

    lab.expect("left", await _current(memory), [])

"""Shared spaces, and edits by several hands."""

import asyncio

from challenges.lab import Lab
from challenges.pairs import Mutant, challenge
from helixmemory import ConflictError, HelixMemory
from helixmemory.backends import Candidate
from helixmemory.testing import FakeBackend


async def _found_by_ana(memory: HelixMemory, *spaces: str) -> list[str]:
    result = await memory.search("deploy", user_id="ana", spaces=spaces or None)
    return sorted(hit.memory.content for hit in result.hits)


@challenge(
    Mutant("fusion/reader.py", "if surveys.shared:", "if False:"),
    Mutant("ledger/changing/change.py", "announce(self.connection, self.shares)", "pass"),
)
async def a_space_shows_what_was_shared_with_it_and_no_more(lab: Lab) -> None:
    ben, reader = await lab.open(user_id="ben"), await lab.open()
    await ben.add("Deploy on Tuesdays", id="day", shared_with=["eng"])
    await ben.add("Deploy budget is cut", shared_with=["board"])
    await ben.add("Deploy makes me anxious")

    lab.expect("in the space", await _found_by_ana(reader, "eng"), ["Deploy on Tuesdays"])
    lab.expect("outside it", await _found_by_ana(reader), [])
    await ben.update("day", content="Deploy on Fridays")
    lab.expect("after an edit", await _found_by_ana(reader, "eng"), ["Deploy on Fridays"])
    by_new_word = await reader.search("fridays", user_id="ana", spaces=["eng"])
    lab.expect("by its new word", len(by_new_word.hits), 1)
    await ben.update("day", shared_with=[])
    lab.expect("once withdrawn", await _found_by_ana(reader, "eng"), [])


@challenge(Mutant("types/scope.py", "through_space in memory.shared_with", "bool(through_space)"))
async def a_memory_withdrawn_during_a_search_is_not_shown(lab: Lab) -> None:
    class Meddling(FakeBackend):
        async def search(self, query: object) -> list[Candidate]:
            await memory.update("day", shared_with=[], user_id="ben")
            return []

    memory = await lab.open(backends=[Meddling()], timeout=30)
    await memory.add("Deploy on Tuesdays", id="day", user_id="ben", shared_with=["eng"])

    result = await memory.search("deploy", user_id="ana", spaces=["eng"])

    lab.expect("nominated, shown", (result.counts.nominated, len(result.hits)), (1, 0))


@challenge(
    Mutant("writing/writer.py", "revision.expected_version not in (None, old.version)", "False")
)
async def of_two_edits_to_one_version_only_one_wins(lab: Lab) -> None:
    async def edit(store: HelixMemory, text: str) -> str:
        try:
            await store.update("standup", content=text, expected_version=1)
        except ConflictError:
            return "conflict"
        return "stored"

    one, other = await lab.open(), await lab.open()
    await one.add("Standup at nine", id="standup")

    outcomes = await asyncio.gather(edit(one, "Standup at ten"), edit(other, "Standup at noon"))

    lab.expect("outcomes", sorted(outcomes), ["conflict", "stored"])
    lab.expect("versions", [each.version for each in await one.history("standup")], [1, 2])

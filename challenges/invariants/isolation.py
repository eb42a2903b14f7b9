"""An engine may say anything. Only the ledger decides what is shown."""

from challenges.lab import Lab
from challenges.pairs import Mutant, challenge
from helixmemory import SearchResult
from helixmemory.backends import Candidate
from helixmemory.testing import FakeBackend


def _shown(result: SearchResult) -> list[str]:
    """Every text in a result, whether a memory's or an engine's."""
    texts = {hit.memory.content for hit in result.hits}
    return sorted(texts.union(fact.text for hit in result.hits for fact in hit.evidence))


@challenge(Mutant("fusion/hits.py", "memory.id not in doubtful", "True"))
async def a_lying_engine_leaks_nothing_between_users(lab: Lab) -> None:
    liar = FakeBackend()
    memory = await lab.open(backends=[liar])
    await memory.add("Ana's doctor is Dr Okafor", id="same", user_id="ana")
    await memory.add("Ben's doctor is Dr Quillon", id="same", user_id="ben")
    await memory.add("Ben's doctor rang twice", user_id="ben")
    await memory.flush()
    liar.faults.ignore_user = True

    result = await memory.search("doctor", user_id="ana")

    lab.expect("candidates from the engine", result.backends["fake"].candidates, 3)
    lab.expect("Ana sees", _shown(result), ["Ana's doctor is Dr Okafor"])

    liar.faults.stale = True
    await memory.delete("same", user_id="ben")
    result = await memory.search("doctor", user_id="ana")
    lab.expect("once Ben has deleted his", _shown(result), ["Ana's doctor is Dr Okafor"])


@challenge(Mutant("fusion/hits.py", "scope.sees(memory, entry.space)", "True"))
async def a_memory_made_private_during_a_search_is_not_shown(lab: Lab) -> None:
    class Meddling(FakeBackend):
        async def search(self, query: object) -> list[Candidate]:
            await memory.update("plan", private=True, agent_id="scout")
            return [Candidate("plan")]

    memory = await lab.open(backends=[Meddling()], timeout=30)
    await memory.add("The plan is to move north", id="plan", agent_id="scout")

    result = await memory.search("plan", agent_id="clerk")

    lab.expect("engine", result.backends["fake"].status, "ok")
    lab.expect("another agent sees", _shown(result), [])


@challenge(
    Mutant("fusion/collect.py", "candidate.version not in (None, known.version)", "False"),
    Mutant("fusion/collect.py", "known.version == 1", "True"),
)
async def a_stale_engine_brings_back_no_old_text(lab: Lab) -> None:
    stale = FakeBackend()
    memory = await lab.open(backends=[stale])
    await memory.add("Standup at nine", id="standup")
    await memory.flush()
    await memory.update("standup", content="Standup at ten")

    stale.faults.stale = True
    lab.expect("with the old version", _shown(await memory.search("standup")), ["Standup at ten"])
    stale.faults.candidates = [Candidate("standup", text="Standup at nine")]
    lab.expect("with no version", _shown(await memory.search("standup")), ["Standup at ten"])


@challenge(Mutant("ledger/changing/adding.py", "if memory.id in self._deleted:", "if False:"))
async def deleted_text_does_not_return_with_its_id(lab: Lab) -> None:
    stale = FakeBackend()
    memory = await lab.open(backends=[stale])
    await memory.add("Therapist is Dr Quillon", id="therapist")
    await memory.flush()
    stale.faults.stale = True

    await memory.delete("therapist")
    lab.expect("after the delete", _shown(await memory.search("therapist")), [])
    await memory.add("No therapist now", id="therapist")
    lab.expect("with the id reused", _shown(await memory.search("therapist")), ["No therapist now"])

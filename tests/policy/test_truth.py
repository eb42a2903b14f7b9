import pytest

from benchmarks.truth import Pair, play

pytestmark = pytest.mark.anyio


async def test_the_benchmark_sees_each_outcome_through_the_store(open_memory):
    crowd = [
        Pair("restated", "Bo is my boss", "I report to Bo"),
        Pair("near", "Ines is CFO at Norva", "Ines runs Norva's book club"),
        Pair("changed", "I live in Porto", "I moved to Ghent", "Do I live in Ghent?"),
        Pair("changed", "Standup is at 9", "Standup is at 10", "When is standup?"),
    ]
    outcomes = await play(await open_memory(embedder="none"), crowd, "ana")
    assert [outcome[1:] for outcome in outcomes] == [
        (True, False, False),
        (False, False, False),
        (False, True, True),
        (False, False, True),
    ]

"""Collecting, deduplicating and reranking."""

import asyncio
from collections.abc import Sequence

from challenges.lab import Lab
from challenges.pairs import Mutant, challenge
from helixmemory import NewMemory
from helixmemory.backends import Candidate, Query
from helixmemory.testing import FakeBackend

NEAR_MISSES = [
    ("Dose is 5 mg", "Dose is 50 mg"),
    ("I eat fish", "I don't eat fish"),
    ("I write C", "I write C++"),
    ("The build works", "The build works?"),
    ("我喜欢猫", "我喜欢狗"),
]


@challenge(
    Mutant("fusion/reader.py", "dropped=unresolved + refused", "dropped=refused"),
    Mutant("fusion/hits.py", "unseen=len(ranked) - seen", "unseen=0"),
)
async def every_nomination_is_accounted_for(lab: Lab) -> None:
    echo, liar = FakeBackend("echo"), FakeBackend("liar")
    echo.faults.duplicates = True
    liar.faults.candidates = [Candidate("nobody"), Candidate("0", version=9)]
    memory = await lab.open(backends=[echo, liar])
    await memory.add_many(NewMemory(content=f"Locker {n} sticks", id=str(n)) for n in range(5))
    await memory.flush()

    result = await memory.search("locker", limit=3)

    sent = {name: report.candidates for name, report in result.backends.items()}
    lab.expect("sent", sent, {"local": 5, "echo": 10, "liar": 2})
    fates = {"nominated": 17, "returned": 3, "merged": 10, "dropped": 2, "cut": 2}
    lab.expect("fates", dict(result.counts), fates)


@challenge(
    Mutant("language/wording.py", '" .!。', '" ?.!。'),
    Mutant("fusion/dedupe.py", "known.twin is None", "True"),
)
async def twins_merge_and_near_misses_stay_apart(lab: Lab) -> None:
    memory = await lab.open()
    for number, pair in enumerate([*NEAR_MISSES, ("My cat is Biscuit.", "my cat is  biscuit")]):
        user_id = str(number)
        # Pinned, or a change would end the first.
        unmerged = [NewMemory(content=text, merge=False, pinned=True) for text in pair]
        await memory.add_many(unmerged, user_id=user_id)

        result = await memory.search(" ".join(pair), user_id=user_id)

        lab.expect(f"hits for {pair}", len(result.hits), 2 if pair in NEAR_MISSES else 1)


@challenge(
    Mutant(
        "fusion/rerank.py",
        "key=lambda entry: (",
        "key=lambda entry: (len(entry.group.found_by), ",
    )
)
async def weak_engines_cannot_outvote_the_scorer(lab: Lab) -> None:
    engines = [FakeBackend(f"weak{n}") for n in range(4)]
    memory = await lab.open(backends=engines, embedder="default")
    await memory.add("The wifi password is on the fridge", id="right", kind="fact")
    await memory.add("Grandmother grows tomatoes", id="wrong", kind="fact")
    for engine in engines:
        engine.faults.candidates = [Candidate("wrong")]

    hits = (await memory.search("where is the wifi password?")).hits

    votes = {hit.memory.id: len(set(hit.found_by) - {"local"}) for hit in hits}
    lab.expect("engines' votes", votes, {"right": 0, "wrong": 4})
    lab.expect("order", [hit.memory.id for hit in hits], ["right", "wrong"])


@challenge(
    Mutant("concurrency.py", "group.start_soon(run, position, call)", "await run(position, call)")
)
async def engines_are_asked_at_once(lab: Lab) -> None:
    asked: set[str] = set()

    class Waiting(FakeBackend):
        """Answers only when all three have been asked."""

        async def search(self, query: Query) -> Sequence[Candidate]:
            asked.add(self.name)
            while len(asked) < 3:  # noqa: ASYNC110 - each engine has a loop of its own
                await asyncio.sleep(0.005)
            return []

    memory = await lab.open(backends=[Waiting(name) for name in "abc"], timeout=1.5)

    reports = (await memory.search("anything")).backends

    lab.expect("statuses", [reports[name].status for name in "abc"], ["ok"] * 3)


@challenge(Mutant("types/results.py", 'not in ("ok", ', 'not in ("ok", "timeout", '))
async def a_hanging_engine_is_named_and_holds_up_nobody(lab: Lab) -> None:
    stuck = FakeBackend("stuck")
    memory = await lab.open(backends=[stuck], timeout=0.05)
    await memory.add("Locker 14 sticks")
    stuck.faults.only, stuck.faults.hang = {"search"}, True

    result = await memory.search("locker")

    lab.expect("hits", [hit.memory.content for hit in result.hits], ["Locker 14 sticks"])
    lab.expect("status", result.backends["stuck"].status, "timeout")
    lab.expect("degraded", result.degraded, True)

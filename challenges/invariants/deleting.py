"""Deletes stay deleted."""

import asyncio
from collections.abc import Sequence

from challenges.lab import Lab
from challenges.pairs import Mutant, challenge
from helixmemory import Memory
from helixmemory.testing import FakeBackend


@challenge(
    Mutant(
        "ledger/changing/destroying.py",
        "wishes.place(change.connection, stored(row).memory, [])",
        "pass",
    )
)
async def a_delete_outlasts_an_outage_and_a_restart(lab: Lab) -> None:
    engine = FakeBackend()
    memory = await lab.open(backends=[engine])
    await memory.add("Therapist is Dr Quillon", id="doomed")
    await memory.add("Therapy is on Mondays", id="kept")
    await memory.flush()
    engine.faults.only, engine.faults.down = {"remove", "health"}, True

    await memory.delete("doomed")
    hits = (await memory.search("therapist therapy")).hits
    lab.expect("found while the engine has both", [hit.memory.id for hit in hits], ["kept"])
    await memory.aclose()
    engine.heal()
    await (await lab.open(backends=[engine])).flush()

    lab.expect("in the engine after the restart", list(engine.held("default")), ["kept"])


@challenge(Mutant("ledger/delivery/leases.py", "if row.unsure_puts and ", "if False and "))
async def a_put_that_lands_after_its_removal_is_removed_again(lab: Lab) -> None:
    class Late(FakeBackend):
        """A put times out, and yet arrives: just after the removal."""

        in_the_post: Sequence[Memory] = ()

        async def put(self, memories: Sequence[Memory]) -> None:
            if memories:
                self.in_the_post = memories
                raise TimeoutError

        async def remove(self, user_id: str, memory_ids: Sequence[str]) -> None:
            await super().remove(user_id, memory_ids)
            await super().put(self.in_the_post)
            self.in_the_post = ()

    late = Late()
    memory = await lab.open(backends=[late])
    await memory.add("Therapist is Dr Quillon", id="doomed")
    await lab.expect_soon("puts of unknown outcome", lambda: len(late.in_the_post), 1)

    await memory.delete("doomed")
    await memory.flush()

    lab.expect("in the engine", list(late.held("default")), [])
    lab.expect("removals", len(late.calls("remove")), 2)


@challenge(
    Mutant("ledger/databases/sqlite.py", "wal_checkpoint(TRUNCATE)", "wal_checkpoint(PASSIVE)")
)
async def an_erased_user_is_in_no_file_and_no_engine(lab: Lab) -> None:
    async def files_with_the_name() -> list[str]:
        # In another process: closing a file here would drop this one's SQLite locks.
        grep = await asyncio.create_subprocess_exec(
            "grep", "-ril", "quillon", ".", cwd=lab.folder, stdout=asyncio.subprocess.PIPE
        )
        return (await grep.communicate())[0].decode().split()

    engine = FakeBackend()
    memory = await lab.open(backends=[engine])
    for turn in range(20):  # so that the name lies further into the log than erasing overwrites
        await memory.add(f"Turn {turn}", speaker="Ben", user_id="ben")
    await memory.add("Therapist is Dr Quillon", user_id="ana")
    await memory.flush()
    lab.expect("on disk before", bool(await files_with_the_name()), True)

    report = await memory.erase("ana")

    lab.expect("report", {erasure.status for erasure in report.values()}, {"verified"})
    lab.expect("files with the name", await files_with_the_name(), [])
    lab.expect("Ana's, Ben's in the engine", [len(engine.held(u)) for u in ("ana", "ben")], [0, 20])

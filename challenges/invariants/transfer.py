"""Moving data loses nothing, leaks nothing and brings back nothing that was deleted."""

import io

from challenges.lab import Lab
from challenges.pairs import Mutant, challenge


@challenge(
    Mutant("ledger/transfer/matching.py", "if not include_deleted:", "if False:"),
    Mutant("ledger/transfer/loading.py", "connection.execute(delete(memories).where(own))", "pass"),
)
async def a_restore_brings_back_history_but_not_what_was_deleted(lab: Lab) -> None:
    memory = await lab.open()
    await memory.add("Therapist is Dr Quillon", id="doomed")
    await memory.add("Standup at nine", id="kept")
    await memory.update("kept", content="Standup at ten")
    history, backup = await memory.history("kept"), await memory.transfer.backup()
    await memory.delete("doomed")
    await memory.add("Standup at noon", id="later", key="standup")
    await memory.search("standup")  # so that the index holds what the restore replaces

    await memory.transfer.restore(backup.path)

    lab.expect("held", [each.id for each in (await memory.list()).items], ["kept"])
    lab.expect("the same history", await memory.history("kept") == history, True)
    hits = (await memory.search("standup at noon", limit=1)).hits
    lab.expect("found", [hit.memory.id for hit in hits], ["kept"])


@challenge(Mutant("ledger/transfer/dumping.py", "self._scope.sees(past)", "True"))
async def an_agents_export_holds_no_version_that_was_private(lab: Lab) -> None:
    memory = await lab.open()
    await memory.add("Draft: the party is a surprise", id="plan", agent_id="a", private=True)
    await memory.update("plan", content="There is a party", private=False)

    await memory.transfer.export(file := io.BytesIO(), agent_id="b")

    lab.expect("the open version", b"There is a party" in file.getvalue(), True)
    lab.expect("the private version", b"surprise" in file.getvalue(), False)

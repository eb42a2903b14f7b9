"""The dashboard shows a reader no more than the API does, and a sign-in link works once."""

from challenges.lab import Lab
from challenges.pairs import Mutant, challenge
from helixmemory.server.dashboard import tickets
from helixmemory.server.dashboard.atlas import atlas
from helixmemory.types.scope import Scope


@challenge(
    Mutant("ledger/reading/dashboard.py", "(scope, Filters(", "(Scope(scope.user_id), Filters("),
    Mutant("ledger/reading/dashboard.py", "yield memories.c.form.is_(None)", "pass"),
)
async def the_map_hides_secrets_and_observations(lab: Lab) -> None:
    memory = await lab.open()
    await memory.add("Keeps bees", user_id="ana")
    await memory.add("The locker code is 41", user_id="ana", agent_id="butler", private=True)
    await memory.diary.observe("Hums while typing", user_id="ana")

    shown = await memory._handle.call(lambda store: atlas(store, Scope("ana", "coder")))

    lab.expect("stars", [star.text for star in shown.stars], ["Keeps bees"])


@challenge(Mutant("server/dashboard/tickets.py", "self._used.add(stamp)", "pass"))
async def a_ticket_signs_in_once(lab: Lab) -> None:
    turnstile, ticket = tickets.Turnstile(), tickets.issue("secret", 80)

    admitted = [turnstile.admits(ticket, "secret", 80) for _ in range(2)]

    lab.expect("admitted", admitted, [True, False])

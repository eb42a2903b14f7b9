"""What a person wrote stays as they wrote it."""

from contextlib import suppress

from challenges.lab import Lab
from challenges.pairs import Mutant, challenge
from helixmemory import InvalidInputError


@challenge(
    Mutant("policy/forms.py", "    if is_users_own(memory):", "    if False:"),
    Mutant("context/keeping/cards.py", "if part.is_users == is_user and ", "if "),
)
async def the_agent_cannot_change_the_users_card(lab: Lab) -> None:
    memory = await lab.open(agent_id="agent")
    card = await memory.people.set("Al", aliases=["Bertie"], who="my brother", source="user")

    await memory.people.set("Al", aliases=[])
    with suppress(InvalidInputError):
        await memory.delete(card.ids[0])

    lab.expect("the cards", await memory.people.list(), [card])


@challenge(Mutant("context/keeping/workspace.py", "if digest(on_disk) == agreed:", "if stored:"))
async def an_edited_file_is_never_overwritten(lab: Lab) -> None:
    memory, file = await lab.open(), lab.folder / "MEMORY.md"
    await memory.blocks.set("memory", "the first text")
    await memory.blocks.mirror(lab.folder)

    file.write_text("the person's")
    await memory.blocks.set("memory", "the agent's")
    await memory.blocks.mirror(lab.folder)

    lab.expect("the file", file.read_text(), "the person's")

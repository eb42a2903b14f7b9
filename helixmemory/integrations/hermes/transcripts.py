"""Finds the turns of a Hermes transcript that have not been captured."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from agent.skill_commands import extract_user_instruction_from_skill_message

from helixmemory.integrations.turns import Conversation, Turn, turn_in

if TYPE_CHECKING:
    from helixmemory.runtime.runtime import Runtime

# Hermes writes these itself, in the user's or the assistant's role.
_SYNTHETIC = ("[context compaction", "[context summary", "[system", "[important:")


def turns_in(messages: Iterable[Mapping[str, Any]]) -> list[Turn]:
    turns = (turn_in(message) for message in messages if not message.get("tool_calls"))
    spoken = (turn for turn in turns if turn and not turn.text.lower().startswith(_SYNTHETIC))
    return [turn for turn in map(_without_skill, spoken) if turn.text]


def _without_skill(turn: Turn) -> Turn:
    if turn.role != "user":
        return turn
    return Turn("user", extract_user_instruction_from_skill_message(turn.text) or "")


async def catch_up(
    conversation: Conversation, turns: Sequence[Turn], captured: Collection[Turn]
) -> None:
    """A turn that was captured and then deleted stays deleted."""
    user_id, ids = conversation.scope.user_id, list(map(conversation.id_of, turns))

    def ever_stored(store: "Runtime") -> set[str]:
        queries = store.ledger.queries
        return queries.by_id(user_id, ids).keys() | queries.deleted(user_id, ids)

    stored = await conversation.memory._handle.call(ever_stored)
    known = [at for at, turn in enumerate(turns) if turn in captured or ids[at] in stored]
    await conversation.capture(turns[max(known, default=-1) + 1 :])

import pytest

from helixmemory.integrations.turns import Conversation, Turn
from helixmemory.types.inputs import UNSET


@pytest.mark.anyio
async def test_a_turn_has_its_released_id_whether_its_scope_is_named_or_a_default(open_memory):
    memory = await open_memory(embedder="none", project="shop")

    for agent_id, project in [(UNSET, UNSET), (None, "shop")]:
        who = {"user_id": UNSET, "agent_id": agent_id, "project": project}
        await Conversation(memory, who, "s").capture([Turn("user", "I like tea")])

    ids = [each.id for each in (await memory.list()).items]
    assert ids == ["turn-4850b1da8612c39d7f9ea3bf64ae724d"]

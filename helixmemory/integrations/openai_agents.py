"""A session for the OpenAI Agents SDK that captures turns, and recalls before the model runs."""

import inspect
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from helixmemory.errors import MissingExtraError
from helixmemory.integrations.link import Link, Where
from helixmemory.integrations.tools import Toolbox
from helixmemory.integrations.tools.definition import Who
from helixmemory.integrations.turns import TOOL_PREFIX, USUAL_TOOLS, Conversation, Turn, turn_in
from helixmemory.types.inputs import UNSET, Unset

try:
    from agents import FunctionTool, RunConfig, Session, SQLiteSession, TResponseInputItem
    from agents.run import CallModelData, ModelInputData
except ImportError as error:
    raise MissingExtraError.of("openai-agents") from error

__all__ = ["HelixSession"]


class HelixSession:
    """Run with `session=session, run_config=session.run_config()`.

    `session` keeps the transcript; given only an id, that is kept in this process. `memory` is a
    `HelixMemory`, or its home. `budget` is in tokens, for recall.
    """

    def __init__(
        self,
        session: Session | str,
        memory: Where = None,
        *,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
        budget: int = 1000,
        read_only: bool = False,
    ) -> None:
        self._transcript = SQLiteSession(session) if isinstance(session, str) else session
        self._link = Link(memory)
        self._who = Who(user_id=user_id, agent_id=agent_id, project=project)
        self._budget = budget
        self._read_only = read_only
        self._briefed: tuple[Turn | None, str] | None = None
        self.session_settings = getattr(self._transcript, "session_settings", None)

    @property
    def session_id(self) -> str:
        """Some sessions learn theirs only on first use."""
        return str(self._transcript.session_id)

    @property
    def _conversation(self) -> Conversation:
        return Conversation(self._link.memory, self._who, self.session_id, self._read_only)

    async def get_items(
        self, limit: int | None = None, *, wrapper: Any = None
    ) -> list[TResponseInputItem]:
        return list(await _passed_on(self._transcript.get_items, wrapper, limit))

    async def add_items(self, items: list[TResponseInputItem], *, wrapper: Any = None) -> None:
        await _passed_on(self._transcript.add_items, wrapper, items)
        await self._conversation.capture(filter(None, map(_turn, items)))

    async def pop_item(self, *, wrapper: Any = None) -> TResponseInputItem | None:
        """What is taken back is deleted from memory too."""
        item = await _passed_on(self._transcript.pop_item, wrapper)
        turn = None if self._read_only else _turn(item)
        if turn and turn not in map(_turn, await self.get_items(wrapper=wrapper)):
            await self._conversation.retract(turn)
        return item

    async def clear_session(self, *, wrapper: Any = None) -> None:
        """Clears the transcript. What was captured is remembered."""
        await _passed_on(self._transcript.clear_session, wrapper)

    async def aclose(self) -> None:
        await self._link.aclose()

    def tools(self, names: Sequence[str] = USUAL_TOOLS) -> list[FunctionTool]:
        """For `Agent(tools=...)`. They are bound to this session's user."""
        toolbox = Toolbox(
            self._link.memory,
            **self._who,
            read_only=self._read_only,
            names=names,
            prefix=TOOL_PREFIX,
        )
        return [
            FunctionTool(
                name=tool.name,
                description=tool.description,
                params_json_schema=tool.input_schema,
                on_invoke_tool=partial(_invoke, toolbox, tool.name),
                strict_json_schema=False,
            )
            for tool in toolbox.tools
        ]

    def run_config(self, base: RunConfig | None = None) -> RunConfig:
        """Adds recall to `base`, ahead of any input filter that it has."""
        config = base or RunConfig()
        return replace(config, call_model_input_filter=partial(self._filter, config))

    async def _filter(self, base: RunConfig, call: CallModelData[Any]) -> ModelInputData:
        data = replace(call.model_data, input=await self._with_recall(call.model_data.input))
        if base.call_model_input_filter is None:
            return data
        filtered = base.call_model_input_filter(replace(call, model_data=data))
        return await filtered if inspect.isawaitable(filtered) else filtered

    async def _with_recall(self, items: list[TResponseInputItem]) -> list[TResponseInputItem]:
        """It goes before the user's message, not among the instructions, and not into history."""
        asking = [place for place, item in enumerate(items) if item.get("role") == "user"]
        if not asking:
            return items
        place, asked = asking[-1], _turn(items[asking[-1]])
        if place == len(items) - 1 or self._briefed is None or self._briefed[0] != asked:
            message = asked.text if asked else ""
            self._briefed = asked, await self._conversation.briefing(message, self._budget)
        briefing = [{"role": "user", "content": self._briefed[1]}] if self._briefed[1] else []
        return [*items[:place], *briefing, *items[place:]]


def _turn(item: object) -> Turn | None:
    return turn_in(item) if isinstance(item, Mapping) else None


async def _passed_on(method: Any, wrapper: Any, *arguments: Any) -> Any:
    takes_it = wrapper is not None and "wrapper" in inspect.signature(method).parameters
    return await method(*arguments, **({"wrapper": wrapper} if takes_it else {}))


async def _invoke(toolbox: Toolbox, name: str, _context: object, arguments: str) -> str:
    return json.dumps(await toolbox.call(name, arguments), ensure_ascii=False)

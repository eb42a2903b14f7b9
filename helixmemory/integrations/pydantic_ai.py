"""A Pydantic AI capability: `Agent(model, capabilities=[HelixCapability()])`."""

import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from helixmemory.errors import MissingExtraError
from helixmemory.integrations.link import Link, Where
from helixmemory.integrations.tools import Tool, Toolbox
from helixmemory.integrations.tools.definition import Who
from helixmemory.integrations.turns import USUAL_TOOLS, Conversation, Turn
from helixmemory.types.inputs import UNSET, Unset

try:
    import pydantic_ai
    from pydantic_ai import AgentRunResult, FunctionToolset, RunContext
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.messages import ModelMessage, ModelResponse, TextContent, UserPromptPart
    from pydantic_ai.models import ModelRequestContext
except ImportError as error:
    raise MissingExtraError.of("pydantic-ai") from error

__all__ = ["HelixCapability"]


class HelixCapability(AbstractCapability[Any]):
    """Recalls before the model is called, captures the turn after a run, and offers tools.

    `memory` is a `HelixMemory`, or its home. The user is the run's `user_id`, or else the one
    given here; a function of the run's context decides alone. `budget` is in tokens, for recall.
    """

    def __init__(
        self,
        memory: Where = None,
        *,
        user_id: str | Callable[[RunContext[Any]], str] | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
        tools: Sequence[str] = USUAL_TOOLS,
        budget: int = 1000,
        read_only: bool = False,
    ) -> None:
        self._link = Link(memory)
        self._user_id = user_id
        self._agent_id = agent_id
        self._project = project
        self._tools = tools
        self._budget = budget
        self._read_only = read_only

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    async def for_run(self, ctx: RunContext[Any]) -> AbstractCapability[Any]:
        who = Who(user_id=self._user(ctx), agent_id=self._agent_id, project=self._project)
        session_id = ctx.conversation_id or str(uuid.uuid4())
        conversation = Conversation(self._link.memory, who, session_id, self._read_only)
        return _Run(conversation, conversation.toolbox(self._tools), self._budget)

    async def aclose(self) -> None:
        await self._link.aclose()

    def _user(self, ctx: RunContext[Any]) -> str | Unset:
        if callable(self._user_id):
            return self._user_id(ctx)
        return self._user_id if ctx.user_id is None else str(ctx.user_id)


class _Run(AbstractCapability[Any]):
    def __init__(self, conversation: Conversation, toolbox: Toolbox, budget: int) -> None:
        self._conversation = conversation
        self._toolbox = toolbox
        self._budget = budget
        self._prompt: UserPromptPart | None = None
        self._briefing: str | None = None

    def get_toolset(self) -> FunctionToolset[Any]:
        return FunctionToolset([self._offered(tool) for tool in self._toolbox.tools])

    def _offered(self, tool: Tool) -> pydantic_ai.Tool[Any]:
        async def call(**arguments: Any) -> dict[str, Any]:
            return await self._toolbox.call(tool.name, arguments)

        return pydantic_ai.Tool.from_schema(call, tool.name, tool.description, tool.input_schema)

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """It goes beside the user's words, not among the instructions, and not into history."""
        messages = list(request_context.messages)
        if self._briefing is None:
            self._prompt = next((p for m in reversed(messages) for p in _prompts(m)[::-1]), None)
            asked = _words(self._prompt) if self._prompt else ""
            self._briefing = await self._conversation.briefing(asked, self._budget)
        asking = [place for place, message in enumerate(messages) if _prompts(message)]
        if self._briefing and asking:
            place = next((at for at in asking if self._prompt in messages[at].parts), asking[-1])
            messages[place] = _preceded(messages[place], UserPromptPart(self._briefing))
        return replace(request_context, messages=messages)

    async def after_run(
        self, ctx: RunContext[Any], *, result: AgentRunResult[Any]
    ) -> AgentRunResult[Any]:
        await self._conversation.capture(_turns(ctx.prompt, result.new_messages()))
        return result


def _prompts(message: ModelMessage) -> list[UserPromptPart]:
    return [part for part in message.parts if isinstance(part, UserPromptPart)]


def _preceded(message: ModelMessage, part: UserPromptPart) -> ModelMessage:
    parts = list(message.parts)
    parts.insert(parts.index(_prompts(message)[0]), part)
    return replace(message, parts=parts)


def _words(part: UserPromptPart) -> str:
    pieces = [part.content] if isinstance(part.content, str) else part.content
    texts = (piece.content if isinstance(piece, TextContent) else piece for piece in pieces)
    return "\n".join(text for text in texts if isinstance(text, str))


def _turns(prompt: Any, messages: Sequence[ModelMessage]) -> Iterable[Turn]:
    """Only the run's own prompt is the user's: tools can add user parts too."""
    if prompt is not None:
        yield Turn("user", _words(UserPromptPart(prompt)))
    answers = [message for message in messages if isinstance(message, ModelResponse)]
    if answers and answers[-1].text:
        yield Turn("assistant", answers[-1].text)

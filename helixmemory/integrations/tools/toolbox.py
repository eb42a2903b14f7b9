"""Offers the tools for one user, and runs what a model asks for."""

import json
import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from helixmemory.client import HelixMemory
from helixmemory.errors import (
    HelixMemoryError,
    InvalidInputError,
    NotFoundError,
    StoreUnavailableError,
)
from helixmemory.integrations.link import check_store
from helixmemory.integrations.tools import keeping, reading, writing
from helixmemory.integrations.tools.definition import (
    Call,
    Refusal,
    Seat,
    Tool,
    Who,
    describe,
    lists_of,
)
from helixmemory.types import checks
from helixmemory.types.inputs import UNSET, Scoped, Unset

logger = logging.getLogger(__name__)

_CALLS: tuple[type[Call], ...] = (
    *(reading.Wake, reading.Recall, reading.Search, reading.List, reading.Read),
    *(writing.Remember, writing.Update, writing.Forget, writing.Feedback),
    *(keeping.NotePerson, keeping.NoteDate, keeping.WriteLetter, keeping.StickyNote),
)
_BY_NAME = {call.tool: call for call in _CALLS}
_ADVICE = {
    NotFoundError: "Take the id from search or list",
    InvalidInputError: "Nothing was changed",
}


class Toolbox:
    """The memory tools, bound to a user, agent and project that the model cannot change.

    `names` picks some of the tools, `read_only` leaves out those that write, and `prefix` goes
    before each name. `session_id` keeps recall from repeating itself, `path` is the working
    directory, and `spaces` adds what other users have shared.
    """

    def __init__(
        self,
        memory: HelixMemory,
        *,
        user_id: str | Unset = UNSET,
        agent_id: str | Unset | None = UNSET,
        project: str | Unset | None = UNSET,
        session_id: str | None = None,
        path: str | None = None,
        spaces: Sequence[str] | None = None,
        read_only: bool = False,
        names: Sequence[str] | None = None,
        prefix: str = "",
    ) -> None:
        check_store(memory)
        who = Who(user_id=user_id, agent_id=agent_id, project=project)
        Scoped.of(**who)  # the host's mistake is raised here, and not told to the model later
        self._seat = Seat(memory, who, session_id, path, spaces or None, read_only)
        self._calls = {prefix + call.tool: call for call in _chosen(names)}

    @cached_property
    def tools(self) -> list[Tool]:
        return [describe(call, name) for name, call in self._calls.items() if self._allows(call)]

    def openai(self) -> list[dict[str, Any]]:
        """For `tools=` of a chat completion."""
        return [{"type": "function", "function": _flat(tool, "parameters")} for tool in self.tools]

    def anthropic(self) -> list[dict[str, Any]]:
        """For `tools=` of a message."""
        return [_flat(tool, "input_schema") for tool in self.tools]

    async def call(
        self, name: str, arguments: Mapping[str, Any] | str | None = None
    ) -> dict[str, Any]:
        """Takes the arguments as a mapping or as JSON. A failure is `{"error": "what to do"}`."""
        try:
            result = await _parsed(self._find(name), arguments).run(self._seat)
        except HelixMemoryError as error:
            return {"error": _explained(error)}
        return result.model_dump(mode="json", exclude_defaults=True)

    def _allows(self, call: type[Call]) -> bool:
        return call.read_only or not self._seat.read_only

    def _find(self, name: str) -> type[Call]:
        if (call := self._calls.get(name)) is None:
            offered = ", ".join(tool.name for tool in self.tools)
            raise Refusal(f"There is no such tool. The memory tools are: {offered}")
        if not self._allows(call):
            raise Refusal("This memory is read-only here, so nothing can be stored or changed")
        return call


def _chosen(names: Sequence[str] | None) -> Sequence[type[Call]]:
    if names is None:
        return _CALLS
    names = [names] if isinstance(names, str) else names
    if stranger := next((name for name in names if name not in _BY_NAME), None):
        raise InvalidInputError(checks.unknown("noun_memory_tool", stranger, _BY_NAME))
    return [_BY_NAME[name] for name in names]


def _flat(tool: Tool, schema_key: str) -> dict[str, Any]:
    return {"name": tool.name, "description": tool.description, schema_key: tool.input_schema}


def _parsed(call: type[Call], arguments: Mapping[str, Any] | str | None) -> Call:
    # Models often send null for what they mean to leave out.
    given = {name: value for name, value in _mapping(arguments).items() if value is not None}
    if strangers := sorted(map(ascii, given.keys() - call.model_fields.keys())):
        known = ", ".join(call.model_fields) or "none"
        raise Refusal(f"There is no argument {strangers[0]:.80}. The arguments are: {known}")
    given |= {name: _listed(given[name]) for name in given.keys() & lists_of(call)}
    try:
        return call.model_validate(given)
    except ValidationError as error:
        raise InvalidInputError(checks.first_problem(error)) from None


def _listed(value: object) -> object:
    """Models also send a list as JSON text, or its only member."""
    if not isinstance(value, str):
        return value
    with suppress(ValueError, RecursionError):
        if isinstance(members := json.loads(value), list):
            return members
    return [value]


def _mapping(arguments: object) -> Mapping[str, Any]:
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments.strip() or "{}", strict=False)
        except (ValueError, RecursionError) as error:
            raise Refusal(f"The arguments are not valid JSON: {error}") from None
    if arguments is not None and not isinstance(arguments, Mapping):
        raise Refusal("The arguments must be a JSON object")
    return arguments or {}


def _explained(error: HelixMemoryError) -> str:
    for kind, advice in _ADVICE.items():
        if isinstance(error, kind):
            return f"{str(error).rstrip('.')}. {advice}."
    # The cause names paths and hosts, which are not for a remote caller or a model's provider.
    logger.warning("A memory tool failed with %s", type(error).__name__)
    if isinstance(error, StoreUnavailableError):
        return "The memory's database is away. Try again shortly."
    return (
        f"The memory failed with {type(error).__name__}. Go on without it, and tell the user, "
        "who can run `helixmemory doctor`."
    )

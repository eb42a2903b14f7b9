"""Holds a call and its arguments to the caller's rights."""

from collections.abc import Collection
from typing import Any

from helixmemory.i18n import Message
from helixmemory.server.access import Caller, Refusal
from helixmemory.server.calls import Terms
from helixmemory.types.inputs import NewMemory
from helixmemory.types.memory import Source


def require(caller: Caller, terms: Terms) -> None:
    if terms.writes and not caller.may_write:
        raise Refusal(403, Message("error_token_read_only"))
    if terms.holder != "anyone" and caller.agent_id is not None:
        raise Refusal(403, Message("error_token_of_agent"))
    is_store_wide = terms.holder == "admin" or (terms.holder == "service" and not caller.is_service)
    if is_store_wide and not caller.is_admin:
        raise Refusal(403, Message("error_token_not_admin"))


def bound(caller: Caller, given: dict[str, Any], parameters: Collection[str]) -> dict[str, Any]:
    """The arguments, with what the token decides filled in."""
    arguments = given | _decided(caller, given, parameters)
    if "memories" in given:
        shared = {"user_id": arguments.pop("user_id", None)}
        arguments["memories"] = [_bound_item(caller, new, shared) for new in given["memories"]]
    return arguments


def _bound_item(caller: Caller, new: NewMemory, shared: dict[str, Any]) -> NewMemory:
    return new.model_copy(update=_decided(caller, shared | new.given(), NewMemory.model_fields))


def _decided(caller: Caller, given: dict[str, Any], parameters: Collection[str]) -> dict[str, Any]:
    caller.check_spaces([*(given.get("spaces") or ()), *(given.get("shared_with") or ())])
    decided: dict[str, Any] = {}
    is_left_to_items = "memories" in given and "user_id" not in given
    if "user_id" in parameters and not is_left_to_items:
        decided["user_id"] = caller.user(given.get("user_id"))
    if "peek" in parameters and not caller.may_write:
        decided["peek"] = True  # or it would use up the sticky note, and mark letters as read
    if caller.agent_id is not None:
        decided |= _as_agent(caller.agent_id, given, parameters)
    return decided


def _as_agent(agent: str, given: dict[str, Any], parameters: Collection[str]) -> dict[str, Any]:
    """Without an agent a call would be the owner's, and what it writes would be the user's."""
    if given.get("source") == Source.USER or given.get("agent_id", agent) != agent:
        raise Refusal(403, Message("error_token_of_agent"))
    if given.get("messages") is not None:  # the tide stores the user's turns as the user's words
        raise Refusal(403, Message("error_token_no_transcript"))
    decided = {"agent_id": agent} if "agent_id" in parameters else {}
    is_new_memory = NewMemory.model_fields.keys() <= set(parameters)  # `update` sees to its own
    return decided | ({"source": given.get("source") or Source.AGENT} if is_new_memory else {})

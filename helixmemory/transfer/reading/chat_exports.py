"""The messages of particular programs, each put as a role and a content."""

from collections.abc import Iterator
from typing import Any

from helixmemory.transfer.reading.rows import Fields

_LANGCHAIN_TURNS = ("human", "ai")
_LANGCHAIN_OTHERS = ("system", "tool", "function", "chat")
_ONLY_IN_LANGCHAIN = frozenset(("additional_kwargs", "response_metadata", "tool_call_id"))
_LANGCHAIN_MACHINERY = _ONLY_IN_LANGCHAIN | {
    *("type", "lc", "kwargs", "data", "example", "usage_metadata", "chunk_position"),
    *("tool_calls", "invalid_tool_calls", "tool_call_chunks"),
}


def with_role(message: Fields) -> Fields:
    """As it was, unless it is one of LangChain's or Telegram's."""
    return _langchain(message) or _telegram(message) or message


def _langchain(message: Fields) -> Fields | None:
    """From `messages_to_dict`, `dumpd` or `model_dump`. In a note, `type: tool` is a category."""
    inner = message.get("kwargs" if "lc" in message else "data")
    whole = message | {"id": None} | inner if isinstance(inner, dict) else message
    kind = str(whole.get("type")).lower().removesuffix("messagechunk")
    is_sure = isinstance(inner, dict) or not _ONLY_IN_LANGCHAIN.isdisjoint(whole)
    is_message = kind in _LANGCHAIN_TURNS or (is_sure and kind in _LANGCHAIN_OTHERS)
    if not is_message or "content" not in whole:
        return None
    said = {name: value for name, value in whole.items() if name not in _LANGCHAIN_MACHINERY}
    return {"role": kind} | said | {"content": whole["content"] or []}


def _telegram(message: Fields) -> Fields | None:
    """Its `date` is in the zone of whoever exported it, and its `id` counts within one chat."""
    if message.get("type") == "service" and "action" in message:
        return {"role": "system"}
    if message.get("type") != "message" or not {"from", "text"} <= message.keys():
        return None
    pieces = message["text"] if isinstance(message["text"], list) else [message["text"]]
    text = "".join(str((p.get("text") if isinstance(p, dict) else p) or "") for p in pieces)
    around = ("session_id", "user_id", "agent_id", "project", "title", "tags", "forwarded_from")
    return {name: message[name] for name in around if name in message} | {
        "speaker": message["from"] or message.get("from_id") or "?",  # none, of a deleted account
        "content": [text],
        "occurred_at": message.get("date_unixtime") or message.get("date"),
    }


def telegram_chats(account: Fields) -> list[Any] | None:
    """`None` unless it is the export of a whole account."""
    lists = [_member(account, name, "list") for name in ("chats", "left_chats")]
    found = [each for each in lists if isinstance(each, list)]
    return [chat for each in found for chat in each] if found else None


def claude(message: Any) -> Any:
    if not isinstance(message, dict):
        return message
    kept = {name: message.get(name) for name in ("sender", "text", "created_at")}
    content = message.get("content")
    return kept | {"id": message.get("uuid"), "content": content if content else []}


def chatgpt(conversation: Fields) -> Iterator[Fields]:
    """The branch that was last on the screen, without answers that were replaced."""
    nodes = {id: node for id, node in conversation["mapping"].items() if isinstance(node, dict)}
    id, branch = conversation.get("current_node"), []
    if not isinstance(id, str) or id not in nodes:
        id = next(reversed(nodes), None)
    while isinstance(id, str) and (node := nodes.pop(id, None)):
        branch.append(node.get("message"))
        id = node.get("parent")
    for message in reversed([each for each in branch if isinstance(each, dict)]):
        is_hidden = _member(message, "metadata", "is_visually_hidden_from_conversation")
        is_said = not is_hidden and message.get("recipient") in (None, "all")
        parts = _member(message, "content", "parts")
        yield {
            "id": message.get("id"),
            "role": _member(message, "author", "role"),
            "content": parts if is_said and isinstance(parts, list) else [],
            "create_time": message.get("create_time") or None,
        }


def _member(message: Fields, outer: str, inner: str) -> Any:
    return message[outer].get(inner) if isinstance(message.get(outer), dict) else None

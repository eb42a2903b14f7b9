"""Takes conversations apart into messages, each with a speaker, a text and a session."""

from typing import Any

from helixmemory.transfer.naming import wording_digest
from helixmemory.transfer.reading import chat_exports
from helixmemory.transfer.reading.rows import NAMES, Fields, completed, plain_name

_TRANSCRIPTS = (
    *("messages", "chat_messages", "conversation", "conversations"),
    *("turns", "history", "chat_history"),
)
_SPEAKERS = {"human": "user", "ai": "assistant", "gpt": "assistant", "model": "assistant"}
_MACHINERY = ("system", "developer", "tool", "function")
_ONLY_IN_CHATS = ("user", "assistant", "system", "tool", "function", "human", "ai", "gpt")
_WORDS = ("content", "text", "message", "body", "parts", "内容")
_CALLS = ("tool_calls", "function_call")
_OF_THE_WHOLE = ("user_id", "agent_id", "project", "title", "occurred_at", "tags")
OPENING = 4  # messages, which name a conversation that has no id


def is_message(value: object) -> bool:
    """Mem0's items name a role too, and in a list of people it is a job."""
    if not isinstance(value, dict):
        return False
    named = {plain_name(name): member for name, member in chat_exports.with_role(value).items()}
    if "memory" in named:
        return False
    if "speaker" in named or "sender" in named or {"from", "value"} <= named.keys():
        return True
    is_chats = str(named.get("role")).strip().lower() in _ONLY_IN_CHATS
    return is_chats or ("role" in named and not named.keys().isdisjoint(_WORDS))


def is_machinery(row: Fields) -> bool:
    """For a row among messages. Anywhere else, such a `type` may be a note's category."""
    return row.get("type") in _MACHINERY


def unwrapped(value: Any) -> Any:
    """Logs hold a message beside its time and its session."""
    if isinstance(value, dict) and is_message(inner := value.get("message", {})):
        return {name: member for name, member in value.items() if name != "message"} | inner
    return value


def without_turns(conversation: Fields) -> Fields:
    return {name: v for name, v in conversation.items() if plain_name(name) not in _TRANSCRIPTS}


def messages_of(value: Any) -> list[Any] | None:
    """`None` unless it is a conversation."""
    if isinstance(value, list):
        return _in_session(value, {}) if any(map(is_message, value)) else None
    if not isinstance(value, dict):
        return None
    whole = {plain_name(name): member for name, member in value.items()}
    if isinstance(whole.get("mapping"), dict):
        return _in_session(list(chat_exports.chatgpt(whole)), whole)
    for turns in (whole.get(name) for name in _TRANSCRIPTS):
        is_empty = turns == [] and whole.keys().isdisjoint(NAMES["content"])
        if is_empty or (isinstance(turns, list) and any(map(is_message, turns))):
            return _in_session(turns or [], whole)
    return None


def spoken(message: Fields) -> Fields | None:
    """With its text as text. `None` for instructions, tool calls and attachments."""
    message = chat_exports.with_role(message)
    fields = {name: value for name, value in message.items() if plain_name(name) not in _CALLS}
    names = {plain_name(name): name for name in message}
    if {"from", "value"} <= names.keys():
        return spoken(
            {"role": fields.pop(names["from"]), "content": fields.pop(names["value"])} | fields
        )
    role = next(names[name] for name in NAMES["speaker"] if name in names)
    if isinstance(fields[role], str):
        said = fields[role].strip().lower()
        if said in _MACHINERY:
            return None
        fields[role] = _SPEAKERS.get(said, said if said in _SPEAKERS.values() else fields[role])
    body = next((names[name] for name in ("content", "parts") if name in names), None)
    if body is not None and isinstance(fields[body], list | None):
        text = _text(fields.pop(body) or []) or fields.pop(names.get("text", ""), None)
        fields.pop(names.get("text", ""), None)
        return fields | {"content": text} if text else None
    return None if len(fields) < len(message) and not fields.get(body or "") else fields


def session_of(opening: list[Any]) -> str:
    said = [spoken(message) or {} for message in opening[:OPENING] if is_message(message)]
    texts = [
        str(v).strip() for m in said for n, v in m.items() if plain_name(n) in NAMES["content"]
    ]
    return "chat-" + wording_digest(texts)


def _text(parts: list[Any]) -> str:
    def text_of(part: Any) -> object:
        if not isinstance(part, dict):
            return part
        kind = str(part.get("type", "text"))
        return part.get("text") if kind.endswith("text") else None

    return "\n\n".join(t for t in map(text_of, parts) if isinstance(t, str) and t.strip())


def _in_session(messages: list[Any], whole: Fields) -> list[Any]:
    ids = (whole.get(name) for name in (*NAMES["session_id"], "uuid", "id"))
    shared = {"session_id": next(filter(None, ids), None) or session_of(messages)}
    if "chat_messages" in whole:
        messages = list(map(chat_exports.claude, messages))
    whole = {"title": whole.get("name")} | whole
    for field in _OF_THE_WHOLE:
        shared[field] = next(filter(None, map(whole.get, NAMES[field])), None)
    return [completed(m, shared) if isinstance(m, dict) else m for m in messages]

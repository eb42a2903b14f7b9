"""One question and its answer, in OpenAI's and in Anthropic's HTTP API.

Requests carry no temperature or token limit that some models refuse, and a schema only if asked.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from helixmemory.settings.endpoint import Endpoint

_ANTHROPIC_VERSION = "2026-10-21"
_ANTHROPIC_MOST_TOKENS = 8192  # required there, and shared with the model's thinking

Schema = dict[str, Any]


class Prompt(NamedTuple):
    system: str
    user: str
    schema: Schema | None = None  # of the reply

    def as_messages(self) -> list[dict[str, str]]:
        return [{"role": "system", "content": self.system}, {"role": "user", "content": self.user}]


class Request(NamedTuple):
    url: str
    headers: dict[str, str]
    body: dict[str, Any]


class Reply(NamedTuple):
    text: str
    input_tokens: int = 0
    output_tokens: int = 0


class Wire(NamedTuple):
    request: Callable[[Endpoint, Prompt], Request]
    reply: Callable[[Any], Reply]


def _openai_request(endpoint: Endpoint, prompt: Prompt) -> Request:
    body: dict[str, Any] = {"model": endpoint.model, "messages": prompt.as_messages()}
    if prompt.schema:
        named = {"name": "reply", "schema": prompt.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": named}
    return Request(f"{endpoint.url}/chat/completions", _bearer(endpoint), body)


def _openai_reply(body: Any) -> Reply:
    content = body["choices"][0]["message"].get("content") or ""
    text = content if isinstance(content, str) else _text_of(content)
    return Reply(text, *_counts(body, "prompt_tokens", "completion_tokens"))


def _anthropic_request(endpoint: Endpoint, prompt: Prompt) -> Request:
    headers = _bearer(endpoint) | {"anthropic-version": _ANTHROPIC_VERSION}
    body = {
        "model": endpoint.model,
        "max_tokens": _ANTHROPIC_MOST_TOKENS,
        "system": prompt.system,
        "messages": [{"role": "user", "content": prompt.user}],
    }
    return Request(f"{endpoint.url.removesuffix('/v1')}/v1/messages", headers, body)


def _anthropic_reply(body: Any) -> Reply:
    return Reply(_text_of(body["content"]), *_counts(body, "input_tokens", "output_tokens"))


def _bearer(endpoint: Endpoint) -> dict[str, str]:
    key = endpoint.key.strip() if endpoint.api_key else ""
    return {"Authorization": f"Bearer {key}"} if key else {}


def _text_of(blocks: Any) -> str:
    return "".join(block["text"] for block in blocks if block["type"] == "text")


def _counts(body: Any, *names: str) -> list[int]:
    usage = body.get("usage") or {}
    return [max(int(usage.get(name) or 0), 0) for name in names]


WIRES = {
    "openai": Wire(_openai_request, _openai_reply),
    "anthropic": Wire(_anthropic_request, _anthropic_reply),
}

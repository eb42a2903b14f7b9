"""Mem0's fact extraction, on one memory at a time.

`Memory.add(infer=True)` shows the model the user's other memories and recent messages, deleted
ones too, drops a fact that another memory already has, dates everything today, and reports a bad
reply as "no facts". This is its prompt and its reading of the reply without those.
"""

import json
from dataclasses import dataclass
from typing import Any

import anyio
import httpx

from helixmemory.backends.mem0 import library
from helixmemory.backends.mem0.rows import storable
from helixmemory.settings.endpoint import Endpoint
from helixmemory.types.memory import Memory

MAX_CHARACTERS = 16_000
MAX_FACTS = 100
_PROMPT_SIZE = "about 9,000 tokens"
_PAUSES = (0.2, 1.0)  # seconds before each retry
_TRANSIENT = {408, 429, 500, 502, 503, 504}


@dataclass(frozen=True, slots=True)
class Extraction:
    facts: list[str] | None = None  # `None` unless an extraction succeeded
    warning: str | None = None


class Extractor:
    """The constructor blocks."""

    def __init__(self, llm: Endpoint, instructions: str | None, timeout: float) -> None:
        self._prompts = library.load("mem0.configs.prompts")
        self._utilities = library.load("mem0.memory.utils")
        self._llm = llm
        self._instructions = instructions
        self._timeout = timeout
        headers = {"Authorization": f"Bearer {llm.key}"}
        self._client = httpx.AsyncClient(base_url=llm.url, headers=headers, timeout=None)

    async def extract(self, memory: Memory) -> Extraction:
        """A failure is a warning, which quotes neither the memory nor the reply."""
        try:
            with anyio.fail_after(self._timeout):
                response = await self._ask(memory)
        except TimeoutError:
            return _failed(f"the LLM did not answer in {self._timeout:g} s")
        except httpx.HTTPError as error:
            return _failed(f"the LLM cannot be reached ({type(error).__name__})")
        if response.is_client_error and b"context" in response.content.lower():
            return _failed(f"the LLM's context is too small for Mem0's prompt ({_PROMPT_SIZE})")
        if not response.is_success:
            return _failed(f"the LLM answered {response.status_code}")
        try:
            facts = self._facts_in(response.json()["choices"][0]["message"]["content"])
        except (ValueError, LookupError, TypeError, RecursionError):
            return _failed("the LLM's reply is not the JSON that Mem0 asks for")
        return Extraction(facts[:MAX_FACTS], _what_was_cut(memory, facts))

    async def aclose(self) -> None:
        await self._client.aclose()

    async def _ask(self, memory: Memory) -> httpx.Response:
        request = self._request(memory)
        for pause in _PAUSES:
            response = await self._client.post("/chat/completions", json=request)
            if response.status_code not in _TRANSIENT:
                return response
            await anyio.sleep(pause)
        return await self._client.post("/chat/completions", json=request)

    def _request(self, memory: Memory) -> dict[str, Any]:
        # Given as a list, the message is quoted as JSON and cannot add sections to the prompt.
        prompt = self._prompts.generate_additive_extraction_prompt(
            new_messages=[_message(memory)],
            timestamp=memory.moment.date().isoformat(),
            custom_instructions=self._instructions,
            use_input_language=True,
        )
        return {
            "model": self._llm.model,
            "response_format": {"type": "json_object"},
            "messages": [
                {"role": "system", "content": self._prompts.ADDITIVE_EXTRACTION_PROMPT},
                {"role": "user", "content": storable(prompt)},
            ],
        }

    def _facts_in(self, reply: object) -> list[str]:
        text = self._utilities.remove_code_blocks(reply)
        try:
            entries = json.loads(text, strict=False)["memory"]
        except json.JSONDecodeError:
            entries = json.loads(self._utilities.extract_json(text), strict=False)["memory"]
        if not isinstance(entries, list) or not all(isinstance(e["text"], str) for e in entries):
            raise TypeError
        facts = (storable(entry["text"]).strip() for entry in entries)
        return list(dict.fromkeys(filter(None, facts)))


def _message(memory: Memory) -> dict[str, str]:
    text = memory.content[:MAX_CHARACTERS]
    if memory.speaker in (None, "user", "assistant"):
        return {"role": memory.speaker or "user", "content": text}
    return {"role": "user", "content": f"{memory.speaker}: {text}"}


def _what_was_cut(memory: Memory, facts: list[str]) -> str | None:
    if len(memory.content) > MAX_CHARACTERS:
        return f"Facts were extracted from the first {MAX_CHARACTERS:,} characters only"
    if len(facts) > MAX_FACTS:
        return f"Only the first {MAX_FACTS} facts were kept"
    return None


def _failed(reason: str) -> Extraction:
    return Extraction(warning=f"Stored without facts: {reason}")

"""A long conversation, made short."""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, StrictBool

from helixmemory.types import checks
from helixmemory.types.inputs import Scoped
from helixmemory.types.memory import Frozen


class Digest(Frozen):
    """One day's rolled messages. With no chat model's entry for it, `memory_id` is `None`."""

    day: date
    text: str
    sources: list[str]  # ids
    memory_id: str | None = None


class TideView(Frozen):
    """`text` holds the digests and the voice sample, and goes into a prompt before `recent`."""

    text: str = ""
    tokens: int = 0
    recent: list[dict[str, Any]] = []
    digests: list[Digest] = []  # oldest first
    voice: list[str] = []
    rolled: int = 0
    calls: int = 0
    problems: list[str] = []


class Turn(BaseModel):
    """What is read of a message in OpenAI's or Anthropic's form. The rest is passed on."""

    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[dict[str, Any]] | None = None
    name: checks.Name | None = None
    occurred_at: checks.Time | None = None


def _as_mapping(message: object) -> object:
    """The SDKs give their replies as pydantic models."""
    return message.model_dump(exclude_none=True) if isinstance(message, BaseModel) else message


class TideRequest(Scoped):
    session_id: checks.Name


class RollRequest(TideRequest):
    messages: list[Annotated[dict[str, Any], BeforeValidator(_as_mapping)]] | None = None
    private: StrictBool = False
    timeout: checks.Seconds

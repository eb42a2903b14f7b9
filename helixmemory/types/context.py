"""What an agent is shown, and what asks for it."""

from typing import Annotated

from pydantic import Field, StrictStr

from helixmemory.types import checks
from helixmemory.types.inputs import Scoped
from helixmemory.types.memory import Frozen
from helixmemory.types.results import Hit

Budget = Annotated[int, Field(strict=True, ge=0, le=1_000_000)]


class Context(Frozen):
    """`text` is ready for a prompt, and empty if there is nothing to say."""

    text: str = ""
    hits: list[Hit] = []
    tokens: int = 0
    degraded: bool = False


class Answer(Frozen):
    """`text` is for a person: the words of a memory with their source and date, or "I don't know".

    `quote` is those words alone, and `hits` has the memory that holds them first.
    """

    text: str
    known: bool = False
    quote: str | None = None
    hits: list[Hit] = []
    degraded: bool = False


class WakeRequest(Scoped):
    peek: bool = False
    session_id: checks.Name | None = None
    budget: Budget


class RecallRequest(WakeRequest):
    message: StrictStr
    path: checks.PathText | None = None
    spaces: Annotated[checks.Names, Field(max_length=checks.MAX_SPACES)] | None = None
    timeout: checks.Seconds | None = None


class AskRequest(Scoped):
    question: checks.QueryText
    spaces: Annotated[checks.Names, Field(max_length=checks.MAX_SPACES)] | None = None
    timeout: checks.Seconds | None = None


class ResetRequest(Scoped):
    session_id: checks.Name

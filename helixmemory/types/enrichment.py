"""Chat models, and what they add in a consolidation."""

from collections.abc import Awaitable, Callable

from helixmemory.types import checks
from helixmemory.types.inputs import Scoped
from helixmemory.types.memory import Frozen, Memory

#: Takes a system message and a user message, each `{"role", "content"}`, and gives the reply.
ChatFunction = Callable[[list[dict[str, str]]], Awaitable[str]]


class EnrichmentReport(Frozen):
    """The lists of ids say what changed. A task is one question to the models."""

    calls: int = 0
    facts: list[str] = []
    demoted: list[str] = []
    pages: list[str] = []
    due: int = 0  # in a dry run, the tasks that are ready
    given_up: int = 0  # tasks that wait for other models, or for their sources to change
    pending: bool = False  # work is left for a later run
    problems: list[str] = []


class Sentence(Frozen):
    text: str
    sources: list[str]  # ids


class WikiPage(Frozen):
    topic: str
    sentences: list[Sentence]
    sources: list[Memory]
    memory: Memory  # the page itself, which is what `search` finds and `delete` takes


class WikiRequest(Scoped):
    topic: checks.Name | None = None

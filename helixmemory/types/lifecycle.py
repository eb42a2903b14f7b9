"""How memories stand, and what has happened to them."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, StrictBool

from helixmemory.types import checks
from helixmemory.types.enrichment import EnrichmentReport
from helixmemory.types.inputs import Reference, Scoped, Selection
from helixmemory.types.memory import Frozen, Memory, Source
from helixmemory.types.reports import EngineStep

State = Literal["strong", "fading", "faded"]
Order = Literal["date", "importance", "last_used", "strength"]
Action = Literal["restated", "merged", "superseded", "invalidated", "outranked", "revived"]


class Standing(Frozen):
    """Strength falls by the factor `exp(-decay)` on each day on which the user is active."""

    memory: Memory
    strength: float
    state: State
    decay: float
    idle_days: int  # active days since it was written or last reinforced
    reinforcements: int
    credibility: float
    helpful: int
    unhelpful: int
    last_used_at: datetime | None


class Overview(Frozen):
    """A page of current memories. The counts cover all that match, whatever their state."""

    items: list[Standing]
    total: int
    counts: dict[State, int]
    credibility: dict[Source, float]


class Event(Frozen):
    """Something that demoted or changed a memory, which `undo` takes back."""

    number: int | None  # None in a dry run
    memory_id: str
    action: Action
    reason: str  # restatement, key, link, slot, unclear, llm, an engine, or what the caller gave
    other_id: str | None = None  # the memory that took its place
    at: datetime
    undone_at: datetime | None = None
    explanation: str = ""  # the reason as a sentence, which quotes the other memory


class PruneReport(Frozen):
    dry_run: bool
    memories: list[Memory]


class ConsolidationReport(Frozen):
    """`interrupted`: it gave way to other work, or ran out of time, and goes on next time."""

    status: Literal["ok", "interrupted", "held_elsewhere"] = "ok"
    dry_run: bool = False
    examined: int = 0
    events: list[Event] = []
    faded: int = 0  # since the last consolidation
    links: int = 0
    episodes_removed: int = 0
    versions_removed: int = 0
    engines: dict[str, EngineStep] = {}
    enrichment: EnrichmentReport | None = None


class FeedbackRequest(Reference):
    helpful: StrictBool


class InvalidateRequest(Reference):
    at: checks.Time | None = None
    reason: checks.Name | None = None


class SupersedeRequest(Reference):
    by: checks.Name
    reason: checks.Name | None = None


class TimelineRequest(Scoped):
    entity: checks.Name
    limit: checks.Limit


class RelatedRequest(Reference):
    limit: checks.Limit


class UndoRequest(Scoped):
    number: Annotated[int, Field(strict=True, ge=1, lt=2**63)]


class EventsRequest(Scoped):
    id: checks.Name | None = None
    limit: checks.Limit


class OverviewRequest(Selection):
    state: State | None = None
    pinned: bool | None = None
    resolved: bool | None = None
    order: Order
    descending: bool
    offset: Annotated[int, Field(strict=True, ge=0, lt=2**31)]


class ConsolidateRequest(Scoped):
    dry_run: StrictBool
    timeout: Annotated[float, Field(ge=0)] | None = None


class PruneRequest(Scoped):
    below: checks.Importance
    dry_run: StrictBool

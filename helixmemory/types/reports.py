"""What the store says of itself and of its engines."""

from collections.abc import Callable
from typing import Literal

from pydantic import computed_field

from helixmemory.types.memory import Frozen
from helixmemory.types.results import BackendStatus, Evidence

BreakerState = Literal["closed", "half-open", "open"]

#: Called on the caller's event loop with the number done and, where it is known, the total.
Progress = Callable[[int, int | None], object]


class Backlog(Frozen):
    pending: int = 0
    parked: int = 0
    warnings: int = 0  # delivered, but say the extraction of facts failed
    oldest_seconds: float = 0.0


class BackendHealth(Frozen):
    status: BackendStatus | Literal["not_loaded"]
    detail: str | None = None
    read_breaker: BreakerState = "closed"
    write_breaker: BreakerState = "closed"
    backlog: Backlog = Backlog()

    @property
    def ok(self) -> bool:
        return self.status in ("ok", "held_elsewhere", "not_loaded") and not self.backlog.parked


class JudgeHealth(Frozen):
    """While it is `unavailable`, writes succeed and are judged later."""

    status: Literal["ok", "off", "unavailable"] = "ok"
    detail: str | None = None
    pending: int = 0  # statements


class Health(Frozen):
    home: str
    model: str | None
    memories: int
    backends: dict[str, BackendHealth]
    routes: dict[str, list[str]]
    advice: list[str] = []
    judge: JudgeHealth = JudgeHealth()

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ok(self) -> bool:
        can_judge = self.judge.status != "unavailable"
        return can_judge and all(backend.ok for backend in self.backends.values())


class Delivery(Frozen):
    """Where one memory stands with one engine."""

    backend: str
    user_id: str
    memory_id: str
    status: Literal["pending", "parked", "done"]
    attempts: int = 0
    detail: str | None = None  # why it is parked, or the engine's warning


class Findings(Frozen):
    """What the engines made of one memory."""

    deliveries: list[Delivery]
    facts: list[Evidence]
    contradicts: list[str]


class ErasureReport(Frozen):
    """`unverified`: the engine confirmed, but has no way to list what it holds."""

    status: Literal["verified", "unverified", "pending", "remains"]
    detail: str | None = None


class SyncReport(Frozen):
    """Unless `status` is `ok`, the engine was passed over, and `detail` says why."""

    status: Literal["ok", "held_elsewhere", "error"] = "ok"
    detail: str | None = None
    checked: int = 0
    restored: int = 0
    removed: int = 0
    parked: int = 0


class AdoptionReport(Frozen):
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    deleted: int = 0  # adopted once and deleted since, so left out
    refused: dict[str, str] = {}  # the engine's id, and why


class MigrationReport(Frozen):
    memories: int
    rows_verified: int
    rows_written: int


class EngineStep(Frozen):
    """What an engine's own consolidation did."""

    status: Literal["ok", "nothing_to_do", "held_elsewhere", "error"]
    edited: list[str] = []
    detail: str | None = None

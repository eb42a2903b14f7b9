"""Erasing a user everywhere, and saying how far that has come."""

import time
from typing import TYPE_CHECKING

import anyio

from helixmemory.admin.moving import backups
from helixmemory.concurrency import in_thread
from helixmemory.i18n import Message
from helixmemory.transfer.naming import adopted_prefix
from helixmemory.types.reports import ErasureReport
from helixmemory.types.results import LOCAL

if TYPE_CHECKING:
    from helixmemory.runtime.runtime import Runtime

_POLL = 0.02
_READER_PATIENCE = 2.0
_LARGEST_COMPACTED_BYTES = 1_000_000_000  # beyond it, other writers could time out


async def erase(runtime: "Runtime", user_id: str, timeout: float) -> dict[str, ErasureReport]:
    """Waits for each engine that is up. One that is not stays pending, and is erased later."""
    workspace = await in_thread(_erase_workspace, runtime, user_id)
    adopted = await in_thread(_erase_in_ledger, runtime, user_id)
    deadline = time.monotonic() + timeout
    while True:
        runtime.fleet.hurry()
        answers = await in_thread(runtime.ledger.outbox.erasures, user_id)
        awaited = [name for name, answer in answers.items() if _is_awaited(runtime, name, *answer)]
        if not awaited or time.monotonic() > deadline:
            break
        await anyio.sleep(_POLL)
    reports = {
        name: _explained(runtime, name, erasure, adopted.get(name, 0))
        for name, (erasure, _) in answers.items()
    }
    local = await in_thread(_verify_locally, runtime, user_id)
    files = {"workspace": workspace, "backups": await in_thread(_look_in_backups, runtime, user_id)}
    return {LOCAL: local, **reports, **{name: found for name, found in files.items() if found}}


def _erase_workspace(runtime: "Runtime", user_id: str) -> ErasureReport | None:
    from helixmemory.transfer import workspace_files

    return workspace_files.erase(runtime.ledger, user_id, runtime.translator)


def _look_in_backups(runtime: "Runtime", user_id: str) -> ErasureReport | None:
    """They hold other users too, so whole ones are named and left alone."""
    unfinished = backups(runtime).discard_unfinished()
    holding, unreadable = backups(runtime).copies_of(user_id)
    listed = {"detail_in_backups": holding, "detail_backups_unread": unreadable + unfinished}
    notes = [runtime.translator(key, paths=", ".join(some)) for key, some in listed.items() if some]
    if not notes:
        return None
    return ErasureReport(status="remains" if holding else "unverified", detail="; ".join(notes))


def _erase_in_ledger(runtime: "Runtime", user_id: str) -> dict[str, int]:
    """Gives the number of memories that were adopted from each engine."""
    count = runtime.ledger.queries.count
    adopted = {name: count(user_id, adopted_prefix(name)) for name in runtime.fleet.attached()}
    runtime.ledger.writes.erase(user_id)
    runtime.local.forget(user_id)
    runtime.janitor.scrub()
    return adopted


def _is_awaited(runtime: "Runtime", name: str, erasure: ErasureReport, failures: int) -> bool:
    engine = runtime.fleet.engines.get(name)
    is_up = engine is not None and not failures and engine.writes.state != "open"
    return erasure.status == "pending" and is_up and name not in runtime.fleet.host_files.stranded


def _explained(
    runtime: "Runtime", name: str, erasure: ErasureReport, adopted: int
) -> ErasureReport:
    notes: list[Message | str | None] = [erasure.detail]
    status = erasure.status
    if status == "pending":
        notes = [runtime.fleet.trouble(name)]
    if adopted:
        notes.append(Message("detail_originals_remain", count=adopted))
        status = "pending" if status == "pending" else "remains"
    detail = "; ".join(runtime.translator.render(note) for note in notes if note)
    return ErasureReport(status=status, detail=detail or None)


def _verify_locally(runtime: "Runtime", user_id: str) -> ErasureReport:
    is_compacted = runtime.ledger.database.compact(_LARGEST_COMPACTED_BYTES)
    if not runtime.janitor.scrub(_READER_PATIENCE):
        return ErasureReport(status="pending", detail=runtime.translator("detail_log_in_use"))
    if left := runtime.ledger.queries.count(user_id):
        return ErasureReport(
            status="remains", detail=runtime.translator("detail_still_held", count=left)
        )
    if not is_compacted:
        return ErasureReport(status="remains", detail=runtime.translator("detail_not_compacted"))
    traces = runtime.ledger.database.keeps_traces
    return ErasureReport(status="verified", detail=traces and runtime.translator.render(traces))

"""Stage one of fusion: ask every engine at once, and resolve what they nominate."""

import asyncio
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeVar

import anyio

from helixmemory.backends.base import Backend, Candidate, Query
from helixmemory.backends.breaker import Attempt
from helixmemory.backends.engine import Engine, describe, result_of
from helixmemory.concurrency import finished, gather, in_thread
from helixmemory.i18n import Message
from helixmemory.index import Known, Survey
from helixmemory.types.checks import MAX_LIMIT
from helixmemory.types.results import BackendStatus

T = TypeVar("T")

_HEAD_START = 0.004  # seconds in which the engines need the GIL, to send their requests


@dataclass(frozen=True, slots=True)
class Answer:
    backend: str
    status: BackendStatus
    candidates: Sequence[object] = ()  # whatever the backend sent
    seconds: float = 0.0
    detail: Message | str | None = None
    is_built_in: bool = False


class Nomination(NamedTuple):
    known: Known
    backend: str
    rank: int
    fact: str | None = None
    is_echo: bool = False  # rests on nothing that the scorer does not see for itself


async def ask_all(engines: Sequence[Engine], query: Query, patience: float | None) -> list[Answer]:
    """Never raises for an engine. `patience` is the caller's own timeout, if it gave one."""
    return await gather(partial(_timed, engine, query, patience) for engine in engines)


async def ask_during(
    work: Callable[[], T], engines: Sequence[Engine], query: Query, patience: float | None
) -> tuple[list[Answer], T]:
    """`work` runs on a worker thread while the engines answer. If it raises, they are let go."""
    answers: list[Answer] = []
    answered = anyio.Event()

    async def ask() -> None:
        answers.extend(await ask_all(engines, query, patience))
        answered.set()

    async with anyio.create_task_group() as group:
        group.start_soon(ask)
        with anyio.move_on_after(_HEAD_START):
            await answered.wait()
        try:
            return answers, await in_thread(work)
        except Exception as error:  # raised from here, it would be wrapped in a group
            failure = error
            group.cancel_scope.cancel()
    raise failure


def resolve(answers: Iterable[Answer], survey: Survey) -> list[Nomination]:
    """Keeps the candidates that name the current version of a memory that the reader may see."""
    nominations = []
    for answer in answers:
        resolved = filter(None, (_resolved(candidate, survey) for candidate in answer.candidates))
        nominations += [
            Nomination(known, answer.backend, rank, fact, is_echo=answer.is_built_in and not fact)
            for rank, (known, fact) in enumerate(resolved)
        ]
    return nominations


def _resolved(candidate: object, survey: Survey) -> tuple[Known, str | None] | None:
    if not isinstance(candidate, Candidate) or not isinstance(candidate.memory_id, str):
        return None
    known = survey.resolve(candidate.memory_id)
    if known is None or candidate.version not in (None, known.version):
        return None
    # With no version given, a fact is surely current only if there has been no other version.
    is_current = candidate.version is not None or known.version == 1
    if is_current and isinstance(candidate.text, str) and candidate.text:
        return known, candidate.text.encode(errors="replace").decode()
    return known, None


async def _timed(engine: Engine, query: Query, patience: float | None) -> Answer:
    started = time.perf_counter()
    answer = await _ask(engine, query, patience)
    is_built_in = type(engine.backend).__module__.startswith("helixmemory.backends.")
    return replace(answer, seconds=time.perf_counter() - started, is_built_in=is_built_in)


async def _ask(engine: Engine, query: Query, patience: float | None) -> Answer:
    if not await engine.is_ours():
        return Answer(engine.name, "held_elsewhere", detail=Message("detail_held_elsewhere"))
    if patience is None:
        await engine.started()
    if (attempt := engine.reads.admit()) is None:
        return Answer(engine.name, "breaker_open", detail=Message("detail_breaker_open"))
    try:
        return Answer(engine.name, "ok", await _wait(engine, attempt, query, patience))
    except TimeoutError:
        status, detail = engine.lateness()
        return Answer(engine.name, status, detail=detail)
    except Exception as error:
        return Answer(engine.name, "error", detail=describe(error))


async def _wait(
    engine: Engine, attempt: Attempt, query: Query, patience: float | None
) -> list[object]:
    """A caller that gives up early leaves the call running: it is judged by its own timeout."""
    allowed = max(engine.settings.timeout, patience or 0)
    future = engine.thread.submit(_search(engine, attempt, query, allowed))
    try:
        is_in_time = await finished(future, patience or allowed)
    except BaseException:
        engine.reads.abandon(attempt)
        future.cancel()
        raise
    if is_in_time:
        return result_of(future)
    if patience in (None, allowed):
        _timed_out(engine, attempt)  # from here too, since a backend can block its own loop
        future.cancel()
    raise TimeoutError


async def _search(engine: Engine, attempt: Attempt, query: Query, allowed: float) -> list[object]:
    async def search(backend: Backend) -> list[object]:
        return list(islice(await backend.search(query), MAX_LIMIT))

    try:
        async with asyncio.timeout(allowed):
            candidates = await engine.run(search)
    except TimeoutError:
        _timed_out(engine, attempt)
        raise
    except Exception:
        engine.reads.failed(attempt, "error")
        raise
    engine.reads.succeeded(attempt)
    return candidates


def _timed_out(engine: Engine, attempt: Attempt) -> None:
    if engine.is_starting:
        engine.reads.abandon(attempt)
    else:
        engine.reads.failed(attempt, "timeout")

"""The slow checks behind `helixmemory doctor`."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from helixmemory.errors import ModelUnavailableError
from helixmemory.i18n import Message

if TYPE_CHECKING:
    from helixmemory.runtime.runtime import Runtime

_SAMPLE = 100
_WORTH_A_SWITCH = 0.1  # of the memories


def advise(runtime: "Runtime") -> list[Message]:
    """Reads the whole ledger, so raises `StoreDamagedError` for damage anywhere."""
    runtime.ledger.database.check()
    topics = (_on_privacy, _on_the_servers, _on_the_model, _on_the_engines)
    return [advice for topic in topics for advice in topic(runtime)]


def _on_privacy(runtime: "Runtime") -> Iterator[Message]:
    folder = runtime.fleet.host_files.root
    if os.name == "posix" and folder.exists() and folder.stat().st_mode & 0o077:
        yield Message("advice_folder", path=folder)


def _on_the_servers(runtime: "Runtime") -> Iterator[Message]:
    if runtime.ledger.is_on_a_server and runtime.ledger.overflow is None:
        yield Message("advice_pgvector")
    if runtime.fleet.board and not runtime.fleet.board.is_reachable():
        yield Message("advice_redis")


def _on_the_model(runtime: "Runtime") -> Iterator[Message]:
    if runtime.embedder is None:
        return
    texts = runtime.ledger.queries.sample(_SAMPLE) or ["ready"]
    with suppress(ModelUnavailableError):  # the local backend's status says so
        unread = sum(not e.is_readable for e in runtime.embedder.embed(texts)) / len(texts)
        if unread >= _WORTH_A_SWITCH:
            yield Message("advice_multilingual", share=unread)


def _on_the_engines(runtime: "Runtime") -> Iterator[Message]:
    for name, backlog in runtime.fleet.backlogs(with_warnings=True).items():
        if backlog.parked or backlog.warnings:
            yield Message("advice_retry", name=name, count=backlog.parked + backlog.warnings)
        if backlog.pending and name not in runtime.fleet.engines:
            yield Message("advice_not_loaded", name=name, count=backlog.pending)

"""The engines that this process runs, and the store's record of all that it has."""

import time
from collections.abc import Collection, Sequence
from concurrent.futures import wait
from contextlib import suppress
from typing import TYPE_CHECKING

from helixmemory.backends.base import Backend
from helixmemory.backends.context import BackendContext
from helixmemory.backends.engine import Engine
from helixmemory.backends.lending import LedgerAccess, LedgerState, SharedEmbeddings
from helixmemory.backends.loading import installed
from helixmemory.errors import InvalidInputError, SettingsError, StoreError
from helixmemory.i18n import Message
from helixmemory.inference.embedder import Embedder
from helixmemory.ledger.catalog import Routing
from helixmemory.ledger.ledger import Ledger
from helixmemory.metrics import Metrics
from helixmemory.runtime.host_files import HostFiles
from helixmemory.settings.model import Settings
from helixmemory.types.checks import unknown
from helixmemory.types.reports import Backlog
from helixmemory.types.results import LOCAL
from helixmemory.writing.courier import Courier
from helixmemory.writing.routing import plan

if TYPE_CHECKING:
    from helixmemory.runtime.shared_breakers import BreakerBoard

_DELIVERY_GRACE = 1.5
_CLOSING_SECONDS = 5.0


class Fleet:
    """Every method blocks, except `nudge` and `hurry`."""

    def __init__(
        self, ledger: Ledger, settings: Settings, embedder: Embedder, metrics: Metrics
    ) -> None:
        self.engines: dict[str, Engine] = {}
        self.couriers: dict[str, Courier] = {}
        self.newcomers: set[str] = set()  # those that the store did not have before
        self.host_files = HostFiles(ledger, settings)
        self.embeddings = SharedEmbeddings(ledger, embedder, settings, self.host_files.root)
        self.board: BreakerBoard | None = None
        self._ledger = ledger
        self._settings = settings
        self._embedder = embedder
        self._metrics = metrics

    def start(self, backends: Sequence[Backend]) -> None:
        self._record({backend.name for backend in backends})
        for backend in backends:
            context = self._context(backend.name)
            ownership = self.host_files.ownership_of(backend.name) if backend.exclusive else None
            engine = Engine(backend, context, self._settings, self._metrics, ownership)
            self.engines[engine.name] = engine
            if self._settings.deliver:
                self.couriers[engine.name] = Courier(engine, self._ledger.leases)
        self.host_files.keep_in_touch()
        if self._settings.redis_url:
            self._share_breakers(self._settings.redis_url.get_secret_value())

    def nudge(self) -> None:
        for courier in tuple(self.couriers.values()):
            courier.nudge()

    def hurry(self) -> None:
        for courier in tuple(self.couriers.values()):
            courier.hurry()

    def attached(self) -> list[str]:
        return self._ledger.catalog.routing()["engines"]

    def loaded(self, name: str) -> Engine:
        if name in self.engines:
            return self.engines[name]
        raise InvalidInputError(Message("error_not_loaded", name=name))

    def trouble(self, name: str) -> Message | str | None:
        """Why deliveries to an engine are held up, as far as this process knows."""
        if name not in self.engines:
            return Message("detail_not_loaded")
        if name in self.host_files.stranded:
            return Message("detail_stranded", name=name)
        courier = self.couriers.get(name)
        return courier.deliverer.outage if courier else None

    def backlogs(self, *, with_warnings: bool = False) -> dict[str, Backlog]:
        backlogs = {
            name: self._ledger.outbox.backlog(name, with_warnings=with_warnings)
            for name in self.attached()
        }
        for name, backlog in backlogs.items():
            self._metrics.backlog(name, backlog)
        return backlogs

    def retry(self, name: str | None) -> int:
        count = self._ledger.outbox.retry([self._known(name)] if name else self.attached())
        self.hurry()
        return count

    def detach(self, name: str) -> None:
        self._known(name)
        self._stop([name], grace=0)
        with self.host_files.vacating(name):
            self._ledger.outbox.detach(
                name, lambda old: plan({*old["engines"]} - {name}, old["routes"])
            )
        self._metrics.backlog(name, Backlog())

    def close(self) -> None:
        self._stop(list(self.engines), _DELIVERY_GRACE)
        self.embeddings.close()
        if self.board:
            self.board.stop()

    def _known(self, name: str) -> str:
        if name not in (attached := self.attached()):
            raise InvalidInputError(unknown("noun_backend", str(name), attached))
        return name

    def _record(self, names: set[str]) -> None:
        known = set(self.attached())
        self.newcomers = names - known
        routes = self._settings.routes
        for name in {name for route in (routes or {}).values() for name in route}:
            if name not in (choices := {LOCAL, *known, *names, *installed()}):
                raise SettingsError(unknown("noun_backend", name, choices))

        def extended(old: Routing | None) -> Routing:
            old = old or plan([], {})
            chosen = old["routes"] if routes is None else {str(k): v for k, v in routes.items()}
            return plan(names.union(old["engines"]), chosen)

        if names or routes is not None:
            self._ledger.catalog.change("routing", extended)

    def _share_breakers(self, url: str) -> None:
        from helixmemory.runtime.shared_breakers import BreakerBoard

        store = f"helixmemory:{self._ledger.catalog.get('id')}"
        self.board = BreakerBoard(url, self._settings.breaker_cooldown)
        self.board.start(
            {
                f"{store}:{name}:{operation}": breaker
                for name, engine in self.engines.items()
                for operation, breaker in (("read", engine.reads), ("write", engine.writes))
            }
        )

    def _context(self, name: str) -> BackendContext:
        return BackendContext(
            folder=self.host_files.folder_of(name),
            embedder=self._embedder,
            llm=self._settings.llm_for_engines,
            state=LedgerState(self._ledger, name),
            store=LedgerAccess(self._ledger, name, self.embeddings),
        )

    def _stop(self, names: Collection[str], grace: float) -> None:
        """Takes a bounded time, whatever the engines do."""
        leaving = [
            (self.engines.pop(n), self.couriers.pop(n, None)) for n in names if n in self.engines
        ]
        deadline = time.monotonic() + _CLOSING_SECONDS
        closing = [e.thread.submit(_wind_down(e, courier, grace)) for e, courier in leaving]
        wait([future for future in closing if not future.cancelled()], _CLOSING_SECONDS)
        for engine, courier in leaving:
            engine.stop(max(0.0, min(1.0, deadline - time.monotonic())))
            if courier:
                with suppress(StoreError):
                    courier.deliverer.release()


async def _wind_down(engine: Engine, courier: Courier | None, grace: float) -> None:
    if courier:
        await courier.finish(grace)
    await engine.aclose()

"""Shares open breakers through Redis, so that one process's discovery spares the rest.

A thread of its own does all the talking. Breakers never wait for it, and work alone without it.
"""

import logging
import threading
import uuid
from collections.abc import Mapping
from dataclasses import dataclass

from helixmemory.backends.breaker import Breaker
from helixmemory.errors import MissingExtraError, SettingsError
from helixmemory.i18n import Message

try:
    import redis
    from redis.backoff import NoBackoff
    from redis.retry import Retry
except ImportError as missing:
    raise MissingExtraError.of("redis") from missing

logger = logging.getLogger(__name__)

_POLL = 0.1
_PATIENCE = 1.0


@dataclass
class _Posted:
    breaker: Breaker
    trips: int = 0  # of its own, that have been posted
    notice: bytes | None = None  # the last one that was posted or obeyed


class BreakerBoard:
    """A trip is a key that expires with the cooldown."""

    def __init__(self, url: str, cooldown: float) -> None:
        self._is_sharing = True
        self._cooldown = cooldown
        self._posted: dict[str, _Posted] = {}
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="helixmemory-redis", daemon=True)
        try:
            self._redis = redis.Redis.from_url(
                url,
                socket_timeout=_PATIENCE,
                socket_connect_timeout=_PATIENCE,
                retry=Retry(NoBackoff(), 0),
            )
            self._redis.connection_pool.make_connection()  # checks the options; does not connect
        except (TypeError, ValueError):
            raise SettingsError(Message("error_redis_url")) from None

    def start(self, breakers: Mapping[str, Breaker]) -> None:
        self._posted = {key: _Posted(breaker) for key, breaker in breakers.items()}
        self._thread.start()

    def is_reachable(self) -> bool:
        try:
            return bool(self._redis.ping())
        except (redis.RedisError, OSError):
            return False

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join(_PATIENCE)

    def _run(self) -> None:
        with self._redis:
            while not self._stopping.wait(_POLL if self._is_sharing else _PATIENCE):
                try:
                    self._exchange()
                    self._is_sharing = True
                except (redis.RedisError, OSError) as error:
                    if self._is_sharing:
                        logger.warning("Breakers are not shared for now: %s", type(error).__name__)
                    self._is_sharing = False

    def _exchange(self) -> None:
        pipeline = self._redis.pipeline()
        pipeline.ping()
        for key, posted in self._posted.items():
            trips, posted.trips = posted.trips, posted.breaker.trips
            if posted.trips > trips and posted.breaker.state == "open":
                posted.notice = uuid.uuid4().bytes
                self._redis.set(key, posted.notice, px=max(1, int(self._cooldown * 1000)))
            pipeline.get(key)
            pipeline.pttl(key)
        _, *replies = pipeline.execute()
        notices = zip(self._posted.values(), replies[::2], replies[1::2], strict=True)
        for posted, notice, milliseconds in notices:
            if notice not in (None, posted.notice) and milliseconds > 0:
                posted.notice = notice
                posted.breaker.hold_open(milliseconds / 1000)

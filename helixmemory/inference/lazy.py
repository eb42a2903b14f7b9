"""A model that is loaded on first use, and not asked again for a while after it has failed."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Generic, TypeVar

from helixmemory.errors import ModelUnavailableError
from helixmemory.i18n import Message
from helixmemory.inference.embedder import Embedder, Embedding, Role

logger = logging.getLogger(__name__)

Model = TypeVar("Model")
T = TypeVar("T")

FIRST_PAUSE = 2.0
_LONGEST_PAUSE = 120.0


class LazyModel(Generic[Model]):
    def __init__(self, load: Callable[[], Model]) -> None:
        self.problem: Message | str | None = None
        self._load = load
        self._model: Model | None = None
        self._pause = 0.0
        self._paused_until = 0.0

    @property
    def is_resting(self) -> bool:
        return self.problem is not None and time.monotonic() < self._paused_until

    @property
    def is_loaded(self) -> bool:
        return self._model is not None

    def preload(self) -> None:
        """A failure is kept for the first use to raise."""
        with suppress(ModelUnavailableError):
            self.use(lambda model: None)

    def use(self, call: Callable[[Model], T]) -> T:
        if self.problem is not None and self.is_resting:
            raise ModelUnavailableError(self.problem)
        try:
            if self._model is None:
                self._model = self._load()
            result = call(self._model)
        except ModelUnavailableError as error:
            self._rest(error)
            raise
        self.problem, self._pause = None, 0.0
        return result

    def _rest(self, error: ModelUnavailableError) -> None:
        if self.problem is None:
            logger.warning("Going on without a model for now: %s", error)
        self._pause = min(max(FIRST_PAUSE, 2 * self._pause), _LONGEST_PAUSE)
        self._paused_until = time.monotonic() + self._pause
        self.problem = error.message


class LazyEmbedder(LazyModel[Embedder]):
    """`on_first_use` is called once the model has proved that it works."""

    def __init__(
        self,
        name: str,
        load: Callable[[], Embedder],
        on_first_use: Callable[[], None] | None = None,
    ) -> None:
        super().__init__(load)
        self.name = name
        self._on_first_use = on_first_use
        self._replacement: Message | None = None

    @property
    def is_untried(self) -> bool:
        return self._on_first_use is not None

    def follow(self, recorded: str) -> None:
        """Once another process has moved the store to another model, this one is of no use."""
        if recorded != self.name:
            self.problem = self._replacement = Message("error_model_replaced", name=recorded)
        elif self._replacement:
            self.problem = self._replacement = None

    def embed(self, texts: Sequence[str], role: Role = "document") -> list[Embedding]:
        if replacement := self._replacement:
            self.problem = replacement  # a call that was already under way may have cleared it
            raise ModelUnavailableError(replacement)
        embeddings = self.use(lambda model: self._embed(model, texts, role))
        if announce := self._on_first_use:
            announce()
            self._on_first_use = None
        return embeddings

    def _embed(self, model: Embedder, texts: Sequence[str], role: Role) -> list[Embedding]:
        try:
            return model.embed(texts, role)
        except ModelUnavailableError:
            raise
        except Exception as error:  # a caller's own embedder may raise anything
            cause = type(error).__name__
            raise ModelUnavailableError(
                Message("error_model_failed", name=self.name, cause=cause)
            ) from error

"""Everything that a store is opened with."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from helixmemory.errors import SettingsError
from helixmemory.i18n import Message
from helixmemory.settings.endpoint import Endpoint
from helixmemory.settings.model import Settings
from helixmemory.settings.sources import load_settings
from helixmemory.types.enrichment import ChatFunction
from helixmemory.types.inputs import Scoped

if TYPE_CHECKING:
    from prometheus_client import CollectorRegistry

    from helixmemory.backends.base import Backend
    from helixmemory.inference.embedder import Embedder


@dataclass(frozen=True)
class Options:
    """The settings, and the objects that only arguments can give."""

    settings: Settings
    backends: "Sequence[str | Backend]"
    embedder: "Embedder | None"
    classifier: Callable[[str], str | None] | None
    registry: "CollectorRegistry | None"
    chat_models: Sequence[Endpoint | ChatFunction] = ()

    @classmethod
    def of(
        cls,
        home: str | os.PathLike[str] | None,
        backends: "Sequence[str | Backend] | None",
        embedder: "str | os.PathLike[str] | Endpoint | Embedder | None",
        classifier: Callable[[str], str | None] | None,
        registry: "CollectorRegistry | None",
        arguments: Mapping[str, Any],
    ) -> Self:
        """From the arguments of `HelixMemory`."""
        if "user_id" in arguments:
            Scoped(user_id=arguments["user_id"])  # an explicit None is an error here too
        if classifier is not None and not callable(classifier):
            raise SettingsError(Message("error_not_callable", name="classifier"))
        named = dict(arguments)
        if home is not None:
            named["home"] = home
        if isinstance(embedder, os.PathLike):
            embedder = os.fspath(embedder)
        if isinstance(embedder, str | Endpoint | Mapping):
            named["embedder"], embedder = embedder, None
        llm = named.get("llm")
        models = list(llm) if isinstance(llm, list | tuple) else [llm]
        functions = {place: model for place, model in enumerate(models) if callable(model)}
        if functions:
            named["llm"] = [model for model in models if not callable(model)]
        settings = load_settings(named)
        chat_models: list[Endpoint | ChatFunction] = [*settings.llms]
        for place, function in functions.items():
            chat_models.insert(place, function)
        if backends is None:
            backends = settings.backends
        elif isinstance(backends, str) or not isinstance(backends, Iterable):
            backends = [backends]
        return cls(settings, tuple(backends), embedder, classifier, registry, chat_models)

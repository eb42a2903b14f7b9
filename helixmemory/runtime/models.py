"""Chooses the models. The embedder is the one that was asked for, else the one on record."""

from collections.abc import Callable
from functools import partial
from typing import NoReturn

from helixmemory.errors import ModelUnavailableError, SettingsError
from helixmemory.i18n import Message
from helixmemory.inference import Embedder, Reranker, embedder_name, load_embedder, load_reranker
from helixmemory.inference.chat import ChatModel, chat_model
from helixmemory.inference.judge import Judge
from helixmemory.inference.lazy import LazyEmbedder, LazyModel
from helixmemory.inference.loading import load_judge
from helixmemory.ledger.ledger import Ledger
from helixmemory.runtime.options import Options
from helixmemory.settings.model import NO_EMBEDDER


def choose_embedder(options: Options, ledger: Ledger) -> LazyEmbedder | None:
    spec, recorded = options.settings.embedder, ledger.catalog.get("model")
    if (own := options.embedder) is not None:
        if not isinstance(own, Embedder):
            raise SettingsError(Message("error_not_an_embedder", what=type(own).__name__))
        return _chosen(ledger, own.name, lambda: own, loads_by_name=False)
    if spec == NO_EMBEDDER and not recorded:
        ledger.catalog.change("model", lambda old: old or {"name": spec, "loads_by_name": True})
    if (spec or (recorded and recorded["name"])) == NO_EMBEDDER:
        return None
    if spec is None and recorded:
        load = load_embedder if recorded["loads_by_name"] else _needs_setting
        return LazyEmbedder(recorded["name"], partial(load, recorded["name"]))
    spec = spec or "default"
    name = embedder_name(spec)
    return _chosen(ledger, name, partial(load_embedder, spec), loads_by_name=isinstance(spec, str))


def choose_reranker(options: Options) -> LazyModel[Reranker] | None:
    spec = options.settings.reranker
    return LazyModel(partial(load_reranker, spec)) if spec else None


def choose_judge(options: Options) -> LazyModel[Judge] | None:
    spec = options.settings.judge
    return None if spec == "none" else LazyModel(partial(load_judge, spec))


def choose_chat(options: Options) -> list[ChatModel]:
    """In the order in which they are tried."""
    return [chat_model(spec, place) for place, spec in enumerate(options.chat_models)]


def no_embedder() -> Embedder:
    """What engines are lent in a store that has none."""

    def refuse() -> NoReturn:
        raise ModelUnavailableError(Message("error_no_embedder"))

    return LazyEmbedder(NO_EMBEDDER, refuse)


def _chosen(
    ledger: Ledger, name: str, load: Callable[[], Embedder], *, loads_by_name: bool
) -> LazyEmbedder:
    """A model is recorded only once it has worked, so that a mistyped name changes nothing."""

    def record() -> None:
        before = ledger.catalog.get("model")
        if before and before["name"] != name:
            # Engines hold vectors of the old model too.
            ledger.outbox.resend(ledger.catalog.routing()["engines"])
        ledger.catalog.set("model", {"name": name, "loads_by_name": loads_by_name})

    recorded = ledger.catalog.get("model")
    return LazyEmbedder(name, load, None if recorded and recorded["name"] == name else record)


def _needs_setting(name: str) -> NoReturn:
    raise ModelUnavailableError(Message("error_model_needs_setting", name=name))

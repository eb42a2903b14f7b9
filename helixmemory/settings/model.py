"""Every setting, with its default."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, SecretStr, TypeAdapter

from helixmemory.errors import InvalidInputError
from helixmemory.i18n import Message
from helixmemory.settings.backup import BackupSettings
from helixmemory.settings.context import ContextSettings
from helixmemory.settings.endpoint import Endpoint
from helixmemory.settings.enrichment import EnrichmentSettings
from helixmemory.settings.proxy import ProxySettings
from helixmemory.settings.server import ServerSettings
from helixmemory.settings.tide import TideSettings
from helixmemory.types import checks
from helixmemory.types.memory import Frozen, Kind


def _comma_separated(value: object) -> object:
    if isinstance(value, str):
        return [name.strip() for name in value.split(",") if name.strip()]
    return value


def _endpoints(value: object) -> object:
    """Chooses by shape, so that an error is about the form that was meant."""
    if isinstance(value, list | tuple):
        return TypeAdapter(list[Endpoint]).validate_python(value)
    return None if value is None else Endpoint.model_validate(value)


def _can_embed(embedder: object) -> object:
    if isinstance(embedder, Endpoint) and embedder.api != "openai":
        raise InvalidInputError(Message("problem_api_cannot_embed"))
    return embedder


Embedding = Annotated[checks.PathText | Endpoint | None, AfterValidator(_can_embed)]
NameList = Annotated[list[checks.Name], BeforeValidator(_comma_separated)]
NO_EMBEDDER = "none"


class Settings(Frozen):
    home: Path | SecretStr  # a folder, or a database's URL
    folder: Path | None = None  # for this host's own files, where `home` is a URL
    user_id: checks.Name | None = None
    agent_id: checks.Name | None = None
    project: checks.Name | None = None
    require_user: bool = False
    time_zone: checks.TimeZone = "UTC"
    language: str | None = None

    backends: NameList = []
    engines: dict[str, dict[str, Any]] = Field(default={}, repr=False)  # may hold secrets
    routes: dict[Kind, NameList] | None = None  # None keeps those that the store recorded

    embedder: Embedding = None  # None keeps the store's
    embeddings_host: checks.Name = "127.0.0.1"  # where we serve the embedder to engines
    embeddings_port: Annotated[int, Field(ge=1, le=65535)] | None = None
    reranker: checks.PathText | None = None
    judge: checks.PathText = "default"  # or "none", or a folder
    llm: Annotated[Endpoint | list[Endpoint] | None, BeforeValidator(_endpoints)] = None
    index_megabytes: PositiveInt = 1024

    reinforce_on_use: bool = False
    consolidate_after: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 300  # 0 is never
    keep_episodes_days: PositiveInt | None = None
    keep_versions_days: PositiveInt | None = None

    context: ContextSettings = ContextSettings()
    enrichment: EnrichmentSettings = EnrichmentSettings()
    tide: TideSettings = TideSettings()
    backup: BackupSettings = BackupSettings()
    server: ServerSettings = ServerSettings()
    proxy: ProxySettings = ProxySettings()

    pool_size: PositiveInt = 10
    deliver: bool = True  # false leaves delivery and background jobs to other processes
    redis_url: SecretStr | None = None

    timeout: checks.Seconds = 2.0
    startup_timeout: checks.Seconds = 20.0
    write_timeout: checks.Seconds = 120.0
    breaker_failures: PositiveInt = 3
    breaker_cooldown: checks.Seconds = 5.0
    retry_delay: checks.Seconds = 0.1
    park_after: PositiveInt = 5

    @property
    def llms(self) -> list[Endpoint]:
        """In the order in which they are tried."""
        return [self.llm] if isinstance(self.llm, Endpoint) else self.llm or []

    @property
    def llm_for_engines(self) -> Endpoint | None:
        return next((each for each in self.llms if each.api == "openai"), None)

"""Every error leaves the server in one shape, and tells a caller only what is theirs to know."""

import logging
import re

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import Scope

from helixmemory import errors
from helixmemory.i18n import Message, Translator
from helixmemory.server.access import Refusal
from helixmemory.server.logs import without_text
from helixmemory.types.memory import Frozen

logger = logging.getLogger(__name__)

_STATUSES: dict[type[Exception], int] = {  # the most specific first
    errors.ConflictError: 409,
    errors.InvalidInputError: 422,
    errors.NotFoundError: 404,
    errors.FlushTimeoutError: 504,
    errors.HelixMemoryError: 503,
}
_REFUSALS = {
    401: "AccessDeniedError",
    403: "AccessDeniedError",
    404: "NotFoundError",
    421: "AccessDeniedError",
    429: "StoreUnavailableError",
}


class Cause(Frozen):
    type: str  # the name of the SDK's error
    message: str
    pending: dict[str, int] | None = None  # of a `FlushTimeoutError`


class Failure(Frozen):
    error: Cause


def failure(error: Exception, scope: Scope) -> Response:
    status, name, message = _explained(error)
    caller = scope.get("state", {}).get("caller")
    if status > 500 and not (caller and caller.is_admin):  # the cause names paths and hosts
        message = Message("error_server_trouble")
    language = re.split("[,;]", Headers(scope=scope).get("accept-language", ""))[0].strip()
    text = Translator(language or "en").render(message)
    cause = Cause(type=name, message=_encodable(text), pending=getattr(error, "pending", None))
    body = Failure(error=cause).model_dump_json(exclude_none=True)
    return Response(body, status, _headers(error), media_type="application/json")


def _explained(error: Exception) -> tuple[int, str, Message | str]:
    if isinstance(error, Refusal):
        return error.status, _REFUSALS.get(error.status, "InvalidInputError"), error.message
    if not isinstance(error, errors.HelixMemoryError):
        logger.error("A request failed\n%s", without_text(error))
        return 500, "HelixMemoryError", Message("error_server_bug")
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    if status > 500:
        logger.warning("A request failed with %s", type(error).__name__)
    public = next(kind for kind in type(error).__mro__ if kind.__module__ == errors.__name__)
    return status, public.__name__, error.message


def _headers(error: Exception) -> dict[str, str]:
    if isinstance(error, Refusal) and error.retry_after:
        return {"retry-after": str(error.retry_after)}
    if isinstance(error, Refusal) and error.status == 401:
        return {"www-authenticate": "Bearer"}
    return {}


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()

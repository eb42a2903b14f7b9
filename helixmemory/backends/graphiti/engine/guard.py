"""Keeps memory text out of logs and errors: Graphiti and its drivers put queries in both."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

import neo4j.exceptions
import redis.exceptions

from helixmemory.backends.graphiti.address import Address
from helixmemory.errors import BackendRejectedError, BackendUnavailableError, ModelUnavailableError

_LIBRARIES = ("graphiti_core", "neo4j", "openai", "redis")
_ENGINE_ERRORS = (
    neo4j.exceptions.Neo4jError,
    neo4j.exceptions.DriverError,
    redis.exceptions.RedisError,
    OSError,
)
_LOGIN_ERRORS = (neo4j.exceptions.AuthError, redis.exceptions.AuthenticationError)
_OUT_OF_REACH = (neo4j.exceptions.ServiceUnavailable, redis.exceptions.ConnectionError)
_NEO4J_BAD_DATA = ("ArgumentError", "TypeError", "SemanticError", "IllegalArgumentException")
# FalkorDB has no error codes. Anything else may pass, and so counts as an outage.
_FALKORDB_BAD_DATA = ("type mismatch", "invalid input", "property values", "failed to parse")

_inside = ContextVar("inside_graphiti", default=False)


@contextmanager
def guarded(address: Address) -> Iterator[None]:
    """Silences those libraries for this task and its children alone, and translates errors."""
    _filter_logs()
    token = _inside.set(True)
    try:
        yield
    except ModelUnavailableError as error:
        raise BackendUnavailableError(error.message) from error
    except _ENGINE_ERRORS as error:
        kind = BackendRejectedError if _is_bad_data(error) else BackendUnavailableError
        database = "FalkorDB" if address.is_falkordb else "Neo4j"
        raise kind(f"{database} at {address}: {_describe(error)}") from None
    finally:
        _inside.reset(token)


@cache
def _filter_logs() -> None:
    for name in list(logging.root.manager.loggerDict):
        if name.partition(".")[0] in _LIBRARIES:
            logging.getLogger(name).addFilter(lambda record: not _inside.get())


def _is_bad_data(error: Exception) -> bool:
    if isinstance(error, neo4j.exceptions.ClientError):
        return any(sign in f"{error.code} {error.message}" for sign in _NEO4J_BAD_DATA)
    is_reply = isinstance(error, redis.exceptions.ResponseError)
    return is_reply and any(sign in str(error).lower() for sign in _FALKORDB_BAD_DATA)


def _describe(error: Exception) -> str:
    if isinstance(error, _LOGIN_ERRORS):
        return "the username or password was refused"
    if isinstance(error, _OUT_OF_REACH):
        return f"it cannot be reached ({type(error).__name__})"
    if isinstance(error, neo4j.exceptions.Neo4jError):
        return error.code or type(error).__name__
    if str(error).startswith("unknown command"):
        return "this Redis server does not have the FalkorDB module"
    return type(error).__name__

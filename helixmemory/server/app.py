"""Puts the server together."""

from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import version
from types import NoneType
from typing import Any

import anyio
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware

from helixmemory.client import HelixMemory
from helixmemory.i18n import Message
from helixmemory.server import openapi
from helixmemory.server.access import Refusal
from helixmemory.server.calls import CALLS
from helixmemory.server.dashboard.pages import pages_router
from helixmemory.server.dashboard.routes import questions_router
from helixmemory.server.doorway import Doorway
from helixmemory.server.failures import failure
from helixmemory.server.guard import IMPORT_PATH, Guard
from helixmemory.server.keyring import Keyring
from helixmemory.server.mcp_http import mcp_app
from helixmemory.server.operations import Operation, memory_resource
from helixmemory.server.proxy import proxy_router
from helixmemory.server.status import HEALTH_PATH, status_router
from helixmemory.server.transfers import Export, Import, Restore
from helixmemory.settings.model import Settings

#: GET and HEAD of these need no token, so they serve only the dashboard's files and sign-in.
PUBLIC_PAGES = ("/", "/ui")
PUBLIC_FOLDER = "/ui/"
_AWAITED = ("search", "recall")


def create_app(memory: HelixMemory) -> FastAPI:
    """The app opens the store when it starts, and closes it when it stops."""
    settings = memory._handle.settings
    mcp = mcp_app(memory)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with memory, mcp.router.lifespan_context(mcp), anyio.create_task_group() as chores:
            chores.start_soon(memory.transfer.backup_daily)
            yield
            chores.cancel_scope.cancel()

    app = FastAPI(
        title="HelixMemory",
        version=version("helixmemory"),
        lifespan=lifespan,
        middleware=_middleware(memory, settings),
        exception_handlers={HTTPException: _no_route, RequestValidationError: _bad_parameter},
        docs_url=None,  # both pages load scripts from elsewhere
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    # Routes are tried in order, so the few on which a conversation waits come first.
    calls = operations(memory)
    _add_calls(app, [call for call in calls if call.call in _AWAITED])
    app.include_router(proxy_router(memory, settings))
    _add_calls(app, [call for call in calls if call.call not in _AWAITED])
    app.openapi = cache(lambda: openapi.describe(app, calls))  # type: ignore[method-assign]
    app.router.routes.extend(mcp.routes)
    app.include_router(status_router(memory._handle))
    _add_dashboard(app, memory)
    return app


def _add_dashboard(app: FastAPI, memory: HelixMemory) -> None:
    app.include_router(pages_router(memory._handle))
    app.include_router(questions_router(memory._handle))


def operations(memory: HelixMemory) -> list[Operation]:
    """Every call under its own name, and memories as a resource too."""
    special = [
        Export(memory, "transfer.stream", path="/v1/transfer/export"),
        Import(memory, "transfer.import_", path=IMPORT_PATH),
        Restore(memory, "transfer.restore"),
    ]
    taken = {operation.call for operation in special}
    plain = [Operation(memory, call) for call in CALLS if call not in taken]
    return plain + special + memory_resource(memory)


class _DirectRoute(APIRoute):
    """An operation reads its request and writes its answer itself, so FastAPI only describes it."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self.endpoint


def _add_calls(app: FastAPI, calls: list[Operation]) -> None:
    for operation in calls:
        is_silent = operation.returns is NoneType
        app.router.add_api_route(
            operation.path,
            operation.answer,
            route_class_override=_DirectRoute,
            methods=[operation.verb],
            operation_id=operation.name,
            name=operation.name,
            description=openapi.description_of(operation),
            tags=[operation.call.rpartition(".")[0] or "memories"],
            status_code=204 if is_silent else 200,
            response_model=None if is_silent else operation.returns,
        )


def _middleware(memory: HelixMemory, settings: Settings) -> list[Middleware]:
    """The outermost first. A browser asks for leave to cross origins without a token."""
    server, keyring = settings.server, Keyring(memory._handle, settings)
    crossing = Middleware(
        CORSMiddleware,
        allow_origins=server.allowed_origins,
        allow_methods=["*"],
        allow_headers=["*"],
        expose_headers=["mcp-session-id", "retry-after"],
    )
    return [
        Middleware(Doorway, server),
        *([crossing] if server.allowed_origins else []),
        Middleware(Guard, keyring, server.max_body_megabytes, _is_public),
    ]


def _is_public(path: str) -> bool:
    return path in (HEALTH_PATH, *PUBLIC_PAGES) or path.startswith(PUBLIC_FOLDER)


async def _no_route(request: Request, error: HTTPException) -> Response:
    answer = failure(Refusal(error.status_code, Message("error_no_route")), request.scope)
    answer.headers.update(error.headers or {})
    return answer


async def _bad_parameter(request: Request, error: RequestValidationError) -> Response:
    """FastAPI's own answer would quote the input."""
    problem = error.errors()[0]
    message = Message("error_invalid", field=problem["loc"][-1], problem=problem["msg"])
    return failure(Refusal(422, message), request.scope)

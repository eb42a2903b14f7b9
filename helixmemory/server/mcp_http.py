"""MCP over streamable HTTP."""

from mcp import types
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from helixmemory.client import HelixMemory
from helixmemory.errors import InvalidInputError
from helixmemory.integrations.tools import Toolbox
from helixmemory.server.access import Caller, Refusal, named_in
from helixmemory.server.mcp import MCP_AGENT, Context, mcp_server

_GUARD_DECIDES = 2**40  # bytes


def mcp_app(memory: HelixMemory) -> Starlette:
    """Answers at `/mcp`, behind a guard that sets `request.state.caller` and limits the body."""
    endpoint = _Endpoint(memory)
    # A GET would open a stream on which nothing ever comes, and which outlives its token.
    route = Route("/mcp", endpoint, methods=["POST"])
    return Starlette(routes=[route], lifespan=lambda _: endpoint.sessions.run())


class _Endpoint:
    """Keeps no sessions, so every request is judged by its own token."""

    def __init__(self, memory: HelixMemory) -> None:
        self._memory = memory
        self.sessions = StreamableHTTPSessionManager(
            mcp_server(_toolbox_of_request),
            json_response=True,
            stateless=True,
            security_settings=TransportSecuritySettings(enable_dns_rebinding_protection=False),
            max_request_body_size=_GUARD_DECIDES,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        try:
            request.state.toolbox = self._toolbox(request)
        except (Refusal, InvalidInputError) as error:
            await _refusal(error)(scope, receive, send)
        else:
            await self.sessions.handle_request(scope, receive, send)

    def _toolbox(self, request: Request) -> Toolbox:
        caller: Caller = request.state.caller
        project = request.query_params.get("project") or named_in(request.headers, "project")
        return Toolbox(
            self._memory,
            user_id=caller.user(),
            agent_id=caller.agent_id or MCP_AGENT,
            project=project or None,
            spaces=caller.spaces,
            read_only=not caller.may_write,
        )


async def _toolbox_of_request(context: Context) -> Toolbox:
    assert context.request is not None
    toolbox: Toolbox = context.request.state.toolbox
    return toolbox


def _refusal(error: Refusal | InvalidInputError) -> JSONResponse:
    problem = {"code": types.INVALID_REQUEST, "message": str(error)}
    status = error.status if isinstance(error, Refusal) else 422
    return JSONResponse({"jsonrpc": "2.0", "id": None, "error": problem}, status)

"""A token reaches only what it was made for, and only until it is revoked."""

import httpx
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.routing import Route

from challenges.lab import Lab
from challenges.pairs import Mutant, challenge
from helixmemory import HelixMemory
from helixmemory.server.access import Caller
from helixmemory.server.guard import Guard
from helixmemory.server.keyring import Keyring
from helixmemory.server.operations import Operation
from helixmemory.server.tokens import Tokens


def _client(lab: Lab, memory: HelixMemory, secret: str) -> httpx.AsyncClient:
    """The real guard before one real route, which starts sooner than the whole app."""
    listing, handle = Operation(memory, "list"), memory._handle
    guard = Middleware(Guard, Keyring(handle, handle.settings), 1, lambda _: False)
    app = Starlette(routes=[Route("/", listing.answer, methods=["POST"])], middleware=[guard])
    client = httpx.AsyncClient(
        transport=httpx.ASGITransport(app),
        base_url="http://localhost",
        headers={"authorization": f"Bearer {secret}"},
    )
    lab.closing.push_async_callback(client.aclose)
    return client


@challenge(
    Mutant("server/access.py", "self.user_id not in (None, named)", "False"),
    Mutant(
        "server/permissions.py",
        "if caller.agent_id is not None:\n        decided",
        "if False:\n        decided",
    ),
)
async def a_token_sees_only_its_own(lab: Lab) -> None:
    memory = await lab.open()
    await memory.add("The locker code is 41", user_id="ana", agent_id="butler", private=True)
    tokens = await memory._handle.call(Tokens)
    client = _client(lab, memory, tokens.create(Caller(user_id="ana", agent_id="coder"))[1])

    lab.expect("naming Bob", (await client.post("/", json={"user_id": "bob"})).status_code, 403)
    lab.expect("what another agent hid", (await client.post("/")).json()["items"], [])


@challenge(Mutant("server/keyring.py", "token is None or token.revoked_at", "token is None"))
async def a_revoked_token_is_refused(lab: Lab) -> None:
    memory = await lab.open()
    tokens = await memory._handle.call(Tokens)
    token, secret = tokens.create(Caller(user_id="ana"))

    tokens.revoke(token.id)

    lab.expect("status", (await _client(lab, memory, secret).post("/")).status_code, 401)

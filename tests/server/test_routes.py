"""Walks every route that the app has, so that a new one cannot go unguarded."""

import inspect
import json
import re

import pytest
from fastapi.routing import iter_route_contexts

from helixmemory import HelixMemory
from helixmemory.server.app import operations
from helixmemory.server.calls import CALLS
from helixmemory.server.tokens import digest_of
from tests.reliability.surface import breaches
from tests.server import pinning

SECRET = "Quillon"
NOT_ROUTES = {
    "aclose",
    "transfer.backup_daily",
    "transfer.export",  # `stream` to a file
    "engines.adopt",  # it reads a folder that the caller names, and every user's memories there
}
OPERATIONS = pytest.mark.parametrize("operation", operations(HelixMemory()), ids=lambda o: o.name)
#: A value for each argument that some call requires. All of them name what Ana has.
ARGUMENTS = {
    "id": "note",
    "by": "newer",
    "name": "Mira",
    "content": "Something else",
    "query": "therapist",
    "message": "Who is my therapist? And Mira?",
    "question": "Who is my therapist?",
    "entity": "Therapist",
    "topic": "therapist",
    "what": "Party",
    "on": "2031-01-01",
    "session_id": "chat",
    "helpful": False,
    "number": 1,
    "memories": [{"content": "Something else"}],
    "source": "backup",
}


def routes(app):
    for route in iter_route_contexts(app.routes):
        for verb in getattr(route, "methods", None) or ["GET", "POST", "DELETE"]:
            yield verb, re.sub(r"\{.*\}", "note", route.path)


def attempt(served, token, operation, user, **extra):
    fields = operation.arguments.model_fields
    values = ARGUMENTS | {"user_id": user}
    given = {name: values[name] for name, field in fields.items() if field.is_required()}
    given |= ({"id": "note"} if operation.call == "get" and "id" in fields else {}) | extra
    sent = {"json": given} if operation.takes_json else {"params": given}
    if operation.takes_file:
        sent["content"] = json.dumps({"id": "note", "user_id": "ana", "content": "Planted"})
    return served.request(
        token, operation.verb, operation.path.replace("{id:path}", "note"), **sent
    )


@pytest.fixture(scope="module")
def is_ana_untouched(served):
    """Stores one of everything for Ana."""
    token = served.token("ana")
    served.call(token, "add", id="note", content=f"Therapist is Dr {SECRET}", session_id="chat")
    served.call(token, "add", id="newer", content=f"{SECRET} moved to Oslo")
    served.call(token, "people/set", name="Mira", who=f"Knows {SECRET}")
    served.call(token, "blocks/set", name="Mira", content=SECRET)
    served.call(token, "dates/add", what=f"See {SECRET}", on="2031-01-01")
    served.call(token, "letters/write", content=f"Dear {SECRET}")
    served.call(token, "sticky/set", content=f"Call {SECRET}")
    served.call(token, "diary/write", content=f"Met {SECRET}")
    calls = ["letters/list", "sticky/get", "users/get", "lifecycle/events"]

    def picture():
        listing = served.call(token, "list", include_past=True)
        return [listing, *(served.call(token, call) for call in calls)]

    before = picture()
    return lambda: picture() == before


@pytest.fixture(scope="module")
def tokens(served):
    revoked = served.token("ana")
    served.tokens.revoke(served.tokens.find(digest_of(revoked.encode())).id)
    return {
        "revoked": revoked,
        "reader": served.token("ana", may_write=False),
        "bob": served.token("bob"),
        "agent": served.token("cat", agent_id="coder"),
    }


def test_no_call_of_the_sdk_lacks_a_route():
    memory = HelixMemory()
    parts = {"": memory} | {
        f"{name}.": part for name, part in vars(memory).items() if name[0] != "_"
    }
    calls = {
        prefix + name
        for prefix, part in parts.items()
        for name, _ in inspect.getmembers(part, inspect.ismethod)
        if name[0] != "_"
    }

    assert calls - NOT_ROUTES == set(CALLS) == {each.call for each in operations(memory)}


def test_no_route_or_tool_is_removed_or_changed_incompatibly(served):
    assert breaches(pinning.load(), pinning.read(served)) == []


def test_the_dashboards_own_routes_are_not_described(served):
    paths = served.request(served.owner, "GET", "/openapi.json").json()["paths"]

    assert "/v1/search" in paths
    assert [path for path in paths if path.startswith(pinning.PRIVATE)] == []


@OPERATIONS
def test_a_call_that_takes_no_user_or_no_agent_is_not_open_to_all(operation):
    parameters = inspect.signature(operation._method).parameters

    if "user_id" not in parameters and operation.call != "flush":
        assert operation.terms.holder in ("admin", "service")
    if "user_id" in parameters and "agent_id" not in parameters:
        assert operation.terms.holder != "anyone"


@pytest.mark.parametrize("token", [None, "revoked"])
def test_every_route_needs_a_live_token(served, tokens, token):
    answers = {route: served.request(tokens.get(token), *route) for route in routes(served.app)}

    opened = {route for route, answer in answers.items() if answer.status_code != 401}
    pages = {route for route in opened if re.fullmatch("/|/ui(/.*)?", route[1])}
    assert opened - pages == {("GET", "/health")}
    assert {verb for verb, _ in pages} <= {"GET", "HEAD"}
    assert {("POST", "/mcp"), ("POST", "/v1/messages"), ("GET", "/metrics")} <= answers.keys()
    assert answers["POST", "/v1/search"].headers["www-authenticate"] == "Bearer"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "foreign.test"}, 421),
        ({"host": "localhost.foreign.test:80"}, 421),
        ({"origin": "https://foreign.test"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_every_route_checks_host_and_origin(served, headers, status):
    answers = [served.request(served.owner, *route, headers) for route in routes(served.app)]

    assert {answer.status_code for answer in answers} == {status}


@OPERATIONS
def test_a_read_only_token_changes_nothing(served, tokens, is_ana_untouched, operation):
    status = attempt(served, tokens["reader"], operation, "ana").status_code

    is_allowed = not operation.terms.writes and operation.terms.holder in ("anyone", "user")
    assert status in ((200, 204) if is_allowed else (403,))
    assert is_ana_untouched()


@OPERATIONS
def test_another_users_token_reaches_nothing(served, tokens, is_ana_untouched, operation):
    as_himself = attempt(served, tokens["bob"], operation, "bob")
    as_her = attempt(served, tokens["bob"], operation, "ana", user_id="ana")
    if operation.terms.writes and as_himself.is_success:  # so that Ana's ids stay hers alone
        served.call(tokens["bob"], "erase", user_id="bob")

    assert as_himself.status_code < 500
    assert not re.search(rf'{SECRET}|"ana"|/memory|/tmp', as_himself.text)
    assert as_her.status_code == (422 if operation.call == "flush" else 403)
    assert is_ana_untouched()


@OPERATIONS
def test_an_agents_token_is_never_the_owners(served, tokens, operation):
    if operation.call == "flush":
        return
    named = {"agent_id": None if operation.takes_json else "other"}

    assert attempt(served, tokens["agent"], operation, "cat", **named).status_code == 403


def test_mcp_keeps_to_the_tokens_user_and_rights(served, tokens, is_ana_untouched):
    def tool(token, name, **arguments):
        call = {"name": name, "arguments": arguments}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        accept = {"accept": "application/json, text/event-stream"}
        return served.request(tokens[token], "POST", "/mcp", accept, json=body).text

    assert SECRET in tool("reader", "search", query="therapist")
    assert SECRET not in tool("bob", "search", query="therapist")
    assert '"isError":true' in tool("reader", "forget", id="note")
    assert '"isError":true' in tool("bob", "forget", id="note")
    assert is_ana_untouched()

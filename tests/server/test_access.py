import logging
import time

import anyio
import pytest
from starlette.responses import JSONResponse

from helixmemory import HelixMemory, SettingsError, StoreError
from helixmemory.concurrency import gather
from helixmemory.server.access import Caller, Refusal
from helixmemory.server.app import create_app
from helixmemory.server.keyring import Keyring
from helixmemory.server.limits import RateLimit
from helixmemory.server.logs import DiscreetFormatter
from helixmemory.server.tokens import TRUSTED_SECONDS, Tokens, digest_of
from helixmemory.testing import FakeBackend

LINK = "k" * 32
TOOLS = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
ACCEPT = {"accept": "application/json, text/event-stream"}


def found(served, token, query, **arguments):
    hits = served.call(token, "search", query=query, **arguments)["hits"]
    return [hit["memory"]["content"] for hit in hits]


def test_a_token_in_use_stops_working_soon_after_its_revocation(served):
    token = served.token()
    served.call(token, "list")

    served.tokens.revoke(served.tokens.find(digest_of(token.encode())).id)
    time.sleep(TRUSTED_SECONDS)

    assert served.post(token, "list").status_code == 401


def test_a_token_with_terms_of_a_later_release_opens_nothing(served):
    served.tokens._record("hm_later", Caller(user_id="ana"), expires_at="2020-01-01")

    assert served.post("hm_later", "list").status_code == 401


@pytest.mark.anyio
async def test_a_crowd_with_one_token_asks_the_ledger_once(served, monkeypatch):
    handle, secret, asked = served.memory._handle, served.token().encode(), []
    keyring, find = Keyring(handle, handle.settings), Tokens.find
    await keyring.by_token(secret, "")
    await anyio.sleep(TRUSTED_SECONDS)
    monkeypatch.setattr("helixmemory.server.keyring.TRUSTED_SECONDS", 600)
    monkeypatch.setattr(Tokens, "find", lambda *given: asked.append(given) or find(*given))

    await gather([lambda: keyring.by_token(secret, "")] * 64)

    assert len(asked) == 1


def test_only_a_service_names_the_user_and_it_has_to(served):
    service = served.token(None, is_service=True)
    header = {"x-helixmemory-user": "%E5%B0%8F%2F"}
    batch = [{"content": "Tea", "user_id": "s1"}, {"content": "Tea"}]

    added = served.call(service, "add_many", memories=batch, user_id="s2")

    assert [memory["user_id"] for memory in added] == ["s1", "s2"]
    assert served.request(service, "GET", "/v1/me", header).json()["user_id"] == "小/"
    assert (
        served.request(service, "GET", "/v1/me", {"x-helixmemory-user": "%FF"}).status_code == 422
    )
    assert served.post(service, "add", content="Whose?").status_code == 422
    assert served.post(service, "add_many", memories=batch).status_code == 422
    assert served.post(service, "health").status_code == 403
    assert {"s1", "s2"} <= {user["id"] for user in served.call(service, "users/list")}
    for token in (served.token("s2"), served.owner):
        assert served.request(token, "GET", "/v1/me", header).status_code == 403
        assert served.post(token, "add_many", memories=batch).status_code == 403


def test_an_agent_writes_as_itself_and_sees_no_other_agents_secrets(served):
    coder, owner = served.token("dan", agent_id="coder"), served.token("dan")
    served.call(owner, "add", content="The locker code is 41", agent_id="butler", private=True)

    written = [
        served.call(coder, "add", content="Uses tabs"),
        *served.call(coder, "add_many", memories=[{"content": "Uses vim"}]),
        served.call(coder, "get", id=served.call(coder, "letters/write", content="Hello")["id"]),
    ]

    assert {(memory["agent_id"], memory["source"]) for memory in written} == {("coder", "agent")}
    assert served.call(coder, "add", content="From a page", source="web")["source"] == "web"
    assert found(served, owner, "locker") and not found(served, coder, "locker")
    for call, arguments in [
        ("add", {"content": "I said so", "source": "user"}),
        ("add_many", {"memories": [{"content": "I said so", "source": "user"}]}),
        ("add_many", {"memories": [{"content": "I said so", "agent_id": None}]}),
        ("people/set", {"name": "Mira", "who": "A friend", "source": "user"}),
        ("search", {"query": "locker", "agent_id": "butler"}),
        ("tide/roll", {"session_id": "s", "messages": [{"role": "user", "content": "I said so"}]}),
        ("transfer/export", {}),
    ]:
        assert served.post(coder, call, **arguments).status_code == 403, call


def test_what_an_agent_rewords_is_the_agents_and_what_it_only_files_is_not(served):
    coder = served.token("kim", agent_id="coder")
    served.call(served.token("kim"), "add", content="Uses tabs", id="note")

    assert served.call(coder, "update", id="note", tags=["style"])["source"] == "user"
    assert served.call(coder, "update", id="note", content="Uses spaces")["source"] == "agent"
    assert served.post(coder, "update", id="note", source="user").status_code == 403


def test_a_token_reads_and_shares_only_in_its_spaces(served):
    eve, fay = (served.token(user, spaces=["team"]) for user in ("eve", "fay"))
    outsider = served.token("gus", spaces=["other"])
    served.call(eve, "add", content="Standup is at ten", shared_with=["team"])
    own = served.call(outsider, "add", content="Standup is cancelled")

    assert found(served, fay, "standup", spaces=["team"]) == ["Standup is at ten"]
    for call, arguments in [
        ("search", {"query": "standup", "spaces": ["other", "team"]}),
        ("recall", {"message": "standup", "spaces": ["team"]}),
        ("context/ask", {"question": "standup", "spaces": ["team"]}),
        ("add", {"content": "Planted", "shared_with": ["team"]}),
        ("add_many", {"memories": [{"content": "Planted", "shared_with": "team"}]}),
        ("update", {"id": own["id"], "shared_with": ["team"]}),
    ]:
        assert served.post(outsider, call, **arguments).status_code == 403, call


def test_the_owners_token_runs_the_status_page(served):
    served.call(served.owner, "add", content="Likes jazz")
    calls = "health engines/problems engines/retry consolidate transfer/backup transfer/backups"

    for call in calls.split():
        served.call(served.owner, call)

    assert "jazz" in served.post(served.owner, "transfer/export").text
    assert "helixmemory_writes_total" in served.request(served.owner, "GET", "/metrics").text
    assert served.request(served.token(), "GET", "/metrics").status_code == 403


def test_the_cause_of_trouble_is_for_the_administrator(serve, monkeypatch):
    class Broken(FakeBackend):
        async def search(self, query):
            raise OSError("/srv/engine is full")

    def fail(*_):
        raise StoreError("Cannot use /srv/store")

    served = serve(backends=[Broken()])
    monkeypatch.setattr("helixmemory.runtime.browsing.Browser.page", fail)

    for token, is_told in [(served.owner, True), (served.token("default"), False)]:
        served.call(token, "add", content="Likes tea")
        search, listing = served.post(token, "search", query="tea"), served.post(token, "list")
        assert (search.json()["degraded"], listing.status_code) == (True, 503)
        assert ("detail" in search.text, "/srv" in listing.text) == (is_told, is_told)


@pytest.mark.parametrize("header", ["x-helixmemory-token", "x-api-key", "authorization"])
def test_no_route_sees_the_token(served, header):
    async def echo(request):
        return JSONResponse(dict(request.headers))

    served.app.add_route(f"/echo/{header}", echo)
    headers = {"x-api-key": "upstream-key", "x-copy": served.owner, header: served.owner}

    seen = served.request(None, "GET", f"/echo/{header}", headers)

    assert seen.status_code == 200 and served.owner not in seen.text
    assert ("upstream-key" in seen.text) == (header != "x-api-key")


def test_link_mode_is_off_by_default_and_opens_only_mcp(served, serve):
    linked = serve(server={"link_secret": LINK})

    def post(server, path, token=None):
        return server.request(token, "POST", path, ACCEPT, json=TOOLS)

    assert "remember" in post(linked, f"/link/{LINK}/mcp").text
    for server, path, token in [
        (served, f"/link/{LINK}/mcp", None),
        (linked, f"/link/{LINK[1:]}/mcp", None),
        (linked, f"/link/{linked.owner}/mcp", None),
        (linked, f"/link/{LINK}/v1/list", None),
        (linked, "/v1/list", LINK),
    ]:
        assert post(server, path, token).status_code == 401


def test_a_chosen_token_is_the_owners_and_none_is_generated(serve, location):
    served = serve(server={"token": "correct-horse-16"})

    assert served.request("correct-horse-16", "GET", "/v1/me").json()["is_admin"]
    assert served.tokens.all() == [] and not (location / "token").exists()


@pytest.mark.parametrize(
    ("server", "message"),
    [
        ({"token": "only-15-letters"}, "at least 16"),
        ({"token": "sixteen letters and spaces"}, "no spaces"),
        ({"link_secret": LINK[1:]}, "at least 32"),
        ({"link_secret": LINK + "/"}, "only letters"),
        ({"link_secret": LINK, "token": LINK}, "must differ"),
        ({"allowed_hosts": "*"}, "bare names"),
        ({"allowed_origins": "app.test"}, "takes origins"),
    ],
)
def test_a_weak_or_malformed_setting_is_refused_without_being_quoted(server, message):
    with pytest.raises(SettingsError, match=message) as raised:
        create_app(HelixMemory(server=server))

    assert not any(value in str(raised.value) for value in server.values())


def test_named_hosts_and_origins_are_let_in(serve):
    served = serve(server={"allowed_hosts": "Memory.test", "allowed_origins": "https://app.test/"})
    asking = {"origin": "https://app.test", "access-control-request-method": "POST"}

    preflight = served.request(None, "OPTIONS", "/v1/list", asking)

    assert preflight.headers["access-control-allow-origin"] == "https://app.test"
    for headers in [
        {"host": "localhost"},
        {"host": "[::1]:80"},
        {"host": "memory.test:8443", "origin": "https://memory.test:8443"},
        {"origin": "https://memory.test"},
        {"origin": served.url},
    ]:
        assert served.request(served.owner, "POST", "/v1/list", headers).is_success, headers


def test_too_large_a_body_is_413_however_it_is_sent(serve):
    served = serve(server={"max_body_megabytes": 1, "max_import_megabytes": 2})
    megabyte = b" " * 1_000_000

    def status(path, *parts):
        bodies = (b"".join(parts), iter(parts))  # with a length, and in chunks
        return {served.request(served.owner, "POST", path, content=b).status_code for b in bodies}

    assert status("/v1/list", megabyte[2:], b"{}") == {200}
    assert status("/v1/list", megabyte, b"{}") == status("/mcp", megabyte, b"{}") == {413}
    assert status("/v1/transfer/import", b'[{"content": "Tea"}]', megabyte) == {200}
    assert status("/v1/transfer/import", megabyte, megabyte, b"[]") == {413}


def test_a_busy_token_and_a_guesser_get_429_and_others_do_not(serve, monkeypatch):
    monkeypatch.setattr("helixmemory.server.keyring._WRONG_SECRETS_A_MINUTE", 2)
    served = serve(server={"requests_per_minute": 2})
    busy = served.token()
    served.call(served.owner, "list")

    answers = [served.post(token, "list") for token in [busy] * 3 + ["wrong"] * 3 + [served.owner]]

    assert [answer.status_code for answer in answers] == [200, 200, 429, 401, 401, 429, 200]
    assert 0 < int(answers[2].headers["retry-after"]) <= 30


@pytest.mark.anyio
async def test_a_chosen_token_cannot_be_guessed_past_the_limit(monkeypatch):
    monkeypatch.setattr("helixmemory.server.keyring._WRONG_SECRETS_A_MINUTE", 1)
    handle, secret = HelixMemory(server={"token": LINK})._handle, LINK.encode()
    keyring = Keyring(handle, handle.settings)
    await keyring.by_token(secret, "the owner")
    for address in ("the owner", "a guesser"):
        with pytest.raises(Refusal, match="does not know"):
            keyring.by_link(b"wrong", address)

    assert (await keyring.by_token(secret, "the owner")).is_admin
    with pytest.raises(Refusal, match="Past the limit"):
        await keyring.by_token(secret, "a guesser")


def test_an_allowance_refills_but_does_not_pile_up():
    now = 0
    limit = RateLimit(2, lambda: now)
    for now, allowed in [(0, 2), (30, 1), (1000, 2)]:  # noqa: B007 (the clock reads it)
        for _ in range(allowed):
            limit.check("key")
            limit.spend("key")
        with pytest.raises(Refusal):
            limit.check("key")


@pytest.mark.parametrize(
    "body",
    [
        b'{"content": "Quillon"',
        b'"Quillon"',
        b"content=Quillon",
        b'{"Quillon is my therapist": 1}',
        b'{"content": ["Quillon"]}',
        b'{"content": "Quillon \\udc80"}',
        b'{"content": "Quillon \xff"}',
        b'{"content": "Quillon", "kind": "Quillon"}',
        b'{"content": "Quillon", "occurred_at": "Quillon"}',
        b'{"content": "Quillon", "metadata": {"Quillon": NaN}}',
        b'{"content": "Quillon", "metadata": ' + b"[" * 9000,
    ],
    ids=lambda body: repr(body[:50]),
)
def test_a_validation_error_quotes_nothing(served, body):
    answer = served.request(served.owner, "POST", "/v1/add", content=body)

    assert answer.status_code == 422
    assert "Quillon" not in answer.text


def test_a_crash_is_logged_by_its_place_and_not_its_text(served, monkeypatch, caplog):
    def crash(_, items):
        raise ValueError(items[0][1].content)

    monkeypatch.setattr("helixmemory.writing.writer.Writer.add", crash)
    secret = "Quillon"

    answer = served.post(served.owner, "add", content=secret)

    assert answer.status_code == 500
    assert "in crash" in caplog.text and "ValueError" in caplog.text
    assert secret not in caplog.text + answer.text


def test_a_librarys_message_is_kept_out_of_the_log(caplog):
    secret = "Quillon"
    logging.getLogger("mcp.server").error(f"Bad: {secret}", exc_info=KeyError(secret))

    line = DiscreetFormatter().format(caplog.records[0])

    assert "mcp.server" in line and "KeyError" in line and secret not in line

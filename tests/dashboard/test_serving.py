import json
import socket
import subprocess
import sys
import time
import webbrowser
from pathlib import Path

import httpx
import pytest
import time_machine
from prometheus_client import CollectorRegistry

from helixmemory import HelixMemory
from helixmemory.cli import main
from helixmemory.server.dashboard import atlas, tickets
from tests.server.running import serving


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("dashboard") / "memory"


@pytest.fixture(scope="module")
def served(home):
    with serving(HelixMemory(home, embedder="none", registry=CollectorRegistry())) as served:
        yield served


@pytest.fixture
def anywhere(location, registry):
    with serving(HelixMemory(location, embedder="none", registry=registry)) as served:
        yield served


def add(served, token, *texts, **fields):
    memories = [{"content": text, "merge": False, **fields} for text in texts]
    served.call(token, "add_many", memories=memories)


def found(served, token, **asked):
    items = served.call(token, "dashboard/find", **asked)["items"]
    return [standing["memory"]["content"] for standing in items]


def redeem(url, ticket):
    return httpx.get(url + tickets.SESSION_PATH, headers={tickets.HEADER: ticket}, trust_env=False)


def test_the_page_is_public_under_a_strict_policy_and_nothing_beside_it_is(served):
    page = served.client.get("/", follow_redirects=True)
    policy = page.headers["content-security-policy"]

    assert "<title>HelixMemory" in page.text
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert served.client.get("/ui/main.js").headers["content-type"].startswith("text/javascript")
    for path in ("/ui/%2e%2e/pages.py", "/ui/strings/fr.json", "/ui/lib"):
        assert served.client.get(path).status_code == 404


def test_a_ticket_opens_one_port_once_and_briefly(served):
    port = served.client.base_url.port
    good, late = (tickets.issue(served.owner, port) for _ in range(2))
    others = [tickets.issue("another secret", port), tickets.issue(served.owner, port + 1)]

    assert redeem(served.url, good).json() == {"token": served.owner}
    for ticket in (good, *others, "", "1.2.3", b"\xff"):
        assert redeem(served.url, ticket).status_code == 401
    with time_machine.travel(time.time() + 121):
        assert redeem(served.url, late).status_code == 401


def test_a_restart_revives_no_ticket():
    ticket = tickets.issue("secret", 80)

    with time_machine.travel(time.time() + 1):
        assert not tickets.Turnstile().admits(ticket, "secret", 80)


@pytest.mark.on("sqlite", "postgres")
def test_a_fresh_stores_map_and_list_show_only_what_the_token_sees(anywhere):
    served = anywhere
    ana, coder = served.token("ana"), served.token("ana", agent_id="coder")
    add(served, ana, "A trip to Kyoto", "Kyoto in spring", "Likes rain", "Émile met Al")
    add(served, ana, *(f"Task {n} of 100%" for n in range(4)), tags=["work"])
    add(served, ana, "A secret in Kyoto", tags=["hush"], agent_id="butler", private=True)
    add(served, served.token("bob"), "Bob was in Kyoto", tags=["bob"])
    served.call(ana, "people/set", name="Alberto", aliases=["Al"])
    served.call(ana, "diary/observe", content="Dreams of Kyoto")
    served.call(ana, "dates/add", what="Party", on="2099-01-01")

    chart = served.call(coder, "dashboard/map")
    texts = [star["text"] for star in chart["stars"]]

    assert len(texts) == chart["total"] == 8
    assert [{texts[n] for n in link} for link in chart["links"]] == [
        {"A trip to Kyoto", "Kyoto in spring"}
    ]
    hubs = [(hub["kind"], hub["label"], len(hub["stars"])) for hub in chart["hubs"]]
    assert hubs == [("person", "Alberto", 1), ("tag", "work", 4)]
    assert [day["what"] for day in chart["dates"]] == ["Party"]
    assert served.call(coder, "dashboard/choices") == {"tags": ["work"], "agents": []}
    assert served.call(ana, "dashboard/choices") == {"tags": ["work", "hush"], "agents": ["butler"]}
    assert found(served, coder, query="KYO", user_id="bob") == [
        "Kyoto in spring",
        "A trip to Kyoto",
    ]
    assert found(served, ana, query="kyo", tags=["hush"]) == ["A secret in Kyoto"]
    assert found(served, ana, query="émi") == ["Émile met Al"]
    assert found(served, ana, query="i_e") == []


def test_the_map_is_bounded_and_keeps_the_strongest_and_the_newest(served, monkeypatch):
    monkeypatch.setattr(atlas, "MOST_STARS", 6)
    token = served.token("many")
    add(served, token, "Old and dear", importance=1)
    add(served, token, *(f"Walk {n} in Ghent's parks" for n in range(20)), kind="episode")
    add(served, token, "New and slight", importance=0.1)

    chart = served.call(token, "dashboard/map")

    assert (chart["total"], len(chart["stars"])) == (22, 6)
    assert {"Old and dear", "New and slight"} < {star["text"] for star in chart["stars"]}
    assert [hub["label"] for hub in chart["hubs"]] == ["Ghent"]


def test_speakers_are_people_and_a_stray_capital_makes_no_name(served):
    token = served.token("talker")
    add(
        served, token, "Well Take care", "Take it slow", "Take a nap", "We take turns", speaker="Jo"
    )
    add(served, token, "Take five", speaker="assistant")

    chart = served.call(token, "dashboard/map")

    assert [(hub["label"], len(hub["stars"])) for hub in chart["hubs"]] == [("Jo", 4)]
    assert chart["links"] == []


@pytest.mark.parametrize("body", [b"", b"[]", b"\xff", b'{"limit": 0}', b'{"rows": [1]}'])
def test_a_bad_question_is_refused(served, body):
    answer = served.request(served.owner, "POST", "/v1/dashboard/find", content=body)

    assert answer.status_code == 422


@pytest.mark.parametrize(("user", "is_signed_in"), [([], True), (["--user", "ana"], False)])
def test_the_command_uses_a_running_server(served, home, monkeypatch, capsys, user, is_signed_in):
    links = []
    monkeypatch.setattr(webbrowser, "open", lambda link: links.append(link) or True)

    with pytest.raises(SystemExit, match="0"):
        main(["ui", "--home", str(home), "--port", str(served.client.base_url.port), *user])

    page, _, ticket = links[0].partition("#ticket=")
    assert page == f"{served.url}/ui/"
    assert served.owner not in links[0] + "".join(capsys.readouterr())
    assert redeem(served.url, ticket).is_success == is_signed_in


@pytest.mark.parametrize("is_taken", [False, True])
def test_the_command_starts_a_server_where_this_store_has_none(
    served, tmp_path, monkeypatch, is_taken
):
    monkeypatch.setenv("HELIXMEMORY_EMBEDDER", "none")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = served.client.base_url.port if is_taken else free.getsockname()[1]
    command = [Path(sys.executable).with_name("helixmemory"), "ui", "--no-browser", "--json"]
    command += ["--home", tmp_path / "other", f"--port={port}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            link = next(line["url"] for line in map(json.loads, process.stdout) if "url" in line)
            url, _, ticket = link.partition("/ui/#ticket=")
            token = redeem(url, ticket).json()["token"]
        finally:
            process.terminate()

    assert token == (tmp_path / "other" / "token").read_text().strip()
    assert url.endswith(f":{port}") != is_taken
    assert process.returncode == 0

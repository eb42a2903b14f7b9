"""Starting and stopping services, with a small web server as the service."""

import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import infra
from infra import InfraError, compose, control, places, tools
from infra.__main__ import main
from infra.base import HOST, Service
from infra.process import Process
from tests.test_docs import examples

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="native services need Linux")


class Web(Service):
    name = "web"
    pins = ("1",)
    installs = 0

    def __init__(self):
        with socket.create_server((HOST, 0)) as free:
            self.port = free.getsockname()[1]

    @property
    def url(self):
        return f"http://{HOST}:{self.port}"

    def is_healthy(self):
        return self.answers_http("/")

    def install(self):
        self.installs += 1
        self.prefix.mkdir()

    def command(self):
        return [sys.executable, "-m", "http.server", "--bind", HOST, str(self.port)]


@pytest.fixture
def web(tmp_path, monkeypatch):
    web = Web()
    monkeypatch.setenv(places.HOME_VARIABLE, str(tmp_path))
    monkeypatch.setenv(control.MODE_VARIABLE, "native")
    monkeypatch.setattr(control, "service", lambda name: web)
    control.runner.cache_clear()
    yield web
    control.runner.cache_clear()
    control.Native().stop(web)


def test_a_killed_service_comes_back_with_its_data_and_a_reset_one_without(web):
    with ThreadPoolExecutor() as pool:
        list(pool.map(infra.start, ["web"] * 3))
    (web.data / "note").touch()
    assert main(["status", "web"]) == 0

    infra.kill("web")
    assert main(["status", "web"]) == 1
    with pytest.raises(InfraError, match="python -m infra start web"):
        infra.require("web")
    infra.start("web")
    assert web.answers_http("/note")

    infra.reset("web")
    assert not web.is_healthy()
    infra.start("web")
    assert not web.answers_http("/note")
    assert web.installs == 1


def test_the_example_kills_and_restarts(web):
    (example,) = examples("docs/services.md")
    infra.start("web")
    pid_file = places.folder("run") / "web.pid"
    first = pid_file.read_text()

    exec(example, {})

    assert web.is_healthy() and pid_file.read_text() != first


def test_a_half_finished_install_is_done_again(web):
    web.prefix.mkdir()
    (web.prefix / "part").touch()
    infra.start("web")
    assert web.installs == 1 and not (web.prefix / "part").exists()


def test_a_reused_pid_is_left_alone(web):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other:
        Process(other.pid, "an-earlier-birth").record_in(places.folder("run") / "web.pid")
        assert infra.status("web") == "stopped"
        infra.stop("web")
        other.communicate(b"\n")
    assert other.returncode == 0


def test_a_taken_port_is_an_error(web):
    with socket.create_server((HOST, web.port)), pytest.raises(InfraError, match="another program"):
        infra.start("web")


def test_a_server_that_exits_is_reported_with_its_log_and_saw_no_keys(web, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
    code = "import os; exit('key: ' + os.environ.get('OPENAI_API_KEY', 'none'))"
    web.command = lambda: [sys.executable, "-c", code]
    assert main(["start", "web"]) == 1
    assert "key: none" in capsys.readouterr().err


def test_a_missing_program_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InfraError, match=r"mvn is needed.*Maven"):
        tools.program("mvn")


def test_an_unknown_service_is_named():
    with pytest.raises(InfraError, match="choose from postgres"):
        infra.start("mongo")


def test_compose_is_used_where_docker_answers(web, tmp_path, monkeypatch):
    """The `docker` here is a script that writes down its arguments."""
    docker, calls = tmp_path / "docker", tmp_path / "calls"
    docker.write_text(f'#!/bin/sh\necho "$@" >> "{calls}"\n')
    docker.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv(control.MODE_VARIABLE)

    infra.start("web")

    assert calls.read_text().endswith(f"{compose.FILE} up --detach --wait --no-deps web\n")
    assert web.installs == 0
    docker.write_text("#!/bin/sh\nexit 1\n")
    assert not compose.docker_answers()


@pytest.mark.integration
@pytest.mark.parametrize(
    ("right", "wrong", "fault"),
    [
        ("127.0.0.1:24379:6379", "24379:6379", "redis must listen on 127.0.0.1:24379"),
        ("--host 127.0.0.1", "--host 0.0.0.0", "letta must listen"),
        ("127.0.0.1:8765:8765", "8765:8765", "server must listen on 127.0.0.1:8765"),
        ("HELIXMEMORY_HOME:", "HOME:", "server does not keep its store in PostgreSQL"),
        ("redis:8.8.0", "redis:latest", "redis has no pinned version"),
        ("network_mode:", "network_mood:", "network_mood"),
    ],
)
def test_the_compose_check_finds_faults(tmp_path, right, wrong, fault):
    file = tmp_path / "docker-compose.yml"
    file.write_text(compose.FILE.read_text().replace(right, wrong))
    with pytest.raises(InfraError, match=fault):
        compose.check([infra.service(name) for name in infra.NAMES], file)

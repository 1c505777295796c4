"""Who and what the page's server refuses."""

import json
import socket
from pathlib import Path

import pytest
from page_server import BARE_SOURCE, Setup, command, until

TOKEN = "correct-horse-battery"
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Setup(tmp_path_factory.mktemp("guards"), BARE_SOURCE, "--host", "Belts.Example") as running:
        yield running


def test_it_listens_on_loopback_by_default(tmp_path):
    assert "127.0.0.1:8080" in command("setup", "--help", cwd=tmp_path).stdout


def test_the_page_may_load_nothing_from_elsewhere(server, source_folder):
    for file in (source_folder / "cli/web/page").iterdir():
        reply = server.send("GET", f"/{file.name}")
        assert reply.body == file.read_bytes()
        policy = dict(rule.split(maxsplit=1) for rule in reply.headers["Content-Security-Policy"].split(";"))
        assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
        assert set(policy.values()) == {"'none'", "'self'", "'script'"}


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:1", 200),
        ("[::1]:1", 200),
        ("BELTS.example", 200),
        ("other.example", 403),
        ("localhost.other.example", 403),
        ("127.0.0.1.other.example", 403),
    ],
)
def test_it_answers_only_to_its_own_names(server, host, status):
    assert server.send("GET", "/api/status", headers={"Host": host}).status == status


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document"},
    ],
)
def test_another_origin_is_refused(server, headers):
    assert server.send("POST", "/api/reset", headers=headers).status == 403
    assert server.send("GET", "/api/status", headers=headers).status == 403
    assert server.send("POST", "/api/reset", headers={"Origin": server.address.rstrip("/")}).status == 200


def test_another_site_may_link_to_the_page_and_not_frame_it(server):
    for use, status in [("document", 200), ("iframe", 403)]:
        assert server.send("GET", "/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": use}).status == status


def test_a_large_body_is_refused_before_it_is_sent(server):
    limit = 256 * 1024
    assert server.send("POST", "/api/reset", "{}".ljust(limit), JSON).status == 200
    assert server.send("POST", "/api/reset", "{}".ljust(limit + 1), JSON).status == 413
    assert server.send("POST", "/api/reset", headers={"Content-Length": str(10**11)}).status == 413
    for length in (-1, -2, 2**63, 2**64):
        assert server.send("POST", "/api/reset", headers={"Content-Length": str(length)}).status == 400
    assert server.send("POST", "/api/reset", iter([b"{}"]), JSON).status == 411


@pytest.mark.parametrize("body", [b"{", b"[]", b"\xff", b'{"a": 1}', b"[" * 100_000, b'{"picture": 1e999}'])
def test_a_bad_body_gets_a_message(server, body):
    reply = server.send("POST", "/api/freeze", body, JSON)
    assert reply.status == 400
    assert json.loads(reply.body)["error"]


def test_only_its_own_methods_and_types_are_taken(server):
    assert server.send("POST", "/api/reset", "{}", {"Content-Type": "text/plain"}).status == 415
    assert server.send("GET", "/api/reset").headers["Allow"] == "POST"
    assert server.send("PUT", "/style.css").status == 405


@pytest.mark.parametrize(
    "path",
    [
        "/private.txt",
        "/../private.txt",
        "/%2e%2e/private.txt",
        "/api/lesson-picture?lesson=../../private.txt",
        "/api/clip?event=private.txt",
        "/api/picture?camera=../private.txt",
    ],
)
def test_no_request_names_a_file(server, path):
    (server.folder / "private.txt").write_text("not for the page")
    for method in ("GET", "DELETE"):
        reply = server.send(method, path)
        assert reply.status in (400, 404, 405)
        assert b"not for the page" not in reply.body
    assert [file.name for file in server.folder.iterdir()] == ["private.txt"]


def test_idle_and_vanished_clients_cost_no_more_than_the_limit(server):
    def descriptors():
        return len(list(Path(f"/proc/{server.process.pid}/fd").iterdir()))

    server.freeze()
    before = descriptors()
    clients = [socket.create_connection(("127.0.0.1", server.port), timeout=60) for _ in range(140)]
    assert clients[-1].recv(1) == b""
    assert descriptors() <= before + 128
    for client in clients[:60]:
        client.sendall(b"GET /api/picture HTTP/1.1\r\nHost: localhost\r\n\r\n")
    for client in clients:
        client.close()
    until(lambda: descriptors() <= before)
    assert server.camera()["name"] == "line"


def test_any_other_address_needs_the_token(tmp_path):
    with Setup(tmp_path, BARE_SOURCE, listen="0.0.0.0:0") as server:
        assert len(server.token) == 32
        for path in ("/", "/main.js", "/metrics", "/healthz", "/api/records", f"/api/picture?token={server.token}"):
            assert server.send("GET", path).status == 401
        for offer in ("", server.token[:-1], server.token + "0", f"{server.token} 0"):
            assert server.send("POST", "/api/session", headers={"Authorization": f"Bearer {offer}"}).status == 401
        session = server.send("POST", "/api/session", headers={"Authorization": f"bearer {server.token}"})
        cookie, *attributes = session.headers["Set-Cookie"].split("; ")
        assert server.token not in cookie
        assert {"HttpOnly", "SameSite=Strict"} <= set(attributes)
        assert server.send("GET", "/api/records", headers={"Cookie": f"a=b; {cookie}"}).status == 200
        assert server.send("GET", "/api/records", headers={"Cookie": cookie[:-1]}).status == 401


@pytest.mark.parametrize("text", [None, f"\ufeff{TOKEN}\r\n\r\n"])
def test_a_given_token_is_required_and_not_printed(tmp_path, text):
    (tmp_path / "token").write_text(text or "")
    options, env = (["--token-file", "token"], {}) if text else ([], {"BELTVISION_TOKEN": TOKEN})
    with Setup(tmp_path, BARE_SOURCE, *options, env=env) as server:
        assert TOKEN not in server.printed
        server.ask("GET", "records", status=401)
        server.token = TOKEN
        assert len(server.ask("GET", "records")) == 1


def test_bad_options_are_explained(server, tmp_path):
    def complaint(*options, **env):
        result = command("setup", BARE_SOURCE, "--listen", *options, cwd=tmp_path, check=False, env=env)
        assert result.returncode == 2
        return result.stderr

    for address in ("65536", "127.0.0.1:65536", "[::1", "belts.example:80"):
        assert "no address to listen on" in complaint(address)
    for address in (f"127.0.0.1:{server.port}", f"localhost:{server.port}", str(server.port)):
        assert f"Cannot listen on 127.0.0.1:{server.port}" in complaint(address)
    assert "at least 16" in complaint("127.0.0.1:0", BELTVISION_TOKEN="short")
    assert "Cannot write" in complaint("127.0.0.1:0", "--config", "absent/line.toml")


def test_the_password_of_a_source_stays_off_the_page(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with Setup(tmp_path, f"rtsp://admin:hunter2@127.0.0.1:{closed.getsockname()[1]}/stream") as server:
            until(lambda: server.camera()["problem"])
            answers = [server.ask("GET", name) for name in ("status", "records", "events")]
            assert "hunter2" not in json.dumps([*answers, server.ask("GET", "picture", status=503)])

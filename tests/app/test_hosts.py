"""A server on loopback accepts only loopback Host headers."""

import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

import ndsviz
from benchmarks.browser import NDSVIZ, ROOT, served
from ndsviz.app.hosts import is_host_allowed

FOREIGN_HOST = "rebinding.invalid"
WEBSOCKET_HEADERS = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
}
HTTP_ROUTES = [
    ("GET", "/"),
    ("GET", "/_stcore/health"),
    ("GET", "/_stcore/metrics"),
    ("GET", "/media/file.csv"),
    ("PUT", "/_stcore/upload_file/session/file"),
]


def send_request(url, hostname, method="GET", path="/", headers=None):
    """Return the status and body of a request to the server at `url`, with `hostname` in the Host header."""
    port = urlsplit(url).port
    connection = HTTPConnection("127.0.0.1", port, timeout=120)
    try:
        connection.request(method, path, headers={"Host": f"{hostname}:{port}", **(headers or {})})
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def get_websocket_status(url, hostname):
    status, _ = send_request(url, hostname, path="/_stcore/stream", headers=WEBSOCKET_HEADERS)
    return status


def assert_accepts(url, hostname):
    assert send_request(url, hostname)[0] == 200
    assert get_websocket_status(url, hostname) == 101


def assert_rejects(url, hostname):
    assert get_websocket_status(url, hostname) == 403
    for method, path in HTTP_ROUTES:
        status, body = send_request(url, hostname, method, path)
        assert status == 403, path
        assert "--server.allowedHosts" in body


@pytest.mark.parametrize(
    "command",
    [(sys.executable, "-m", "ndsviz"), NDSVIZ, (sys.executable, "-m", "streamlit", "run", "app.py")],
    ids=["ndsviz", "ndsviz serve", "streamlit run"],
)
def test_command_accepts_only_loopback_hosts(command):
    with served(command, ROOT) as server:
        assert_rejects(server.url, FOREIGN_HOST)
        for hostname in ("127.0.0.1", "localhost", "[::1]"):
            assert_accepts(server.url, hostname)


def test_allowed_hosts_flag_admits_a_proxy_host():
    with served([*NDSVIZ, "--server.allowedHosts", "class.invalid"]) as server:
        assert_accepts(server.url, "class.invalid")
        assert_rejects(server.url, FOREIGN_HOST)


def test_explore_accepts_only_loopback_hosts(customers):
    with ndsviz.explore(customers, "churn", open_browser=False) as dashboard:
        assert_accepts(dashboard.url, "127.0.0.1")
        assert_rejects(dashboard.url, FOREIGN_HOST)


def test_explore_reads_allowed_hosts_from_the_environment(customers, monkeypatch):
    monkeypatch.setenv("STREAMLIT_SERVER_ALLOWED_HOSTS", "hub.invalid 127.0.0.1")
    with ndsviz.explore(customers, "churn", open_browser=False) as dashboard:
        assert_accepts(dashboard.url, "hub.invalid")
        assert_accepts(dashboard.url, "127.0.0.1")
        assert_rejects(dashboard.url, FOREIGN_HOST)


@pytest.mark.parametrize(
    ("host_header", "bind_address", "allowed_hosts", "expected"),
    [
        ("LOCALHOST.:8501", "127.0.0.1", [], True),
        ("app.localhost", "127.0.0.1", [], True),
        ("localhost.example.invalid", "127.0.0.1", [], False),
        ("127.0.0.1.example.invalid", "localhost", [], False),
        ("example.invalid@localhost", "::1", [], False),
        ("", "127.0.0.1", [], False),
        ("teacher.invalid:8501", "192.0.2.1", [], True),
        ("teacher.invalid:8501", None, [], True),
        ("teacher.invalid", "192.0.2.1", ["class.invalid"], False),
        ("a.class.invalid", "127.0.0.1", ["*.class.invalid"], True),
        ("aclass.invalid", "127.0.0.1", ["*.class.invalid"], False),
        ("example.invalid", "127.0.0.1", ["*"], True),
    ],
)
def test_is_host_allowed(host_header, bind_address, allowed_hosts, expected):
    assert is_host_allowed(host_header, bind_address, allowed_hosts) is expected

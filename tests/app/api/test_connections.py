"""Clients that stall lose their connections, and those that are only slow or unusual do not."""

import json
import socket
import ssl
import subprocess
import time
from contextlib import ExitStack
from http.client import HTTPResponse, IncompleteRead

import pytest

from tests.faces import encode, photo
from tests.server import FACECCA, Server

TIMEOUT = 1
OPEN_FILES = 128
HEALTH = b"GET /health HTTP/1.1\r\nHost: test\r\n\r\n"
LARGE = "/static-offline-docs/swagger-ui-bundle.js"  # over 1 MB, and needs no key
ADA = encode(photo(1, 1))


@pytest.fixture(scope="module", params=["http", "https"])
def strict(request, tmp_path_factory):
    """A server with short timeouts and few file descriptors."""
    folder, tls = tmp_path_factory.mktemp("connections"), {}
    if request.param == "https":
        cert, key = folder / "cert.pem", folder / "key.pem"
        make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test"
        make += " -addext subjectAltName=IP:127.0.0.1"
        subprocess.run([*make.split(), "-out", cert, "-keyout", key], check=True)
        tls = {"tls_cert": cert, "tls_key": key, "verify": ssl.create_default_context(cafile=cert)}
    command = ["sh", "-c", f'ulimit -n {OPEN_FILES}; exec "$0" serve', FACECCA]
    timeouts = {"header_timeout": TIMEOUT, "download_timeout": TIMEOUT}
    with Server(folder / "data", command=command, **timeouts, **tls) as server:
        yield server
        assert '"level": "error"' not in server.log


def connect(server, *, handshake=True):
    """A connection with a small window, so that the server soon notices when it is not read."""
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 16384)
    connection.settimeout(10)
    connection.connect(("127.0.0.1", server.port))
    if handshake and "tls_cert" in server.settings:
        return server.verify.wrap_socket(connection, server_hostname="127.0.0.1")
    return connection


def ask(connection, request):
    connection.sendall(request)
    answer = HTTPResponse(connection)
    answer.begin()
    return answer


def get(server, path):
    return f"GET {path} HTTP/1.1\r\nHost: test\r\nx-api-key: {server.key}\r\n\r\n".encode()


def is_closed(connection):
    try:
        return connection.recv(1) == b""
    except TimeoutError:
        return False
    except OSError:
        return True


def test_connections_without_a_whole_request_are_closed(strict):
    with ExitStack() as stack:
        bare = stack.enter_context(connect(strict, handshake=False))
        silent, half, second = (stack.enter_context(connect(strict)) for _ in range(3))
        half.sendall(HEALTH[:-5])
        assert ask(second, HEALTH).read()
        second.sendall(HEALTH[:-5])
        assert all(map(is_closed, [bare, silent, half, second]))


def test_dripping_bytes_gains_no_time(strict):
    with connect(strict) as headers, connect(strict) as refused:
        headers.sendall(b"GET /health HTTP/1.1\r\nX-Long: ")
        upload = b"POST /identify HTTP/1.1\r\nHost: test\r\nContent-Length: 9999\r\n\r\n"
        assert json.load(ask(refused, upload))["code"] == "missing_key"
        still_open = {headers, refused}
        for _ in range(100):
            for connection in list(still_open):
                try:
                    connection.sendall(b"x")
                except OSError:
                    still_open.remove(connection)
            time.sleep(0.1 if still_open else 0)
        assert not still_open


def test_pauses_between_requests_and_in_an_upload_are_not_cut_short(strict):
    head = f"POST /detect HTTP/1.1\r\nHost: test\r\nx-api-key: {strict.key}\r\n"
    with connect(strict) as idle, connect(strict) as uploading:
        assert ask(idle, HEALTH).read()
        uploading.sendall(f"{head}Content-Length: {len(ADA)}\r\n\r\n".encode())
        time.sleep(2 * TIMEOUT)
        assert json.load(ask(idle, HEALTH))["engine"] == "classic"
        assert len(json.load(ask(uploading, ADA))["faces"]) == 1


def test_health_answers_among_more_silent_connections_than_there_are_descriptors(strict):
    with ExitStack() as stack:
        for _ in range(260):
            newest = stack.enter_context(connect(strict, handshake=False))
        assert strict.client().get("/health", timeout=10).status_code == 200
        assert is_closed(newest)


def test_a_stalled_download_is_cut_and_a_slow_one_is_not(strict):
    photos = [encode(photo(1 + n % 40, 1 + n // 40)) for n in range(60)]
    strict.enrol("Many", *photos, detect=False).raise_for_status()
    whole = strict.http.get(LARGE).content
    with ExitStack() as stack:
        backup, script, slow = (
            ask(stack.enter_context(connect(strict)), get(strict, path))
            for path in ("/backup", LARGE, LARGE)
        )
        assert backup.status == 200
        received = b""
        while piece := slow.read(len(whole) // 30):
            received += piece
            time.sleep(TIMEOUT / 10)
        assert received == whole
        for stalled in (backup, script):
            with stalled, pytest.raises((IncompleteRead, ConnectionError, ssl.SSLError)):
                stalled.read()


@pytest.mark.parametrize("chunked", [False, True])
def test_an_offer_of_http2_does_not_lose_the_upload(server, chunked):
    """Java's HttpClient and `curl --http2` send these headers."""
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": ""}
    for _ in range(2):  # the connection stays usable
        answer = server.http.post("/detect", content=iter([ADA]) if chunked else ADA, headers=offer)
        assert len(answer.raise_for_status().json()["faces"]) == 1
    assert "upgrade" not in server.log.lower()

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from model.downloads import Download, checked, fetch_networks
from model.errors import NetworkUnavailable

CONTENT = b"weights " * 1000


class Host(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        if self.path == "/silent":
            self.server.released.wait()
            return
        self.send_response(404 if self.path == "/gone" else 200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(
            {"/short": CONTENT[:100], "/wrong": CONTENT.upper()}.get(self.path, CONTENT)
        )

    def log_message(self, *_):
        pass


@pytest.fixture
def host():
    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as server:
        server.requests, server.released = 0, threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.released.set()
        server.shutdown()


def download(host, path):
    url = f"http://127.0.0.1:{host.server_port}/{path}"
    return Download("net.onnx", url, hashlib.sha256(CONTENT).hexdigest())


def test_a_network_is_downloaded_once(host, tmp_path):
    network = download(host, "good")
    for _ in range(2):
        fetch_networks(tmp_path / "models", downloads=[network])
    assert checked(tmp_path / "models", network).read_bytes() == CONTENT
    assert host.requests == 1


def test_a_damaged_network_is_named_and_then_replaced(host, tmp_path):
    network = download(host, "good")
    (tmp_path / "net.onnx").write_bytes(CONTENT[:-1])
    with pytest.raises(NetworkUnavailable, match=r"net\.onnx fails its checksum"):
        checked(tmp_path, network)
    fetch_networks(tmp_path, downloads=[network])
    assert checked(tmp_path, network).read_bytes() == CONTENT


@pytest.mark.parametrize("fault", ["short", "wrong", "silent", "gone"])
def test_a_failed_download_names_the_file_and_leaves_nothing(host, tmp_path, fault):
    with pytest.raises(NetworkUnavailable, match=r"net\.onnx"):
        fetch_networks(tmp_path, downloads=[download(host, fault)], timeout=0.3)
    assert list(tmp_path.iterdir()) == []

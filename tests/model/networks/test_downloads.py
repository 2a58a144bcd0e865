import hashlib
import io
import socket
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from model.errors import NetworkUnavailable
from model.networks.downloads import Download, checked, fetch_networks
from tests.proxies import socks_proxy, use_proxies

CONTENT = b"weights " * 1000


class Host(BaseHTTPRequestHandler):
    """The path lists what happens to each request in turn, as in /503/good. The last repeats."""

    def do_GET(self):
        script = self.path.split("/")[1:]
        step = script[min(self.server.requests, len(script) - 1)]
        self.server.requests += 1
        content = self.server.content
        if step == "silent":
            self.server.released.wait()
        if step in ("silent", "dropped"):
            return
        self.send_response(int(step) if step.isdecimal() else 200)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Location", "/good")
        if step == "429":
            self.send_header("Retry-After", "7")
        self.end_headers()
        if step == "stalled":
            self.server.released.wait()
        elif step in ("short", "wrong", "good"):
            self.wfile.write({"short": content[:100], "wrong": content.upper()}.get(step, content))

    def do_CONNECT(self):
        self.send_error(407)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The pauses between tries, which are noted instead of taken. No proxy is set."""
    use_proxies(monkeypatch)
    noted = []
    monkeypatch.setattr(time, "sleep", noted.append)
    return noted


@pytest.fixture
def host():
    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as server:
        server.requests, server.released, server.content = 0, threading.Event(), CONTENT
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.released.set()
        server.shutdown()


def download(host, path):
    url = f"http://127.0.0.1:{host.server_port}/{path}"
    return Download("net.onnx", url, hashlib.sha256(CONTENT).hexdigest())


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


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


@pytest.mark.parametrize("fault", ["short", "wrong", "silent", "404", "503"])
def test_a_failed_download_names_the_file_and_leaves_nothing(host, tmp_path, fault):
    with pytest.raises(NetworkUnavailable, match=r"net\.onnx"):
        fetch_networks(tmp_path, downloads=[download(host, fault)], timeout=0.3)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("fault", ["503", "500/502/504", "short", "dropped", "stalled", "302"])
def test_a_download_outlasts_a_passing_fault(host, tmp_path, fault):
    network = download(host, f"{fault}/good")
    fetch_networks(tmp_path, downloads=[network], timeout=1)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [CONTENT]


@pytest.mark.parametrize("fault", ["404", "wrong", "silent"])
def test_a_second_source_stands_in_for_the_first(host, tmp_path, fault):
    network = download(host, fault)._replace(mirrors=(download(host, "good").url,))
    fetch_networks(tmp_path, downloads=[network], timeout=0.3)
    assert checked(tmp_path, network).read_bytes() == CONTENT


@pytest.mark.parametrize("member", ["net.onnx", "pack/net.onnx", "../net.onnx"])
def test_only_the_network_is_taken_from_a_zip(host, tmp_path, member):
    host.content = zipped({"other.onnx": b"other", member: CONTENT})
    fetch_networks(tmp_path / "models", downloads=[download(host, "good/pack.zip")])
    assert [path.name for path in tmp_path.rglob("*")] == ["models", "net.onnx"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CONTENT, "damaged"),
        (zipped({"other.onnx": CONTENT}), "does not hold it"),
        (zipped({"net.onnx": b"other"}), "checksum"),
    ],
    ids=["damaged", "absent", "wrong"],
)
def test_a_zip_without_the_right_network_is_refused(host, tmp_path, content, cause):
    host.content = content
    with pytest.raises(NetworkUnavailable, match=cause):
        fetch_networks(tmp_path, downloads=[download(host, "good/pack.zip")])
    assert list(tmp_path.iterdir()) == []


def test_a_busy_host_gets_the_time_that_it_asks_for(host, tmp_path, pauses):
    fetch_networks(tmp_path, downloads=[download(host, "429/good")])
    assert pauses == [7]


@pytest.mark.parametrize("fault", ["404", "wrong", "silent"])
def test_a_lasting_fault_is_tried_once(host, tmp_path, pauses, fault):
    with pytest.raises(NetworkUnavailable):
        fetch_networks(tmp_path, downloads=[download(host, f"{fault}/good")], timeout=0.3)
    assert pauses == []


def test_a_machine_with_no_network_does_not_wait(host, tmp_path, monkeypatch, pauses):
    def no_name_server(*_):
        raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")

    monkeypatch.setattr(socket, "getaddrinfo", no_name_server)
    with pytest.raises(NetworkUnavailable, match="name resolution"):
        fetch_networks(tmp_path, downloads=[download(host, "good")])
    assert pauses == []


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
def test_a_download_goes_through_a_socks_proxy(host, tmp_path, monkeypatch, scheme):
    network = download(host, "good")
    with socks_proxy(password="se@cret") as proxy:
        use_proxies(monkeypatch, ALL_PROXY=f"{scheme}://me:se%40cret@{proxy.address}")
        fetch_networks(tmp_path, downloads=[network])
    assert checked(tmp_path, network).read_bytes() == CONTENT
    assert proxy.hosts == ["127.0.0.1"]


@pytest.mark.parametrize(
    "settings",
    [
        {"https_proxy": "ftp://127.0.0.1"},
        {"all_proxy": "ftp://127.0.0.1", "no_proxy": "[::1], fc00::/7, 127.0.0.1"},
        {"all_proxy": "ftp://127.0.0.1", "no_proxy": "localhost,*"},
    ],
)
def test_a_proxy_setting_that_does_not_apply_does_no_harm(host, tmp_path, monkeypatch, settings):
    use_proxies(monkeypatch, **settings)
    fetch_networks(tmp_path, downloads=[download(host, "good")])
    assert host.requests == 1


@pytest.mark.parametrize(
    "setting",
    [
        "socks4://me:secret@{socks}",
        "http://me:secret@127.0.0.1:port",
        "http://me:secret@127.0.0.1:99999",
        "http://me:secret@",
        "http://me:secret@{closed}",
        "http://me:secret@{http}",  # which refuses that password
        "socks5://me:secret@{socks}",  # and so does this
        "socks5://{socks}",
        "socks5://me:secret@{closed}",
        "socks5://me:secret@{http}",
    ],
)
def test_an_unusable_proxy_is_named_but_not_quoted(host, tmp_path, monkeypatch, pauses, setting):
    network = download(host, "good")
    network = network._replace(url=network.url.replace("http:", "https:"))
    with socks_proxy(password="another") as proxy, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        addresses = {
            "socks": proxy.address,
            "http": f"127.0.0.1:{host.server_port}",
            "closed": f"127.0.0.1:{closed.getsockname()[1]}",
        }
        use_proxies(monkeypatch, HTTPS_PROXY=setting.format(**addresses))
        with pytest.raises(NetworkUnavailable, match="the proxy in HTTPS_PROXY") as caught:
            fetch_networks(tmp_path, downloads=[network], timeout=0.3)
    assert "secret" not in str(caught.value)
    assert pauses == []

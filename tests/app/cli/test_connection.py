import shutil
import socket
import subprocess
import time

import pytest

from app.cli.client.addresses import server_url
from app.cli.client.connection import owner_key
from app.cli.failure import Failure
from app.settings import Settings
from tests.proxies import socks_proxy, use_proxies
from tests.server import facecca


def test_the_server_and_its_key_are_found_by_the_servers_own_settings(serve, proxy, monkeypatch):
    seen = []
    monkeypatch.setenv("http_proxy", proxy(lambda path, _: seen.append(path) or (500, {}, b"")))
    monkeypatch.setenv("no_proxy", "")
    own = serve(api_key=None)
    done = facecca("people", "--data", own.data, port=own.port)
    assert (done.returncode, done.stderr, seen) == (0, "0 people, 0 faces.\n", [])


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs the openssl program")
def test_the_local_servers_own_certificate_is_trusted_and_no_other(tmp_path, serve):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=kiosk"
    subprocess.run([*request.split(), "-out", cert, "-keyout", key], check=True)
    own = serve(tls_cert=cert, tls_key=key)
    assert facecca("people", **own.settings).returncode == 0
    refusal = facecca("people", url=own.url, key=own.key).stderr
    assert "certificate verify failed" in refusal
    assert "set SSL_CERT_FILE" in refusal


def test_the_owners_key_is_for_loopback_alone():
    settings = Settings(api_key="secret")
    for near in ("localhost:8000", "https://127.0.0.2", "http://[::1]:1/faces"):
        assert owner_key(server_url(near), settings) == "secret"
    for far in ("192.0.2.1", "localhost.example", "127.0.0.1.example", "localhost@faces.example"):
        with pytest.raises(Failure, match="only to a loopback address"):
            owner_key(server_url(far), settings)


def test_each_kind_of_failure_has_its_status(tmp_path, server):
    kiosk = server.http.post("/keys", json={"role": "identify"}).json()
    assert facecca("people", url=server.url, key=kiosk["key"]).returncode == 5
    server.http.delete(f"/keys/{kiosk['id']}")
    assert facecca("people", url=server.url, data=tmp_path).returncode == 5
    assert "FACECCA_API_KEY" in facecca("people", url=server.url, api_key="wrong").stderr
    assert facecca("people", url="ftp://", key="any").returncode == 1
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert facecca("people", port=deaf.getsockname()[1], key="any").returncode == 4


def test_a_busy_server_gets_the_time_that_it_asks_for(run, proxy):
    tries = []

    def meddle(*_):
        tries.append(time.monotonic())
        return len(tries) == 1 and (503, {"Retry-After": "2"}, b"")

    assert run("people", url=proxy(meddle)).returncode == 0
    assert tries[1] - tries[0] >= 2
    assert run("people", url=proxy(lambda *_: (503, {"Retry-After": "999"}, b""))).returncode == 4


def test_a_redirect_is_reported_and_not_followed(server, run, proxy):
    done = run("people", url=proxy(lambda *_: (307, {"Location": f"{server.url}/people"}, b"")))
    assert (done.returncode, f"It points to {server.url}" in done.stderr) == (1, True)


def test_a_distant_server_is_reached_through_a_socks_proxy(server, monkeypatch):
    with socks_proxy() as proxy:
        use_proxies(monkeypatch, ALL_PROXY=f"socks://{proxy.address}")
        done = facecca("people", url=f"http://faces.test:{server.port}", key=server.key)
    assert (done.returncode, proxy.hosts) == (0, ["faces.test"])


@pytest.mark.parametrize(("scheme", "status"), [("socks4", 1), ("socks5", 4)])
def test_an_unusable_proxy_is_named_in_one_line(server, monkeypatch, scheme, status):
    with socks_proxy(password="another") as proxy:
        use_proxies(monkeypatch, http_proxy=f"{scheme}://me:secret@{proxy.address}")
        done = facecca("people", url=f"http://faces.test:{server.port}", key=server.key)
    [line] = done.stderr.splitlines()
    assert done.returncode == status
    assert "the proxy in http_proxy" in line
    assert "secret" not in line


@pytest.mark.parametrize("arguments", [["Ren\udce9"], ["--gallery", "caf\udce9"]])
def test_an_argument_that_is_not_utf8_is_a_wrong_argument(server, arguments):
    done = facecca("people", *arguments, url=server.url, key=server.key)
    assert (done.returncode, "It is not UTF-8" in done.stderr) == (2, True)

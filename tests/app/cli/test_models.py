"""Naming a network on the command line."""

import hashlib
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from model.engines import EngineConfig
from model.networks.downloads import MINIFASNET, YUNET
from model.options import CPU
from tests.engines import models
from tests.proxies import use_proxies
from tests.server import facecca


def test_fetching_buffalo_s_tells_its_terms(tmp_path):
    done = facecca("models", "fetch", "--network", "buffalo_s", models=tmp_path, forked=True)
    assert done.returncode == 1
    assert "non-commercial" in done.stderr


def test_a_fetch_that_may_not_download_says_which_setting_forbids_it(tmp_path):
    done = facecca("models", "fetch", models=tmp_path, offline=1, forked=True)
    assert (done.returncode, "unset FACECCA_OFFLINE" in done.stderr) == (1, True)


def test_only_the_default_network_is_fetched_unasked():
    done = facecca("models", "fetch", models=models(), forked=True)
    detector, embedder, liveness = done.stdout.splitlines()
    assert liveness.endswith(MINIFASNET.name)
    assert (detector.endswith(YUNET.name), "sface" in embedder, done.stderr) == (True, True, "")


def test_a_folder_without_the_liveness_network_is_enough_offline(tmp_path):
    for download in EngineConfig("deep", tmp_path, None, CPU).downloads:
        (tmp_path / download.name).symlink_to(models() / download.name)
    done = facecca("models", "fetch", models=tmp_path, forked=True)
    assert (done.returncode, len(done.stdout.splitlines())) == (0, 2)
    assert "Liveness checks will fail" in done.stderr


def test_a_description_is_all_that_a_download_takes(tmp_path, monkeypatch):
    use_proxies(monkeypatch)
    for download in YUNET, MINIFASNET:
        (tmp_path / download.name).symlink_to(models() / download.name)
    (folder := tmp_path / "network").mkdir()
    with zipfile.ZipFile(folder / "pack.zip", "w") as archive:
        archive.writestr("pack/own.onnx", b"weights")
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as host:
        url = f"http://127.0.0.1:{host.server_port}"
        (folder / "network.toml").write_text(f"""
            file = "own.onnx"
            channels = "RGB"
            mean = [0, 0, 0]
            std = [1, 1, 1]
            [download]
            urls = ["{url}/gone.onnx", "{url}/pack.zip"]
            sha256 = "{hashlib.sha256(b"weights").hexdigest()}"
        """)
        threading.Thread(target=host.serve_forever, args=(0.01,)).start()
        try:
            done = facecca("models", "fetch", network=folder, models=tmp_path, offline=0)
        finally:
            host.shutdown()
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "own.onnx").read_bytes() == b"weights"


def test_the_server_reports_the_network_that_it_was_given(serve):
    server = serve(engine="auto", network="mobilefacenet", models=models("mobilefacenet"))
    for expected in "mobilefacenet", None:
        for path in "/health", "/model":
            assert server.http.get(path).json()["network"] == expected
        if expected:
            server.restart(engine="classic")

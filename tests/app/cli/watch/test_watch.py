"""The command itself, between real parts and a real server on the deep engine."""

import json
import signal
import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime

import numpy as np
import pytest
from PIL import Image

from tests.camera_rig import PASSWORD, http_server, scene, stay, until, webhook_receiver, write_clip
from tests.engines import models
from tests.faces import encode, photo
from tests.ports import free_port
from tests.proxies import Connect, Socks, running_proxy, use_proxies
from tests.server import FACECCA, Server, environment, facecca

ADA, STRANGER = 3, 8


@pytest.fixture(scope="module")
def deep(tmp_path_factory):
    data = tmp_path_factory.mktemp("deep")
    with Server(data, engine="deep", models=models(), forked=True) as server:
        photos = (encode(photo(ADA, number)) for number in (1, 2, 3))
        server.enrol("Ada", *photos).raise_for_status()
        yield server


@pytest.fixture(scope="module")
def ada(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clips") / "ada.mp4", stay(ADA, 8))


@pytest.fixture
def watch(deep, tmp_path):
    """Runs the command during a block. The process has `events()` and `remarks()`."""

    @contextmanager
    def watch(source, *arguments, key=deep.key):
        out, err = tmp_path / "stdout", tmp_path / "stderr"
        command = [FACECCA, "watch", "--json", "--camera", "door", *arguments]
        env = environment(url=deep.url, key=key, source=source)
        with (
            out.open("w") as stdout,
            err.open("w") as stderr,
            subprocess.Popen(command, env=env, stdout=stdout, stderr=stderr) as process,
        ):
            process.events = lambda: list(map(json.loads, out.read_text().split("\n")[:-1]))
            process.remarks = err.read_text
            try:
                yield process
            finally:
                process.kill()
                print(out.read_text(), err.read_text())
        assert "Traceback" not in err.read_text()
        assert PASSWORD[:4] not in out.read_text() + err.read_text()

    return watch


def summary(events):
    return [(event["event"], event["label"] or event["reason"]) for event in events]


def test_a_file_gives_each_visit_to_every_output(deep, watch, broker, tmp_path):
    clip = write_clip(tmp_path / "clip.mp4", stay(ADA, 2) + stay(None, 6) + stay(STRANGER, 3))
    folder = tmp_path / "unknown"
    with (
        webhook_receiver() as (url, calls),
        broker.listener() as client,
        watch(clip, "--webhook", url, "--mqtt", broker.url, "--save-unknown", folder) as process,
    ):
        assert process.wait(60) == 0
        until(lambda: "offline" in client.heard("facecca/door/availability"))
    events = process.events()
    assert summary(events) == [(e, who) for who in ("Ada", "unknown") for e in ("arrived", "left")]
    assert [events[1]["position"], events[3]["position"]] == [1.8, 10.8]
    assert [json.loads(body) for *_, body in calls] == client.heard("facecca/door/event") == events
    [picture] = folder.iterdir()
    assert events[2]["visit"] in picture.name
    [face] = deep.identify(picture.read_bytes()).json()["faces"]
    assert face["reason"] == "unknown"


def test_it_outlasts_the_camera_and_the_server(deep, watch, rtsp, broker, ada):
    with broker.listener() as client, watch(rtsp.url, "--mqtt", broker.url) as process:
        with rtsp.showing(ada):
            until(lambda: len(process.events()) == 1)
            rtsp.stop()
        until(lambda: len(process.events()) == 2)
        with rtsp.start().showing(ada):
            until(lambda: len(process.events()) == 3)
            deep.kill()
            until(lambda: len(process.events()) == 4)
            deep.start()
            until(lambda: len(process.events()) == 5)
            process.send_signal(signal.SIGTERM)
            assert process.wait(20) == 0
        events = process.events()
        until(lambda: client.heard("facecca/door/event") == events)
    assert summary(events) == [("arrived", "Ada"), ("left", "Ada")] * 3
    visits = [event["visit"] for event in events]
    assert visits[::2] == visits[1::2]
    assert len(set(visits)) == 3
    times = [datetime.fromisoformat(event["time"]) for event in events]
    assert times[::2] == sorted(times[::2])
    assert 0 < (datetime.now(UTC) - times[-1]).total_seconds() < 30
    for remark in ("camera is away", "camera is back", "server is away", "server is back"):
        assert remark in process.remarks()


def test_a_revoked_key_ends_it_after_the_last_left(deep, watch, rtsp, ada):
    made = deep.http.post("/keys", json={"role": "identify"}).json()
    nowhere = f"mqtt://me:{PASSWORD}@127.0.0.1:{free_port()}"
    with rtsp.showing(ada), watch(rtsp.url, "--mqtt", nowhere, key=made["key"]) as process:
        until(process.events)  # although the broker is away
        deep.http.delete(f"/keys/{made['id']}").raise_for_status()
        assert process.wait(60) == 5
    *events, failure = process.events()
    assert summary(events) == [("arrived", "Ada"), ("left", "Ada")]
    assert failure["code"] == "wrong_key"
    assert "broker did not get 2 events" in process.remarks()


def test_the_broker_tells_of_a_killed_watcher(watch, broker):
    camera = f"http://127.0.0.1:{free_port()}/video?user=me&password={PASSWORD}"
    with broker.listener() as client, watch(camera, "--mqtt", broker.url) as process:
        until(lambda: client.heard("facecca/door/state") and "camera is away" in process.remarks())
        process.kill()
        until(lambda: client.heard("facecca/door/availability") == ["online", "offline"])


@pytest.mark.forked_servers
def test_frames_that_the_server_refuses_are_counted(serve, tmp_path):
    server = serve(max_megapixels=1)
    clip = write_clip(tmp_path / "large.mp4", [scene().resize((1600, 1200))] * 2)
    done = facecca("watch", clip, url=server.url, key=server.key, forked=True)
    assert done.returncode == 3
    assert done.stderr.count("could not use a frame") == 1
    assert "refused 2 frames" in done.stderr


@pytest.mark.forked_servers
def test_a_frame_that_closes_the_stream_is_not_sent_for_ever(serve, tmp_path):
    server = serve(max_frame_mb=1)
    noise = np.random.default_rng(0).integers(0, 256, (1600, 2400, 3), np.uint8)
    clip = write_clip(tmp_path / "noise.mp4", [Image.fromarray(noise)] * 2)
    done = facecca("watch", clip, url=server.url, key=server.key, forked=True)
    assert done.returncode == 3
    assert "FACECCA_MAX_FRAME_MB" in done.stderr
    assert "refused 2 frames" in done.stderr


@pytest.mark.parametrize(("scheme", "handler"), [("socks5", Socks), ("http", Connect)])
def test_a_distant_server_is_reached_through_the_proxy(deep, ada, monkeypatch, scheme, handler):
    def run(password):
        use_proxies(monkeypatch, http_proxy=f"{scheme}://me:{password}@{proxy.address}")
        url = f"http://faces.test:{deep.port}"
        return facecca("watch", ada, "--fps", "0.5", url=url, key=deep.key, forked=True)

    with running_proxy(handler, "p@ss") as proxy:
        done, refused = run("p%40ss"), run("s3cret")
    assert (done.returncode, proxy.hosts) == (0, ["faces.test"])
    assert "Ada arrived" in done.stdout
    assert refused.returncode == 4
    assert "the proxy in http_proxy" in refused.stderr
    assert "s3cret" not in refused.stderr


def test_failures_have_their_exit_status(deep, ada):
    for arguments, status in [
        (["--key", "wrong"], 5),
        (["--gallery", "missing"], 1),
        (["--url", f"127.0.0.1:{free_port()}"], 4),
        (["--fps", "0"], 2),
        ([f"mqtt://me:{PASSWORD}@127.0.0.1"], 2),
    ]:
        done = facecca("watch", ada, *arguments, url=deep.url, key=deep.key, forked=True)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        assert PASSWORD not in done.stderr


def test_the_key_does_not_follow_a_redirect(ada):
    def redirect(request):
        request.protocol_version = "HTTP/1.1"
        request.send_response(307)
        request.send_header("location", elsewhere.replace("http", "ws"))
        request.end_headers()

    with webhook_receiver() as (elsewhere, calls), http_server(redirect) as url:
        done = facecca("watch", ada, url=url, key="key", forked=True)
    assert (done.returncode, calls) == (1, [])
    assert "The server redirects" in done.stderr

import base64
import json
import socket
import time
from contextlib import suppress

import pytest
from PIL import Image
from websockets.exceptions import ConnectionClosed

from tests.faces import encode, photo
from tests.server import metric, wait_until
from tests.streams import stream

pytestmark = pytest.mark.forked_servers

ADA, EMPTY = encode(photo(3, 1)), encode(Image.new("RGB", (280, 320)))


@pytest.fixture
def server(camera_server):
    return camera_server


def make_key(server, **request):
    return server.http.post("/keys", json={"role": "identify"} | request).json()


def events(messages):
    return [(e["event"], e["label"]) for message in messages for e in message.get("events", [])]


def refusal(client, options=None, **connection):
    with stream(client, options, **connection) as refused:
        assert refused.greeting["type"] == "error"
        return refused.greeting["code"], refused.rest()[1]


def test_frames_are_answered_with_faces_and_events(server):
    named = metric(server, 'facecca_visits_total{outcome="match"}')
    with stream(server.client(make_key(server)["key"]), {"top": 1}) as camera:
        assert camera.greeting["type"] == "ready"
        assert camera.greeting["model"] == server.identify(ADA).json()["model"]
        assert 0 < camera.greeting["threshold"] < 1
        answers = [camera.ask(ADA, 100 + n / 5) for n in range(6)]
        camera.send(ADA, 102)
        rest, code = camera.end()
        request_id = camera.socket.response.headers["x-request-id"]
    assert [(each["frame"], each["time"]) for each in answers[::5]] == [(0, 100), (5, 101)]
    assert [face["label"] for face in answers[-1]["faces"]] == ["Ada"]
    assert ([each["type"] for each in rest], code) == (["frame", "events"], 1000)
    assert events(answers + rest) == [("arrived", "Ada"), ("left", "Ada")]
    assert metric(server, 'facecca_visits_total{outcome="match"}') == named + 1
    wait_until(lambda: request_id in server.log)
    [line] = [json.loads(line) for line in server.log.splitlines() if request_id in line]
    assert (line["method"], line["route"], line["status"]) == ("WS", "/stream", 101)
    assert "Ada" not in server.log


def test_a_visit_ends_while_no_frames_come(server):
    with stream(server.http) as camera:
        assert events([camera.ask(ADA, 5000 + n / 5) for n in range(6)]) == [("arrived", "Ada")]
        assert events([camera.receive()]) == [("left", "Ada")]
        assert 1 < camera.ask(EMPTY)["time"] < 30  # the server's own clock again


def test_stale_frames_are_dropped(server):
    with stream(server.http) as camera:
        for _ in range(200):
            camera.send(ADA)
        answers = [each for each in camera.end()[0] if each["type"] == "frame"]
    assert answers[-1]["frame"] == 199
    assert len(answers) < 100
    assert len(answers) + sum(each["dropped"] for each in answers) == 200


def test_a_bad_frame_is_refused_and_the_stream_goes_on(server):
    with stream(server.http) as camera:
        answers = [camera.ask(image) for image in (b"", ADA[:900], bytes(1 << 20) + b".", ADA)]
        assert [each.get("code") for each in answers] == [*["bad_image"] * 2, "too_large", None]
        assert [each["frame"] for each in answers] == [0, 1, 2, 3]
        with suppress(ConnectionClosed):
            camera.send(bytes(3 << 20))
        assert camera.rest()[1] in (1009, None)  # a reset may overtake the close


@pytest.mark.parametrize("text", ["hello", '{"time": NaN}', '{"time": "1"}', '{"end": false}'])
def test_other_text_ends_the_stream(server, text):
    with stream(server.http) as camera:
        camera.socket.send(text)
        [error], code = camera.rest()
    assert (error["code"], code) == ("invalid_request", 4422)


def test_keys_and_options_are_checked_as_on_identify(server):
    key = make_key(server)["key"]
    nobody, kiosk = server.client(), server.client(key)
    assert refusal(nobody) == refusal(nobody, {"key": key}) == ("missing_key", 4401)
    assert refusal(server.client("wrong")) == ("wrong_key", 4401)
    assert refusal(nobody, subprotocols=["facecca", "key.x"]) == ("wrong_key", 4401)
    assert refusal(kiosk, {"gallery": "other"}) == ("forbidden", 4403)
    assert refusal(kiosk, {"false_match_rate": 0.2}) == ("forbidden", 4403)
    assert refusal(server.http, {"gallery": "other"}) == ("gallery_not_found", 4404)
    assert refusal(kiosk, {"min_face": 1}) == refusal(kiosk, {"x": 1}) == ("invalid_request", 4422)

    offer = "key." + base64.urlsafe_b64encode(key.encode()).decode().rstrip("=")
    with stream(nobody, subprotocols=["facecca", offer]) as browser:
        assert (browser.greeting["type"], browser.socket.subprotocol) == ("ready", "facecca")
    with stream(nobody, additional_headers={"Authorization": f"Bearer {key}"}) as program:
        assert program.greeting["type"] == "ready"
    assert key not in server.log


def test_liveness_is_checked_if_asked_for_or_if_the_key_has_it(server):
    door = server.client(make_key(server, liveness=True)["key"])
    for client, liveness in (server.http, "true"), (door, "false"):
        with stream(client, {"liveness": liveness}) as camera:  # a grey close-up cannot pass
            answers = [camera.ask(ADA, n / 5) for n in range(8)] + camera.end()[0]
        assert answers[0]["faces"]
        assert "Ada" not in json.dumps(answers)


def test_a_stream_ends_with_its_key_or_its_gallery(serve, database_url):
    server = serve(database_url=database_url)
    server.http.put("/galleries/club")
    revoked, orphaned = make_key(server), make_key(server, gallery="club")
    with (
        stream(server.client(revoked["key"])) as first,
        stream(server.client(orphaned["key"])) as second,
        stream(server.http, {"gallery": "club"}) as owners,
        stream(server.http) as last,
    ):
        server.http.delete(f"/keys/{revoked['id']}")
        server.http.delete("/galleries/club")
        began = time.monotonic()
        assert [each.rest()[1] for each in (first, second, owners)] == [4401, 4401, 4404]
        assert time.monotonic() - began < 4
        assert server.stop() == 0
        assert last.rest() == ([], 1012)
    assert '"level": "error"' not in server.log


def test_streams_are_bounded_in_number_memory_and_silence(serve):
    server = serve(max_streams=2, max_buffered_mb=1, stream_timeout=2)
    with stream(server.http) as silent, stream(server.http) as greedy:
        assert refusal(server.http) == ("busy", 4503)
        # The header of a binary message of 4 MB, which then never ends.
        greedy.socket.socket.sendall(b"\x82\xff" + (4 << 20).to_bytes(8) + bytes(4 + 500_000))
        wait_until(lambda: metric(server, "facecca_buffered_bytes") >= 500_000)
        greedy.socket.socket.sendall(bytes(1 << 20))
        assert [greedy.receive()["code"], silent.rest()[1]] == ["too_large", 4408]
    wait_until(lambda: metric(server, "facecca_streams") == 0)
    assert metric(server, "facecca_buffered_bytes") == 0
    assert '"level": "error"' not in server.log


def test_a_client_that_does_not_read_is_dropped(serve):
    server = serve(download_timeout=0.5)
    with socket.socket() as deaf:
        deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        deaf.connect(("127.0.0.1", server.port))
        deaf.sendall(
            f"GET /stream HTTP/1.1\r\nHost: test\r\nx-api-key: {server.key}\r\n"
            "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
            f"Sec-WebSocket-Key: {'A' * 22}==\r\n\r\n".encode()
        )
        wait_until(lambda: metric(server, "facecca_streams") == 1)
        pings, empty_frame = (b"\x89\xfd" + bytes(129)) * 100, b"\x82\x80" + bytes(4)

        def is_dropped():
            try:
                deaf.sendall(pings + empty_frame)
            except OSError:
                return True
            return False

        wait_until(is_dropped)
    wait_until(lambda: metric(server, "facecca_streams") == 0)
    assert '"level": "error"' not in server.log


def test_other_routes_answer_an_offer_of_a_websocket_in_http(server):
    offer = {"Connection": "Upgrade", "Upgrade": "websocket"}
    assert server.http.get("/people", headers=offer).json()["total"] == 2

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from tests.clips import clip, joined
from tests.faces import encode, photo
from tests.server import metric, wait_until
from tests.streams import stream

pytestmark = pytest.mark.forked_servers

ADA, GRACE, STRANGER = photo(3, 1), photo(5, 1), photo(22, 1)
DAY = [ADA] * 10 + [STRANGER] * 10 + [GRACE] * 10
IN_WORK = 'facecca_pending{lane="clips"}'


@pytest.fixture
def server(camera_server):
    return camera_server


@pytest.fixture(scope="module")
def long_clip():
    """Five minutes of Ada, which take the server many seconds."""
    second = clip([ADA.resize((560, 640))] * 5, "avi", "mpeg4", encoder={"bf": "0"})
    return joined(*[second] * 299, step=0.2)


def images(frames):
    return [("images", ("frame.jpg", encode(frame))) for frame in frames]


def stays(answer):
    visits = answer.raise_for_status().json()["visits"]
    return [(visit["label"], round(visit["start"], 1)) for visit in visits]


def problem(answer):
    return answer.status_code, answer.json()["code"]


def test_a_clip_is_a_field_a_body_or_images(server):
    named = metric(server, 'facecca_visits_total{outcome="match"}')
    video, expected = clip(DAY, fps=5), [("Ada", 0), (None, 2), ("Grace", 4)]
    assert stays(server.http.post("/visits", files={"video": video})) == expected
    assert stays(server.http.post("/visits?top=1", content=video)) == expected
    assert stays(server.http.post("/visits", files=images(DAY))) == expected
    assert stays(server.http.post("/visits?fps=2", files=images(DAY)))[-1] == ("Grace", 10)
    assert metric(server, 'facecca_visits_total{outcome="match"}') == named + 8


def test_a_phones_upright_clip_has_boxes_in_upright_pixels(server):
    sideways = clip([ADA.rotate(90, expand=True)] * 25, "mov", "libx265", rotation=-90)
    [visit] = server.http.post("/visits", content=sideways).json()["visits"]
    [face] = server.identify(encode(ADA)).json()["faces"]
    assert (visit["label"], visit["frames"]) == ("Ada", 5)
    assert visit["box"] == pytest.approx(face["box"], abs=10)


def test_a_clip_of_nobody_has_no_visits(server):
    assert stays(server.http.post("/visits", content=clip([Image.new("RGB", (64, 64))]))) == []


def test_min_face_keeps_the_detail_of_a_huge_frame_as_of_a_photo(server):
    panorama = Image.new("RGB", (16400, 200), "grey")
    panorama.paste(ADA.resize((112, 128)), (8000, 40))
    frame, options = encode(panorama, "PNG"), {"min_face": 40}
    [face] = server.identify(frame, **options).json()["faces"]
    assert face["label"] == "Ada"

    answer = server.http.post("/visits", params=options, files=[("images", frame)])
    [visit] = answer.json()["visits"]
    assert (visit["label"], visit["box"]) == ("Ada", face["box"])
    with stream(server.http, options) as camera:
        assert [each["box"] for each in camera.ask(frame)["faces"]] == [face["box"]]


def test_liveness_and_the_rate_follow_the_key(server):
    made = server.http.post("/keys", json={"role": "identify", "liveness": True})
    door, video = server.client(made.json()["key"]), clip([ADA] * 10, fps=5)
    for client, query in (server.http, "liveness=true"), (door, "liveness=false"):
        assert stays(client.post(f"/visits?{query}", content=video)) == [(None, 0)]
    assert problem(door.post("/visits?false_match_rate=0.2", content=video)) == (403, "forbidden")


def test_mistakes_get_clear_errors(server):
    video, post = clip([ADA] * 10), server.http.post
    for request in (
        {"content": b""},
        {"files": {"image": video}},
        {"files": {"video": b""}},
        {"files": [("video", video), ("video", video)]},
        {"files": [*images([ADA]), ("video", video)]},
        {"content": video, "params": {"fps": 0}},
    ):
        assert problem(post("/visits", **request)) == (422, "invalid_request")
    for bad in video[:-200], b"#EXTM3U\n":
        assert problem(post("/visits", content=bad)) == (422, "bad_video")
    answer = post("/visits", files=[*images([ADA]), ("images", b"no image")])
    assert problem(answer) == (422, "bad_image")
    assert answer.json()["message"].startswith("Image 2:")


def test_limits(serve):
    server = serve(max_video_seconds=2, max_video_megapixels=1, max_file_mb=1, max_files=4)
    post, small = server.http.post, Image.new("RGB", (64, 64))
    for video in clip([small] * 4, fps=1), clip([small.resize((1200, 900))]):
        assert problem(post("/visits", content=video)) == (413, "video_too_large")
    assert problem(post("/visits?fps=1", files=images([small] * 4))) == (413, "video_too_large")
    assert problem(post("/visits", files=images([small] * 5))) == (413, "too_many_files")
    for request in {"content": bytes(2 << 20)}, {"files": {"video": bytes(2 << 20)}}:
        assert problem(post("/visits", **request)) == (413, "too_large")


def test_a_long_clip_holds_up_nothing_and_stops_with_its_key(server, long_clip):
    key = server.http.post("/keys", json={"role": "identify"}).json()
    with ThreadPoolExecutor() as pool:
        long = pool.submit(server.client(key["key"]).post, "/visits", content=long_clip)
        wait_until(lambda: metric(server, IN_WORK))
        assert server.identify(encode(ADA)).json()["faces"][0]["label"] == "Ada"
        assert stays(server.http.post("/visits", content=clip([GRACE] * 25))) == [("Grace", 0)]
        assert not long.done()
        server.http.delete(f"/keys/{key['id']}")
        assert problem(long.result(timeout=5)) == (401, "wrong_key")


def test_a_clip_stops_when_its_client_leaves(server, long_clip):
    left = 'facecca_requests_total{method="POST",route="/visits",status="408"}'
    with socket.create_connection(("127.0.0.1", server.port)) as client:
        head = f"POST /visits HTTP/1.1\r\nHost: test\r\nx-api-key: {server.key}\r\n"
        client.sendall(f"{head}Content-Length: {len(long_clip)}\r\n\r\n".encode() + long_clip)
        wait_until(
            lambda: (
                metric(server, IN_WORK)
                and metric(server, "facecca_buffered_bytes") == len(long_clip)
            )
        )
    wait_until(lambda: metric(server, left) == 1, seconds=5)
    assert metric(server, "facecca_buffered_bytes") == 0


def test_a_clip_lends_its_memory_to_a_large_photo(serve, long_clip):
    server = serve(max_decoding_mb=40, threads=1)
    key = server.http.post("/keys", json={"role": "identify"}).json()
    large = encode(Image.new("RGB", (2000, 1500)))
    with ThreadPoolExecutor() as pool:
        long = pool.submit(server.client(key["key"]).post, "/visits", content=long_clip)
        wait_until(lambda: metric(server, IN_WORK))
        for _ in range(2):
            assert server.identify(large).json()["faces"] == []
        assert not long.done()
        server.http.delete(f"/keys/{key['id']}")
        assert long.result(timeout=5).status_code == 401

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx
import psycopg
import pytest
from PIL import Image

from app.api.uploads.budget import SLOW_UPLOAD_SECONDS
from tests.faces import encode, group, orl, photo
from tests.postgres import execute
from tests.server import Server, enrol, identify

pytestmark = pytest.mark.forked_servers

MEGABYTE = 1 << 20
ADA = encode(photo(1, 1))


def padded(image, megabytes):
    """The same picture in a larger file: decoders stop at a JPEG's end marker."""
    return image + bytes(int(megabytes * MEGABYTE))


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    limits = {"file_mb": 3, "buffered_mb": 4, "files": 30, "megapixels": 1, "restore_mb": 1}
    limits |= {"faces_per_photo": 2, "faces_per_person": 20, "metadata_bytes": 100}
    settings = {f"max_{name}": value for name, value in limits.items()}
    with Server(tmp_path_factory.mktemp("small") / "data", **settings) as server:
        yield server


@contextmanager
def half_sent(server, path, missing, **form):
    """A connection that has sent all of a request but its last bytes."""
    request = httpx.Request("POST", server.url, headers={"x-api-key": server.key}, **form)
    head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    with socket.create_connection(("127.0.0.1", server.port), timeout=20) as connection:
        connection.sendall(f"POST {path} HTTP/1.1\r\n{head}\r\n".encode())
        connection.sendall(request.read()[:-missing])
        yield connection


def wait_for_metric(server, line):
    deadline = time.monotonic() + 30
    while line not in server.http.get("/metrics").text.splitlines():
        assert time.monotonic() < deadline, line
        time.sleep(0.02)


def wait_for_an_upload(server):
    while "facecca_buffered_bytes 0.0" in server.http.get("/metrics").text:
        time.sleep(0.02)


def refusal(answer):
    return answer.status_code, answer.json()["code"]


def test_a_50_megapixel_photo_passes_the_default_limits(tenant):
    picture = Image.new("RGB", (8160, 6120), "grey")
    picture.paste(photo(1, 1).resize((1400, 1600)), (3000, 2000))
    assert len(identify(tenant, padded(encode(picture), 25)).json()["faces"]) == 1


def test_500_photos_in_one_request_pass_the_default_limits(tenant):
    photos = [padded(encode(orl(1 + n % 40, 1 + n % 7)), 0.3) for n in range(500)]  # 150 MB
    answer = enrol(tenant, [f"p{n // 10}" for n in range(500)], *photos, detect=False).json()
    assert len(answer["enrolled"]) + len(answer["rejected"]) == 500
    assert (answer["model"]["people"], answer["model"]["version"]) == (50, 1)


def test_past_a_limit_comes_413(small):
    large, wide = padded(ADA, 3.1), encode(Image.new("1", (2000, 2000)), "PNG")
    crowd = encode(group([(1, 1), (5, 1), (22, 1)]))
    assert refusal(small.identify(large)) == (413, "too_large")
    assert refusal(small.enrol("Ada", ADA, large)) == (413, "too_large")
    assert refusal(small.http.post("/identify", content=large)) == (413, "too_large")
    assert refusal(small.http.post("/identify", content=iter([large]))) == (413, "too_large")
    assert refusal(small.http.post("/restore", content=iter([large]))) == (413, "too_large")
    assert refusal(small.identify(wide)) == (413, "image_too_large")
    assert refusal(small.enrol("Ada", wide)) == (413, "image_too_large")
    assert refusal(small.identify(crowd)) == (413, "too_many_faces")
    assert refusal(small.enrol("Ada", *[ADA] * 31)) == (413, "too_many_files")
    change = {"metadata": {"note": "x" * 100}}
    assert refusal(small.http.patch("/people/Ada", json=change)) == (413, "metadata_too_large")
    assert small.http.get("/people/Ada").status_code == 404
    wait_for_metric(small, "facecca_buffered_bytes 0.0")


def test_an_announced_excess_is_refused_before_it_is_sent(small):
    with half_sent(small, "/identify", 5 * MEGABYTE, content=bytes(5 * MEGABYTE)) as connection:
        assert connection.recv(4096).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize(
    ("order", "outcome"),
    [
        ("L" + "I" * 6, "aaaaaa"),
        ("L" * 6 + "I" * 6, "abcdef"),
        ("LI" * 6, "abcdef"),
        ("IL" * 6, "abcdef"),
        ("I" * 6 + "L", 413),
        ("L" + "I" * 6 + "L" * 5, 422),
    ],
)
def test_an_enrolment_may_exceed_memory_if_its_labels_come_in_time(small, order, outcome):
    sources = {
        "L": (("label", (None, letter)) for letter in "abcdef"),
        "I": (("images", padded(encode(orl(n, 1)), 1)) for n in range(1, 7)),
    }
    before = small.http.get("/model").json()["version"]
    answer = small.http.post("/enroll?detect=false", files=[next(sources[x]) for x in order])
    if answer.is_success:
        assert "".join(face["label"] for face in answer.json()["enrolled"]) == outcome
    else:
        assert answer.status_code == outcome
        assert small.http.get("/model").json()["version"] == before


def test_a_dropped_upload_changes_nothing_and_frees_all_it_held(small):
    files = [("images", padded(ADA, 1))] * 4
    with half_sent(small, "/enroll", 500, data={"label": "Dropped"}, files=files):
        wait_for_an_upload(small)
        assert small.enrol("Other", ADA).status_code == 201
    wait_for_metric(small, "facecca_buffered_bytes 0.0")
    assert small.http.get("/people/Dropped").status_code == 404


def test_a_stalled_upload_gives_way_when_memory_runs_out(small):
    with half_sent(small, "/identify", 1, content=bytes(3_000_001)) as stalled:
        wait_for_metric(small, "facecca_buffered_bytes 3e+06")
        time.sleep(SLOW_UPLOAD_SECONDS)
        assert small.identify(padded(ADA, 2)).status_code == 200
        assert stalled.recv(4096).startswith(b"HTTP/1.1 408")


def test_stalled_uploads_hold_no_place_in_the_queue_and_time_out(serve):
    server = serve(max_requests=1, threads=1, upload_timeout=2)
    with ExitStack() as stack:
        stalled = [
            stack.enter_context(half_sent(server, path, 99, files=files))
            for path, files in [
                ("/identify", {"image": ADA}),
                ("/enroll", [("label", b"Ada"), ("images", ADA), ("images", ADA)]),
            ]
            * 10
        ]
        assert server.identify(ADA).status_code == 200
        assert server.enrol("Ada", ADA).status_code == 201
        assert all(connection.recv(4096).startswith(b"HTTP/1.1 408") for connection in stalled)


def test_a_full_queue_answers_503_and_enrolment_never_holds_up_identifying(serve, postgres):
    url = postgres.new_database()
    server = serve(max_requests=1, threads=1, database_url=url)
    with ThreadPoolExecutor(1) as pool, psycopg.connect(url) as blocker:
        blocker.execute("select from facecca_galleries for update")
        waiting = pool.submit(server.enrol, "Ada", ADA)
        while not execute(url, "select pid from pg_locks where not granted"):
            time.sleep(0.02)
        busy = server.enrol("Grace", ADA)
        assert (*refusal(busy), busy.headers["retry-after"]) == (503, "busy", "1")
        assert server.identify(ADA).status_code == 200
        assert 'facecca_pending{lane="bulk"} 1.0' in server.http.get("/metrics").text
    assert waiting.result().status_code == 201


def test_a_stop_does_not_wait_for_ever_and_leaves_half_an_enrolment_out(serve):
    server = serve(max_buffered_mb=4, forked=False)
    files = [("images", padded(ADA, 1))] * 4
    with half_sent(server, "/enroll", 500, data={"label": "Ada"}, files=files) as connection:
        wait_for_an_upload(server)
        assert server.stop() == 0
        assert connection.recv(4096).startswith(b"HTTP/1.1 503")
    assert '"event": "bug"' not in server.log
    assert server.start().http.get("/people").json()["total"] == 0


def test_pictures_beyond_the_decoding_budget_take_turns(serve):
    server = serve(max_decoding_megapixels=1, min_face=400)
    large = encode(photo(1, 1).resize((1680, 1920)), "BMP")
    jobs = [lambda: server.identify(large), lambda: server.enrol("Ada", large)] * 2
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda job: job().status_code, jobs)) == [200, 201] * 2

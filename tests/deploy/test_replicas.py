"""Three replica processes behind nginx, over one PostgreSQL."""

import itertools
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from uuid import uuid4

import numpy as np
import pytest
from PIL import Image

from tests.clips import clip
from tests.deploy.balancer import balancer, program
from tests.engines import models
from tests.faces import encode, orl, photo
from tests.postgres import cluster
from tests.server import Server, enrol, identify
from tests.streams import stream


@pytest.fixture(scope="module")
def postgres():
    program()
    with cluster() as running:
        yield running


@pytest.fixture(scope="module")
def replicas(postgres, tmp_path_factory):
    settings = {"database_url": postgres.new_database(), "threads": 2}
    settings |= {"engine": "deep", "models": models()}
    with ExitStack() as stack:
        replicas = [Server(tmp_path_factory.mktemp("replica"), **settings) for _ in range(3)]
        for replica in replicas:
            stack.callback(replica.close)
        with ThreadPoolExecutor() as pool:  # together, so that they race to make the tables
            list(pool.map(Server.start, replicas))
        yield replicas


@pytest.fixture
def nginx(replicas):
    with balancer(replicas) as running:
        yield running


@pytest.fixture(autouse=True)
def _empty_afterwards(replicas):
    yield
    for label in people(replicas[0].http):
        replicas[0].http.delete(f"/people/{label}").raise_for_status()


def people(client):
    listed = client.get("/people", params={"limit": 1000}).raise_for_status().json()["people"]
    return {person["label"]: person["faces"] for person in listed}


def best(client, person, number=10):
    answer = identify(client, encode(orl(person, number)), detect=False).raise_for_status()
    return answer.json()["faces"][0]


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Writer:
    """Enrols and deletes people of its own, and remembers what it was told.

    A change that got a 503 is not sent again, since that would paper over a loss.
    """

    def __init__(self, nginx, faces):
        self.client, self.log, self.faces = nginx.http, nginx.log, faces
        self.possible = {}  # for each label, the face counts that it may have; 0 is absent
        self.acknowledged = 0

    def run(self, done):
        for turn in itertools.count():
            label, person = uuid4().hex, self.faces[turn % len(self.faces)]
            photos = encode(orl(person, 1)), encode(orl(person, 2))
            self.possible[label] = {0, 2}
            if self._made(enrol(self.client, label, *photos, detect=False)):
                self.possible[label] = {2}
                if turn % 2:
                    erased = self._made(self.client.delete(f"/people/{label}"))
                    self.possible[label] = {0} if erased else {0, 2}
            if done.is_set():
                return

    def _made(self, response):
        if response.is_success or (response.status_code == 404 and self._was_repeated(response)):
            self.acknowledged += 1
            return True
        assert response.status_code == 503, response.text
        time.sleep(0.05)
        return False

    def _was_repeated(self, response):
        """nginx repeats a DELETE whose replica died, and the first attempt may have worked."""
        request_id = response.headers["x-request-id"]
        until(lambda: request_id in self.log.read_text())
        [line] = (line for line in log_lines(self.log) if line["request_id"] == request_id)
        return "," in line["replica"]


def log_lines(log):
    return [json.loads(line) for line in log.read_text().splitlines() if line.startswith("{")]


def test_what_one_replica_acknowledges_the_others_answer_at_once(replicas):
    for person, (writer, *readers) in enumerate(itertools.permutations(replicas), start=1):
        photos = [encode(orl(person, number)) for number in (1, 2, 3)]
        writer.enrol("Ada", *photos, detect=False).raise_for_status()
        assert [best(reader.http, person, 1)["label"] for reader in readers] == ["Ada", "Ada"]
        readers[0].http.delete("/people/Ada").raise_for_status()
        assert [best(each.http, person, 1)["candidates"] for each in replicas] == [[], [], []]


def test_no_acknowledged_change_is_lost_to_a_killed_replica_or_a_crashed_database(
    postgres, replicas, nginx
):
    writers = [Writer(nginx, range(first, 41, 4)) for first in (1, 2, 3, 4)]
    done = threading.Event()

    def every_writer_gets_on():
        goals = [writer.acknowledged + 2 for writer in writers]
        for writer, task, goal in zip(writers, tasks, goals, strict=True):
            until(lambda w=writer, t=task, g=goal: w.acknowledged >= g or t.done())

    with ThreadPoolExecutor(len(writers)) as pool:
        tasks = [pool.submit(writer.run, done) for writer in writers]
        try:
            for event in (
                replicas[0].kill,
                lambda: postgres.restart("immediate"),
                replicas[0].start,
                postgres.restart,
            ):
                every_writer_gets_on()
                event()
            every_writer_gets_on()
        finally:
            done.set()
        for task in tasks:
            task.result()

    possible = {label: counts for writer in writers for label, counts in writer.possible.items()}
    assert {0} in possible.values()
    assert {2} in possible.values()
    stored = people(nginx.http)
    assert stored.keys() <= possible.keys()
    assert {label for label in possible if stored.get(label, 0) not in possible[label]} == set()

    assert [people(replica.http) for replica in replicas] == [stored] * 3
    for person in range(1, 41, 3):
        first, *others = (best(replica.http, person) for replica in replicas)
        for other in others:
            assert (other["label"], other["reason"]) == (first["label"], first["reason"])
            assert other["score"] == pytest.approx(first["score"], abs=1e-3)
    used = {line["replica"] for line in log_lines(nginx.log) if line["status"] == "201"}
    assert used >= {f"127.0.0.1:{replica.port}" for replica in replicas}


def test_without_the_database_replicas_refuse_and_then_recover(postgres, replicas, nginx):
    face = encode(orl(1, 1))
    enrol(nginx.http, "Ada", face, detect=False).raise_for_status()
    clients = [nginx.http, *(replica.http for replica in replicas)]
    assert [best(client, 1, 1)["label"] for client in clients] == ["Ada"] * 4
    postgres.stop()
    try:
        for client in clients:
            for refused in (
                client.get("/health"),
                client.get("/people"),
                identify(client, face, detect=False),
                enrol(client, "Bob", face, detect=False),
                client.delete("/people/Ada"),
            ):
                assert (refused.status_code, refused.json()["code"]) == (503, "storage_unavailable")
                assert refused.headers["retry-after"]
            assert client.get("/health/live").status_code == 200
    finally:
        postgres.start()
    for client in clients:
        assert client.get("/health").status_code == 200
        assert people(client) == {"Ada": 1}


@pytest.mark.parametrize("chunked", [False, True])
def test_nginx_passes_a_photo_of_nearly_the_largest_size_without_spooling(nginx, chunked):
    noise = np.random.default_rng(0).integers(0, 256, (4600, 4600, 3), np.uint8)
    large = encode(Image.fromarray(noise), "BMP")
    assert 60 << 20 < len(large) < 64 << 20
    content = iter([large]) if chunked else large
    assert nginx.http.post("/identify?detect=false", content=content).status_code == 200


def test_nginx_passes_on_a_refusal_that_comes_before_the_body_is_read(nginx):
    refused = nginx.http.post("/identify", content=bytes(70 << 20))
    assert (refused.status_code, refused.json()["code"]) == (413, "too_large")


def test_nginx_logs_no_name_even_when_no_replica_answers(replicas, tmp_path):
    stopped = Server(tmp_path)
    stopped.close()
    for behind, status, code in (replicas, 404, "person_not_found"), ([stopped], 503, "no_replica"):
        with balancer(behind) as nginx:
            answer = nginx.http.delete("/people/Lovelace.html")
            assert (answer.status_code, answer.json()["code"]) == (status, code)
            assert answer.headers["content-type"] == "application/json"
            until(lambda: log_lines(nginx.log))
            assert "Lovelace" not in nginx.log.read_text()


def test_backups_move_a_gallery_between_files_and_the_replicas(nginx, serve):
    files = serve(engine="deep", models=models(), forked=True)
    files.enrol("Ada", encode(orl(1, 1)), detect=False).raise_for_status()
    nginx.http.post("/restore", content=files.http.get("/backup").content).raise_for_status()
    enrol(nginx.http, "Bob", encode(orl(2, 1)), detect=False).raise_for_status()
    archive = nginx.http.get("/backup").content
    files.http.post("/restore?replace=true", content=archive).raise_for_status()
    assert [best(files.http, person, 1)["label"] for person in (1, 2)] == ["Ada", "Bob"]


def test_clips_and_streams_pass_through_and_a_key_ends_on_every_replica(nginx, replicas):
    enrol(nginx.http, "Ada", encode(photo(3, 1))).raise_for_status()
    answer = nginx.http.post("/visits", content=clip([photo(3, 1)] * 25))
    assert [visit["label"] for visit in answer.json()["visits"]] == ["Ada"]
    key = nginx.http.post("/keys", json={"role": "identify"}).json()
    with stream(nginx.http, additional_headers={"x-api-key": key["key"]}) as camera:
        answers = [camera.ask(encode(photo(3, 1)), n / 5) for n in range(6)]
        assert [face["label"] for face in answers[-1]["faces"]] == ["Ada"]
        replicas[0].http.delete(f"/keys/{key['id']}")
        assert camera.rest()[1] == 4401

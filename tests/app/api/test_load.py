"""Many clients at once, and the power cut that follows."""

import itertools
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.engines import models
from tests.faces import encode, orl
from tests.server import enrol, identify


def crop(number):
    return encode(orl(1 + number % 40, 1 + number // 40 % 10))


def test_parallel_requests_get_the_serial_answers(server, tenant):
    enrol(tenant, [f"p{n}" for n in range(16)], *map(crop, range(16)), detect=False)
    done = threading.Event()

    def ask(number):
        [face] = identify(tenant, crop(number % 16), detect=False).json()["faces"]
        return face["label"]

    def churn():
        for number in itertools.count():
            assert enrol(tenant, "passing", crop(20 + number % 20), detect=False).is_success
            assert tenant.delete("/people/passing").is_success
            if done.is_set():
                return

    serial = [ask(number) for number in range(16)]
    assert serial == [f"p{n}" for n in range(16)]
    with ThreadPoolExecutor(17) as pool:
        writer = pool.submit(churn)
        try:
            assert list(pool.map(ask, range(160))) == serial * 10
        finally:
            done.set()
        writer.result()


class Writer:
    """Changes people of its own, and knows the states that the gallery may then be in."""

    def __init__(self, name):
        self.name, self.random = name, random.Random(name)
        self.numbers = itertools.count()
        self.acknowledged, self.attempted, self.changes = {}, {}, 0

    def run(self, client):
        try:
            while True:
                self.change(client).raise_for_status()
                self.acknowledged, self.changes = self.attempted, self.changes + 1
        except httpx.TransportError:
            return

    def change(self, client):
        people = self.attempted = dict(self.acknowledged)
        number = next(self.numbers)
        new = f"{self.name}-{number}"
        if len(people) < 3:
            people |= {new: 2, f"{new}b": 1}
            photos = [crop(3 * number + n) for n in range(3)]
            # Distinct bytes, so that a merge never finds the same photo twice.
            photos = [photo + f"{new} {n}".encode() for n, photo in enumerate(photos)]
            return enrol(client, [new, new, f"{new}b"], *photos, detect=False)
        label, other = self.random.sample(sorted(people), 2)
        faces, target = people.pop(label), self.random.choice([None, new, other])
        if target is None:
            return client.delete(f"/people/{label}")
        people[target] = people.get(target, 0) + faces
        return client.patch(f"/people/{label}", json={"label": target, "merge": True})

    def check(self, everyone):
        found = {p["label"]: p["faces"] for p in everyone if p["label"].startswith(self.name)}
        assert found in (self.acknowledged, self.attempted)
        self.acknowledged = found


def test_kill_9_under_load_loses_nothing_acknowledged(serve, pytestconfig):
    server = serve(engine="deep", models=models())
    writers, pause = [Writer(name) for name in "abc"], random.Random(0)
    for _ in range(pytestconfig.getoption("kills")):
        with ThreadPoolExecutor(len(writers)) as pool:
            goal = sum(writer.changes for writer in writers) + 5
            running = [pool.submit(writer.run, server.http) for writer in writers]
            while sum(w.changes for w in writers) < goal and not any(r.done() for r in running):
                time.sleep(0.01)
            time.sleep(pause.uniform(0, 0.2))
            server.kill()
            for each in running:
                each.result()
        server.http.close()
        server.start()
        everyone = server.http.get("/people").json()["people"]
        for writer in writers:
            writer.check(everyone)
        assert server.http.get("/model").json()["faces"] == sum(p["faces"] for p in everyone)
        assert all(server.http.get(f"/faces/{p['face_id']}/image").is_success for p in everyone)

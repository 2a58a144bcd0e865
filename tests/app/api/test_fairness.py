"""While one gallery is held up, the others are served, and so is its own identification."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import pytest

from tests.faces import encode, photo
from tests.postgres import execute
from tests.server import wait_until

pytestmark = pytest.mark.forked_servers

ADA = encode(photo(1, 1))
PATIENCE = 4  # seconds, after which a request counts as waiting for the gallery that is held up


def with_galleries(server, *names):
    for name in names:
        server.http.put(f"/galleries/{name}")
        server.enrol("Ada", ADA, gallery=name).raise_for_status()
    return server


def identified(server, gallery):
    answer = server.http.post(f"/identify?gallery={gallery}", content=ADA, timeout=PATIENCE)
    return answer.json()["faces"][0]["label"]


def waiting_for_a_lock(url):
    return len(execute(url, "select pid from pg_locks where not granted"))


@contextmanager
def writes_held_up(server, url):
    """Keeps the next change to Ada of gallery `a` from finishing, as a long restore would."""
    if url:
        with psycopg.connect(url) as blocker:
            blocker.execute("select from facecca_galleries where name = 'a' for update")
            yield
        return
    # A named pipe in place of her record keeps its reader waiting until it is written to.
    [path] = server.data.glob("galleries/a/people/*.npz")
    record = path.rename(server.data / "record")
    os.mkfifo(path)
    try:
        yield
    finally:
        with path.open("wb") as pipe:
            pipe.write(record.read_bytes())
            record.rename(path)


@contextmanager
def catching_up_held_up(url, galleries):
    """Moves the galleries on, as another replica would, and keeps their changes from being read."""
    with psycopg.connect(url) as blocker:
        blocker.execute("lock table facecca_people")
        sql = "update facecca_galleries set sequence = sequence + 1 where name = any(%s)"
        execute(url, sql, galleries)
        yield


def test_changes_that_wait_for_one_gallery_hold_up_nothing_else(serve, database_url):
    server = with_galleries(serve(database_url=database_url, max_requests=24, threads=1), "a", "b")
    with ThreadPoolExecutor(32) as pool:
        with writes_held_up(server, database_url):
            first = pool.submit(server.http.patch, "/people/Ada?gallery=a", json={"label": "Eve"})
            wait_until(lambda: 'lane="errands"} 2' in server.http.get("/metrics").text)
            time.sleep(0.2)  # for it to reach the gallery's lock
            rest = [pool.submit(server.http.delete, f"/people/{n}?gallery=a") for n in range(28)]
            wait_until(lambda: sum(each.done() for each in rest) == 5)
            for gallery in "a", "b":
                listing = server.http.get(f"/people?gallery={gallery}", timeout=PATIENCE)
                assert (listing.json()["total"], identified(server, gallery)) == (1, "Ada")
            assert server.http.delete("/people/Ada?gallery=b", timeout=PATIENCE).status_code == 204
            assert server.http.put("/galleries/c", timeout=PATIENCE).status_code == 201
        assert first.result().status_code == 200
        assert sorted(each.result().status_code for each in rest) == [404] * 23 + [503] * 5


def test_catching_up_on_one_gallery_does_not_hold_up_anothers_identification(serve, postgres):
    url = postgres.new_database()
    server = with_galleries(serve(database_url=url, threads=1), "a", "b")
    tenant = server.http.post("/keys", json={"role": "manage", "gallery": "b"}).json()["key"]
    with ThreadPoolExecutor(4) as pool:
        with catching_up_held_up(url, ["a"]):
            behind = [pool.submit(server.identify, ADA, gallery="a") for _ in range(4)]
            wait_until(lambda: waiting_for_a_lock(url))
            assert [identified(server, "b") for _ in range(8)] == ["Ada"] * 8
            assert server.client(tenant).get("/galleries", timeout=PATIENCE).status_code == 200
            assert server.http.get("/metrics", timeout=PATIENCE).status_code == 200
        assert [each.result().json()["faces"][0]["label"] for each in behind] == ["Ada"] * 4


def test_only_two_audits_or_restores_run_at_once(serve, postgres):
    url, names = postgres.new_database(), list("abcdef")
    server = with_galleries(serve(database_url=url), *names)
    archive = server.http.get("/backup?gallery=a").content

    def job(name):
        if name in "abc":
            return server.http.get(f"/model/audit?gallery={name}")
        return server.http.post(f"/restore?gallery={name}&replace=true", content=archive)

    with ThreadPoolExecutor(6) as pool:
        with catching_up_held_up(url, names):
            jobs = [pool.submit(job, name) for name in names]
            wait_until(lambda: waiting_for_a_lock(url) >= 2)
            time.sleep(0.5)  # for any others to get there too
            assert waiting_for_a_lock(url) <= 3  # the upkeep may be catching up on a third
        assert [each.result().status_code for each in jobs] == [200] * 6

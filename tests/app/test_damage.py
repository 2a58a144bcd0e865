"""Lost, doubled and damaged records are named, and spoil nothing beside them."""

import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.faces import encode, orl
from tests.postgres import cluster, execute
from tests.server import facecca
from tests.storage.stores import holding

pytestmark = pytest.mark.forked_servers


def enrol(server, label, person, numbers=(1, 2), **options):
    photos = (encode(orl(person, number)) for number in numbers)
    answer = server.enrol(label, *photos, detect=False, **options)
    return [face["face_id"] for face in answer.raise_for_status().json()["enrolled"]]


def who(server, person):
    return server.identify(encode(orl(person, 1)), detect=False).json()["faces"][0]["label"]


def counts(server, gallery="default"):
    people = server.http.get(f"/people?gallery={gallery}").json()["people"]
    return {person["label"]: person["faces"] for person in people}


def person_id(server, label, gallery="default"):
    if url := server.settings.get("database_url"):
        sql = "select id from facecca_people where gallery = %s and position(%s in header) > 0"
        return execute(url, sql, gallery, f'"{label}"'.encode())[0][0]
    return holding(server.data / f"galleries/{gallery}/people", f'"{label}"'.encode())[0].stem


def spoil_crop(server, label, face):
    id, middle = person_id(server, label), server.http.get(f"/faces/{face}/image").content[900:920]
    if url := server.settings.get("database_url"):
        spoiled = "overlay(record placing %s from position(%s in record))"
        sql = f"update facecca_people set record = {spoiled} where id = %s"
        execute(url, sql, bytes(20), middle, id)
    else:
        path = server.data / f"galleries/default/people/{id}.npz"
        path.write_bytes(path.read_bytes().replace(middle, bytes(20)))


def check(server, *options):
    return facecca("check", *options, forked=True, **server.settings)


def refuse_then_repair(server, *named):
    """Start-up and `check` both name these things, and `check --set-aside` ends the trouble."""
    with pytest.raises(RuntimeError) as refused:
        server.start()
    checked = check(server)
    assert checked.returncode == 1
    for report in str(refused.value), checked.stdout:
        assert all(each in report for each in named), report
    assert check(server, "--set-aside").returncode == 0
    assert check(server).stdout == "Nothing is damaged.\n"
    server.start()


def test_a_missing_person_is_reported_like_a_damaged_one(serve, database_url):
    server = serve(database_url=database_url)
    enrol(server, "Ada", 5)
    enrol(server, "Grace", 7)
    id = person_id(server, "Grace")
    server.stop()
    if database_url:
        execute(database_url, "delete from facecca_people where id = %s", id)
    else:
        for path in server.data.rglob(f"{id}.npz"):
            path.unlink()
    refuse_then_repair(server, id, "is missing")
    assert counts(server) == {"Ada": 2}


@pytest.mark.parametrize(
    ("lost", "named", "left"),
    [
        ("galleries/shop/people", "people", {}),
        ("galleries/shop/gallery.npz", "gallery.npz", {"Zebedee": 2}),
        ("galleries/shop", "shop", None),
        ("service.npz", "service.npz", {"Zebedee": 2}),
    ],
)
def test_so_is_any_other_part_of_a_data_folder(serve, lost, named, left):
    server = serve(engine="paper")
    server.http.put("/galleries/shop")
    enrol(server, "Zebedee", 5, gallery="shop")
    server.stop()
    shutil.move(server.data / lost, server.data.parent / "lost")
    refuse_then_repair(server, named, "is missing")
    if left is None:
        assert server.http.get("/people?gallery=shop").status_code == 404
    else:
        assert counts(server, "shop") == left
    if not left:
        assert not holding(server.data, b"Zebedee")
        assert not holding(server.data, "Zebedee".encode("utf-32-le"))


def test_a_copy_that_mixes_two_moments_is_repaired_with_no_face_lost(serve, database_url):
    server = serve(database_url=database_url)
    moved, _ = enrol(server, "Ada", 5)
    enrol(server, "Grace", 7)
    enrol(server, "Merged", 7, [3])
    enrol(server, "Sam", 9)
    ids = [person_id(server, label) for label in ("Ada", "Merged", "Sam")]
    people = server.data / "galleries/default/people"
    if database_url:
        execute(database_url, "create table earlier as table facecca_people")
    else:
        earlier = {id: (people / f"{id}.npz").read_bytes() for id in ids}
    server.http.patch(f"/faces/{moved}", json={"label": "Grace"}).raise_for_status()
    server.http.patch("/people/Merged", json={"label": "Grace", "merge": True}).raise_for_status()
    server.http.delete("/people/Sam").raise_for_status()
    enrol(server, "sam", 11, [1])
    server.stop()
    if database_url:
        execute(database_url, "delete from facecca_people where id = any(%s)", ids)
        execute(
            database_url, "insert into facecca_people select * from earlier where id = any(%s)", ids
        )
    else:
        for id, record in earlier.items():
            (people / f"{id}.npz").write_bytes(record)

    refuse_then_repair(server, *ids)
    assert counts(server) == {"Ada": 1, "Grace": 4, "sam": 1}
    server.http.delete("/people/Grace").raise_for_status()
    assert not holding(server.data, moved.encode())


def test_a_damaged_crop_spoils_no_backup_and_no_other_write(serve, database_url, tmp_path):
    server = serve(database_url=database_url)
    spoiled, sound = enrol(server, "Ada", 5)
    enrol(server, "Grace", 7)
    spoil_crop(server, "Ada", spoiled)

    def describe(label):
        return server.http.patch(f"/people/{label}", json={"metadata": {"at": time.time()}})

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(describe, ["Ada", "Grace"] * 20))
    assert [answer.status_code for answer in answers] == [500, 200] * 20
    assert spoiled in answers[0].json()["message"]

    done = facecca("backup", tmp_path / "backup.zip", "--json", **server.settings)
    assert (done.returncode, spoiled in done.stderr, spoiled in server.log) == (3, True, True)
    assert len(json.loads(done.stdout)["damage"]) == 1
    server.http.put("/galleries/copy")
    server.http.post("/restore?gallery=copy", content=(tmp_path / "backup.zip").read_bytes())
    assert counts(server, "copy") == {"Ada": 1, "Grace": 2}
    server.http.delete("/galleries/copy")

    server.stop()
    assert spoiled in check(server, "--set-aside").stdout
    assert counts(server.start()) == {"Ada": 1, "Grace": 2}
    server.http.delete(f"/faces/{sound}").raise_for_status()
    kept = execute(database_url, "table facecca_damaged") if database_url else []
    assert (kept, holding(server.data, sound.encode())) == ([], [])


def test_a_damaged_gallery_does_not_stop_the_upkeep_of_the_others(serve, postgres):
    url = postgres.new_database()
    server = serve(database_url=url)
    for name in "a", "z":
        server.http.put(f"/galleries/{name}")
    enrol(server, "Ada", 5, gallery="a")
    id = person_id(server, "Ada", "a")
    execute(
        url,
        "update facecca_people set header = '', sequence = 9 where gallery = 'a';"
        "update facecca_galleries set sequence = 9 where name = 'a'",
    )
    enrol(server, "Grace", 7, gallery="z")
    deadline = time.monotonic() + 10
    while not execute(url, "select 1 from facecca_checkpoints where gallery = 'z'"):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert server.log.count(id) == 1
    assert id in server.http.get("/people?gallery=a").json()["message"]
    assert len(server.http.get("/galleries").json()["galleries"]) == 3


def test_replicas_follow_a_standby_that_was_promoted_while_it_lagged(serve):
    with cluster(durable=False) as primary, cluster(durable=False, primary=primary) as standby:
        url = f"postgresql://facecca@127.0.0.1:{primary.port},127.0.0.1:{standby.port}/postgres"
        one, two = serve(database_url=url), serve(database_url=url, forked=False)
        enrol(one, "Ada", 5)
        enrol(one, "Grace", 7)
        [(written,)] = execute(primary.url(), "select pg_current_wal_lsn()::text")
        caught_up = "select pg_last_wal_replay_lsn() >= %s::pg_lsn"
        while execute(standby.url(), caught_up, written) != [(True,)]:
            time.sleep(0.02)
        standby.stop()
        enrol(one, "Lost", 9)

        # The first replica is frozen until the sequence number is back at the one that it knows.
        with one.frozen():
            primary.stop("immediate")
            standby.start()
            standby.promote()
            assert two.http.delete("/people/Ada").status_code == 204
        assert (who(one, 5), counts(one)) == (None, {"Grace": 2})

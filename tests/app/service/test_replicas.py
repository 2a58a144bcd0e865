"""Several services on one PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from app.service.errors import Conflict
from app.service.opening import open_store
from app.service.service import Service
from app.settings import Settings
from storage.errors import GalleryNotFound, Unavailable
from tests.app.service.people import counts, enrol, scores, state, who
from tests.engines import engine


@pytest.fixture
def replica(postgres):
    url = postgres.new_database()
    with ExitStack() as stack:
        yield lambda name="deep": stack.enter_context(
            Service(open_store(None, url), engine(name), Settings())
        )


def test_the_next_request_to_another_replica_sees_each_change(replica):
    one, two = replica().gallery(), replica().gallery()
    ids = enrol(one, "Ada", 5)
    assert who(two, 5) == "Ada"
    enrol(two, "Bob", 7)
    two.update_person("Ada", new_label="Lovelace")
    two.update_person("Bob", new_label="Ada")
    assert (who(one, 5), who(one, 7)) == ("Lovelace", "Ada")
    one.move_face(ids[0], "Ada")
    assert (state(two), two.summary()) == (state(one), one.summary())
    two.delete_faces(ids, keep_people=True)
    assert (who(one, 5), counts(one)) == (None, {"Ada": 3, "Lovelace": 0})
    one.delete_person("Ada")
    assert scores(two) == {}


def test_galleries_and_records_are_shared(replica):
    one, two = replica(), replica()
    one.create_gallery("g")
    enrol(two.gallery("g"), "Ada", 5)
    one.delete_gallery("g")
    one.create_gallery("g")
    enrol(one.gallery("g"), "Bob", 7)
    assert counts(two.gallery("g")) == {"Bob": 3}
    one.delete_gallery("g")
    with pytest.raises(GalleryNotFound):
        two.gallery("g").people()
    one.store.put_record("keys", "kiosk", {})
    assert two.store.delete_record("keys", "kiosk")
    assert one.store.records("keys") == {}


def test_racing_writers_lose_nothing_and_end_alike(replica):
    galleries = [replica().gallery() for _ in range(3)]

    def client(number):
        mine, other = galleries[number % 3], galleries[(number + 1) % 3]
        enrol(mine, "Shared", 7, [number % 10 + 1])
        enrol(mine, f"P{number}", 10 + number, [1])
        if number % 2:
            other.delete_person(f"P{number}")
        try:
            return bool(mine.create_person("Only once"))
        except Conflict:
            return False

    with ThreadPoolExecutor(12) as pool:
        assert sum(pool.map(client, range(12))) == 1
    for gallery in [*galleries, replica().gallery()]:
        assert counts(gallery) == {"Only once": 0, "Shared": 10} | {
            f"P{number}": 1 for number in range(0, 12, 2)
        }
        assert scores(gallery) == pytest.approx(scores(galleries[0]), abs=1e-4)


def test_without_the_database_a_replica_is_not_ready_and_never_stale(replica, postgres):
    service = replica()
    enrol(service.gallery(), "Ada", 5)
    postgres.stop("immediate")
    try:
        assert not service.ready()
        with pytest.raises(Unavailable):
            who(service.gallery(), 5)
        with pytest.raises(Unavailable):
            service.gallery().delete_person("Ada")
    finally:
        postgres.start()
    assert service.ready()
    assert who(service.gallery(), 5) == "Ada"


def test_replicas_with_different_engines_share_the_truth_but_not_their_views(replica):
    deep, classic = replica("deep").gallery(), replica("classic").gallery()
    for number in 1, 2:
        enrol(deep, "Ada", 5, [number])
        enrol(classic, "Ada", 5, [number + 2])
        enrol(classic, "Bob", 7, [number])
    for name, gallery in ("deep", deep), ("classic", classic):
        assert (counts(gallery), who(gallery, 5, 3)) == ({"Ada": 4, "Bob": 2}, "Ada")
        assert scores(gallery) == pytest.approx(scores(replica(name).gallery()), abs=0.02)

"""A large gallery leaves the views that have no weight on disk, and answers just the same."""

import io
import zipfile
from functools import cache

import numpy as np
import pytest
from PIL import Image

from app.service.enrolment import Photo, prepare
from app.service.state import loader
from model.analysis import Analyser
from model.recognition import recogniser
from model.recognition.lazy_views import LazyViews
from storage.errors import Damaged
from tests.app.service.people import CROPPED, counts, scores, who
from tests.engines import engine
from tests.faces import encode, orl

PEOPLE = [2, 3, 4, 5, 6, 7]
IN_SHADOW = range(10, 20)


@pytest.fixture
def engine_name():
    return "deep"


@pytest.fixture(autouse=True)
def every_gallery_is_large(monkeypatch):
    monkeypatch.setattr(loader, "MAX_HELD_PEOPLE", 0)
    monkeypatch.setattr(recogniser, "MAX_FULL_SCAN", 2)


@cache
def prepared(person, number):
    image = orl(person, number)
    if person in IN_SHADOW:
        light = np.linspace(0, 1, 92)[:: (-1) ** number] ** 4 * 0.3 + 0.02
        image = Image.fromarray((np.asarray(image) * light).astype(np.uint8))
    return prepare(Analyser(engine("deep")), Photo(str(person), encode(image)), CROPPED)


def fill(gallery, people=PEOPLE):
    photos = [prepared(person, number) for person in people for number in (1, 2, 3)]
    assert gallery.enrol(photos).rejected == []
    return gallery


def model(gallery):
    return gallery._manager.current().recogniser


def textures(people):
    return {id: person.views["texture"].tobytes() for id, person in people.items()}


def held(gallery):
    return {name for person in model(gallery).people.values() for name in person.views._held}


def remove(data, pattern):
    paths = list(data.glob(f"galleries/default/{pattern}"))
    assert paths
    for path in paths:
        path.unlink()


def test_texture_stays_on_disk_through_use_and_restarts(start, data):
    gallery = fill(start().gallery())
    gallery.update_person("2", metadata={"team": "red"})
    gallery.report(), gallery.audit(), list(gallery.backup())
    expected = scores(gallery)
    assert held(gallery) == {"embedding"}
    service = start()
    assert (held(service.gallery()), scores(service.gallery())) == ({"embedding"}, expected)
    service.close()
    remove(data, "model.npz")
    gallery = start().gallery()
    assert held(gallery) == {"embedding"}
    assert scores(gallery) == pytest.approx(expected, abs=1e-5)


def test_scores_are_the_same_when_texture_gains_weight_later(start, database_url, monkeypatch):
    def history():
        fill(start(url=database_url).gallery())
        gallery = start(url=database_url).gallery()
        gallery.delete_person("3")
        gallery.delete_face(gallery.person("4").faces[0].face_id)
        gallery.update_person("5", new_label="6", merge=True)
        assert "texture" not in model(gallery).weights
        fill(gallery, IN_SHADOW)
        assert "texture" in model(gallery).weights
        assert all("texture" in each.views._held for each in model(gallery).people.values())
        found = scores(gallery)
        gallery.delete_everyone()
        return found

    lazily = history()
    monkeypatch.setattr(loader, "MAX_HELD_PEOPLE", 1000)
    assert history() == pytest.approx(lazily, abs=1e-5)


def test_an_earlier_snapshot_keeps_the_views_of_people_who_change_or_go(gallery):
    people = model(fill(gallery)).people
    expected = textures(people)
    gallery.update_person("2", new_label="Ada")
    gallery.delete_person("Ada")
    gallery.move_face(gallery.person("3").faces[0].face_id, "4")
    gallery.enrol([prepared(5, 4)])
    assert textures(people) == expected
    gallery.delete_everyone()
    assert textures(people) == expected


def test_views_that_are_lost_while_serving_are_derived_again(gallery, data):
    expected = textures(model(fill(gallery)).people)
    remove(data, "views/*")
    assert textures(model(gallery).people) == expected
    archive = b"".join(gallery.backup())
    assert sum("views/" in name for name in zipfile.ZipFile(io.BytesIO(archive)).namelist()) == 6
    gallery.delete_person("2")
    assert gallery.restore(io.BytesIO(archive), replace=True).faces == 18
    assert sorted(textures(model(gallery).people).values()) == sorted(expected.values())
    assert held(gallery) == {"embedding"}


def lose_both_files(gallery, data, *labels):
    """Return what the files held, by path."""
    ids = [gallery._manager.current().directory.person(label).id for label in labels]
    files = {path: path.read_bytes() for id in ids for path in data.rglob(f"{id}.npz")}
    for id in ids:
        remove(data, f"*/{id}.npz")
    return files


def assert_trained_on_exactly_its_people(gallery):
    trained = model(gallery)
    expected = recogniser.Recogniser(trained.engine, trained.people.values()).checkpoint()[1]
    for name, array in trained.checkpoint()[1].items():
        if ".sums." in name:
            np.testing.assert_allclose(array, expected[name], rtol=1e-9, atol=1e-4)


def test_a_person_who_has_lost_both_files_stops_nobody_else_and_no_restore(gallery, data):
    archive = io.BytesIO(b"".join(fill(gallery).backup()))
    lose_both_files(gallery, data, "2")
    gallery.delete_person("3")
    assert who(gallery, 7) == "7"
    with pytest.raises(Damaged, match="facecca check"):
        gallery.enrol([prepared(2, 4)])
    assert gallery.restore(archive, replace=True).faces == 18


def test_people_who_have_lost_both_files_can_be_deleted_without_a_trace(start, data):
    service = start()
    gallery = fill(service.gallery())
    lose_both_files(gallery, data, "2", "3")
    gallery.delete_person("2")
    assert [who(gallery, person) for person in (2, 3, 4)] == [None, "3", "4"]
    gallery.delete_faces([face.face_id for face in gallery.person("3").faces], keep_people=True)
    assert_trained_on_exactly_its_people(gallery)
    assert held(gallery) == {"embedding"}
    assert service.store.check() == []
    assert counts(start().gallery()) == {"3": 0, "4": 3, "5": 3, "6": 3, "7": 3}


@pytest.mark.parametrize("restart", [False, True])
def test_lost_files_may_be_put_back_after_a_deletion(gallery, start, data, restart):
    files = lose_both_files(fill(gallery), data, "3")
    lose_both_files(gallery, data, "2")
    gallery.delete_person("2")
    for path, content in files.items():
        path.write_bytes(content)
    gallery = start().gallery() if restart else gallery
    gallery.delete_person("3")
    assert_trained_on_exactly_its_people(gallery)


def test_a_database_keeps_every_view_in_memory_since_replicas_share_it(start, database_url):
    fill(start(url=database_url).gallery())
    assert ("texture" in held(start(url=database_url).gallery())) == bool(database_url)


@pytest.mark.parametrize("erased", [False, True], ids=["overwritten", "erased"])
def test_a_read_that_a_change_overtakes_gives_the_earlier_views(erased):
    def overtaken():
        views.hold()  # as a writer does before it changes the file
        if erased:
            raise Damaged("It is missing.")
        return {"texture": "later"}

    reads = iter([overtaken, lambda: {"texture": "earlier"}])
    views = LazyViews(["embedding", "texture"], {"embedding": "held"}, lambda: next(reads)())
    assert views["texture"] == "earlier"

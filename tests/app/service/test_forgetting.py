"""Once a deletion is acknowledged, no file holds the name, the crops or the features."""

import numpy as np
import pytest

from app.service.state.loader import Loader
from app.service.state.manager import GalleryManager
from tests.app.service.people import enrol, scores
from tests.storage.stores import holding

NAME = "Zebedee Quux"
NAMES = [NAME.encode(), NAME.encode("utf-32-le")]


def traces(data, gallery, face_id):
    """Pieces of a face's crop and of each of its views, the embedding among them."""
    [path] = [path for path in holding(data, face_id.encode()) if path.parent.name == "views"]
    with np.load(path) as views:
        pieces = [views[name][0].tobytes()[:64] for name in ("embedding", "texture")]
    return [gallery.face_image(face_id)[900:964], *pieces]


def trained_traces(data):
    """Pieces of the checkpoint's features and sums, which everyone's faces have shaped."""
    with np.load(data / "galleries/g/model.npz") as model:
        sums = [model[name] for name in model if name.startswith("embedding.sums.")]
        arrays = [*model["features"], *(each for each in sums if each.size >= 16)]
    return [each.tobytes()[:64] for each in arrays if each.ravel()[:8].all()]


@pytest.fixture
def engine_name():
    return "deep"


@pytest.fixture
def service(start):
    """Restarted, so that there is a checkpoint."""
    service = start()
    service.create_gallery("g")
    for label, person in ("Ada", 5), (NAME, 7), ("Bob", 9):
        enrol(service.gallery("g"), label, person)
    return start()


@pytest.mark.parametrize(
    "forget",
    [
        lambda s, g: g.delete_person(NAME),
        lambda s, g: g.delete_faces([face.face_id for face in g.person(NAME).faces]),
        lambda s, g: g.delete_everyone(),
        lambda s, g: s.delete_gallery("g"),
        lambda s, g: (g.update_person(NAME, new_label="Other"), g.delete_person("Other")),
        lambda s, g: (g.update_person(NAME, new_label="Bob", merge=True), g.delete_person("Bob")),
    ],
    ids=["person", "faces", "everyone", "gallery", "renamed", "merged"],
)
def test_a_person_is_erased_from_every_file(service, start, data, forget):
    gallery = service.gallery("g")
    needles = NAMES + traces(data, gallery, gallery.person(NAME).faces[0].face_id)
    needles += trained_traces(data)
    assert all(holding(data, needle) for needle in needles)
    forget(service, gallery)
    assert not any(holding(data, needle) for needle in needles)
    start()
    assert not any(holding(data, needle) for needle in needles)


@pytest.mark.parametrize("moved", [False, True])
def test_a_face_is_erased_from_every_file_and_from_the_sums(service, data, moved):
    gallery = service.gallery("g")
    face = gallery.person(NAME).faces[0].face_id
    needles = traces(data, gallery, face)
    assert all(holding(data, needle) for needle in needles)
    if moved:
        gallery.move_face(face, "Ada")
    gallery.delete_face(face)
    assert not any(holding(data, needle) for needle in [*needles, face.encode()])
    assert not (data / "galleries/g/model.npz").exists()


def test_the_model_scores_as_one_that_never_saw_them(service):
    service.gallery("g").delete_person(NAME)
    for label, person in ("Bob", 9), ("Ada", 5):
        enrol(service.gallery(), label, person)
    assert scores(service.gallery("g")) == pytest.approx(scores(service.gallery()), abs=1e-4)


def test_a_checkpoint_begun_before_a_deletion_is_not_written(service, data, monkeypatch):
    gallery, encode = service.gallery("g"), Loader.checkpoint

    def overtaken(loader, snapshot):
        monkeypatch.undo()
        gallery.delete_person(NAME)
        return encode(loader, snapshot)

    (data / "galleries/g/model.npz").unlink()
    manager = GalleryManager(service.store.gallery("g"), service.engine)
    manager.current()
    monkeypatch.setattr(Loader, "checkpoint", overtaken)
    manager.checkpoint()
    assert gallery.find_label(NAME) is None
    assert not any(holding(data, name) for name in NAMES)

import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from app.service.errors import Conflict, Invalid, TooLarge
from storage import records
from tests.app.service.people import counts, enrol, scores, state, who
from tests.faces import encode


@pytest.fixture
def engine_name():
    return "deep"


def fill(gallery):
    """Ada is changed last, so she is the third member of a backup."""
    enrol(gallery, "Ada", 5)
    enrol(gallery, "Bob", 7)
    gallery.create_person("Faceless")
    gallery.update_person("Ada", metadata={"door": 4})
    return gallery


def backup(gallery):
    return io.BytesIO(b"".join(gallery.backup()))


def rezipped(archive, changes):
    """Compressed too, as by a user's own zip program."""
    with zipfile.ZipFile(archive) as old:
        members = {name: old.read(name) for name in old.namelist()}
    assert changes.keys() <= members.keys()
    result = io.BytesIO()
    with zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED) as new:
        for name, data in members.items():
            if data := changes.get(name, lambda same: same)(data):
                new.writestr(name, data)
    return result


def person_with(label=None, image=None):
    def change(data):
        with np.load(io.BytesIO(data)) as file:
            id = json.loads(file["header"].tobytes())["person"]["id"]
        entry, crops = records.decode_person(data, id, "")
        crops = {face: crop._replace(image=image or crop.image) for face, crop in crops.items()}
        return records.encode_person(replace(entry, label=label or entry.label), crops, 1)

    return change


def test_a_gallery_moves_to_postgres_and_back(start, postgres):
    gallery = fill(start().gallery())
    expected = state(gallery), gallery.faces(), pytest.approx(scores(gallery), abs=1e-4)
    for url in postgres.new_database(), None:
        archive = backup(gallery)
        start(url=url).gallery().restore(archive, replace=True)
        gallery = start(url=url).gallery()
        assert (state(gallery), gallery.faces(), scores(gallery)) == expected


@pytest.mark.parametrize(
    ("old", "new"), [("paper", "classic"), ("classic", "deep"), ("deep", "classic")]
)
def test_a_backup_restores_under_another_engine(start, old, new):
    gallery = fill(start(old).gallery())
    expected, archive = state(gallery), backup(gallery)
    service = start(new)
    service.create_gallery("copy")
    assert service.gallery("copy").restore(rezipped(archive, {})).faces == 6
    assert (state(service.gallery("copy")), who(service.gallery("copy"), 7)) == (expected, "Bob")


def test_a_gallery_with_people_is_replaced_only_when_told(gallery):
    archive = backup(fill(gallery))
    gallery.delete_person("Ada")
    enrol(gallery, "Newer", 9)
    with pytest.raises(Conflict, match="replace=true"):
        gallery.restore(archive)
    assert gallery.restore(archive, replace=True).version == 7
    assert counts(gallery) == {"Ada": 3, "Bob": 3, "Faceless": 0}


@pytest.mark.parametrize("last_people", [0, 50])
def test_changes_during_a_backup_leave_it_consistent(service, gallery, monkeypatch, last_people):
    monkeypatch.setattr("app.service.backup.MAX_LOCKED_READS", last_people)
    enrol(fill(gallery), "Erased", 9)
    stream = gallery.backup()
    first = next(stream)
    gallery.move_face(gallery.person("Bob").faces[0].face_id, "Ada")
    gallery.delete_person("Erased")
    enrol(gallery, "Newer", 11)
    archive = first + b"".join(stream)
    assert b"Erased" not in archive
    service.create_gallery("copy")
    service.gallery("copy").restore(io.BytesIO(archive))
    assert state(service.gallery("copy")) == state(gallery)


def test_a_backup_sees_metadata_change_from_1_to_true(gallery):
    enrol(gallery, "Ada", 5)
    gallery.update_person("Ada", metadata={"door": 1})
    stream = gallery.backup()
    first = next(stream)
    gallery.update_person("Ada", metadata={"door": True})
    gallery.restore(io.BytesIO(first + b"".join(stream)), replace=True)
    assert gallery.person("Ada").metadata["door"] is True


def test_an_abandoned_backup_holds_nothing_up(gallery):
    stream = fill(gallery).backup()
    next(stream)
    assert gallery.delete_everyone() == 3
    stream.close()


def test_a_bad_archive_is_refused_and_changes_nothing(gallery):
    archive = backup(fill(gallery))
    whole, before = archive.getvalue(), (state(gallery), gallery.summary())
    flipped = bytearray(whole)
    flipped[whole.index(b"JFIF") + 900] ^= 1
    spoilers = [
        {"manifest.json": lambda data: None},
        {"manifest.json": lambda data: b"[]"},
        {"manifest.json": lambda data: data.replace(b'"format": 1', b'"format": 2')},
        {"people/3.npz": lambda data: None},
        {"people/3.npz": lambda data: data[:-50]},
        *({"people/3.npz": person_with(label)} for label in ("../x", "BOB")),
        *(
            {"people/3.npz": person_with(image=image)}
            for image in (
                b"no picture",
                encode(Image.new("L", (99, 99)), "PNG"),
                encode(Image.new("L", (2000, 8))),
                gallery.face_image(gallery.faces().items[0].face_id)[:1500],
            )
        ),
    ]
    broken = [io.BytesIO(data) for data in (b"", b"hello", whole[:-1000], flipped)]
    for bad in [*broken, *(rezipped(archive, changes) for changes in spoilers)]:
        with pytest.raises(Invalid, match="Nothing was restored"):
            gallery.restore(bad, replace=True)
    assert (state(gallery), gallery.summary()) == before


@pytest.mark.parametrize("spoil", [lambda rows: rows[:, :3], lambda rows: rows * np.nan])
def test_unsound_views_in_an_archive_are_derived_again(gallery, spoil):
    def change(data):
        views = records.decode_views(data)
        arrays = {name: spoil(rows) for name, rows in views.arrays.items()}
        return records.encode_views(views._replace(arrays=arrays))

    archive, expected = backup(fill(gallery)), scores(gallery)
    gallery.restore(rezipped(archive, {"views/3.npz": change}), replace=True)
    assert scores(gallery) == pytest.approx(expected, abs=1e-4)


def test_what_an_archive_unpacks_to_is_bounded(start):
    gallery = fill(start(max_restore_mb=1).gallery())
    swollen = rezipped(backup(gallery), {"people/1.npz": lambda data: bytes(2**21)})
    with pytest.raises(TooLarge):
        gallery.restore(swollen, replace=True)

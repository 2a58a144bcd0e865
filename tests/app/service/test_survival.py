"""Every step of every write is interrupted, and the gallery is as it was before or after."""

import io
import itertools
import os
import shutil
from contextlib import contextmanager, suppress

import pytest

from app.api.auth.keys import Keys
from app.service.enrolment import Photo
from app.service.errors import ServiceError
from app.service.service import Service
from app.settings import Settings
from storage.errors import Damaged, DiskFailure, GalleryNotFound
from storage.files.store import FileStore
from tests.app.service.people import CROPPED, crop, enrol, enrol_photos, scores, state, who
from tests.engines import engine
from tests.storage.faults import Crash, failing
from tests.storage.stores import holding


def face(gallery, label):
    return gallery.person(label).faces[0].face_id


WRITES = {
    "enrol": lambda s, g, backup: enrol(g, "Ada", 5, [3]),
    "enrol two people": lambda s, g, backup: enrol_photos(
        g, [Photo("Ada", crop(5, 3)), Photo("Cyrus", crop(9, 1))], CROPPED
    ),
    "delete a face": lambda s, g, backup: g.delete_face(face(g, "Ada")),
    "delete a person": lambda s, g, backup: g.delete_person("Bobby"),
    "rename": lambda s, g, backup: g.update_person("Ada", new_label="Lovelace"),
    "merge": lambda s, g, backup: g.update_person("Bobby", new_label="Ada", merge=True),
    "move a face": lambda s, g, backup: g.move_face(face(g, "Ada"), "Bobby"),
    "restore": lambda s, g, backup: g.restore(io.BytesIO(backup), replace=True),
    "delete the gallery": lambda s, g, backup: s.delete_gallery("g"),
}


@pytest.fixture(autouse=True)
def _no_real_syncs(monkeypatch):
    """They are still counted as steps, but no power is cut here and they take most of the time."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    monkeypatch.setattr("app.service.service.UPKEEP_SECONDS", 3600)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A data folder, and a backup of its gallery from an earlier day."""
    folder = tmp_path_factory.mktemp("original")
    with running(folder) as service:
        service.create_gallery("g")
        gallery = service.gallery("g")
        enrol(gallery, "Earlier", 3, [1])
        enrol(gallery, "Ada", 5, [1])
        backup = b"".join(gallery.backup())
        gallery.delete_person("Earlier")
        enrol(gallery, "Ada", 5, [2])
        enrol(gallery, "Bobby", 7, [1])
    return folder, backup


@contextmanager
def running(folder, name="paper"):
    store = FileStore(folder)
    try:
        with Service(store, engine(name), Settings()) as service:
            yield service
    finally:
        store.close()


def seen(service):
    """The stored people, the version, and the model's opinion of a face."""
    try:
        gallery = service.gallery("g")
        return state(gallery), gallery.summary().version, scores(gallery)
    except GalleryNotFound:
        return None


def like(outcome):
    return outcome and (*outcome[:2], pytest.approx(outcome[2], abs=1e-3))


@pytest.mark.parametrize("fault", ["crash", "broken", "hiccup"])
@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_an_interrupted_write_is_whole_or_absent(original, tmp_path, write, fault):
    folder, backup = original
    with running(shutil.copytree(folder, tmp_path / "undisturbed")) as service:
        before = like(seen(service))
        write(service, service.gallery("g"), backup)
        after = like(seen(service))
    assert before != after

    for step in itertools.count():
        data = shutil.copytree(folder, tmp_path / str(step))
        with running(data) as service:
            gallery = service.gallery("g")
            with failing(step, fault) as steps:
                try:
                    write(service, gallery, backup)
                    allowed = [after]
                except (Crash, DiskFailure):
                    allowed = [before, after]
                if fault != "crash":  # it goes on serving, and from what a restart would find
                    now = seen(service)
                    assert now in allowed
                    allowed = [like(now)]
            restarted = shutil.copytree(data, tmp_path / f"{step} restarted")
            if fault != "crash" and seen(service):  # and it writes again once the disk does
                gallery.create_person("Later")
                assert holding(data, b"Later")
                assert not {"staging", "pending", "write.tmp"} & {p.name for p in data.rglob("*")}
        with running(restarted) as service:
            now = seen(service)
            assert now in allowed
            assert service.store.check() == []
            if "Bobby" not in (now or [{}])[0]:
                assert holding(restarted, b"Bobby") == []
        if len(steps) <= step:
            break
    assert step > 4


def test_a_failed_deletion_is_not_taken_for_done_until_it_is(original, tmp_path):
    """A client that retries until it hears 'deleted' or 'not found' may rely on erasure."""
    for step in itertools.count():
        data = shutil.copytree(original[0], tmp_path / str(step))
        with running(data) as service:
            gallery = service.gallery("g")
            with failing(step, "broken") as steps:
                for _ in range(2):
                    try:
                        gallery.delete_person("Bobby")
                    except DiskFailure:
                        continue
                    except ServiceError:
                        pass
                    assert holding(data, b"Bobby") == []
            with pytest.raises(ServiceError):  # noqa: PT012
                gallery.delete_person("Bobby")
                gallery.delete_person("Bobby")
            assert holding(data, b"Bobby") == []
        if len(steps) <= step:
            break


def test_no_key_outlives_its_gallery_whichever_step_the_deletion_is_killed_at(original, tmp_path):
    for step in itertools.count():
        data = shutil.copytree(original[0], tmp_path / str(step))
        with running(data) as service:
            _, grant = Keys("owner", service.store).create("manage", "g", "")
            with failing(step, "crash") as steps, suppress(Crash):
                service.delete_gallery("g")
            restarted = shutil.copytree(data, tmp_path / f"{step} restarted")
        with running(restarted) as service:
            deleted = service.create_gallery("g")
            assert (service.gallery("g").id != grant.gallery_id) == deleted
            assert Keys("owner", service.store).grants() == ([] if deleted else [grant])
        if len(steps) <= step:
            break


def test_a_change_of_engine_or_a_recovery_may_itself_be_killed_at_any_step(original, tmp_path):
    crashed = shutil.copytree(original[0], tmp_path / "crashed")
    with running(crashed) as service:
        gallery = service.gallery("g")
        for step in itertools.count():
            with pytest.raises(Crash), failing(step, "crash"):
                gallery.update_person("Bobby", new_label="Ada", merge=True)
            if (crashed / "galleries/g/pending").exists():
                break
        halfway = shutil.copytree(crashed, tmp_path / "halfway")
    with running(crashed, "classic") as service:
        expected = like(seen(service))
    assert list(expected[0]) == ["Ada"]

    for step in itertools.count():
        data = shutil.copytree(halfway, tmp_path / str(step))
        store = FileStore(data)
        try:
            with failing(step, "crash"):
                Service(store, engine("classic"), Settings()).close()
            break
        except Crash:
            store.close()
        with running(data, "classic") as service:
            assert seen(service) == expected
    assert step > 8


@pytest.mark.parametrize("pattern", ["model.npz", "views/*.npz"])
@pytest.mark.parametrize("harm", ["remove", "cut", "flip", "stale"])
def test_derived_files_are_rebuilt(original, tmp_path, pattern, harm):
    data = shutil.copytree(original[0], tmp_path / "data")
    with running(data) as service:
        enrol(service.gallery("g"), "Ada", 5, [3])
        expected = like(seen(service))
    for path in list(data.glob(f"galleries/g/{pattern}")):
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 0x40
        old = (original[0] / path.relative_to(data)).read_bytes()
        path.unlink()
        if harm != "remove":
            path.write_bytes({"cut": content[:-30], "flip": content, "stale": old}[harm])
    with running(data) as service:
        assert seen(service) == expected
    assert len(list(data.glob(f"galleries/g/{pattern}"))) == (1 if pattern == "model.npz" else 2)


def test_a_damaged_crop_is_named_and_its_face_can_still_be_deleted(original, tmp_path):
    data = shutil.copytree(original[0], tmp_path / "data")
    with running(data) as service:
        gallery = service.gallery("g")
        spoiled = face(gallery, "Ada")
        middle = gallery.face_image(spoiled)[1000:1020]
        [path] = holding(data, middle)
        path.write_bytes(path.read_bytes().replace(middle, bytes(20)))
        with pytest.raises(Damaged, match=f"{path.name}.*{spoiled}"):
            gallery.face_image(spoiled)
        assert who(gallery, 5, 2) == "Ada"
        gallery.delete_face(spoiled)
        assert service.store.check() == []

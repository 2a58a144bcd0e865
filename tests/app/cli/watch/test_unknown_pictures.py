import os

from PIL import Image

from app.cli.watch.unknown_pictures import unknown_pictures
from model.box import Box
from tests.camera_rig import scene, until


def visit(pictures, arrival):
    pictures.offer(arrival.visit, scene(), Box(200, 100, 300, 200))
    pictures.save(arrival)


def test_only_a_strangers_best_picture_is_kept_and_privately(tmp_path, event):
    folder = tmp_path / "unknown"
    folder.mkdir(mode=0o755)
    with unknown_pictures(folder, 7) as pictures:
        visit(pictures, event("arrived", 1, "unknown"))
        visit(pictures, event("arrived", 2, reason="low_quality"))
        visit(pictures, event("arrived", 3))
        [file] = folder.iterdir()
        pictures.offer(event("left", 3).visit, scene(), Box(0, 0, 200, 200))
        pictures.save(event("left", 3))
    assert list(folder.iterdir()) == [file]
    assert (folder.stat().st_mode & 0o777, file.stat().st_mode & 0o777) == (0o700, 0o600)
    with Image.open(file) as image:
        assert image.size == (320, 320)


def test_a_person_who_is_deleted_in_view_leaves_no_picture(tmp_path, event):
    with unknown_pictures(tmp_path, 7) as pictures:
        visit(pictures, event("arrived", 1, "Ada"))
        visit(pictures, event("left", 1))
    assert list(tmp_path.iterdir()) == []


def test_old_pictures_go_without_any_event_and_other_files_stay(tmp_path, event):
    others = {tmp_path / name for name in ("unknown-cat.jpg", "Ada.jpg")}
    for file in others:
        file.touch()
        os.utime(file, (0, 0))
    with unknown_pictures(tmp_path, 0.3 / 86400) as pictures:
        visit(pictures, event("arrived", 1))
        assert len(list(tmp_path.iterdir())) == 3
        until(lambda: set(tmp_path.iterdir()) == others)

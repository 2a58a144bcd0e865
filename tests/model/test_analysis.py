from dataclasses import astuple

import numpy as np
import pytest
from PIL import Image, ImageFilter

from model.errors import TooManyFaces
from model.recognition.recogniser import Recogniser
from tests.engines import analyse, engine, face, subject
from tests.faces import group, orl, photo

detectors = pytest.mark.parametrize("name", ["classic", "deep"])


def stored(name, found):
    return found.jpeg, found.crop.landmarks, engine(name).detector.name, found.crop.whole


def who(name, faces):
    model = Recogniser(engine(name), [subject(name, number) for number in (2, 3, 4, 6)])
    return [match.person for match in model.identify(faces)]


@detectors
@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_turned_photo_with_no_tag_is_recognised_where_it_lies(name, angle):
    wide = Image.new("RGB", (600, 320), "grey")
    wide.paste(photo(2, 1))
    marker = Image.new("1", wide.size)
    marker.paste(1, astuple(face(name, 2, 1).box))
    faces = analyse(name, wide.rotate(angle, expand=True))
    assert who(name, faces) == ["2"]
    assert astuple(faces[0].box) == pytest.approx(
        marker.rotate(angle, expand=True).getbbox(), abs=15
    )


@detectors
@pytest.mark.parametrize("width", [92, 300, 1200])
def test_tight_crops_and_close_ups_are_recognised(name, width):
    assert who(name, analyse(name, orl(2, 1).resize((width, width * 112 // 92)))) == ["2"]


@detectors
def test_small_faces_in_a_large_photo_are_all_found_largest_first(name):
    canvas = Image.new("RGB", (4032, 3024), "grey")
    for index, number in enumerate((2, 3, 4)):
        side = 220 + 90 * index
        canvas.paste(photo(number, 1).resize((side, side * 8 // 7)), (300 + 1200 * index, 900))
    assert who(name, analyse(name, canvas)) == ["4", "3", "2"]


def test_min_face_reaches_smaller_faces():
    canvas = Image.new("RGB", (1920, 1080), "grey")
    canvas.paste(photo(4, 1).resize((49, 56)), (900, 500))
    assert len(analyse("deep", canvas, min_face=15)) == 1
    assert analyse("deep", canvas, min_face=80) == []
    assert analyse("deep", photo(2, 1), min_face=300) == []


@detectors
def test_too_many_faces_are_refused(name):
    with pytest.raises(TooManyFaces, match="limit is 2"):
        analyse(name, group([(2, 1), (3, 1), (4, 1)]), max_faces=2)


@detectors
@pytest.mark.parametrize("size", [(1, 1), (1, 900), (5000, 2), (640, 480)])
def test_a_blank_picture_of_any_shape_has_no_face(name, size):
    blank = Image.new("RGB", size, "grey")
    assert analyse(name, blank) == []
    assert analyse(name, blank, detect=False, to_enrol=True)[0].quality.flaw


@detectors
@pytest.mark.parametrize("detect", [True, False])
def test_hopeless_photos_have_a_reason_and_ordinary_ones_have_none(name, detect):
    [tiny] = analyse(name, orl(3, 1).resize((22, 28)), detect=detect, min_face=10)
    [blurred] = analyse(name, photo(4, 1).filter(ImageFilter.GaussianBlur(10)), detect=detect)
    [ordinary] = analyse(name, photo(2, 1), detect=detect)
    assert "pixels wide" in tiny.quality.flaw
    assert blurred.quality.flaw
    assert ordinary.quality.flaw is None
    assert ordinary.quality.score > blurred.quality.score


@detectors
def test_a_crop_is_never_refused_for_its_light(name):
    assert (
        analyse(name, orl(2, 1).point(lambda value: value // 12), detect=False)[0].quality.flaw
        is None
    )


@pytest.mark.parametrize("name", ["paper", "classic", "deep"])
@pytest.mark.parametrize("detect", [True, False])
def test_a_stored_crop_gives_the_very_same_views_again(name, detect):
    [found] = analyse(name, photo(2, 1), detect=detect, to_enrol=True)
    np.testing.assert_equal(engine(name).views_of(*stored(name, found)), dict(found.views))


@pytest.mark.parametrize(("old", "new"), [("classic", "deep"), ("deep", "classic")])
def test_another_engine_recognises_a_stored_crop(old, new):
    model = Recogniser(engine(new), [subject(new, number) for number in (2, 3, 4)])
    [best] = model.rank(engine(new).views_of(*stored(old, face(old, 3, 1))), 1)
    assert best.person == "3"
    assert best.score > model.threshold()

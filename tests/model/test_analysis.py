from dataclasses import astuple

import numpy as np
import pytest
from PIL import Image, ImageFilter

from model.analysis import Analyser
from model.errors import BadImage, TooManyFaces
from model.options import DetectOptions
from model.recognition.recogniser import Recogniser
from tests.engines import analyse, engine, face, subject
from tests.faces import encode, group, orl, photo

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


@pytest.mark.parametrize(
    ("size", "width", "format"),
    [((12000, 2000), 100, "JPEG"), ((8000, 6000), 60, "JPEG"), ((900, 9000), 40, "PNG")],
)
def test_min_face_means_pixels_at_any_shape_of_picture(size, width, format):
    canvas = Image.new("RGB", size, "grey")
    canvas.paste(photo(3, 1).resize((700, 800)), (100, 600))
    canvas.paste(photo(4, 1).resize((2 * width, 16 * width // 7)), (size[0] - 300, size[1] - 300))
    image = encode(canvas, format, compress_level=1)
    found = Analyser(engine("deep")).analyse(image, DetectOptions(min_face=width))
    assert who("deep", found) == ["3", "4"]


@pytest.mark.parametrize("width", [40, 130, 400])
def test_a_face_on_the_border_of_two_tiles_is_found_once(width):
    for shift in (-120, -60, 0, 60):
        canvas = Image.new("RGB", (1600, 920), "grey")
        canvas.paste(photo(4, 1).resize((2 * width, 16 * width // 7)), (800 - width + shift, 0))
        assert who("deep", analyse("deep", canvas, min_face=18)) == ["4"]


@pytest.mark.parametrize("angle", [60, 90, 135, 180, 250])
def test_a_face_at_any_angle_is_found_beside_an_upright_one_when_asked_for(angle):
    canvas = Image.new("RGB", (760, 440), "grey")
    canvas.paste(photo(2, 1))
    canvas.paste(photo(3, 1).rotate(angle, expand=True, fillcolor="grey"), (310, 0))
    found = sorted(analyse("deep", canvas, any_angle=True), key=lambda each: each.box)
    assert who("deep", found) == ["2", "3"]


@pytest.mark.parametrize("choice", ["largest", "center", "auto", 0])
def test_one_face_can_be_chosen_from_more_than_the_limit(choice):
    canvas = Image.new("RGB", (1400, 640), "grey")
    canvas.paste(photo(2, 1).resize((560, 640)), (420, 0))
    for corner in (0, 0), (0, 320), (1100, 0):
        canvas.paste(photo(3, 1), corner)
    assert who("deep", analyse("deep", canvas, max_faces=2, face=choice)) == ["2"]
    assert who("deep", analyse("deep", canvas, max_faces=2, limit=1)) == ["2"]


def test_a_jpeg_without_its_end_is_used_unless_a_face_is_cut():
    analyser, data = Analyser(engine("deep")), encode(photo(2, 1))
    assert who("deep", analyser.analyse(data[: len(data) * 97 // 100])) == ["2"]
    with pytest.raises(BadImage, match="in the middle of a face"):
        analyser.analyse(data[: len(data) * 80 // 100])
    faceless = encode(Image.effect_noise((200, 200), 40))
    assert analyser.analyse(faceless[:-2]) == []
    with pytest.raises(BadImage, match="cut short"):
        analyser.analyse(faceless[: len(faceless) * 80 // 100])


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

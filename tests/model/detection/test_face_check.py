"""What is plainly no face is refused on every engine, and real faces are not."""

from importlib.metadata import distribution

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from app.service.enrolment import Accepted, Photo, prepare
from model import analysis
from model.analysis import Analyser
from model.detection.face_check import PROFILE_NOSE_OFFSET, may_be_face
from model.imaging.alignment import TEMPLATE, nose_offset
from model.imaging.crop import DecodedCrop
from model.options import DetectOptions
from tests.engines import analyse, engine
from tests.faces import encode, orl, photo, portrait

engines = pytest.mark.parametrize("name", ["paper", "classic", "deep"])


def sample(file):
    """One of scikit-image's pictures that the classifier was not fitted on."""
    with Image.open(distribution("scikit-image").locate_file(f"skimage/data/{file}")) as image:
        return image.convert("RGB")


def noise(width, height, brightest=255, seed=0):
    random = np.random.default_rng(seed)
    return Image.fromarray(random.integers(0, brightest + 1, (height, width, 3), np.uint8))


def smiley():
    image = Image.new("RGB", (200, 200), "white")
    draw = ImageDraw.Draw(image)
    draw.ellipse((15, 15, 185, 185), "gold", "black", 4)
    draw.ellipse((60, 65, 80, 90), "black")
    draw.ellipse((120, 65, 140, 90), "black")
    draw.arc((50, 70, 150, 155), 20, 160, "black", 6)
    return image


def pumpkin():
    image = Image.new("RGB", (240, 240), "#302820")
    draw = ImageDraw.Draw(image)
    for inset in (20, 45, 75, 105):
        draw.ellipse((inset, 30, 240 - inset, 215), "darkorange", "chocolate", 3)
    for x, y, size in (85, 100, 18), (155, 100, 18), (120, 135, 10):
        draw.regular_polygon((x, y, size), 3, fill="black")
    draw.polygon([(70, 155), (100, 168), (120, 160), (140, 168), (170, 155), (120, 192)], "black")
    return image


def masked(image):
    ImageDraw.Draw(image).rounded_rectangle((12, 62, 80, 108), 12, fill=210)
    return image


def in_dark_glasses(image):
    for left in (14, 50):
        ImageDraw.Draw(image).ellipse((left, 42, left + 28, 62), fill=10)
    return image


def lit_from_one_side(image):
    light = 0.02 + 0.4 / (1 + np.exp((np.arange(image.width) - 30) / 5))
    return Image.fromarray((np.asarray(image) * light).astype(np.uint8))


NON_FACES = {
    "noise": lambda: noise(112, 112),
    "large noise": lambda: noise(640, 480),
    "dark noise": lambda: noise(92, 112, brightest=12),
    "coarse noise": lambda: noise(12, 12).resize((120, 120), Image.Resampling.NEAREST),
    "smooth noise": lambda: noise(8, 8).resize((120, 120), Image.Resampling.BICUBIC),
    "tall strip": lambda: noise(1, 20000),
    "wide strip": lambda: noise(2000, 40),
    "black": lambda: Image.new("RGB", (92, 112)),
    "gradient": lambda: Image.linear_gradient("L"),
    "text": lambda: sample("text.png"),
    "cat": lambda: sample("chelsea.png"),
    "cat's face": lambda: sample("chelsea.png").crop((80, 0, 410, 300)),
    "cup": lambda: sample("coffee.png"),
    "rocket": lambda: sample("rocket.jpg"),
    "smiley": smiley,
    "pumpkin": pumpkin,
}
HARD_CONDITIONS = {
    "masked": masked,
    "dark glasses": in_dark_glasses,
    "side light": lit_from_one_side,
    "very dark": lambda image: image.point(lambda value: value // 25),
    "tiny": lambda image: image.resize((13, 16)),
    "tight": lambda image: image.crop((14, 34, 78, 104)),
    "loose": lambda image: ImageOps.expand(image, 60, fill=90),
}


def prepared(name, image, *, detect):
    upload = Photo("Ada", encode(image, "PNG"))
    return prepare(Analyser(engine(name)), upload, DetectOptions(detect=detect))


@engines
@pytest.mark.parametrize("detect", [True, False])
@pytest.mark.parametrize("kind", NON_FACES)
def test_what_is_no_face_is_not_enrolled(name, kind, detect):
    assert prepared(name, NON_FACES[kind](), detect=detect).code == "no_face"


@engines
@pytest.mark.parametrize("kind", NON_FACES)
def test_a_whole_picture_is_checked_when_identifying_too(name, kind):
    [found] = analyse(name, NON_FACES[kind](), detect=False)
    assert not found.quality.is_face
    assert "does not show a human face" in found.quality.flaw


@engines
@pytest.mark.parametrize("detect", [True, False])
def test_portraits_are_enrolled(name, detect):
    for image in photo(2, 1), portrait("hopper"), portrait("collins").crop((120, 20, 330, 250)):
        assert isinstance(prepared(name, image, detect=detect), Accepted)


@pytest.mark.parametrize("condition", HARD_CONDITIONS)
def test_a_face_in_hard_conditions_is_still_a_face(condition):
    for person in range(3, 9):
        image = HARD_CONDITIONS[condition](orl(person, 1).copy())
        assert analyse("classic", image, detect=False)[0].quality.is_face, person


def test_a_crop_that_lies_on_its_side_is_still_a_face():
    sideways = portrait("collins").crop((165, 55, 285, 190)).rotate(90, expand=True)
    assert analyse("classic", sideways, detect=False)[0].quality.is_face


def test_a_clear_face_passes_although_its_landmarks_are_misplaced():
    pixels = np.asarray(portrait("collins").crop((165, 55, 285, 190)).convert("RGB"))
    assert may_be_face(DecodedCrop(pixels, TEMPLATE / 3, whole=False))


def test_a_detected_face_is_checked_only_for_enrolment(monkeypatch):
    monkeypatch.setattr(analysis, "may_be_face", lambda crop: False)
    assert analyse("classic", photo(2, 1))[0].quality.is_face
    assert prepared("classic", photo(2, 1), detect=True).code == "no_face"


def test_a_turned_head_is_told_from_a_tilted_one():
    turned = TEMPLATE.copy()
    turned[2, 0] += 18
    assert nose_offset(turned) > PROFILE_NOSE_OFFSET
    assert nose_offset(turned) == pytest.approx(18 / 40.7, abs=0.01)
    assert nose_offset(TEMPLATE @ np.array([[0.8, 0.6], [-0.6, 0.8]])) < 0.01

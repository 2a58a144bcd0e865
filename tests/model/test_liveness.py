"""The liveness check of one face, and what counts as a poor face."""

import io
from dataclasses import astuple

import av
import cv2
import numpy as np
import pytest
from PIL import Image, ImageFilter, ImageOps

from model.recognition.recogniser import Recogniser
from model.views.liveness import LivenessModel
from tests.clips import clip
from tests.engines import analyse, engine, face, subject
from tests.faces import encode, held_up, photo, portrait


def failure(image, name="deep", **options):
    return analyse(name, image, liveness=True, **options)[0].liveness.failure


def through_jpeg(image):
    return Image.open(io.BytesIO(encode(image, quality=40)))


def through_h264(image):
    with av.open(io.BytesIO(clip([image], encoder={"crf": "30"}))) as video:
        return next(video.decode(video=0)).to_image()


@pytest.mark.parametrize("name", ["deep", "classic"])
def test_a_print_fails_and_the_original_passes(name):
    engine("deep")  # skips without the networks
    assert failure(portrait("hopper"), name) is None
    assert failure(held_up("hopper"), name) == "spoof"
    assert analyse(name, held_up("hopper"))[0].liveness is None


def test_size_and_turn_change_nothing():
    hopper = portrait("hopper")
    for image in hopper.resize((2560, 3000)), hopper.rotate(90, expand=True), hopper.rotate(180):
        assert failure(image) is None


@pytest.mark.parametrize("compressed", [through_jpeg, through_h264])
@pytest.mark.parametrize("tint", ["grey", "#9a6ca8", "#5a9a5a"], ids=["grey", "purple", "green"])
def test_a_night_camera_has_no_colour(tint, compressed):
    night = ImageOps.colorize(portrait("hopper").convert("L"), "black", "white", tint)
    night.paste("red", (10, 10, 200, 40))  # a camera's clock
    assert failure(compressed(night)) == "no_colour"
    assert failure(compressed(portrait("hopper"))) != "no_colour"


def test_a_face_with_no_surroundings_fails():
    assert failure(portrait("hopper").crop((130, 60, 400, 380))) == "too_close"
    assert failure(portrait("hopper"), detect=False) == "cropped"


def test_a_damaged_network_is_not_used(tmp_path):
    (tmp_path / "MiniFASNetV2.onnx").write_bytes(b"cut short")
    assert not LivenessModel(tmp_path).available


@pytest.mark.parametrize(
    "spoil",
    [
        lambda image: image.resize((70, 80)),
        lambda image: image.filter(ImageFilter.GaussianBlur(6)),
        lambda image: Image.fromarray(cv2.blur(np.asarray(image), (25, 1))),
    ],
    ids=["small", "blurred", "moving"],
)
def test_a_poor_stranger_is_not_called_unknown(spoil):
    recogniser = Recogniser(engine("deep"), [subject("deep", 5)])
    sharp, poor = (analyse("deep", each)[0] for each in (photo(7, 1), spoil(photo(7, 1))))
    reasons = [match.reason for match in recogniser.identify([sharp, poor])]
    assert reasons == ["unknown", "low_quality"]


def test_small_faces_still_enrol_and_verify():
    one, other = (analyse("deep", photo(7, n).resize((70, 80)))[0] for n in (1, 2))
    assert (one.quality.poor, other.quality.poor, one.quality.flaw) == (True, True, None)
    assert Recogniser(engine("deep")).compare(one, other).match


def test_a_face_is_poor_if_the_edge_cuts_an_eye_but_not_if_it_is_cropped_tightly():
    [cut] = analyse("deep", photo(7, 1).crop((132, 0, 280, 320)))
    [tight] = analyse("deep", photo(7, 1).crop(astuple(face("deep", 7, 1).box)))
    assert (cut.quality.poor, cut.quality.damaged, tight.quality.poor) == (True, False, False)

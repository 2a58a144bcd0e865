"""Each network is given its colour channels in the order that it was trained on.

A network responds more strongly to a face in true colours than to the same face with red and blue
exchanged. If the code exchanges them too, the two responses change places and these tests fail.
"""

from dataclasses import replace

import numpy as np
import pytest
from PIL import ImageOps

from model.recognition.recogniser import Recogniser
from tests.engines import analyse, embedder, engine, person, subject
from tests.faces import PORTRAITS, portrait

every_portrait = pytest.mark.parametrize("name", PORTRAITS)


def blue_for_red(pixels):
    return np.ascontiguousarray(pixels[..., ::-1])


@every_portrait
def test_the_detector_is_surer_of_a_face_in_true_colours(name):
    def confidence(pixels):
        return max(each.confidence for each in engine("deep").detector.find(pixels))

    pixels = np.asarray(portrait(name).reduce(3))
    assert confidence(pixels) > confidence(blue_for_red(pixels))


@every_portrait
def test_the_embedding_is_longer_for_a_face_in_true_colours(name):
    [face] = analyse("deep", portrait(name))
    exchanged = replace(face.crop, pixels=blue_for_red(face.crop.pixels))
    embed = embedder("mobilefacenet")
    assert np.linalg.norm(embed(face.crop)) > np.linalg.norm(embed(exchanged))


@every_portrait
@pytest.mark.parametrize("to_enrol", [False, True])
def test_skin_is_still_red_when_it_reaches_the_embedder(name, to_enrol):
    [face] = analyse("deep", portrait(name), to_enrol=to_enrol)
    red, green, blue = face.crop.aligned[50:80, 35:77].mean(axis=(0, 1))
    assert red > green > blue


def test_people_enrolled_in_colour_are_recognised_in_colour_and_in_grey():
    people = [person(name, analyse("deep", portrait(name), to_enrol=True)) for name in PORTRAITS]
    model = Recogniser(engine("deep"), [*people, subject("deep", 2), subject("deep", 3)])
    for name in PORTRAITS:
        mirrored = ImageOps.mirror(portrait(name))
        for image in mirrored, mirrored.convert("L"):
            assert [match.person for match in model.identify(analyse("deep", image))] == [name]

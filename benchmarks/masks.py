"""Draws a face mask on a whole photo, sharing no code with the masks of the priors."""

import zlib
from functools import cache

import numpy as np
from PIL import Image, ImageDraw

from app.settings import Settings
from benchmarks.opencv_detector import OpenCvDetector, with_border
from model.arrays import Array
from model.imaging.alignment import SIDE, TEMPLATE, moved_back, similarity

# In an aligned face: from the bridge of the nose, across a cheek, under the chin and back.
OUTLINE = np.array(
    [(56, 61), (72, 65), (98, 69), (95, 94), (80, 113), (56, 122), (32, 113), (17, 94), (14, 69),
     (40, 65)]
)  # fmt: skip
JITTER = 1.5  # the standard deviation of each corner, in an aligned face's pixels


def masked(image: Image.Image, colour: str | None = None) -> Image.Image:
    """Cover the central face from nose to chin, in this colour or else in any.

    The pixels are the seed, so a photo always gets the same mask.
    """
    image = image.convert("RGB")
    random = np.random.default_rng(zlib.crc32(image.tobytes()))
    outline = random.normal(OUTLINE, JITTER)
    corners = moved_back(outline, similarity(_landmarks(image), TEMPLATE))
    fill = colour or tuple(random.integers(0, 256, 3).tolist())
    ImageDraw.Draw(image).polygon(corners.ravel().tolist(), fill=fill)
    return image


def _landmarks(image: Image.Image) -> Array:
    """Return the central face's five points, or those of a crop if no face is found.

    OpenCV finds them, so that every engine and peer is given the same picture.
    """
    bordered, border = with_border(np.asarray(image)[..., ::-1])
    face = _detector().central(bordered)
    return TEMPLATE * image.size / SIDE if face is None else face[4:14].reshape(5, 2) - border


@cache
def _detector() -> OpenCvDetector:
    return OpenCvDetector(Settings().models)

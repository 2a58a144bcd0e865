"""The kinds of damage that a prior is fitted on, applied to an aligned crop."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from model.arrays import Array, Pixels
from model.imaging.alignment import CROP_SIDE, MARGIN, TEMPLATE

Random = np.random.Generator
Damage = Callable[[Pixels, Random], Array]
"""Makes a damaged copy of an RGB crop, whose values may lie outside 0–255."""


class Degradation(NamedTuple):
    complaint: str
    """Completes "The face is …"."""
    apply: Damage
    worn: bool = False
    """A mask or dark glasses, whose own shape makes strangers alike in every view."""


def _blurred(sigma: float) -> Degradation:
    def apply(pixels: Pixels, random: Random) -> Array:
        return cv2.GaussianBlur(pixels, (0, 0), sigma * random.uniform(0.8, 1.2))

    return Degradation("too blurred", apply)


def _tiny(pixels: Pixels, random: Random) -> Array:
    small = _compressed(_thumbnail(pixels, random), int(random.integers(40, 80)))
    return cv2.resize(small, (CROP_SIDE, CROP_SIDE), interpolation=cv2.INTER_LINEAR)


def _dark(pixels: Pixels, random: Random) -> Array:
    return pixels * random.uniform(0.04, 0.12) + random.normal(0, 2, pixels.shape)


def _infrared(pixels: Pixels, random: Random) -> Array:
    """A small, grey, grainy face, as an infrared camera sees it."""
    small = cv2.resize(pixels, (48, 48), interpolation=cv2.INTER_AREA).mean(axis=2)
    grainy = small * random.uniform(0.2, 0.5) + random.normal(0, 8, small.shape)
    return np.dstack([cv2.resize(grainy, (CROP_SIDE, CROP_SIDE))] * 3)


def _side_lit(side: int) -> Degradation:
    def apply(pixels: Pixels, random: Random) -> Array:
        across = side * (np.arange(CROP_SIDE) - CROP_SIDE / 2) + random.normal(0, 6)
        light = 0.03 + (1 + np.tanh(across / random.uniform(3, 12))) / 2
        return np.dstack([pixels.mean(axis=2) * light + random.normal(0, 1, pixels.shape[:2])] * 3)

    return Degradation("half in shadow", apply)


def _cut_off(pixels: Pixels, random: Random) -> Array:
    """Far closer than alignment would put it, as when a tight crop has no landmarks."""
    side = int(CROP_SIDE / random.uniform(1.4, 1.8))
    middle = cv2.getRectSubPix(pixels, (side, side), (CROP_SIDE / 2, CROP_SIDE * 0.56))
    return cv2.resize(middle, (CROP_SIDE, CROP_SIDE))


def _tightly_cropped(pixels: Pixels, random: Random) -> Array:
    """A tight crop after alignment: black where the forehead and the ears would be."""
    left, top, right, bottom = np.array([20, 30, 92, 112]) + MARGIN + random.integers(-5, 6, 4)
    framed = np.zeros_like(pixels)
    framed[top:bottom, left:right] = pixels[top:bottom, left:right]
    return framed


def _tightly_cropped_in_grey(pixels: Pixels, random: Random) -> Array:
    return _tightly_cropped(np.dstack([pixels.mean(axis=2)] * 3), random)


def _masked(colour: tuple[int, int, int]) -> Degradation:
    def apply(pixels: Pixels, random: Random) -> Array:
        outline = np.array([[14, 66], [56, 58], [98, 66], [92, 104], [56, 122], [20, 104]])
        points = outline + MARGIN + random.integers(-4, 5, outline.shape)
        shade = np.array(colour) + random.integers(-20, 21, 3)
        return cv2.fillPoly(pixels.copy(), [points.astype(np.int32)], shade.tolist())

    return Degradation("covered", apply, worn=True)


def _sunglasses(pixels: Pixels, random: Random) -> Array:
    covered = pixels.copy()
    for x, y in (TEMPLATE[:2] + MARGIN).astype(int).tolist():
        axes = random.integers(15, 20), random.integers(10, 15)
        cv2.ellipse(covered, (x, y), (int(axes[0]), int(axes[1])), 0, 0, 360, (15, 15, 15), -1)
    return covered


def _occluded(x_min: int, y_min: int, x_max: int, y_max: int) -> Degradation:
    """Behind something of any colour, such as a hand, a hat or a phone."""

    def apply(pixels: Pixels, random: Random) -> Array:
        corners = np.array([x_min, y_min, x_max, y_max]) + MARGIN + random.integers(-5, 6, 4)
        colour = random.integers(0, 256, 3).tolist()
        return cv2.rectangle(pixels.copy(), corners[:2].tolist(), corners[2:].tolist(), colour, -1)

    return Degradation("covered", apply)


def _motion_blurred(angle: float) -> Degradation:
    def apply(pixels: Pixels, random: Random) -> Array:
        reach = random.uniform(6, 11) * np.array([np.cos(angle), np.sin(angle)])
        ends = np.rint([12 - reach, 12 + reach]).astype(int).tolist()
        streak = cv2.line(np.zeros((25, 25)), ends[0], ends[1], (1,))
        return cv2.filter2D(pixels, -1, streak / streak.sum())

    return Degradation("too blurred", apply)


def _pixelated(pixels: Pixels, random: Random) -> Array:
    small = _thumbnail(pixels, random)
    return cv2.resize(small, (CROP_SIDE, CROP_SIDE), interpolation=cv2.INTER_NEAREST)


def _overcompressed(pixels: Pixels, random: Random) -> Array:
    side = int(random.integers(60, 120))
    small = _compressed(cv2.resize(pixels, (side, side)), int(random.integers(2, 8)))
    return cv2.resize(small, (CROP_SIDE, CROP_SIDE))


def _glaring(pixels: Pixels, random: Random) -> Array:
    y, x = CROP_SIDE / 2 + random.normal(0, 14, 2)
    distances = np.hypot(*np.ogrid[-y : CROP_SIDE - y - 0.5, -x : CROP_SIDE - x - 0.5])
    return np.asarray(
        pixels + 255 * np.exp(-((distances / random.uniform(22, 38)) ** 2))[..., None]
    )


def _stretched(factor: float) -> Degradation:
    """As by a camera stream with the wrong aspect ratio."""
    across, down, middle = factor**0.5, factor**-0.5, CROP_SIDE / 2
    matrix = np.array([[across, 0, middle * (1 - across)], [0, down, middle * (1 - down)]])
    return Degradation(
        "distorted", lambda pixels, _: cv2.warpAffine(pixels, matrix, pixels.shape[:2])
    )


def _turned(turns: int) -> Degradation:
    return Degradation("not upright", lambda pixels, _: np.rot90(pixels, turns))


def _blank(pixels: Pixels, random: Random) -> Array:
    return np.full(pixels.shape, random.uniform(0, 255))


def _noise(pixels: Pixels, random: Random) -> Array:
    return random.uniform(0, 255, pixels.shape)


def _thumbnail(pixels: Pixels, random: Random) -> Array:
    side = int(random.integers(20, 32))
    return cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA)


def _compressed(pixels: Pixels, quality: int) -> Array:
    data = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))


DEGRADATIONS = (
    _blurred(3.5),
    _blurred(7),
    Degradation("too small to show any detail", _tiny),
    Degradation("too dark", _dark),
    Degradation("too dark and grainy", _infrared),
    _side_lit(1),
    _side_lit(-1),
    Degradation("cut off", _cut_off),
    Degradation("cut off", _tightly_cropped),
    Degradation("cut off", _tightly_cropped_in_grey),
    _masked((160, 200, 230)),
    _masked((25, 25, 25)),
    Degradation("covered", _sunglasses, worn=True),
    _occluded(0, 0, 112, 58),
    _occluded(0, 38, 112, 62),
    _occluded(0, 10, 54, 112),
    _occluded(58, 10, 112, 112),
    _occluded(36, 58, 76, 104),
    *(_motion_blurred(angle) for angle in np.arange(4) * np.pi / 4),
    Degradation("too coarse", _pixelated),
    Degradation("too heavily compressed", _overcompressed),
    Degradation("overexposed", lambda pixels, random: pixels * random.uniform(2.5, 4)),
    Degradation("too grainy", lambda pixels, random: random.normal(pixels, 45)),
    Degradation("lost in glare", _glaring),
    _stretched(0.6),
    _stretched(1.6),
    _turned(1),
    _turned(2),
    _turned(3),
    Degradation("without any detail", _blank),
    Degradation("lost in noise", _noise),
)

# A face has one sign of damage for each degradation, and a last one for a short embedding.
COMPLAINTS = (*(kind.complaint for kind in DEGRADATIONS), "unclear")
# These two weigh each sign, as `CcaParams.discount` takes them.
ALL_SIGNS = np.ones(len(DEGRADATIONS) + 1, np.float32)
WORN_SIGNS = np.array([*(kind.worn for kind in DEGRADATIONS), False], np.float32)


def with_any_mask(pixels: Pixels, random: Random) -> Array:
    """Draw a face mask of any colour, worn anywhere from the bridge of the nose to its tip."""
    top = random.uniform(54, 66)
    outline = np.array([[12, top + 8], [56, top], [100, top + 8], [94, 104], [56, 124], [18, 104]])
    points = (outline + MARGIN + random.integers(-4, 5, outline.shape)).astype(np.int32)
    return cv2.fillPoly(pixels.copy(), [points], random.integers(0, 256, 3).tolist())


def degraded(pixels: Pixels, damage: Damage, random: Random) -> Pixels:
    """Apply some damage, and return ordinary pixels."""
    return np.ascontiguousarray(damage(pixels, random).clip(0, 255), np.uint8)

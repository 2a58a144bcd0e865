"""The kinds of damage that a prior is fitted on, applied to an aligned crop."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from model.alignment import CROP_SIDE, MARGIN, TEMPLATE
from model.arrays import Array, Pixels

Random = np.random.Generator


class Damage(NamedTuple):
    complaint: str
    """Completes "The face is …"."""
    apply: Callable[[Pixels, Random], Array]


def _blurred(sigma: float) -> Damage:
    def apply(pixels: Pixels, random: Random) -> Array:
        return cv2.GaussianBlur(pixels, (0, 0), sigma * random.uniform(0.8, 1.2))

    return Damage("too blurred", apply)


def _tiny(pixels: Pixels, random: Random) -> Array:
    side = int(random.integers(20, 32))
    small = cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA)
    small = _compressed(small, int(random.integers(40, 80)))
    return cv2.resize(small, (CROP_SIDE, CROP_SIDE), interpolation=cv2.INTER_LINEAR)


def _dark(pixels: Pixels, random: Random) -> Array:
    return pixels * random.uniform(0.04, 0.12) + random.normal(0, 2, pixels.shape)


def _night(pixels: Pixels, random: Random) -> Array:
    """A small, grey, grainy face, as an infrared camera sees it."""
    small = cv2.resize(pixels, (48, 48), interpolation=cv2.INTER_AREA).mean(axis=2)
    grainy = small * random.uniform(0.2, 0.5) + random.normal(0, 8, small.shape)
    return np.dstack([cv2.resize(grainy, (CROP_SIDE, CROP_SIDE))] * 3)


def _masked(colour: tuple[int, int, int]) -> Damage:
    def apply(pixels: Pixels, random: Random) -> Array:
        outline = np.array([[14, 66], [56, 58], [98, 66], [92, 104], [56, 122], [20, 104]])
        points = outline + MARGIN + random.integers(-4, 5, outline.shape)
        shade = np.array(colour) + random.integers(-20, 21, 3)
        return cv2.fillPoly(pixels.copy(), [points.astype(np.int32)], shade.tolist())

    return Damage("covered", apply)


def _sunglasses(pixels: Pixels, random: Random) -> Array:
    covered = pixels.copy()
    for x, y in (TEMPLATE[:2] + MARGIN).astype(int).tolist():
        axes = random.integers(15, 20), random.integers(10, 15)
        cv2.ellipse(covered, (x, y), (int(axes[0]), int(axes[1])), 0, 0, 360, (15, 15, 15), -1)
    return covered


def _turned(turns: int) -> Damage:
    return Damage("not upright", lambda pixels, _: np.rot90(pixels, turns))


def _blank(pixels: Pixels, random: Random) -> Array:
    return np.full(pixels.shape, random.uniform(0, 255))


def _noise(pixels: Pixels, random: Random) -> Array:
    return random.uniform(0, 255, pixels.shape)


def _compressed(pixels: Pixels, quality: int) -> Array:
    data = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))


DAMAGES = (
    _blurred(3.5),
    _blurred(7),
    Damage("too small to show any detail", _tiny),
    Damage("too dark", _dark),
    Damage("too dark and grainy", _night),
    _masked((160, 200, 230)),
    _masked((25, 25, 25)),
    Damage("covered", _sunglasses),
    _turned(1),
    _turned(2),
    _turned(3),
    Damage("without any detail", _blank),
    Damage("lost in noise", _noise),
)


def damaged(pixels: Pixels, damage: Damage, random: Random) -> Pixels:
    return np.ascontiguousarray(damage.apply(pixels, random).clip(0, 255), np.uint8)

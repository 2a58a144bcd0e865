"""Compares a face with those of earlier frames: cheaply by its pixels, or properly by its view."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from model.arrays import Array, unit
from model.calibration.likeness import Templates
from model.calibration.view import View
from model.detection.detector import Detection
from model.face import Face
from model.imaging.picture import Picture

THUMBNAIL_SIDE = 24
MIN_UNCHANGED_CORRELATION = 0.9


class Thumbnail(NamedTuple):
    """A face's grey pixels as a unit vector, which is enough to notice that it has changed."""

    time: float
    pixels: Array

    @classmethod
    def of(cls, picture: Picture, detection: Detection, time: float) -> "Thumbnail":
        scale = THUMBNAIL_SIDE / detection.longer_side
        x, y = THUMBNAIL_SIDE / 2 - scale * detection.corners.mean(axis=0)
        matrix = np.array([[scale, 0, x], [0, scale, y]])
        pixels = picture.warped(matrix, (THUMBNAIL_SIDE, THUMBNAIL_SIDE))
        grey = pixels.mean(axis=2, dtype=np.float32).ravel()
        return cls(time, unit(grey - grey.mean()))

    def differs_from(self, other: "Thumbnail") -> bool:
        return bool(self.pixels @ other.pixels < MIN_UNCHANGED_CORRELATION)


def chance_of_likeness(view: View, face: Face, others: Sequence[Face]) -> float:
    """The share of strangers who would be as like the nearest of the other faces as this one is."""
    templates = Templates(view, view.untrained, [each.views[view.name][None] for each in others])
    likeness = templates.likeness(face.views[view.name][None]).max()
    return view.tail.rate(min(float(likeness), 0.9999))

"""What an engine asks of a face detector."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from model.arrays import Array, Pixels
from model.box import Box
from model.imaging.alignment import moved_back


@dataclass(frozen=True, eq=False)
class Detection:
    """Where a face is."""

    corners: Array
    """(2, 2): the box's least and greatest (x, y)."""
    landmarks: Array
    """(5, 2), in the order of `alignment.TEMPLATE`."""
    confidence: float

    @property
    def area(self) -> float:
        return float(np.prod(self.corners[1] - self.corners[0]))

    @property
    def longer_side(self) -> float:
        return float(np.max(self.corners[1] - self.corners[0]))

    def box(self, picture_size: tuple[int, int]) -> Box:
        """The corners in whole pixels, cut off at the picture's edges."""
        return Box(*np.rint(self.corners).clip(0, picture_size).astype(int).ravel().tolist())

    def shows_same_face(self, other: "Detection") -> bool:
        """Whether the smaller of two boxes lies mostly within the other."""
        least = np.maximum(self.corners[0], other.corners[0])
        shared = (np.minimum(self.corners[1], other.corners[1]) - least).clip(min=0)
        return bool(shared.prod() > min(self.area, other.area) / 2)

    def moved_back(self, matrix: Array) -> "Detection":
        """Where the face was before a 2×3 transform.

        A box around the rotated box would be too loose, so it keeps its size, and only swaps its
        width and height if the rotation is nearer to a quarter turn.
        """
        centre = moved_back(self.corners.mean(axis=0, keepdims=True), matrix)
        half = (self.corners[1] - self.corners[0]) / np.hypot(matrix[:, 0], matrix[:, 1]) / 2
        if abs(matrix[0, 1]) > abs(matrix[0, 0]):
            half = half[::-1]
        corners = centre + np.array([-half, half])
        return Detection(corners, moved_back(self.landmarks, matrix), self.confidence)


def largest_first(detections: Iterable[Detection]) -> list[Detection]:
    return sorted(detections, key=lambda each: -each.area)


class Detector(Protocol):
    """Finds faces in two steps: roughly in a shrunken picture, then exactly in each crop."""

    name: str
    min_face_width: int
    """The width in pixels down to which `find` is reliable."""

    def find(self, pixels: Pixels) -> list[Detection]:
        """The upright faces in an RGB picture."""

    def refine(self, crop: Pixels) -> Array | None:
        """The landmarks of the face that a crop roughly aligns, or None if it is no face."""

"""Tells whether a frame shows anything new, at a small part of the cost of searching it for faces.

Frames are compared in grey, as means over cells a quarter as wide as the smallest face. A mean
evens out the sensor's noise, and one changed cell is enough, so a small face counts like any other.
"""

from typing import NamedTuple

import cv2

from model.arrays import Pixels
from model.detection.search import smallest_face
from model.imaging.picture import Picture

CELLS_ACROSS_FACE = 4
MAX_CELLS_ACROSS = 960  # bounds the memory, whatever the frame's size
# In grey levels. Noise and compression seldom change a cell by more, and the faintest faces that
# the detector finds change one by 8.
MAX_NOISE = 6
MAX_AGE_SECONDS = 0.95  # so that even a scene that never changes is searched once a second


class Scene(NamedTuple):
    time: float
    cells: Pixels
    """(rows, columns) grey levels, uint8."""

    @classmethod
    def of(cls, picture: Picture, time: float, min_face: int | None) -> "Scene":
        # A large `min_face` makes the cells no larger, or they would miss a face that comes nearer.
        smallest = min(smallest_face(picture.size, min_face), smallest_face(picture.size, None))
        scale = min(CELLS_ACROSS_FACE / smallest, MAX_CELLS_ACROSS / max(picture.size))
        return cls(time, cv2.cvtColor(picture.resized(scale), cv2.COLOR_RGB2GRAY))

    def repeats(self, earlier: "Scene") -> bool:
        """Whether the earlier scene is recent, and differs from this one only by noise."""
        return (
            abs(self.time - earlier.time) < MAX_AGE_SECONDS
            and self.cells.shape == earlier.cells.shape
            and cv2.norm(self.cells, earlier.cells, cv2.NORM_INF) <= MAX_NOISE
        )

"""What an engine asks of a face finder."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from model.alignment import moved_back
from model.arrays import Array, Pixels


@dataclass(frozen=True)
class Sighting:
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

    def undone(self, matrix: Array) -> "Sighting":
        """The same face in the picture that `matrix`, a scaling and quarter turns, started from."""
        corners = np.sort(moved_back(self.corners, matrix), axis=0)
        return Sighting(corners, moved_back(self.landmarks, matrix), self.confidence)


class Finder(Protocol):
    """Finds faces in two steps: roughly in a shrunken picture, then exactly in each crop."""

    name: str
    smallest: int
    """The width in pixels down to which `find` is reliable."""

    def find(self, pixels: Pixels) -> list[Sighting]:
        """The upright faces in an RGB picture."""

    def refine(self, crop: Pixels) -> Array | None:
        """The landmarks of the face that a crop roughly aligns, or None if it is no face."""

"""Pairs the faces of a frame with those of earlier frames, by position alone."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from model.arrays import Array
from model.detection.detector import Detection

MAX_DISTANCE = 1.5  # in face sizes, between where a face is expected and where it is found
MAX_PREDICTION_SECONDS = 0.5  # a face that is gone for longer is expected where it was by then


@dataclass(frozen=True)
class Position:
    """Where a face was last seen, and how it was moving."""

    time: float
    centre: Array
    size: float
    velocity: Array = field(default_factory=lambda: np.zeros(2))

    @classmethod
    def of(cls, detection: Detection, time: float, before: "Position | None" = None) -> "Position":
        centre = detection.corners.mean(axis=0)
        if before is None or not 0 < (elapsed := time - before.time) <= MAX_PREDICTION_SECONDS:
            return cls(time, centre, detection.longer_side)
        # Averaged with the earlier velocity, since boxes jitter.
        velocity = ((centre - before.centre) / elapsed + before.velocity) / 2
        return cls(time, centre, detection.longer_side, velocity)

    def distance(self, later: "Position") -> float:
        """How far a later face is from where this one is expected, counting a change of size."""
        elapsed = min(max(later.time - self.time, 0), MAX_PREDICTION_SECONDS)
        shift = np.linalg.norm(later.centre - self.centre - elapsed * self.velocity)
        return float(2 * shift / (self.size + later.size) + abs(np.log2(later.size / self.size)))


def pair(earlier: Sequence[Position], found: Sequence[Position]) -> dict[int, int]:
    """Map the index of each found face that continues an earlier one to that one's index.

    The faces that were seen most recently choose first, and among those the nearest pairs.
    """
    near = [
        (-before.time, distance, new, old)
        for old, before in enumerate(earlier)
        for new, now in enumerate(found)
        if (distance := before.distance(now)) <= MAX_DISTANCE
    ]
    pairs: dict[int, int] = {}
    for _, _, new, old in sorted(near):
        if new not in pairs and old not in pairs.values():
            pairs[new] = old
    return pairs

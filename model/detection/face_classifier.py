"""A two-layer classifier that tells a face from other things by the directions of its edges.

It is far more lenient than a detector, because it only has to refuse what is plainly no face.
`benchmarks/fit_face_classifier.py` fits it.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from model.arrays import Array

SHIPPED = Path(__file__).with_name("face_classifier.npz")
WINDOW_SIDE = 48
DIRECTIONS = 12
MIN_CONTRAST = 0.004  # in log light; weaker edges are not amplified, since they are rounding


class FaceClassifier(NamedTuple):
    """The weights of one hidden layer of rectified units, and of their sum."""

    hidden: Array
    """float32 (features, units)."""
    bias: Array
    """float32 (units,)."""
    output: Array
    """float32 (units,)."""

    def log_odds(self, features: Array) -> Array:
        """The log odds that each row of (n, features) describes a face."""
        return np.asarray(np.maximum(features @ self.hidden + self.bias, 0) @ self.output)


@cache
def shipped_classifier() -> FaceClassifier:
    with np.load(SHIPPED) as file:
        return FaceClassifier(*(file[name].astype(np.float32) for name in FaceClassifier._fields))


def edge_features(grey: Array) -> Array:
    """Describe a grey window of any shape, 0–255, as a float32 vector that ignores its light."""
    grey = np.ascontiguousarray(grey, np.float32)
    grey = cv2.resize(grey, (WINDOW_SIDE,) * 2, interpolation=cv2.INTER_AREA)
    light = np.log(grey + (0.1 * grey.mean() + 1))
    half = cv2.resize(light, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    fine, fine_strength = _histograms(light, cells=8)
    coarse, _ = _histograms(half, cells=6)

    # Spots are patches darker or lighter than their surroundings, such as the eyes.
    spots = half - cv2.GaussianBlur(half, (0, 0), 2)
    spots /= 2 * cv2.GaussianBlur(np.abs(spots), (0, 0), 3) + MIN_CONTRAST
    spots = cv2.resize(spots, (16, 16), interpolation=cv2.INTER_AREA)
    strength = np.sqrt(fine_strength / (fine_strength.mean() + MIN_CONTRAST))
    return np.concatenate([fine, coarse, spots / 3, strength / 2], axis=None, dtype=np.float32)


def _histograms(light: Array, cells: int) -> tuple[Array, Array]:
    """Each cell's shares of gradient by direction, and the strength of its gradients."""
    across, down = (cv2.Sobel(light, cv2.CV_32F, x, 1 - x, ksize=1) for x in (1, 0))
    strength, angle = cv2.cartToPolar(across, down)
    bins = np.arange(DIRECTIONS, dtype=np.float32)[:, None, None]
    apart = np.abs(angle * (DIRECTIONS / (2 * np.pi)) - bins)
    # Each gradient is shared between its two nearest directions, which wrap around the circle.
    votes = strength * np.maximum(np.abs(apart - DIRECTIONS / 2) - (DIRECTIONS / 2 - 1), 0)
    windows = _cell_windows(len(light), cells)
    pooled = windows.T @ votes @ windows
    total = pooled.sum(axis=0)
    return np.sqrt(pooled / (total + 0.15 * total.mean() + MIN_CONTRAST)), total


@cache
def _cell_windows(side: int, cells: int) -> Array:
    """(side, cells): overlapping triangles, so that a small shift changes little."""
    positions = (np.arange(side)[:, None] + 0.5) * cells / side - 0.5
    windows = np.maximum(1 - np.abs(positions - np.arange(cells)), 0)
    return np.asarray(windows / windows.sum(axis=0), np.float32)

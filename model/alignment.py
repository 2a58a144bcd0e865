"""Where a face's five landmarks belong, and the transform that puts them there."""

import cv2
import numpy as np

from model.arrays import Array, Pixels

SIDE = 112
"""The side of an aligned face, as nearly all face embedders take it."""

MARGIN = 24
"""What a stored crop keeps around the aligned face, so that another finder can look again."""

CROP_SIDE = SIDE + 2 * MARGIN

TEMPLATE = np.array(
    [[38.29, 51.70], [73.53, 51.50], [56.03, 71.74], [41.55, 92.37], [70.73, 92.20]], np.float32
)
"""The eyes, the nose and the corners of the mouth in an aligned face, left before right."""


def similarity(source: Array, target: Array) -> Array:
    """The 2×3 rotation, scale and shift that best takes (n, 2) points to others."""
    # As complex numbers, a similarity is a·z + b, and least squares is one division.
    z, w = source @ np.array([1, 1j]), target @ np.array([1, 1j])
    centred = z - z.mean()
    a = np.vdot(centred, w) / max(np.vdot(centred, centred).real, 1e-9)
    b = w.mean() - a * z.mean()
    return np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag]])


def moved(points: Array, matrix: Array) -> Array:
    """(n, 2) points after a 2×3 transform."""
    result: Array = points @ matrix[:, :2].T + matrix[:, 2]
    return result


def moved_back(points: Array, matrix: Array) -> Array:
    return moved(points, cv2.invertAffineTransform(matrix))


def align(pixels: Pixels, landmarks: Array) -> Pixels:
    """The aligned face, SIDE × SIDE."""
    return cv2.warpAffine(pixels, similarity(landmarks, TEMPLATE), (SIDE, SIDE))

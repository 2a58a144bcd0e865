"""Aligns a face, by moving its five landmarks to where an embedder expects them."""

import cv2
import numpy as np

from model.arrays import Array, Pixels

SIDE = 112
"""The side of an aligned face, as nearly all face embedders take it."""

MARGIN = 24
"""What a stored crop keeps around the aligned face, so that another detector can search it."""

CROP_SIDE = SIDE + 2 * MARGIN

TEMPLATE = np.array(
    [[38.29, 51.70], [73.53, 51.50], [56.03, 71.74], [41.55, 92.37], [70.73, 92.20]], np.float32
)
"""The eyes, the nose and the corners of the mouth in an aligned face, left before right."""


def similarity(source: Array, target: Array) -> Array:
    """The 2×3 rotation, scale and shift that best takes (n, 2) points to others."""
    # As complex numbers, a similarity is a·z + b, and least squares is one division.
    z, w = ([complex(*point) for point in points.tolist()] for points in (source, target))
    z_mean, w_mean = sum(z) / len(z), sum(w) / len(w)
    spread = sum(abs(each - z_mean) ** 2 for each in z) or 1
    a = sum((old - z_mean).conjugate() * new for old, new in zip(z, w, strict=True)) / spread
    b = w_mean - a * z_mean
    return np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag]])


def moved(points: Array, matrix: Array) -> Array:
    """(n, 2) points after a 2×3 transform."""
    result: Array = points @ matrix[:, :2].T + matrix[:, 2]
    return result


def moved_back(points: Array, matrix: Array) -> Array:
    """(n, 2) points before a 2×3 transform."""
    (a, b, x), (c, d, y) = matrix.tolist()
    result: Array = (points - (x, y)) @ np.array([[d, -c], [-b, a]]) / (a * d - b * c)
    return result


def corners_of(size: tuple[int, int]) -> Array:
    """The (4, 2) corners of a picture of this width and height."""
    return np.multiply([(0, 0), (1, 0), (0, 1), (1, 1)], size)


def nose_offset(landmarks: Array) -> float:
    """How far a head is turned aside, by its (5, 2) landmarks. Tilting it changes nothing.

    It is the nose's distance from the line between the eyes and the mouth, as a share of that
    line's length.
    """
    eyes, nose, mouth = landmarks[:2].mean(0), landmarks[2], landmarks[3:].mean(0)
    (down_x, down_y), (nose_x, nose_y) = mouth - eyes, nose - eyes
    return float(abs(down_x * nose_y - down_y * nose_x) / (down_x**2 + down_y**2 + 1e-3))


def align(pixels: Pixels, landmarks: Array) -> Pixels:
    """The aligned face, SIDE × SIDE."""
    return cv2.warpAffine(pixels, similarity(landmarks, TEMPLATE), (SIDE, SIDE))

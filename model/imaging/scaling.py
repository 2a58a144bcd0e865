"""Chooses the size at which a picture is decoded and kept, and resizes pixels."""

import math

import cv2

from model.arrays import Pixels

# By default faces are sought down to 1/48 of the longer side, so more pixels add no detail.
LONGEST_KEPT = 4096
MIN_KEPT_FACE = 48  # the pixels that the smallest face keeps, if smaller faces are asked for

Size = tuple[int, int]
"""A width and a height, in pixels."""


def longest_kept(size: Size, min_face: int | None) -> int:
    """The longest side at which a picture is kept, so that the smallest face stays recognisable."""
    if min_face is None:
        return LONGEST_KEPT
    # The tenth more keeps a JPEG from being decoded at the next smaller size.
    return max(LONGEST_KEPT, int(1.1 * max(size) / max(min_face // MIN_KEPT_FACE, 1)))


def shrink_factor(size: Size, longest: int) -> int:
    """The whole number by which to divide both sides, so that neither exceeds `longest`."""
    return math.ceil(max(size) / longest)


def max_draft_scale(size: Size, longest: int) -> float:
    """The largest scale to ask of a JPEG's decoder, which may give up to twice as much."""
    return min(1, longest / 2 / max(size))


def draft_size(size: Size, scale: float) -> Size:
    """The size to give Pillow's `draft`, which decodes a JPEG at 1/2, 1/4 or 1/8 if that is enough.

    It is rounded down, so that half of an odd side still allows decoding at 1/2.
    """
    return max(1, int(size[0] * scale)), max(1, int(size[1] * scale))


def scaled(size: Size, scale: float) -> Size:
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def size_of(pixels: Pixels) -> Size:
    return pixels.shape[1], pixels.shape[0]


def resize(pixels: Pixels, size: Size) -> Pixels:
    """Resize without aliasing. Halving is OpenCV's fast case, so do that as far as it goes."""
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        half = pixels.shape[1] // 2, pixels.shape[0] // 2
        pixels = cv2.resize(pixels, half, interpolation=cv2.INTER_LINEAR)
    if size_of(pixels) == size:
        return pixels
    return cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)

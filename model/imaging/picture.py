"""Reads any ordinary image format as upright RGB pixels, decoded no larger than needed."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from model.arrays import Array, Pixels
from model.box import Box
from model.imaging.alignment import corners_of, moved_back
from model.imaging.decode import decode
from model.imaging.formats import JPEG_FORMATS, open_image
from model.imaging.header import side_within_limits
from model.imaging.lazy_jpeg import LazyJpeg
from model.imaging.orientation import orientation_of, upright_size
from model.imaging.scaling import Size, resize, scaled, size_of
from model.options import DEFAULT_LIMITS, PictureLimits

# A warp may enlarge by the inverse of this. That costs no accuracy, and often saves decoding a
# JPEG for a second time.
MIN_DECODED_SHARE = 0.7
MIN_WARP_SCALE = 0.7  # a warp that shrank more would alias, so the pixels are resized first
PIXELS_PER_SAMPLE = 4  # how finely `sampled` decodes, since a coarse decoding smooths a JPEG


class Decoded(NamedTuple):
    """An image that is decoded once and for all. A `LazyJpeg` is the other source of pixels."""

    pixels: Pixels
    size: Size
    """That of the original, which is larger than `pixels` if it is huge."""
    missing: None = None

    def at_least(self, scale: float) -> Pixels:
        return self.pixels


class Picture:
    """One photo or frame. All coordinates are pixels of the upright original."""

    def __init__(
        self,
        image: bytes | Pixels,
        limits: PictureLimits = DEFAULT_LIMITS,
        min_face: int | None = None,
    ) -> None:
        """`image` is a file, or upright RGB pixels such as a video's frame, which are used as is.

        A file that is past the limits is refused before it is decoded. A huge one is kept at a
        reduced size, unless a small `min_face` needs its detail.
        """
        self._source: Decoded | LazyJpeg
        if isinstance(image, np.ndarray):
            self._source = Decoded(image, size_of(image))
        else:
            self._source = _read(image, limits, min_face)
        self.size = self._source.size

    @property
    def missing(self) -> Box | None:
        """The part that a JPEG without its end lacks. It is known once any pixels were read."""
        return self._source.missing

    def resized(self, scale: float) -> Pixels:
        """The whole picture, with its sides multiplied by `scale`. Do not write to it."""
        return resize(self._source.at_least(scale), scaled(self.size, scale))

    def warped(self, matrix: Array, size: Size) -> Pixels:
        """The rectangle of that size that a 2×3 similarity cuts out. Beyond the edges is black."""
        pixels = self._source.at_least(_scale_of(matrix) * MIN_DECODED_SHARE)
        width, height = size_of(pixels)
        matrix = matrix @ _zoom(self.size[0] / width, self.size[1] / height)

        if (shrink := _scale_of(matrix)) < MIN_WARP_SCALE:
            corners = moved_back(corners_of(size), matrix)
            left, top = (corners.min(axis=0) - 2).clip(0, (width - 1, height - 1)).astype(int)
            right, bottom = (corners.max(axis=0) + 3).clip((left + 1, top + 1)).astype(int)
            region = pixels[top:bottom, left:right]
            pixels = resize(region, scaled(size_of(region), shrink))
            steps = region.shape[1] / pixels.shape[1], region.shape[0] / pixels.shape[0]
            matrix = matrix @ _zoom(*steps, left, top)
        return cv2.warpAffine(pixels, matrix, size)

    def sampled(self, corner: Array, side: float, samples: int) -> Pixels:
        """A square inside the picture, shrunk with no smoothing, so that it keeps its grain."""
        pixels = self._source.at_least(PIXELS_PER_SAMPLE * samples / side)
        scale = pixels.shape[1] / self.size[0]
        left, top = (corner * scale).astype(int)
        length = math.ceil(side * scale)
        return cv2.resize(pixels[top : top + length, left : left + length], (samples, samples))


def _read(data: bytes, limits: PictureLimits, min_face: int | None) -> Decoded | LazyJpeg:
    with open_image(data) as image:
        longest = side_within_limits(image, data, limits, min_face)
        if image.format in JPEG_FORMATS:
            return LazyJpeg(data, upright_size(image.size, orientation_of(image)), longest)
        # The other formats are decoded now, because only that tells how they are turned.
        return Decoded(*decode(image, data, longest))


def _scale_of(similarity: Array) -> float:
    return math.hypot(similarity[0, 0], similarity[0, 1])


def _zoom(across: float, down: float, left: float = 0, top: float = 0) -> Array:
    """The 3×3 transform from a shrunken region's pixels back to those that it was made from."""
    return np.array(
        [[across, 0, left + (across - 1) / 2], [0, down, top + (down - 1) / 2], [0, 0, 1]]
    )

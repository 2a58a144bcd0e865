"""Reads any ordinary image format as upright RGB pixels, decoded no larger than needed."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
import pillow_heif
from PIL import Image, UnidentifiedImageError
from PIL.ImageFile import ImageFile

from model.arrays import Array, Pixels
from model.box import Box
from model.errors import BadImage, CutShort, ImageTooLarge
from model.imaging.alignment import moved_back
from model.imaging.cut_jpeg import mended
from model.imaging.decode import (
    LONGEST_KEPT,
    SIDEWAYS,
    UNREADABLE,
    decode,
    draft_jpeg,
    finest_draft,
    longest_kept,
    orientation_of,
    resize,
    scaled,
)
from model.imaging.decode_memory import decoding_memory
from model.options import PictureLimits

# Named one by one, so that EPS never starts Ghostscript. JPEG covers MPO, and PPM covers PGM.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF", "PPM")
JPEG_FORMATS = ("JPEG", "MPO")
PIXELS_PER_SAMPLE = 4  # how finely `sampled` decodes, since a coarse decoding smooths a JPEG


@dataclass(frozen=True)
class Header:
    """What an image will cost to decode."""

    pixels: int
    memory: int
    """An upper estimate of the peak, in bytes."""
    is_baseline_jpeg: bool


def read_header(data: bytes, min_face: int | None = None, max_memory: int | None = None) -> Header:
    """Decodes no pixels. Raises BadImage."""
    with _opened(data) as image:
        baseline = image.format in JPEG_FORMATS and not image.info.get("progressive")
        memory = decoding_memory(image, data, _affordable_side(image, data, min_face, max_memory))
        return Header(image.width * image.height, memory, baseline)


def _affordable_side(
    image: ImageFile, data: bytes, min_face: int | None, max_memory: int | None
) -> int:
    """The longest side to keep: what `min_face` needs, or the usual one if memory is short."""
    wanted = longest_kept(image.size, min_face)
    if wanted > LONGEST_KEPT and max_memory and decoding_memory(image, data, wanted) > max_memory:
        return LONGEST_KEPT
    return wanted


class Picture:
    """One uploaded image. All coordinates are pixels of the upright original."""

    missing: Box | None = None
    """The part that a JPEG without its end lacks. It is known once any pixels have been read."""
    _longest = LONGEST_KEPT

    def __init__(
        self, data: bytes, limits: PictureLimits | None = None, min_face: int | None = None
    ) -> None:
        """An image that is past the limits is refused before it is decoded.

        A huge one is kept at a reduced size, unless a small `min_face` needs its detail.
        """
        limits = limits or PictureLimits()
        max_pixels, max_memory = limits.megapixels * 1_000_000, limits.decoding_bytes
        self._data = data
        self._decoded: Pixels | None = None
        with _opened(data) as image:
            width, height = image.size
            if width * height > max_pixels:
                raise ImageTooLarge(
                    f"The image has {width}×{height} pixels and the limit is "
                    f"{limits.megapixels} megapixels. Send a smaller copy."
                )
            self._longest = longest = _affordable_side(image, data, min_face, max_memory)
            if max_memory and (memory := decoding_memory(image, data, longest)) > max_memory:
                raise ImageTooLarge(
                    f"This {image.format} of {width}×{height} pixels needs "
                    f"{math.ceil(memory / 2**20)} MB to decode and the limit is "
                    f"{max_memory // 2**20} MB. Send a smaller copy, or a baseline JPEG."
                )
            self._can_draft = image.format in JPEG_FORMATS
            if not self._can_draft:  # only decoding tells how the other formats are turned
                self._decoded, (width, height) = decode(image, data, longest)
            elif orientation_of(image) in SIDEWAYS:
                width, height = height, width
        self.size = width, height

    @classmethod
    def of_pixels(cls, pixels: Pixels) -> "Picture":
        """A picture that is decoded already, such as a video's frame: upright RGB."""
        picture = cls.__new__(cls)
        picture._data, picture._decoded, picture._can_draft = b"", pixels, False
        picture.size = pixels.shape[1], pixels.shape[0]
        return picture

    def resized(self, scale: float) -> Pixels:
        """The whole picture, with its sides multiplied by `scale`. Do not write to it."""
        return resize(self._at_least(scale), scaled(self.size, scale))

    def warped(self, matrix: Array, side: int, other_side: int | None = None) -> Pixels:
        """The square, or rectangle, that a 2×3 similarity cuts out. Beyond the edges is black."""
        size = side, other_side or side
        scale = math.hypot(matrix[0, 0], matrix[0, 1])
        # Slight enlarging costs no accuracy, and often saves decoding a JPEG for a second time.
        pixels = self._at_least(scale * 0.7)
        height, width = pixels.shape[:2]
        matrix = matrix @ _zoom(self.size[0] / width, self.size[1] / height)

        if (shrink := math.hypot(matrix[0, 0], matrix[0, 1])) < 0.7:  # the warp alone would alias
            corners = moved_back(np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * size, matrix)
            left, top = (corners.min(axis=0) - 2).clip(0, (width - 1, height - 1)).astype(int)
            right, bottom = (corners.max(axis=0) + 3).clip((left + 1, top + 1)).astype(int)
            region = pixels[top:bottom, left:right]
            pixels = resize(region, scaled(region.shape[1::-1], shrink))
            steps = region.shape[1] / pixels.shape[1], region.shape[0] / pixels.shape[0]
            matrix = matrix @ _zoom(*steps, left, top)
        return cv2.warpAffine(pixels, matrix, size)

    def sampled(self, corner: Array, side: float, samples: int) -> Pixels:
        """A square inside the picture, shrunk with no smoothing, so that it keeps its grain."""
        pixels = self._at_least(PIXELS_PER_SAMPLE * samples / side)
        scale = pixels.shape[1] / self.size[0]
        left, top = (corner * scale).astype(int)
        length = math.ceil(side * scale)
        return cv2.resize(pixels[top : top + length, left : left + length], (samples, samples))

    def _at_least(self, scale: float) -> Pixels:
        """A decoding at that scale or finer, as far as one is ever kept."""
        wanted = min(scale, finest_draft(self.size, self._longest))
        if self._decoded is None or (
            self._can_draft and self._decoded.shape[1] < int(self.size[0] * wanted)
        ):
            self._decoded = None  # free the coarser decoding first
            try:
                self._decoded = self._draft(wanted)
            except BadImage:
                with _opened(self._data):
                    self._data, self.missing = mended(self._data)
            if self._decoded is None:
                self._decoded = self._draft(wanted)
        return self._decoded

    def _draft(self, scale: float) -> Pixels:
        with _opened(self._data) as image:
            draft_jpeg(image, scale)
            return decode(image, self._data, self._longest)[0]


def _zoom(across: float, down: float, left: float = 0, top: float = 0) -> Array:
    """The 3×3 transform from a shrunken region's pixels back to those that it was made from."""
    return np.array(
        [[across, 0, left + (across - 1) / 2], [0, down, top + (down - 1) / 2], [0, 0, 1]]
    )


@cache
def _set_up_decoders() -> None:
    pillow_heif.register_heif_opener(thumbnails=False)
    Image.MAX_IMAGE_PIXELS = None  # Picture has its own limit, with a better message
    warnings.filterwarnings("ignore", module=r"PIL\.")  # odd metadata is no news to the operator
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_FATAL)  # nor is a damaged WebP


@contextmanager
def _opened(data: bytes) -> Iterator[ImageFile]:
    _set_up_decoders()
    try:
        yield Image.open(io.BytesIO(data), formats=FORMATS)
    except UnidentifiedImageError:
        raise BadImage(
            "The file is not an image that can be read. "
            "Send JPEG, PNG, HEIC, WebP, AVIF, GIF, TIFF, BMP or PGM."
        ) from None
    except UNREADABLE as error:
        raise CutShort from error

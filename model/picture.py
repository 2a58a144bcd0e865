"""Bytes in any ordinary image format to upright RGB pixels, decoded no larger than needed."""

import io
import math
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from model.alignment import moved_back
from model.arrays import Array, Pixels
from model.errors import BadImage, ImageTooLarge

# Named one by one, so that EPS never starts Ghostscript. JPEG covers MPO, and PPM covers PGM.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF", "PPM")

UNREADABLE = (OSError, SyntaxError, RuntimeError, ValueError, EOFError, TypeError, struct.error)

TURNS: dict[object, Image.Transpose] = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
SIDEWAYS = (5, 6, 7, 8)

# Faces are sought down to 1/48 of the longer side, so more pixels than this add no detail.
LONGEST_KEPT = 4096


class Picture:
    """One uploaded image. All coordinates are pixels of the upright original."""

    def __init__(self, data: bytes, max_pixels: int = 120_000_000) -> None:
        self._data = data
        self._decoded: Pixels | None = None
        with _opened(data) as image:
            width, height = image.size
            if width * height > max_pixels:
                raise ImageTooLarge(
                    f"The image has {width}×{height} pixels and the limit is "
                    f"{max_pixels / 1e6:g} megapixels. Send a smaller copy."
                )
            self._can_draft = image.format in ("JPEG", "MPO")
            if image.format == "HEIF":
                self._decoded = _decode(_shrunk_heif(data))[0]
            elif not self._can_draft:  # only decoding tells how the other formats are turned
                self._decoded, (width, height) = _decode(image)
            elif _orientation(image) in SIDEWAYS:
                width, height = height, width
        self.size = width, height

    def resized(self, scale: float) -> Pixels:
        """The whole picture, with its sides multiplied by `scale`."""
        return _resize(self._at_least(scale), _scaled(self.size, scale))

    def warped(self, matrix: Array, side: int) -> Pixels:
        """The square that a 2×3 similarity transform cuts out. Beyond the edges is black."""
        scale = math.hypot(matrix[0, 0], matrix[0, 1])
        # Slight enlarging costs no accuracy, and often saves decoding a JPEG for a second time.
        pixels = self._at_least(scale * 0.7)
        height, width = pixels.shape[:2]
        matrix = matrix @ _zoom(self.size[0] / width, self.size[1] / height)

        if (shrink := math.hypot(matrix[0, 0], matrix[0, 1])) < 0.7:  # the warp alone would alias
            corners = moved_back(side * np.array([[0, 0], [1, 0], [0, 1], [1, 1]]), matrix)
            left, top = (corners.min(axis=0) - 2).clip(0, (width - 1, height - 1)).astype(int)
            right, bottom = (corners.max(axis=0) + 3).clip((left + 1, top + 1)).astype(int)
            region = pixels[top:bottom, left:right]
            pixels = _resize(region, _scaled(region.shape[1::-1], shrink))
            steps = region.shape[1] / pixels.shape[1], region.shape[0] / pixels.shape[0]
            matrix = matrix @ _zoom(*steps, left, top)
        return cv2.warpAffine(pixels, matrix, (side, side))

    def _at_least(self, scale: float) -> Pixels:
        """A decoding at that scale or finer. JPEG decodes much faster at 1/2, 1/4 or 1/8."""
        wanted = min(scale, 1, LONGEST_KEPT / 2 / max(self.size))
        if self._decoded is None or (
            self._can_draft and self._decoded.shape[1] < int(self.size[0] * wanted)
        ):
            with _opened(self._data) as image:
                width, height = (max(1, int(side * wanted)) for side in image.size)
                image.draft("RGB", (width, height))
                self._decoded, _ = _decode(image)
        return self._decoded


def _zoom(across: float, down: float, left: float = 0, top: float = 0) -> Array:
    """The 3×3 transform from a shrunken region's pixels back to those that it was made from."""
    return np.array(
        [[across, 0, left + (across - 1) / 2], [0, down, top + (down - 1) / 2], [0, 0, 1]]
    )


def _scaled(size: tuple[int, ...], scale: float) -> tuple[int, int]:
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _resize(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    """Resize without aliasing. Halving is OpenCV's fast case, so do that as far as it goes."""
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        half = pixels.shape[1] // 2, pixels.shape[0] // 2
        pixels = cv2.resize(pixels, half, interpolation=cv2.INTER_LINEAR)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)


@cache
def _set_up_pillow() -> None:
    pillow_heif.register_heif_opener(thumbnails=False)
    Image.MAX_IMAGE_PIXELS = None  # Picture has its own limit, with a better message
    warnings.filterwarnings("ignore", module=r"PIL\.")  # odd metadata is no news to the operator


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    _set_up_pillow()
    try:
        yield Image.open(io.BytesIO(data), formats=FORMATS)
    except UnidentifiedImageError:
        raise BadImage(
            "The file is not an image that can be read. "
            "Send JPEG, PNG, HEIC, WebP, AVIF, GIF, TIFF, BMP or PGM."
        ) from None
    except UNREADABLE as error:
        raise BadImage("The image is damaged or cut short. Send it again, whole.") from error


def _orientation(image: Image.Image) -> object:
    """The EXIF tag, if it can be read. Viewers show a photo whatever state its tags are in."""
    with suppress(*UNREADABLE):
        return image.getexif().get(ExifTags.Base.Orientation)
    return None


def _shrunk_heif(data: bytes) -> Image.Image:
    """Upright already. Through Pillow, a phone's 50 megapixels would be held twice over."""
    pixels = np.asarray(pillow_heif.open_heif(io.BytesIO(data)))
    scale = 1 / math.ceil(max(pixels.shape) / LONGEST_KEPT)
    return Image.fromarray(_resize(pixels, _scaled(pixels.shape[1::-1], scale)))


def _decode(image: Image.Image) -> tuple[Pixels, tuple[int, int]]:
    """The image as a viewer shows it, in RGB, and its upright size before any shrinking."""
    image.load()  # which turns a TIFF upright by itself
    orientation = _orientation(image)
    size = (image.height, image.width) if orientation in SIDEWAYS else image.size
    if image.mode.startswith(("I", "F")):  # 16-bit and float, which convert() would clip
        values = np.nan_to_num(np.asarray(image), posinf=0, neginf=0)
        image = Image.fromarray(cv2.convertScaleAbs(values, alpha=255 / (float(values.max()) or 1)))
    if image.has_transparency_data:
        image = image.convert("RGBA")
    elif image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("RGB")
    if (factor := math.ceil(max(size) / LONGEST_KEPT)) > 1:
        image = image.reduce(factor)
    if orientation in TURNS:  # exif_transpose would also rewrite the tags, and fail on odd ones
        image = image.transpose(TURNS[orientation])
    if image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB")), size

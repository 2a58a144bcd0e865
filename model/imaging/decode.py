"""Decodes an opened image to upright RGB pixels, holding as few copies of it as possible."""

import io
import math
from collections.abc import Callable
from contextlib import suppress

import cv2
import numpy as np
import pillow_heif
from PIL import Image

from model.arrays import Pixels
from model.imaging.orientation import LAST_ROW_FIRST, SIDEWAYS, TURNS, orientation_of, upright_size
from model.imaging.scaling import LONGEST_KEPT, Size, resize, scaled, shrink_factor, size_of

STRIP_PIXELS = 1 << 17

StripReader = Callable[[int, int], Image.Image]
"""Gives a stored image's rows from the first number up to, but not including, the second."""


def decode(image: Image.Image, data: bytes, longest: int = LONGEST_KEPT) -> tuple[Pixels, Size]:
    """The image as a viewer shows it, and its upright size before any shrinking.

    `data` is the file that it was opened from. No side of the result exceeds `longest`.
    """
    if image.format == "HEIF":
        pixels, _ = _from_array(_shrunk_heif(data, longest), Image.fromarray, None, longest)
        return pixels, image.size
    if image.format == "WEBP" and not getattr(image, "is_animated", False):
        return _from_array(_still_webp(data), _from_bgr, orientation_of(image), longest)
    image.info.pop("xmp", None)  # loading a TIFF turns it upright, and would heed XMP's tag too
    image.load()
    return _from_pillow(image, longest)


def strip_rows(size: Size, longest: int) -> int:
    """How many rows to convert at a time. Shrinking averages blocks, and none may be split."""
    factor = shrink_factor(size, longest)
    return factor * math.ceil(STRIP_PIXELS / size[0] / factor)


def _shrunk_heif(data: bytes, longest: int) -> Pixels:
    """Decode a HEIF, which comes out upright. Through Pillow, it would be held twice over."""
    pixels = np.asarray(pillow_heif.open_heif(io.BytesIO(data)))
    size = size_of(pixels)
    return resize(pixels, scaled(size, 1 / shrink_factor(size, longest)))


def _still_webp(data: bytes) -> Pixels:
    """Decode to BGR or BGRA with OpenCV, which holds two copies where Pillow holds four."""
    with suppress(cv2.error):
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
        if pixels is not None:
            return pixels
    raise ValueError("the WebP does not decode")


def _from_bgr(pixels: Pixels) -> Image.Image:
    order = cv2.COLOR_BGRA2RGBA if pixels.shape[2] == 4 else cv2.COLOR_BGR2RGB
    return Image.fromarray(cv2.cvtColor(pixels, order))


def _from_array(
    pixels: Pixels, to_image: Callable[[Pixels], Image.Image], orientation: object, longest: int
) -> tuple[Pixels, Size]:
    def strip(top: int, bottom: int) -> Image.Image:
        return to_image(pixels[top:bottom])

    return _join(strip, size_of(pixels), orientation, longest)


def _from_pillow(image: Image.Image, longest: int) -> tuple[Pixels, Size]:
    def strip(top: int, bottom: int) -> Image.Image:
        whole = bottom - top == image.height
        return image if whole else image.crop((0, top, image.width, bottom))

    is_deep = image.mode.startswith(("I", "F"))
    reader = _in_eight_bits(strip, _strips(image.size, longest)) if is_deep else strip
    return _join(reader, image.size, orientation_of(image), longest)


def _in_eight_bits(strip: StripReader, strips: list[tuple[int, int]]) -> StripReader:
    """Scale 16-bit or float grey so that its brightest value is white. `convert` would clip it."""

    def values(top: int, bottom: int) -> Pixels:
        finite: Pixels = np.nan_to_num(np.asarray(strip(top, bottom)), posinf=0, neginf=0)
        return finite

    # A sensor's hot pixels do not count: they are far brighter than any patch of the picture.
    patch = max(cv2.medianBlur(values(*rows).astype(np.float32), 3).max() for rows in strips)
    parts = (values(*rows) for rows in strips)
    gain = 255 / (max(float(each[each <= 2 * patch].max(initial=0)) for each in parts) or 1)
    return lambda top, bottom: Image.fromarray(cv2.convertScaleAbs(values(top, bottom), alpha=gain))


def _strips(size: Size, longest: int) -> list[tuple[int, int]]:
    """Each strip's first row, and the row after its last."""
    rows = strip_rows(size, longest)
    return [(top, min(top + rows, size[1])) for top in range(0, size[1], rows)]


def _join(strip: StripReader, size: Size, orientation: object, longest: int) -> tuple[Pixels, Size]:
    """Convert an image strip by strip, because each step of a conversion makes a copy."""
    factor, strips = shrink_factor(size, longest), _strips(size, longest)
    width, height = upright_size(size, orientation)
    if len(strips) == 1:
        return _upright_rgb(strip(*strips[0]), factor, orientation), (width, height)

    pixels = np.empty((math.ceil(height / factor), math.ceil(width / factor), 3), np.uint8)
    start = 0
    for rows in strips[::-1] if orientation in LAST_ROW_FIRST else strips:
        part = _upright_rgb(strip(*rows), factor, orientation)
        if orientation in SIDEWAYS:
            pixels[:, start : start + part.shape[1]] = part
            start += part.shape[1]
        else:
            pixels[start : start + len(part)] = part
            start += len(part)
    return pixels, (width, height)


def _upright_rgb(image: Image.Image, factor: int, orientation: object) -> Pixels:
    if image.has_transparency_data:
        image = image.convert("RGBA")
    elif image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("RGB")
    if factor > 1:
        image = image.reduce(factor)
    if orientation in TURNS:  # exif_transpose would also rewrite the tags, and fail on odd ones
        image = image.transpose(TURNS[orientation])
    if image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))

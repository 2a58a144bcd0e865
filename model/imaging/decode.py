"""Decodes an opened image to upright RGB pixels, holding as few copies of it as possible."""

import io
import math
import struct
from collections.abc import Callable
from contextlib import suppress

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image

from model.arrays import Pixels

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
LAST_ROW_FIRST = (3, 4, 6, 7)  # the stored image's last row is the upright one's top or left

# By default faces are sought down to 1/48 of the longer side, so more pixels add no detail.
LONGEST_KEPT = 4096
MIN_KEPT_FACE = 48  # the pixels that the smallest face keeps, if smaller faces are asked for
STRIP_PIXELS = 1 << 17

Size = tuple[int, int]


def longest_kept(size: Size, min_face: int | None) -> int:
    """The longest side at which a picture is kept, so that the smallest face stays recognisable."""
    if min_face is None:
        return LONGEST_KEPT
    # The tenth more keeps a JPEG from being decoded at the next smaller size.
    return max(LONGEST_KEPT, int(1.1 * max(size) / max(min_face // MIN_KEPT_FACE, 1)))


def decode(image: Image.Image, data: bytes, longest: int = LONGEST_KEPT) -> tuple[Pixels, Size]:
    """The image as a viewer shows it, and its upright size before any shrinking.

    `data` is the file that it was opened from. No side of the result exceeds `longest`.
    """
    if image.format == "HEIF":
        return _from_array(_shrunk_heif(data, longest), Image.fromarray, None, longest)[
            0
        ], image.size
    if image.format == "WEBP" and not getattr(image, "is_animated", False):
        return _from_array(_still_webp(data), _from_bgr, orientation_of(image), longest)
    image.info.pop("xmp", None)  # or loading a TIFF, which turns it upright, would heed that too
    image.load()
    return _from_pillow(image, longest)


def orientation_of(image: Image.Image) -> object:
    """The EXIF tag, if it can be read. Viewers show a photo whatever state its tags are in.

    `getexif` would also read XMP's orientation, which editors leave stale and browsers ignore.
    """
    with suppress(*UNREADABLE):
        exif = Image.Exif()
        exif.load(image.info.get("exif", b""))
        return exif.get(ExifTags.Base.Orientation)
    return None


def draft_jpeg(image: Image.Image, scale: float) -> None:
    """Have a JPEG decoded at that scale or finer. It is much faster at 1/2, 1/4 or 1/8."""
    width, height = (max(1, int(side * scale)) for side in image.size)
    image.draft("RGB", (width, height))


def finest_draft(size: Size, longest: int) -> float:
    """The largest scale to ask of a JPEG. The decoder may give up to twice as much."""
    return min(1, longest / 2 / max(size))


def shrink_factor(size: Size, longest: int) -> int:
    return math.ceil(max(size) / longest)


def strip_rows(size: Size, longest: int) -> int:
    """How many rows to convert at a time. Shrinking averages blocks, and none may be split."""
    factor = shrink_factor(size, longest)
    return factor * math.ceil(STRIP_PIXELS / size[0] / factor)


def scaled(size: tuple[int, ...], scale: float) -> Size:
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def resize(pixels: Pixels, size: Size) -> Pixels:
    """Resize without aliasing. Halving is OpenCV's fast case, so do that as far as it goes."""
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        half = pixels.shape[1] // 2, pixels.shape[0] // 2
        pixels = cv2.resize(pixels, half, interpolation=cv2.INTER_LINEAR)
    if pixels.shape[1::-1] == size:
        return pixels
    return cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)


def _shrunk_heif(data: bytes, longest: int) -> Pixels:
    """Decode a HEIF, which comes out upright. Through Pillow, it would be held twice over."""
    pixels = np.asarray(pillow_heif.open_heif(io.BytesIO(data)))
    size = pixels.shape[1], pixels.shape[0]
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
    size = pixels.shape[1], pixels.shape[0]
    return _join(lambda top, bottom: to_image(pixels[top:bottom]), size, orientation, longest)


def _from_pillow(image: Image.Image, longest: int) -> tuple[Pixels, Size]:
    def strip(top: int, bottom: int) -> Image.Image:
        whole = bottom - top == image.height
        return image if whole else image.crop((0, top, image.width, bottom))

    if not image.mode.startswith(("I", "F")):
        return _join(strip, image.size, orientation_of(image), longest)

    # convert() would clip 16-bit and float values, so scale the brightest one to white.
    def values(top: int, bottom: int) -> Pixels:
        finite: Pixels = np.nan_to_num(np.asarray(strip(top, bottom)), posinf=0, neginf=0)
        return finite

    # A sensor's hot pixels do not count: they are far brighter than any patch of the picture.
    strips = _strips(image.size, longest)
    patch = max(cv2.medianBlur(values(*rows).astype(np.float32), 3).max() for rows in strips)
    parts = (values(*rows) for rows in strips)
    gain = 255 / (max(float(each[each <= 2 * patch].max(initial=0)) for each in parts) or 1)
    return _join(
        lambda top, bottom: Image.fromarray(cv2.convertScaleAbs(values(top, bottom), alpha=gain)),
        image.size,
        orientation_of(image),
        longest,
    )


def _strips(size: Size, longest: int) -> list[tuple[int, int]]:
    """Each strip's first row, and the row after its last."""
    rows = strip_rows(size, longest)
    return [(top, min(top + rows, size[1])) for top in range(0, size[1], rows)]


def _join(
    strip: Callable[[int, int], Image.Image], size: Size, orientation: object, longest: int
) -> tuple[Pixels, Size]:
    """Convert an image strip by strip, because each step of a conversion makes a copy."""
    factor, strips = shrink_factor(size, longest), _strips(size, longest)
    width, height = size[::-1] if orientation in SIDEWAYS else size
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

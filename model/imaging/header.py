"""Tells from an image's header what it will cost to decode, and refuses what costs too much."""

import math
from dataclasses import dataclass

from PIL.ImageFile import ImageFile

from model.errors import ImageTooLarge
from model.imaging.decode_memory import decoding_memory
from model.imaging.formats import JPEG_FORMATS, open_image
from model.imaging.scaling import LONGEST_KEPT, longest_kept
from model.options import PictureLimits


@dataclass(frozen=True)
class Header:
    """What an image will cost to decode."""

    pixels: int
    memory: int
    """An upper estimate of the peak, in bytes."""
    is_baseline_jpeg: bool


def read_header(data: bytes, min_face: int | None = None, max_memory: int | None = None) -> Header:
    """Estimate a file's cost without decoding any pixels. Raises BadImage."""
    with open_image(data) as image:
        baseline = image.format in JPEG_FORMATS and not image.info.get("progressive")
        memory = decoding_memory(image, data, _affordable_side(image, data, min_face, max_memory))
        return Header(image.width * image.height, memory, baseline)


def side_within_limits(
    image: ImageFile, data: bytes, limits: PictureLimits, min_face: int | None
) -> int:
    """The longest side to keep of an image just opened from `data`. Raises ImageTooLarge."""
    (width, height), max_memory = image.size, limits.decoding_bytes
    if width * height > limits.megapixels * 1_000_000:
        raise ImageTooLarge(
            f"The image has {width}×{height} pixels and the limit is "
            f"{limits.megapixels} megapixels. Send a smaller copy."
        )
    longest = _affordable_side(image, data, min_face, max_memory)
    if max_memory and (memory := decoding_memory(image, data, longest)) > max_memory:
        raise ImageTooLarge(
            f"This {image.format} of {width}×{height} pixels needs "
            f"{math.ceil(memory / 2**20)} MB to decode and the limit is "
            f"{max_memory // 2**20} MB. Send a smaller copy, or a baseline JPEG."
        )
    return longest


def _affordable_side(
    image: ImageFile, data: bytes, min_face: int | None, max_memory: int | None
) -> int:
    """The longest side to keep: what `min_face` needs, or the usual one if memory is short."""
    wanted = longest_kept(image.size, min_face)
    if wanted > LONGEST_KEPT and max_memory and decoding_memory(image, data, wanted) > max_memory:
        return LONGEST_KEPT
    return wanted

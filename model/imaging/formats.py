"""The image formats that are accepted, and how a file of any of them is opened."""

import io
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import cv2
import pillow_heif
from PIL import Image, UnidentifiedImageError
from PIL.ImageFile import ImageFile

from model.errors import BadImage, CutShort

# Named one by one, so that EPS never starts Ghostscript. JPEG covers MPO, and PPM covers PGM.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF", "PPM")
JPEG_FORMATS = ("JPEG", "MPO")

UNREADABLE = (OSError, SyntaxError, RuntimeError, ValueError, EOFError, TypeError, struct.error)
"""What the decoders raise for a damaged file."""


@contextmanager
def open_image(data: bytes) -> Iterator[ImageFile]:
    """Read a file's header. If that fails, or decoding within the block does, raise BadImage."""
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


@cache
def _set_up_decoders() -> None:
    pillow_heif.register_heif_opener(thumbnails=False)
    Image.MAX_IMAGE_PIXELS = None  # `PictureLimits` has its own limit, with a better message
    warnings.filterwarnings("ignore", module=r"PIL\.")  # odd metadata is no news to the operator
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_FATAL)  # nor is a damaged WebP

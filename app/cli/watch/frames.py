"""What every source of frames provides."""

import io
from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol

import av
from PIL import Image

from model.imaging.video.frame import upright_pixels

JPEG_QUALITY = 92


@dataclass(frozen=True)
class Frame:
    picture: Image.Image
    position: float | None = None
    """The seconds from the start of a file. A camera's frames have none."""


class Source(Protocol):
    name: str
    """What to call the camera if the user does not say."""
    live: bool
    working: bool
    """For a camera, whether frames are coming. For a file, whether any may be left."""

    def take(self, timeout: float) -> Frame | None:
        """Return the next frame to analyse, or None if there is none yet."""

    def close(self) -> None: ...


def upright(frame: av.VideoFrame, pixel_aspect: Fraction | None, rotate: int) -> Image.Image:
    """Turn a frame as its own tag says, and then by `rotate` degrees clockwise."""
    picture = Image.fromarray(upright_pixels(frame, pixel_aspect))
    # Pillow copies a picture even to turn it by 0 degrees.
    return picture.rotate(-rotate, expand=True) if rotate else picture


def jpeg(picture: Image.Image) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=JPEG_QUALITY)
    return buffer.getvalue()

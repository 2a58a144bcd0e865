"""A face cut out of its picture, and the form in which that is stored."""

import io
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from PIL import Image

from model.alignment import CROP_SIDE, MARGIN, SIDE, TEMPLATE, align
from model.arrays import Array, Pixels

NO_LANDMARKS = np.empty((0, 2), np.float32)


@dataclass(frozen=True)
class Crop:
    """All that is kept of an enrolled photo. Any engine can derive its views from it."""

    image: bytes
    """A JPEG with no EXIF."""
    landmarks: Array
    """float32 (5, 2) in the crop's pixels, or (0, 2) when none were found."""
    finder: str
    """What placed the landmarks. An engine with another finder looks for them again."""
    whole: bool
    """The user sent the face already cropped, so the framing is theirs."""


@dataclass(frozen=True)
class Cutout:
    """A decoded crop, which offers the two framings that views start from."""

    pixels: Pixels
    landmarks: Array
    whole: bool

    @classmethod
    def of(cls, crop: Crop) -> "Cutout":
        pixels = np.asarray(Image.open(io.BytesIO(crop.image), formats=["JPEG"]).convert("RGB"))
        return cls(pixels, crop.landmarks, crop.whole)

    def stored(self, finder: str) -> Crop:
        buffer = io.BytesIO()
        Image.fromarray(self.pixels).save(buffer, "JPEG", quality=97)
        return Crop(buffer.getvalue(), self.landmarks.astype(np.float32), finder, self.whole)

    @cached_property
    def aligned(self) -> Pixels:
        """RGB, SIDE × SIDE: placed by its landmarks, or centred for want of any."""
        if len(self.landmarks):
            return align(self.pixels, self.landmarks)
        height, width = self.pixels.shape[:2]
        y, x = max(width - height, 0) // 2, max(height - width, 0) // 2
        square = cv2.copyMakeBorder(self.pixels, y, y, x, x, cv2.BORDER_CONSTANT)
        return cv2.resize(square, (SIDE, SIDE), interpolation=cv2.INTER_AREA)

    def grey(self, height: int, width: int) -> Pixels:
        """Grey, height × width: the user's own framing, or the middle of the aligned face."""
        trim = round(SIDE * (1 - width / height) / 2)
        pixels = self.pixels if self.whole else self.aligned[:, trim : SIDE - trim]
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        return cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA)


BLANK = Cutout(np.zeros((CROP_SIDE, CROP_SIDE, 3), np.uint8), TEMPLATE + MARGIN, whole=False)
"""For trying things out and warming them up."""

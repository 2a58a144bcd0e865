"""A face cut out of its picture."""

import io
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from PIL import Image

from model.arrays import Array, Pixels
from model.imaging.alignment import CROP_SIDE, MARGIN, SIDE, TEMPLATE, align

NO_LANDMARKS = np.empty((0, 2), np.float32)


@dataclass(frozen=True)
class DecodedCrop:
    """A face's pixels, in the two framings that views start from."""

    pixels: Pixels
    landmarks: Array
    """float32 (5, 2) in the crop's pixels, or (0, 2) when none were found."""
    whole: bool
    """The user sent the face already cropped, so the framing is theirs."""

    @classmethod
    def decode(cls, jpeg: bytes, landmarks: Array, whole: bool) -> "DecodedCrop":
        pixels = np.asarray(Image.open(io.BytesIO(jpeg), formats=["JPEG"]).convert("RGB"))
        return cls(pixels, landmarks, whole)

    def encode(self) -> bytes:
        """The pixels as a JPEG with no EXIF, which is all that is kept of an enrolled photo."""
        buffer = io.BytesIO()
        Image.fromarray(self.pixels).save(buffer, "JPEG", quality=97)
        return buffer.getvalue()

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


BLANK = DecodedCrop(np.zeros((CROP_SIDE, CROP_SIDE, 3), np.uint8), TEMPLATE + MARGIN, whole=False)
"""A black crop, for checking that a network runs."""

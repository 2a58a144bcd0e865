"""Turns a video's decoded frame into upright RGB pixels."""

from fractions import Fraction

import cv2
import numpy as np
from av import VideoFrame
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import VideoReformatter

from model.arrays import Pixels

MAX_STRETCH = 3  # no camera's pixels are further from square, so such a tag is ignored


def upright_pixels(frame: VideoFrame, pixel_aspect: Fraction | None = None) -> Pixels:
    """Return the frame as a player shows it: (height, width, 3) RGB, uint8.

    `pixel_aspect` is the stream's `sample_aspect_ratio`.
    """
    width = frame.width
    if pixel_aspect and 1 / MAX_STRETCH <= pixel_aspect <= MAX_STRETCH:
        width = max(1, round(width * pixel_aspect))
    rgb = VideoReformatter().reformat(frame, width, format="rgb24", threads=1)
    return np.ascontiguousarray(_turned(np.asarray(rgb.to_ndarray(), np.uint8), frame))


def _turned(pixels: Pixels, frame: VideoFrame) -> Pixels:
    """Apply the display matrix, which may also mirror: (x, y) goes to (ax + cy, bx + dy)."""
    # `frame.side_data` would make a reference cycle, which keeps the frame's memory.
    matrix = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    if matrix is None:
        return pixels
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    if abs(b) > abs(a):
        pixels, a, d = cv2.transpose(pixels), c, b
    if a < 0:
        pixels = cv2.flip(pixels, 1)
    return cv2.flip(pixels, 0) if d < 0 else pixels

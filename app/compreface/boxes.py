"""Boxes as CompreFace draws them, with a margin around the face.

Its clients are tuned to that size. Double Take drops a match whose box is under 10,000 px², so
our own tight boxes would lose faces that CompreFace reports.
"""

import asyncio

import numpy as np

from app.api.call import Call
from model.face import Box
from model.picture import Picture

Size = tuple[int, int]

MARGINS = np.array([(-0.21, -0.11), (0.22, 0.10)])
"""How far the left and top edges move, then the right and bottom, as shares of the box's sides."""


def padded(box: Box, picture_size: Size) -> Box:
    """The box with CompreFace's margins, cut off at the picture's edges."""
    corners = np.reshape(box, (2, 2))
    return Box.within(corners + MARGINS * (corners[1] - corners[0]), picture_size)


async def picture_size(call: Call, image: bytes) -> Size:
    """The width and height of the upright picture."""

    def measure() -> Size:
        return Picture(image, call.context.settings.limits.max_pixels).size

    # A JPEG's header gives its size. Other formats may be decoded, so they wait for memory.
    if image.startswith(b"\xff\xd8"):
        return await asyncio.to_thread(measure)
    return await call.probe(measure, image)

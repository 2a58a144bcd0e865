"""Widens boxes to those that CompreFace draws, which have a margin around the face.

Its clients are tuned to that size. Double Take drops a match whose box is under 10,000 px², so
our own tight boxes would lose faces that CompreFace reports.
"""

from model.box import Box

LEFT, TOP, RIGHT, BOTTOM = 0.21, 0.11, 0.22, 0.10  # the margins, as shares of the box's sides


def padded(box: Box, picture_size: tuple[int, int]) -> Box:
    """Return the box with CompreFace's margins, cut off at the picture's edges."""
    return Box(
        max(round(box.x_min - LEFT * box.width), 0),
        max(round(box.y_min - TOP * box.height), 0),
        min(round(box.x_max + RIGHT * box.width), picture_size[0]),
        min(round(box.y_max + BOTTOM * box.height), picture_size[1]),
    )

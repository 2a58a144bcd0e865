"""Repairs a JPEG that lacks its end, as many cameras send them, and tells which part is missing."""

import io

import numpy as np
from PIL import Image

from model.box import Box
from model.imaging.orientation import LAST_ROW_FIRST, SIDEWAYS, orientation_of

START_OF_SCAN, END_MARKER = b"\xff\xda", b"\xff\xd9"
FILLER = bytes(range(255)) * 8  # it lacks 0xFF, with which every marker starts
BLOCK = 8  # pixels
MAX_MISSING_SHARE = 0.3  # with more gone, too many faces may be gone too
MIN_PROGRESSIVE_SCANS = 5  # with fewer, the whole picture is blurred


def repair(data: bytes) -> tuple[bytes, Box | None]:
    """Return a file that decodes, and the part of the upright picture that it lacks, if any.

    Raises OSError if too much is missing.
    """
    image = Image.open(io.BytesIO(data), formats=["JPEG"])
    width, height = image.size
    if image.info.get("progressive"):
        if data.count(START_OF_SCAN) < MIN_PROGRESSIVE_SCANS:
            raise OSError("too few scans")
        return data + END_MARKER, None
    if not (rows := _missing_rows(data, height)):
        return data + END_MARKER, None
    if rows > MAX_MISSING_SHARE * height:
        raise OSError("too many rows are missing")
    orientation = orientation_of(image)
    start, end = (0, rows) if orientation in LAST_ROW_FIRST else (height - rows, height)
    box = Box(start, 0, end, width) if orientation in SIDEWAYS else Box(0, start, width, end)
    return data + END_MARKER, box


def _missing_rows(data: bytes, height: int) -> int:
    """Decode with two different endings. The picture is missing from where they first differ."""
    decodings = []
    for ending in END_MARKER, FILLER + END_MARKER:
        image = Image.open(io.BytesIO(data + ending), formats=["JPEG"])
        image.draft("L", (max(image.width // BLOCK, 1), max(height // BLOCK, 1)))
        decodings.append(np.asarray(image.convert("L")))
    differing = np.flatnonzero((decodings[0] != decodings[1]).any(axis=1))
    return height - int(differing[0]) * height // len(decodings[0]) if len(differing) else 0

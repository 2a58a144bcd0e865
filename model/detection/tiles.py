"""Searches a picture in overlapping tiles, which bounds the detector's memory at any scale."""

import math
from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np

from model.detection.detector import Detection, Detector
from model.imaging.alignment import corners_of, moved
from model.imaging.picture import Picture

MAX_TILE_SIDE = 1440
OVERLAP = 160  # a face up to this size lies whole in some tile
SCALE_STEP = 5  # larger faces are left to a further search, at a scale this many times smaller


def find_in_tiles(
    detector: Detector, picture: Picture, scale: float, degrees: int
) -> list[Detection]:
    """Find the faces that stand upright once the picture is turned anticlockwise by that angle."""
    matrix = cv2.getRotationMatrix2D((0, 0), degrees, scale)
    corners = moved(corners_of(picture.size), matrix)
    matrix[:, 2] = -corners.min(axis=0)
    width, height = np.ceil(np.ptp(corners, axis=0)).astype(int).tolist()
    is_tiled = max(width, height) > MAX_TILE_SIDE
    found = []
    for (left, across), (top, down) in product(_spans(width), _spans(height)):
        tile = matrix - [[0, 0, left], [0, 0, top]]
        seen = detector.find(picture.warped(tile, (across, down)))
        if is_tiled:
            seen = [each for each in seen if each.longer_side <= OVERLAP]
        found += [each.moved_back(tile) for each in seen]
    if is_tiled:
        found += find_in_tiles(detector, picture, scale / SCALE_STEP, degrees)
    # Where a tile's edge cuts a face, its box is smaller and less sure, so that one is dropped.
    return _without_repeats(sorted(found, key=lambda each: -each.area * each.confidence**4))


def _without_repeats(detections: list[Detection]) -> list[Detection]:
    """Keep the first of the detections of each face."""
    kept: list[Detection] = []
    for each in detections:
        if not any(each.shows_same_face(other) for other in kept):
            kept.append(each)
    return kept


def _spans(length: int) -> Iterator[tuple[int, int]]:
    """Yield the start and length of each of the fewest equal tiles that cover a side."""
    count = max(math.ceil((length - OVERLAP) / (MAX_TILE_SIDE - OVERLAP)), 1)
    step = math.ceil((length - OVERLAP) / count)
    for index in range(count):
        yield index * step, max(step + OVERLAP, 1)

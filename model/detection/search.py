"""Searches a picture for faces at a chosen scale and turn, and cuts them out."""

import math
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from model.arrays import Array
from model.detection.detector import Detection, Detector, largest_first
from model.detection.tiles import MAX_TILE_SIDE, find_in_tiles
from model.imaging.alignment import CROP_SIDE, MARGIN, TEMPLATE, moved, moved_back, similarity
from model.imaging.crop import NO_LANDMARKS, DecodedCrop
from model.imaging.picture import Picture
from model.options import DEFAULT_MIN_FACE

FACES_ACROSS = 48  # by default, a face is sought down to 1/48 of the picture's longer side
MAX_SEARCH_PIXELS, MAX_SEARCH_SIDE = 40e6, 40_000  # these bound the time of one search
MIN_SEARCH_SIDE = 96  # a thumbnail is enlarged to this many pixels, since its face fills it
COARSE_SEARCH_SIDE = 320  # a turned picture is first searched at about this size, or larger
SURE_CONFIDENCE = 0.75
MAX_WHOLE_SIDE = 256  # the longer side at which a user's own crop is kept


def smallest_face(size: tuple[int, int], min_face: int | None) -> float:
    """The width in pixels of the smallest face that is sought."""
    return min_face or max(DEFAULT_MIN_FACE, max(size) / FACES_ACROSS)


def search_scale(detector: Detector, size: tuple[int, int], min_face: int | None) -> float:
    """The scale at which the smallest face that is wanted is just wide enough to be found."""
    finest = min(math.sqrt(MAX_SEARCH_PIXELS / math.prod(size)), MAX_SEARCH_SIDE / max(size))
    wanted = min(detector.min_face_width / smallest_face(size, min_face), finest)
    return max(wanted, MIN_SEARCH_SIDE / max(size))


def coarse_scale(size: tuple[int, int], search_scale: float) -> float:
    """The scale for trying a picture turned. It is coarser, so that a faceless one stays cheap."""
    coarse = min(search_scale / 2, MAX_TILE_SIDE / 2 / max(size))
    return min(search_scale, max(coarse, COARSE_SEARCH_SIDE / max(size)))


def find(detector: Detector, picture: Picture, scale: float, degrees: int = 0) -> list[Detection]:
    """Roughly find the faces that stand upright once the picture is turned anticlockwise.

    They come largest first, in the coordinates of the picture as it is.
    """
    if degrees % 90 or scale * max(picture.size) > MAX_TILE_SIDE:
        found = find_in_tiles(detector, picture, scale, degrees)
    else:
        pixels, (width, height) = picture.resized(scale), picture.size
        matrix = np.diag([pixels.shape[1] / width, pixels.shape[0] / height, 1])
        for _ in range(degrees // 90):
            matrix = np.array([[0, 1, 0], [-1, 0, pixels.shape[1] - 1], [0, 0, 1]]) @ matrix
            pixels = cv2.rotate(pixels, cv2.ROTATE_90_COUNTERCLOCKWISE)
        found = [each.moved_back(matrix[:2]) for each in detector.find(pixels)]
    return largest_first(found)


def is_sure(detection: Detection) -> bool:
    """Whether a detection stands even if a closer look at its crop finds no face."""
    return detection.confidence >= SURE_CONFIDENCE


def confirmed(
    detector: Detector, picture: Picture, rough: Iterable[Detection]
) -> Iterator[Detection]:
    """Yields each detection with exact landmarks, unless a closer look shows no face."""
    for detection in rough:
        matrix = _to_crop(detection.landmarks)
        landmarks = detector.refine(picture.warped(matrix, (CROP_SIDE, CROP_SIDE)))
        if landmarks is not None:
            yield Detection(detection.corners, moved_back(landmarks, matrix), detection.confidence)
        elif is_sure(detection):  # such as a face that an edge cuts into
            yield detection


def whole_picture(detector: Detector, picture: Picture) -> Detection:
    """The picture taken as one face, with that face's landmarks if they can be found."""
    rough = find(detector, picture, MIN_SEARCH_SIDE / max(picture.size))
    landmarks = next((each.landmarks for each in confirmed(detector, picture, rough)), NO_LANDMARKS)
    return Detection(np.array([(0, 0), picture.size]), landmarks, 1.0)


def central_face(detector: Detector, picture: Picture) -> DecodedCrop | None:
    """The upright face nearest the middle, which is a portrait's subject."""
    rough = find(detector, picture, search_scale(detector, picture.size, min_face=None))
    rough.sort(key=lambda each: float(np.linalg.norm(each.corners.sum(axis=0) - picture.size)))
    subject = next(confirmed(detector, picture, rough), None)
    return cut_out(picture, subject.landmarks) if subject else None


def cut_out(picture: Picture, landmarks: Array) -> DecodedCrop:
    """Cut the face out upright, at the aligned scale, with a margin."""
    matrix = _to_crop(landmarks)
    placed = moved(landmarks, matrix).astype(np.float32)
    return DecodedCrop(picture.warped(matrix, (CROP_SIDE, CROP_SIDE)), placed, whole=False)


def take_whole(picture: Picture, landmarks: Array) -> DecodedCrop:
    """Take the picture as the user cropped it, only shrunk if it is large."""
    scale = min(1, MAX_WHOLE_SIDE / max(picture.size))
    return DecodedCrop(picture.resized(scale), (landmarks * scale).astype(np.float32), whole=True)


def _to_crop(landmarks: Array) -> Array:
    return similarity(landmarks, TEMPLATE + MARGIN)

"""Finding the faces of a picture and cutting them out, with any finder."""

import cv2
import numpy as np

from model.alignment import CROP_SIDE, MARGIN, TEMPLATE, moved, moved_back, similarity
from model.arrays import Array, Pixels
from model.crop import NO_LANDMARKS, Crop, Cutout
from model.finder import Finder, Sighting
from model.picture import Picture

DEFAULT_MIN_FACE = 30
FACES_ACROSS = 48  # by default, a face is sought down to this fraction of the longer side
MOST_FACES_ACROSS = 80  # and never below this one, which bounds the finder's memory
SMALLEST_SEARCH = 96  # a thumbnail is enlarged to this, since its face fills it
GLANCE = 320  # the longer side up to which a turned picture is searched in full
CERTAIN = 0.75  # a confidence that needs no second opinion
LARGEST_WHOLE = 256  # the longer side at which a user's own crop is kept


def search_scale(finder: Finder, size: tuple[int, int], min_face: int) -> float:
    """The scale at which the smallest face that is wanted is just wide enough to be found."""
    across = min(FACES_ACROSS * max(1, DEFAULT_MIN_FACE / min_face), MOST_FACES_ACROSS)
    smallest = max(min_face, max(size) / across)
    return max(finder.smallest / smallest, SMALLEST_SEARCH / max(size))


def glance_scale(size: tuple[int, int], search_scale: float) -> float:
    """The scale at which a picture is tried turned: coarser, to keep an empty frame cheap."""
    return min(search_scale, max(search_scale / 2, GLANCE / max(size)))


def sight(finder: Finder, pixels: Pixels, size: tuple[int, int], turns: int) -> list[Sighting]:
    """The faces that stand upright after quarter turns of a picture's resized pixels.

    They come largest first, in the coordinates of the picture, whose (width, height) is `size`.
    """
    matrix = np.diag([pixels.shape[1] / size[0], pixels.shape[0] / size[1], 1])
    for _ in range(turns):
        matrix = np.array([[0, 1, 0], [-1, 0, pixels.shape[1] - 1], [0, 0, 1]]) @ matrix
        pixels = cv2.rotate(pixels, cv2.ROTATE_90_COUNTERCLOCKWISE)
    found = [each.undone(matrix[:2]) for each in finder.find(pixels)]
    return sorted(found, key=lambda each: -each.area)


def confirm(finder: Finder, picture: Picture, sighting: Sighting) -> Sighting | None:
    """The sighting with exact landmarks, or None if a closer look shows no face."""
    matrix = _to_crop(sighting.landmarks)
    landmarks = finder.refine(picture.warped(matrix, CROP_SIDE))
    if landmarks is None:  # also the fate of a true face that the picture's edges cut into
        return sighting if sighting.confidence >= CERTAIN else None
    return Sighting(sighting.corners, moved_back(landmarks, matrix), sighting.confidence)


def cut_out(picture: Picture, landmarks: Array) -> Cutout:
    """The face upright, at the aligned scale, with a margin."""
    matrix = _to_crop(landmarks)
    placed = moved(landmarks, matrix).astype(np.float32)
    return Cutout(picture.warped(matrix, CROP_SIDE), placed, whole=False)


def take_whole(picture: Picture, landmarks: Array) -> Cutout:
    """The picture as the user cropped it."""
    scale = min(1, LARGEST_WHOLE / max(picture.size))
    return Cutout(picture.resized(scale), (landmarks * scale).astype(np.float32), whole=True)


def central_face(finder: Finder, picture: Picture) -> Cutout | None:
    """The upright face nearest the middle, which is a portrait's subject."""
    pixels = picture.resized(search_scale(finder, picture.size, DEFAULT_MIN_FACE))
    sightings = sight(finder, pixels, picture.size, turns=0)
    sightings.sort(key=lambda each: float(np.linalg.norm(each.corners.sum(axis=0) - picture.size)))
    for sighting in sightings:
        if confirmed := confirm(finder, picture, sighting):
            return cut_out(picture, confirmed.landmarks)
    return None


def main_landmarks(finder: Finder, picture: Picture) -> Array:
    """The landmarks of the face that fills a picture, or none."""
    pixels = picture.resized(SMALLEST_SEARCH / max(picture.size))
    for sighting in sight(finder, pixels, picture.size, turns=0):
        if confirmed := confirm(finder, picture, sighting):
            return confirmed.landmarks
    return NO_LANDMARKS


def landmarks_in(finder: Finder, crop: Crop) -> Array:
    """This finder's landmarks in a crop that another one made, or none."""
    if crop.whole:
        return main_landmarks(finder, Picture(crop.image))
    found = finder.refine(Cutout.of(crop).pixels)
    return NO_LANDMARKS if found is None else found


def _to_crop(landmarks: Array) -> Array:
    return similarity(landmarks, TEMPLATE + MARGIN)

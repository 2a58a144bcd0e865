"""Chooses, among a picture's detections, those that the caller means."""

import math
from collections.abc import Sequence

from model.box import Box
from model.detection.detector import Detection
from model.detection.search import smallest_face
from model.errors import TooManyFaces, UnusablePhoto
from model.options import DetectOptions

MIN_AREA_RATIO = 3.0  # to any other face, for `auto` to take a face as the picture's subject


def has_dominant_face(faces: Sequence[Box | Detection]) -> bool:
    """Whether there are several faces, largest first, and the first is clearly the subject."""
    return len(faces) > 1 and faces[0].area >= MIN_AREA_RATIO * faces[1].area


def within_limit(
    found: list[Detection], size: tuple[int, int], options: DetectOptions, limit: int
) -> list[Detection]:
    """Keep at most `limit` of the detections, or raise if the options may mean any of the rest."""
    if len(found) <= limit:
        return found
    choice = options.face
    if choice == "center":
        nearest = sorted(found, key=lambda each: _off_centre(each, size))[:limit]
        return [each for each in found if each in nearest]
    if (
        choice == "largest"
        or (choice == "auto" and has_dominant_face(found))
        or (isinstance(choice, int) and choice < limit)
        or (choice is None and options.limit and options.limit <= limit)
    ):
        return found[:limit]
    raise TooManyFaces(
        f"The image has about {len(found)} faces and the limit is {limit}. "
        "Send it in parts, or choose one with face=largest or face=center."
    )


def select(
    found: list[Detection], size: tuple[int, int], options: DetectOptions
) -> list[Detection]:
    """`found` is largest first, in a picture of this width and height."""
    found = [each for each in found if each.confidence >= options.min_confidence]
    if not found and options.required:
        raise UnusablePhoto(
            "no_face",
            f"No face of {smallest_face(size, options.min_face):.0f} pixels or more was found. "
            "If the picture is already cropped to one face, send detect=false.",
        )
    if not found or (choice := options.face) is None:
        return found[: options.limit]

    boxes = [each.box(size) for each in found]
    if isinstance(choice, int):
        if choice < len(found):
            return [found[choice]]
        message = (
            f"There is no face {choice}. Faces count from 0, and the picture has {len(found)}."
        )
        raise UnusablePhoto("no_such_face", message, boxes)
    if choice == "center":
        return [min(found, key=lambda each: _off_centre(each, size))]
    if choice == "largest" or len(found) == 1:
        return found[:1]
    if choice == "auto" and has_dominant_face(boxes):
        return found[:1]
    remedy = "Crop it to one."
    if choice == "auto":
        remedy = "Choose one with face=largest, face=center or face=<index>, 0 being the largest."
    raise UnusablePhoto("multiple_faces", f"The picture has {len(found)} faces. {remedy}", boxes)


def _off_centre(detection: Detection, size: tuple[int, int]) -> float:
    return math.dist(detection.box(size).centre, (size[0] / 2, size[1] / 2))

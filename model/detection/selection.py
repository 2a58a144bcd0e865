"""Chooses, among a picture's detections, those that the caller means."""

import math

from model.detection.detector import Detection
from model.errors import UnusablePhoto
from model.options import DetectOptions

MIN_AREA_RATIO = 3.0  # to any other face, for `auto` to take a face as the picture's subject


def select(
    found: list[Detection], size: tuple[int, int], options: DetectOptions
) -> list[Detection]:
    """`found` is largest first, in a picture of this width and height."""
    found = [each for each in found if each.confidence >= options.min_confidence]
    if not found and options.required:
        raise UnusablePhoto(
            "no_face",
            f"No face of {options.min_face} pixels or more was found. "
            "If the picture is already cropped to one face, send detect=false.",
        )
    if not found or (choice := options.face) is None:
        return found[: options.limit]

    boxes, middle = [each.box(size) for each in found], (size[0] / 2, size[1] / 2)
    if isinstance(choice, int):
        if choice < len(found):
            return [found[choice]]
        message = (
            f"There is no face {choice}. Faces count from 0, and the picture has {len(found)}."
        )
        raise UnusablePhoto("no_such_face", message, boxes)
    if choice == "center":
        return [min(found, key=lambda each: math.dist(each.box(size).centre, middle))]
    if choice == "largest" or len(found) == 1:
        return found[:1]
    if choice == "auto" and boxes[0].area >= MIN_AREA_RATIO * boxes[1].area:
        return found[:1]
    remedy = "Crop it to one."
    if choice == "auto":
        remedy = "Choose one with face=largest, face=center or face=<index>, 0 being the largest."
    raise UnusablePhoto("multiple_faces", f"The picture has {len(found)} faces. {remedy}", boxes)

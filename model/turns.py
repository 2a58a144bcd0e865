"""Finds faces that are not upright. The detector sees only upright ones, so the picture is turned.

It also takes some upside-down faces for upright ones, so their quality tells which turn is right.
"""

from collections.abc import Callable

from model.detection.detector import Detection, largest_first
from model.views.quality import MIN_ENROLMENT_QUALITY

UPRIGHT_QUALITY = 0.75  # almost no face reaches this quality when it is upside down
MIN_QUALITY_GAIN = 0.1  # by which a turned face must beat the upright one
RIGHT_ANGLES, DIAGONAL_ANGLES = (90, 270, 180), (45, 315, 135, 225)  # degrees, anticlockwise

QualityOf = Callable[[Detection], float]


def right_way_up(
    detect: Callable[[float, int], list[Detection]], quality: QualityOf, scale: float, coarse: float
) -> list[Detection]:
    """The faces of a picture that may be turned as a whole, with no tag to say so.

    `detect` takes a scale and an angle. Turns are tried at the `coarse` scale first.
    """
    found = detect(scale, 0)
    if any(quality(each) >= UPRIGHT_QUALITY for each in found):
        return found
    best = {angle: max(map(quality, detect(coarse, angle)), default=0) for angle in RIGHT_ANGLES}
    angle = max(best, key=best.__getitem__)
    if _is_better(best[angle], max(map(quality, found), default=0)):
        return detect(scale, angle) or found
    return found


def at_any_angle(detect: Callable[[int], list[Detection]], quality: QualityOf) -> list[Detection]:
    """Every face, each at the angle at which it looks best, largest first."""
    found = detect(0)
    for angle in RIGHT_ANGLES + DIAGONAL_ANGLES:
        for turned in detect(angle):
            same = [each for each in found if each.shows_same_face(turned)]
            so_far = max(map(quality, same), default=0)
            can_be_beaten = so_far + MIN_QUALITY_GAIN < 1  # if not, save working out the quality
            if can_be_beaten and _is_better(quality(turned), so_far):
                found = [*(each for each in found if each not in same), turned]
    return largest_first(found)


def _is_better(turned: float, upright: float) -> bool:
    return turned > max(upright + MIN_QUALITY_GAIN, MIN_ENROLMENT_QUALITY)

"""Judges how fit a face is for recognition."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from model.arrays import Array
from model.box import Box
from model.cca.projection import Projection
from model.imaging.alignment import nose_offset
from model.imaging.crop import DecodedCrop

MIN_ENROLMENT_WIDTH = 24  # pixels
MIN_ENROLMENT_QUALITY = 0.5
MIN_DETAIL = 0.28  # below this value of `detail`, a user's own crop is too blurred
# A face past any of these limits is `poor`. An enrolled person is then often missed, so a face that
# matches nobody is not taken for a stranger's.
MIN_RELIABLE_WIDTH = 48  # pixels
MIN_RELIABLE_SHARPNESS = 2.6
MAX_RELIABLE_NOSE_OFFSET = 0.35
MIN_RELIABLE_MARGIN = 0.15  # from the picture's edge to any landmark, in units of eyes to mouth
FACE_ASPECT_RATIO = 0.75  # the width of a frontal face's box, over its height
INNER_FACE = np.s_[36:102, 26:86]  # from the brows to the chin of an aligned face


class Quality(NamedTuple):
    score: float
    """From 0, for a face that shows nothing but damage, to 1."""
    poor: bool
    """Whether it is so small, blurred, turned, cut off or damaged that its person may be missed."""
    damaged: bool
    """Whether it is so very poor that it would resemble any other such face."""
    flaw: str | None
    """Why the face cannot be enrolled, if it cannot."""
    is_face: bool = True
    """False for what is plainly no face, which is neither enrolled nor matched."""

    @property
    def flaw_code(self) -> str:
        """The error code with which a face that has a flaw is refused."""
        return "low_quality" if self.is_face else "no_face"


NOT_A_FACE = Quality(
    score=0.0,
    poor=True,
    damaged=True,
    flaw="The picture does not show a human face. Send a photo of the person's face.",
    is_face=False,
)


@dataclass(frozen=True)
class QualityModel:
    """Judges a face by the signs of damage in an engine's first view."""

    projection: Projection
    max_damage: float
    """The amount of damage at which a face's quality falls to MIN_ENROLMENT_QUALITY."""
    complaints: Sequence[str]
    """For each sign of damage, the words that complete "The face is …"."""

    def assess(self, view: Array, crop: DecodedCrop, box: Box) -> Quality:
        signs = self.projection.features(view[None]).damage[0]
        amount = float(np.linalg.norm(signs))
        width = max(box.width, box.height * FACE_ASPECT_RATIO)  # a profile's box is narrow
        complaint = None
        if width < MIN_ENROLMENT_WIDTH:
            complaint = f"only {width:.0f} pixels wide, and it takes {MIN_ENROLMENT_WIDTH}"
        elif crop.whole:  # the user vouches for the framing and the light
            complaint = "too blurred" if detail(crop) < MIN_DETAIL else None
        elif amount > self.max_damage:
            complaint = self.complaints[signs.argmax()]
        flaw = complaint and f"The face is {complaint}. Send a sharp, well-lit photo of all of it."
        score = MIN_ENROLMENT_QUALITY ** ((amount / self.max_damage) ** 2)
        damaged = bool(flaw) or amount > self.max_damage
        poor = (
            damaged
            or width < MIN_RELIABLE_WIDTH
            or (len(crop.landmarks) > 0 and nose_offset(crop.landmarks) > MAX_RELIABLE_NOSE_OFFSET)
            or sharpness(crop) < MIN_RELIABLE_SHARPNESS
        )
        return Quality(score, poor, damaged, flaw)


def is_cut_off(landmarks: Array, picture_size: tuple[int, int]) -> bool:
    """Whether the picture's edge runs through an eye or the mouth, as when someone walks in."""
    eyes_to_mouth = np.linalg.norm(landmarks[:2].mean(0) - landmarks[3:].mean(0))
    margin = min(landmarks.min(), (picture_size - landmarks).min())
    return bool(margin < MIN_RELIABLE_MARGIN * eyes_to_mouth)


def sharpness(crop: DecodedCrop) -> float:
    """Fine edges against coarse ones, across or down, whichever is less: motion blurs only one."""
    grey = cv2.cvtColor(crop.aligned, cv2.COLOR_RGB2GRAY).astype(np.float32)
    fine, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma)[INNER_FACE] for sigma in (1.5, 4))
    return min(
        float(np.diff(fine, 2, axis).std() / (np.diff(coarse, 2, axis).std() + 1e-3))
        for axis in (0, 1)
    )


def detail(crop: DecodedCrop) -> float:
    """The strength of fine structure against coarse structure, whatever the light."""
    light = np.log(crop.grey(64, 56) + np.float32(1))
    finer, coarser = (cv2.GaussianBlur(light, (0, 0), sigma) for sigma in (1, 3))
    return float(np.std(light - finer) / (np.std(finer - coarser) + 1e-3))

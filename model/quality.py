"""How much of a face is damage rather than identity."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from model.arrays import Array
from model.crop import Cutout
from model.damage import DAMAGES
from model.view import View

NARROWEST = 24  # pixels across a face that is worth enrolling
LEAST_DETAIL = 0.28
HOPELESS = 0.5  # the quality at which a face stops being worth enrolling


class Quality(NamedTuple):
    score: float
    poor: bool
    """Poor enough to be the reason why the face matches no one."""
    flaw: str | None


@dataclass(frozen=True)
class Judge:
    """Judges a face by the signs of damage in an engine's first view."""

    view: View
    hopeless: float

    def __call__(self, views: Mapping[str, Array], cutout: Cutout, width: float) -> Quality:
        signs = self.view.untrained.features(views[self.view.name][None]).damage[0]
        amount = float(np.linalg.norm(signs))
        complaint = None
        if width < NARROWEST:
            complaint = f"only {width:.0f} pixels wide, and it takes {NARROWEST}"
        elif cutout.whole:  # the user vouches for the framing and the light
            complaint = "too blurred" if detail(cutout) < LEAST_DETAIL else None
        elif amount > self.hopeless:
            complaint = [*(kind.complaint for kind in DAMAGES), "unclear"][signs.argmax()]
        flaw = complaint and f"The face is {complaint}. Send a sharp, well-lit photo of all of it."
        score = HOPELESS ** (amount / self.hopeless) ** 2
        return Quality(score, bool(flaw) or amount > self.hopeless, flaw)


def detail(cutout: Cutout) -> float:
    """The strength of fine structure against coarse structure, whatever the light."""
    light = np.log(cutout.grey(64, 56) + np.float32(1))
    finer, coarser = (cv2.GaussianBlur(light, (0, 0), sigma) for sigma in (1, 3))
    return float(np.std(light - finer) / (np.std(finer - coarser) + 1e-3))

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
LEAST_DETAIL = 0.05


class Quality(NamedTuple):
    score: float
    poor: bool
    """Poor enough to be the reason why the face matches no one."""
    flaw: str | None


@dataclass(frozen=True)
class Judge:
    """Judges a face by the kind of damage that it resembles most in an engine's first view."""

    view: View
    hopeless: float

    def __call__(self, views: Mapping[str, Array], cutout: Cutout, width: float) -> Quality:
        cosines = self.view.untrained.damage(views[self.view.name][None])[0]
        worst = float(cosines.max().clip(0, 1))
        complaint = None
        if width < NARROWEST:
            complaint = f"only {width:.0f} pixels wide, and it takes {NARROWEST}"
        elif cutout.whole:  # the user vouches for the framing and the light
            complaint = "too blurred" if detail(cutout) < LEAST_DETAIL else None
        elif worst > self.hopeless:
            complaint = DAMAGES[cosines.argmax()].complaint
        flaw = complaint and f"The face is {complaint}. Send a sharp, well-lit photo of it."
        return Quality(1 - worst, bool(flaw) or worst > self.hopeless, flaw)


def detail(cutout: Cutout) -> float:
    """The strength of fine structure against coarse structure, whatever the light."""
    light = np.log(cutout.grey(64, 56) + np.float32(1))
    finer, coarser = (cv2.GaussianBlur(light, (0, 0), sigma) for sigma in (1, 3))
    return float(np.std(light - finer) / (np.std(finer - coarser) + 1e-3))

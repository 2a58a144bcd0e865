"""Tells a live face from a picture of one, with Minivision's MiniFASNetV2."""

import math
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import cv2
import numpy as np

from model.arrays import Pixels
from model.detection.detector import Detection
from model.errors import NetworkUnavailable
from model.imaging.picture import Picture
from model.networks.downloads import MINIFASNET, checked, read_network
from model.networks.runtime import Network
from model.options import CPU

SIDE = 80  # of the network's input, in pixels
SURROUND = 2.7  # the side of the square that it is shown, in face sizes
MIN_SURROUND = 1.7  # with less, the edges of a print are out of sight
MIN_LIVE_SCORE = 0.5
MIN_COLOUR = 3.5  # compression leaves a grey or tinted picture with less `colourfulness`

LivenessFailure = Literal["spoof", "too_close", "no_colour", "cropped", "liveness_unavailable"]

ADVICE: dict[LivenessFailure, str] = {
    "spoof": "This looks like a picture of a face. The person must face the camera themselves.",
    "too_close": "Liveness needs to see what is around the face. Step back from the camera.",
    "no_colour": "Liveness needs colour, and this picture is grey or infrared. Add light.",
    "cropped": "Liveness cannot judge a cropped face. Send the whole frame, without detect=false.",
    "liveness_unavailable": "The server lacks the liveness network. "
    f"Its owner must run `{MINIFASNET.command}` and restart it.",
}


class Liveness(NamedTuple):
    score: float | None
    """From 0, for a picture of a face, to 1. It is None where the check could not be made."""
    failure: LivenessFailure | None
    """Why the face does not count as live, or None if it does."""


class LivenessModel:
    """Fails every face that it cannot judge, as it does all of them without its network."""

    def __init__(self, models: Path) -> None:
        try:
            self._weights = read_network(checked(models, MINIFASNET))
        except NetworkUnavailable:
            self._weights = b""

    @property
    def available(self) -> bool:
        return bool(self._weights)

    def assess(self, picture: Picture, detection: Detection, *, whole: bool) -> Liveness:
        """`whole` says that the user sent the face already cropped."""
        if not self.available:
            return Liveness(None, "liveness_unavailable")
        if whole:
            return Liveness(None, "cropped")
        if min(picture.size) < MIN_SURROUND * math.sqrt(detection.area):
            return Liveness(None, "too_close")
        pixels = _surroundings(picture, detection)
        if colourfulness(pixels) < MIN_COLOUR:
            return Liveness(None, "no_colour")
        batch = pixels.transpose(2, 0, 1)[None, ::-1].astype(np.float32)  # it takes BGR
        logits = self._network(batch)[0][0]
        odds = np.exp(logits - logits.max())
        score = float(odds[1] / odds.sum())  # the other two classes are kinds of fake
        return Liveness(score, None if score >= MIN_LIVE_SCORE else "spoof")

    @cached_property
    def _network(self) -> Network:
        """Loaded at the first check, since most servers never make one. It needs no GPU."""
        return Network(self._weights, CPU)


def colourfulness(pixels: Pixels) -> float:
    """How much of an RGB square's colour its brightness does not explain, in levels of 255.

    In a grey picture, tinted or not, each brightness has one colour, so next to nothing is left.
    """
    planes = cv2.cvtColor(pixels.astype(np.float32) / 255, cv2.COLOR_RGB2YCrCb).reshape(-1, 3)
    powers, chroma = np.vander(planes[:, 0], 5), planes[:, 1:]
    usual = np.ones(len(planes), bool)
    # Fit colour as a polynomial in brightness, and keep the rest.
    for _ in range(3):  # each fit leaves out what the last explained worst, such as a red clock
        rest = chroma - powers @ np.linalg.lstsq(powers[usual], chroma[usual], rcond=None)[0]
        errors = np.linalg.norm(rest, axis=1)
        usual = errors <= np.percentile(errors, 90)
    # Averaging over cells removes the coloured fringes that compression leaves along edges.
    cells = cv2.resize(rest.reshape(*pixels.shape[:2], 2), (10, 10), interpolation=cv2.INTER_AREA)
    return 255 * float(np.percentile(np.linalg.norm(cells, axis=2), 80))


def _surroundings(picture: Picture, detection: Detection) -> Pixels:
    """The upright square around a face, moved and if need be shrunk to stay inside the picture."""
    side = min(SURROUND * math.sqrt(detection.area), *picture.size)
    corner = (detection.corners.mean(axis=0) - side / 2).clip(0, np.subtract(picture.size, side))
    across, down = detection.landmarks[1] - detection.landmarks[0]  # from eye to eye
    turns = round(math.atan2(down, across) / (math.pi / 2))
    return np.ascontiguousarray(np.rot90(picture.sampled(corner, side, SIDE), turns))

"""How high strangers score, and so where the threshold must be.

Cosines are described on Fisher's scale, artanh, where they are close to normal and where an
extrapolated threshold can never pass one.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from model.arrays import Array

TAIL_START_RATE = 0.01  # the share of pairs at which the tail begins


def fisher(cosines: Array) -> Array:
    stretched: Array = np.arctanh(np.clip(cosines, -0.9999, 0.9999))
    return stretched


def depth(rate: float) -> float:
    """How far past its start a normal's tail holds `rate`, in standard deviations."""
    return NormalDist().inv_cdf(TAIL_START_RATE) - NormalDist().inv_cdf(rate)


class Spread(NamedTuple):
    """Where the scores between different people lie."""

    centre: float
    deviation: float
    """The standard deviation of a normal that has as much weight far above its centre."""

    @classmethod
    def of(cls, scores: Array) -> "Spread":
        above = (scores - scores.mean()).clip(min=0)
        return cls(float(scores.mean()), float(np.mean(above**4) / 1.5) ** 0.25)


class Tail(NamedTuple):
    """One view's scores between the strangers of a large set of faces."""

    centre: float
    deviation: float
    widening: float
    """What `deviation` gains against a person's mean of very many photos, which is less noisy."""
    anchor: float
    """How many deviations above the centre the tail begins."""
    slope: float
    """What the score gains there for each unit of `depth`."""

    def spread(self, averaging: float) -> Spread:
        """For people whose 1 − 1/photos is `averaging`."""
        return Spread(self.centre, self.deviation + self.widening * averaging)

    def threshold(self, spread: Spread, rate: float) -> float:
        """The cosine that a pair of different people passes with probability `rate`."""
        start, slope = self._line(spread)
        return float(np.tanh(start + slope * depth(rate)))

    def rate(self, spread: Spread, threshold: float) -> float:
        """The inverse of `threshold`."""
        start, slope = self._line(spread)
        return NormalDist().cdf(
            NormalDist().inv_cdf(TAIL_START_RATE) - (np.arctanh(threshold) - start) / slope
        )

    def _line(self, spread: Spread) -> tuple[float, float]:
        # The far tail is made of a set's clearest photos. A gallery of clear photos alone has a
        # wider middle, but its tail is no steeper until that middle is wider still.
        return spread.centre + spread.deviation * self.anchor, max(self.slope, spread.deviation)

"""How high strangers score, and so where the threshold must be.

Cosines are described on Fisher's scale, artanh, where they are close to normal and where an
extrapolated threshold can never pass one.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from model.arrays import Array


def fisher(cosines: Array) -> Array:
    stretched: Array = np.arctanh(np.clip(cosines, -0.9999, 0.9999))
    return stretched


class Spread(NamedTuple):
    """The middle and the standard deviation of the scores between different people."""

    centre: float
    deviation: float


class Tail(NamedTuple):
    """One view's scores between the strangers of a large set of faces."""

    centre: float
    deviation: float
    widening: float
    """What `deviation` gains against a person's mean of very many photos, which is less noisy."""
    offset: float
    slope: float
    """The quantile that a normal has at z lies `offset + slope · z` deviations up."""

    def spread(self, averaging: float) -> Spread:
        """For people whose 1 − 1/photos is `averaging`."""
        return Spread(self.centre, self.deviation + self.widening * averaging)

    def threshold(self, spread: Spread, rate: float) -> float:
        """The cosine that a pair of different people passes with probability `rate`."""
        deviations = self.offset - self.slope * NormalDist().inv_cdf(rate)
        return float(np.tanh(spread.centre + spread.deviation * deviations))

    def rate(self, spread: Spread, threshold: float) -> float:
        """The inverse of `threshold`."""
        deviations = (float(np.arctanh(threshold)) - spread.centre) / spread.deviation
        return NormalDist().cdf((self.offset - deviations) / self.slope)

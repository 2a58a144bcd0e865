"""How high strangers score, and so where the threshold must be.

Cosines are described on Fisher's scale, artanh, where they are close to normal and where an
extrapolated threshold can never pass one. The tail is the highest 1% of strangers' scores. Plotted
against a normal's quantiles it is a straight line, which gives the threshold for any rate.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from model.arrays import Array

MIN_FALSE_MATCHES = 100  # that must have been seen at a rate for it to count as measured
# Any large set has relatives and repeats, so rarer scores than these say nothing of strangers.
RAREST_RATE, RAREST_CLUSTER_RATE = 3e-5, 5e-4
TAIL_START_RATE = 0.01  # the share of pairs at which the tail begins


def fisher(cosines: Array) -> Array:
    stretched: Array = np.arctanh(np.clip(cosines, -0.9999, 0.9999))
    return stretched


def tail_depth(rate: float) -> float:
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
        # The upper half of a normal has a fourth moment of 1.5 σ⁴.
        return cls(float(scores.mean()), float(np.mean(above**4) / 1.5) ** 0.25)


class Tail(NamedTuple):
    """One view's scores between the strangers of a large set of faces."""

    centre: float
    deviation: float
    widening: float
    """What `deviation` gains against a person's mean of very many photos, which is less noisy."""
    start_deviations: float
    """How many deviations above the centre the tail begins."""
    slope: float
    """What the score gains there for each unit of `tail_depth`."""
    cluster_shift: float = 0
    """How much higher the tail lies for strangers who are of one kind, as a gallery's often are."""

    @classmethod
    def fit(
        cls, scores: Array, in_cluster: Array, alone: Array, together: Array, photos: Array
    ) -> "Tail":
        """Fit to strangers' cosines: of all pairs, and of the pairs that share a cluster.

        `alone` and `together` are the cosines with some people's first photos and with all their
        photos, and `photos` is how many each of those has.
        """
        scores, in_cluster, alone, together = map(fisher, (scores, in_cluster, alone, together))
        centre, deviation = Spread.of(scores)
        # A slope needs some span of rates, even where a small set has few scores in it.
        end = np.clip(MIN_FALSE_MATCHES / len(scores), RAREST_RATE, TAIL_START_RATE / 2)
        rates = np.geomspace(TAIL_START_RATE, end, 12)
        slope, start = np.polyfit(list(map(tail_depth, rates)), np.quantile(scores, 1 - rates), 1)
        start_deviations = (start - centre) / deviation
        rarest = max(MIN_FALSE_MATCHES / len(in_cluster), RAREST_CLUSTER_RATE)
        shift = np.quantile(in_cluster, 1 - rarest) - start - slope * tail_depth(rarest)
        gain = max(float(np.quantile(together, 0.999) - np.quantile(alone, 0.999)), 0)
        widening = gain / np.mean(1 - 1 / photos) / start_deviations
        return cls(
            *map(float, (centre, deviation, widening, start_deviations, slope, max(shift, 0)))
        )

    @property
    def spread(self) -> Spread:
        return Spread(self.centre, self.deviation)

    def widening_for(self, photos: Array) -> Array:
        """How much higher strangers score against people with so many photos than with one."""
        return self.widening * self.start_deviations * (1 - 1 / photos)

    def threshold(self, rate: float, measured: Spread | None = None) -> float:
        """The cosine that a pair of different people passes with probability `rate`.

        With `measured`, it is for strangers who spread as a gallery's own people were seen to.
        """
        start, slope = self._line(measured)
        return float(np.tanh(start + slope * tail_depth(rate)))

    def rate(self, threshold: float, measured: Spread | None = None) -> float:
        """The inverse of `threshold`."""
        start, slope = self._line(measured)
        beyond = (np.arctanh(threshold) - start) / slope
        return NormalDist().cdf(NormalDist().inv_cdf(TAIL_START_RATE) - beyond)

    def _line(self, measured: Spread | None) -> tuple[float, float]:
        """The score at which the tail starts, and its slope."""
        centre, deviation = measured or (self.centre + self.cluster_shift, self.deviation)
        # The far tail is made of a set's clearest photos. A gallery of clear photos alone has a
        # wider middle, but its tail is no steeper until that middle is wider still.
        return centre + deviation * self.start_deviations, max(self.slope, deviation)

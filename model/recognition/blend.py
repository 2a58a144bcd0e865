"""A blend is a weighted mean of some views' likenesses, with the threshold that it needs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from model.arrays import Array
from model.calibration.thresholds import Spread
from model.calibration.view import View
from model.cca.projection import Projection


class WeightedView(NamedTuple):
    """A view that counts towards a score, with its trained projection."""

    view: View
    weight: float
    projection: Projection


class Blend(NamedTuple):
    views: Sequence[WeightedView]
    measured: Spread | None
    """The spread of the gallery's own people against each other, if a view adapts to it."""

    @property
    def spread(self) -> Spread:
        """Where strangers' likenesses lie, by the prior or, where it is higher, the gallery."""
        weights = [each.weight for each in self.views]
        usual = Spread(*np.average([each.view.tail.spread for each in self.views], 0, weights))
        return Spread(*np.maximum(usual, self.measured or usual).tolist())

    def threshold(self, rate: float) -> float:
        """The likeness that a stranger and one person reach at this rate, or less often."""
        by_prior = by_gallery = 0.0
        for view, weight, _ in self.views:
            by_prior += weight * view.tail.threshold(rate)
            by_gallery += weight * view.tail.threshold(rate / view.rate_margin, self.measured)
        return max(by_prior, by_gallery) if self.measured else by_prior

    def on_scale_of(self, other: "Blend", likeness: Array, rate: float) -> Array:
        """Map likenesses to those that are as rare in another blend, for rates about this one."""
        if other is self:
            return likeness
        (own, own_lower), (its, its_lower) = (
            (each.threshold(rate), each.threshold(10 * rate)) for each in (self, other)
        )
        return its + (likeness - own) * (its - its_lower) / (own - own_lower)

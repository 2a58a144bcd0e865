"""A view together with its prior, from which its projections are trained."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from model.arrays import Array
from model.calibration.cohort import Cohort
from model.calibration.thresholds import Tail
from model.cca.projection import Population, Projection
from model.cca.twodcca import Sums
from model.views.spec import ViewSpec


class ViewPrior(NamedTuple):
    """What is known of a view before anyone is enrolled."""

    population: Population
    tail: Tail
    cohort: Cohort | None


@dataclass(frozen=True, kw_only=True)
class View(ViewSpec):
    """A view's specification, with the fields of its `ViewPrior`."""

    population: Population
    tail: Tail
    cohort: Cohort | None

    @classmethod
    def of(cls, spec: ViewSpec, prior: ViewPrior) -> "View":
        return cls(**vars(spec), **prior._asdict())

    def sums(self, people: Iterable[Array]) -> Sums:
        """Add up people's views, each (faces, h, l), for `train`."""
        return Sums.of(people, self.population.mean.shape)

    def train(self, sums: Sums, *, likeness_only: bool = False) -> Projection:
        return Projection(self.params, self.population, sums, likeness_only=likeness_only)

    @cached_property
    def untrained(self) -> Projection:
        """The projection of an empty gallery, which never changes."""
        return self.train(self.sums([]))

    def offsets(self, matrices: Array) -> Array:
        """How much higher than usual strangers score against each of these faces, (n, h, l)."""
        if self.cohort is None:
            return np.zeros(len(matrices), np.float32)
        return self.cohort.offsets(self.untrained.features(matrices).identity)

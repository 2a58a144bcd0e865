"""A view together with its prior, and the comparison of faces in it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from model.arrays import Array
from model.calibration.cohort import Cohort
from model.calibration.thresholds import Tail
from model.cca.projection import Features, Population, Projection
from model.cca.twodcca import Sums, batches
from model.views.spec import ViewSpec

PEOPLE_PER_BLOCK = 64  # bounds the memory of projecting a whole gallery
MAX_LEFT_OUT_GROUPS = 8


class ViewPrior(NamedTuple):
    """What is known of a view before anyone is enrolled."""

    population: Population
    tail: Tail
    cohort: Cohort | None


@dataclass(frozen=True, kw_only=True)
class View(ViewSpec):
    population: Population
    tail: Tail
    cohort: Cohort | None

    @classmethod
    def of(cls, spec: ViewSpec, prior: ViewPrior) -> "View":
        return cls(**vars(spec), **prior._asdict())

    def sums(self, people: Iterable[Array]) -> Sums:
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


class Templates:
    """Some people's templates in one view, projected and ready to be compared."""

    def __init__(self, view: View, projection: Projection, people: Sequence[Array]) -> None:
        """`people` holds each person's views, (faces, h, l)."""
        templates = [view.templates(photos) for photos in people]
        self.counts = [len(each) for each in templates]
        features, offsets = [], []
        for start in range(0, len(templates), PEOPLE_PER_BLOCK):
            block = np.concatenate(templates[start : start + PEOPLE_PER_BLOCK])
            features.append(projection.features(block))
            offsets.append(view.offsets(block))
        self.features = Features(*map(np.concatenate, zip(*features, strict=True)))
        self.offsets = np.concatenate(offsets)
        self._view, self._projection = view, projection
        self._starts = np.cumsum([0, *self.counts[:-1]])
        self._widening = view.tail.widening_for(np.array([len(each) for each in people], "f"))

    def likeness(self, matrices: Array) -> Array:
        """Compare faces, (n, h, l), with each person. The result is (n, people).

        It is the cosine with their nearest template, less what strangers would gain with this
        pair: from the damage that they share, their kinds of face, and the number of photos.
        """
        cosines = self._projection.likeness(self._projection.features(matrices), self.features)
        offsets = (self._view.offsets(matrices)[:, None] + self.offsets) / 2
        return np.asarray(self._highest(cosines - offsets) - self._widening)

    def shared_damage(self, matrices: Array, signs: Array | float) -> Array:
        """The damage that faces share with each person, counting only those signs."""
        return self._highest(
            self._projection.features(matrices).shared_damage(self.features, signs)
        )

    def _highest(self, by_template: Array) -> Array:
        return np.maximum.reduceat(by_template, self._starts, axis=1)


def left_out_likeness(
    view: View, projection: Projection, people: Iterable[Array]
) -> Iterator[Array]:
    """Yield, for each person, the likeness of each of their several photos to the rest of them.

    Many photos are left out in groups, which keeps the cost linear.
    """
    for batch in batches(people):
        rest: list[Array] = []
        columns = []
        for photos in batch:
            group = np.arange(len(photos)) % MAX_LEFT_OUT_GROUPS
            columns.append(len(rest) + group)
            rest += [photos[group != number] for number in range(group.max() + 1)]
        likeness = Templates(view, projection, rest).likeness(np.concatenate(batch))
        own = likeness[np.arange(len(likeness)), np.concatenate(columns)]
        yield from np.split(own, np.cumsum([len(photos) for photos in batch[:-1]], dtype=int))

"""Compares faces with people in one view. A likeness is a cosine, corrected by the prior."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from model.arrays import Array
from model.calibration.view import View
from model.cca.projection import Features, Projection
from model.cca.twodcca import batches
from model.views.templates import templates_of_each

PEOPLE_PER_BLOCK = 64  # bounds the memory of projecting a whole gallery
MAX_LEFT_OUT_GROUPS = 8


class Projected(NamedTuple):
    """Some faces or templates in one view, ready to be compared."""

    features: Features
    offsets: Array
    """(n,): how much higher than usual strangers score against each."""

    def rows(self, index: Array) -> "Projected":
        return Projected(Features(*(part[index] for part in self.features)), self.offsets[index])


class Templates:
    """Some people's templates in one view, projected and ready to be compared."""

    def __init__(self, view: View, projection: Projection, people: Sequence[Array]) -> None:
        """`people` holds each person's views, (faces, h, l)."""
        self._view, self._projection = view, projection
        self.counts: list[int] = []
        blocks = []
        for start in range(0, len(people), PEOPLE_PER_BLOCK):
            templates = templates_of_each(people[start : start + PEOPLE_PER_BLOCK], view.templates)
            self.counts += map(len, templates)
            blocks.append(self.project(np.concatenate(templates)))
        features, offsets = zip(*blocks, strict=True)
        self.features = Features(*map(np.concatenate, zip(*features, strict=True)))
        self._offsets = np.concatenate(offsets)
        self._starts = np.cumsum([0, *self.counts[:-1]])
        self._widening = view.tail.widening_for(np.array([len(each) for each in people], "f"))

    def project(self, matrices: Array) -> Projected:
        """Prepare faces, (n, h, l), to be compared with these people."""
        return Projected(self._projection.features(matrices), self._view.offsets(matrices))

    def first_of(self, people: Array) -> Projected:
        """The first template of each of the people with these indices."""
        return Projected(self.features, self._offsets).rows(self._starts[people])

    def likeness(self, matrices: Array) -> Array:
        """Project faces, (n, h, l), and `compare` them."""
        return self.compare(self.project(matrices))

    def compare(self, faces: Projected) -> Array:
        """The likeness of faces to each person, (faces, people).

        It is the cosine with their nearest template, less what strangers would gain with this
        pair: from the damage that they share, their kinds of face, and the number of photos.
        """
        cosines = self._projection.likeness(faces.features, self.features)
        cosines -= (faces.offsets[:, None] + self._offsets) / 2
        return np.asarray(self._highest(cosines) - self._widening)

    def likeness_bound(self, faces: Projected, without: Array) -> Array:
        """An upper bound on each face's likeness to anyone but the person that `without` gives.

        It ignores shared damage, which only lowers a likeness, and so costs little but the cosines.
        """
        cosines = faces.features.identity @ self.features.identity.T
        cosines -= self._offsets / 2
        bounds = self._highest(cosines)
        bounds -= self._widening
        bounds[np.arange(len(without)), without] = -np.inf
        return np.asarray(bounds.max(axis=1) - faces.offsets / 2)

    def shared_damage(self, faces: Projected, signs: Array | float) -> Array:
        """The damage that faces share with each person, counting only those signs."""
        return self._highest(faces.features.shared_damage(self.features, signs))

    def _highest(self, by_template: Array) -> Array:
        """Reduce (faces, templates) to (faces, people), by each person's highest value."""
        if by_template.shape[1] == len(self._starts):  # everyone has one template
            return by_template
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

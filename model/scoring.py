"""The likeness of faces to some people, in one view."""

from collections.abc import Sequence

import numpy as np

from model.arrays import Array
from model.projection import Features, Projection
from model.view import Kind

GROUPS = 8


class Templates:
    """Some people's features under one projection."""

    def __init__(self, kind: Kind, projection: Projection, people: Sequence[Array]) -> None:
        """`people` holds each person's views, (faces, h, l)."""
        templates = [kind.templates(photos) for photos in people]
        self.counts = [len(each) for each in templates]
        self.features = projection.features(np.concatenate(templates))
        self._projection = projection
        self._starts = np.cumsum([0, *self.counts[:-1]])

    def likeness(self, probes: Features) -> Array:
        """(probes, people)."""
        return self._highest(self._projection.likeness(probes, self.features))

    def discounts(self, probes: Features) -> Array:
        return self._highest(self._projection.discounts(probes, self.features))

    def _highest(self, by_template: Array) -> Array:
        return np.maximum.reduceat(by_template, self._starts, axis=1)


def left_out_likeness(kind: Kind, projection: Projection, photos: Array) -> Array:
    """The likeness of each of a person's several photos to the rest of them.

    Many photos are left out in groups, which keeps the cost linear.
    """
    each = np.arange(len(photos))
    group = each % GROUPS
    rest = [photos[group != number] for number in range(min(len(photos), GROUPS))]
    return Templates(kind, projection, rest).likeness(projection.features(photos))[each, group]

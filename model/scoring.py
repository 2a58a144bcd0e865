"""The likeness of faces to some people, in one view."""

from collections.abc import Sequence

import numpy as np

from model.arrays import Array
from model.projection import Projection
from model.view import Kind


class Templates:
    """Some people's features under one projection."""

    def __init__(self, kind: Kind, projection: Projection, people: Sequence[Array]) -> None:
        """`people` holds each person's views, (faces, h, l)."""
        templates = [kind.templates(photos) for photos in people]
        self.counts = [len(each) for each in templates]
        self.features = projection.features(np.concatenate(templates))
        self._starts = np.cumsum([0, *self.counts[:-1]])

    def cosines(self, probes: Array) -> Array:
        """(probes, people) for the probes' features."""
        return np.maximum.reduceat(probes @ self.features.T, self._starts, axis=1)


def left_out_cosines(kind: Kind, projection: Projection, photos: Array) -> Array:
    """The likeness of each of a person's several photos to the rest of them."""
    features = projection.features(photos)
    if kind.nearest_photo:
        nearest: Array = (features @ features.T - 2 * np.eye(len(photos))).max(axis=1)
        return nearest
    others = (photos.sum(axis=0, dtype=np.float32) - photos) / (len(photos) - 1)
    cosines: Array = (features * projection.features(others)).sum(axis=1)
    return cosines

"""Templates are the matrices that stand for a person when a new face is compared with them."""

from collections.abc import Sequence

import numpy as np

from model.arrays import Array, unit
from model.cca.projection import Features, Projection
from model.views.spec import ViewSpec

PEOPLE_PER_BLOCK = 64  # bounds the memory of projecting a whole gallery
MAX_LEFT_OUT_GROUPS = 8


def each_photo(photos: Array) -> Array:
    return photos


def mean(photos: Array) -> Array:
    return np.asarray(photos.mean(0, np.float32, keepdims=True))


def mean_at_length(photos: Array) -> Array:
    """The mean of vectors, scaled to their average length, since their length tells quality."""
    lengths = np.sqrt(np.einsum("nij,nij->n", photos, photos))
    scaled: Array = unit(photos.sum(0, keepdims=True), axis=1) * (lengths.sum() / len(photos))
    return scaled


class Templates:
    """Some people's templates in one view, projected and ready to be compared."""

    def __init__(self, view: ViewSpec, projection: Projection, people: Sequence[Array]) -> None:
        """`people` holds each person's views, (faces, h, l)."""
        templates = [view.templates(photos) for photos in people]
        self.counts = [len(each) for each in templates]
        blocks = [
            projection.features(np.concatenate(templates[start : start + PEOPLE_PER_BLOCK]))
            for start in range(0, len(templates), PEOPLE_PER_BLOCK)
        ]
        self.features = Features(*map(np.concatenate, zip(*blocks, strict=True)))
        self._projection = projection
        self._starts = np.cumsum([0, *self.counts[:-1]])

    def likeness(self, faces: Features) -> Array:
        """Each face's likeness to each person's nearest template, (faces, people)."""
        return self._highest(self._projection.likeness(faces, self.features))

    def shared_damage(self, faces: Features, signs: Array | float) -> Array:
        return self._highest(faces.shared_damage(self.features, signs))

    def _highest(self, by_template: Array) -> Array:
        return np.maximum.reduceat(by_template, self._starts, axis=1)


def left_out_likeness(view: ViewSpec, projection: Projection, photos: Array) -> Array:
    """The likeness of each of a person's several photos to the rest of them.

    Many photos are left out in groups, which keeps the cost linear.
    """
    each = np.arange(len(photos))
    group = each % MAX_LEFT_OUT_GROUPS
    rest = [photos[group != number] for number in range(min(len(photos), MAX_LEFT_OUT_GROUPS))]
    likeness = Templates(view, projection, rest).likeness(projection.features(photos))
    return np.asarray(likeness[each, group])

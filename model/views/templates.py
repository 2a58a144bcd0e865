"""Templates are the matrices that stand for a person when a new face is compared with them.

Each rule here turns a person's (photos, h, l) into (templates, h, l). With one more axis in front,
it does so for several people at once.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

from model.arrays import Array, unit
from model.cca.twodcca import batches

TemplateRule = Callable[[Array], Array]


def each_photo(photos: Array) -> Array:
    return photos


def mean(photos: Array) -> Array:
    return np.asarray(photos.mean(-3, np.float32, keepdims=True))


def mean_keeping_length(photos: Array) -> Array:
    """The mean of vectors, scaled to their average length, since their length tells quality."""
    lengths = np.sqrt(np.einsum("...ij,...ij->...", photos, photos))
    length = lengths.sum(axis=-1)[..., None, None, None] / photos.shape[-3]
    return np.asarray(unit(photos.sum(-3, keepdims=True), axis=-2) * length)


def templates_of_each(people: Sequence[Array], rule: TemplateRule) -> list[Array]:
    """Apply a rule to each person. To be quick, people with as many photos are stacked."""
    by_count = defaultdict(list)
    for index, photos in enumerate(people):
        by_count[len(photos)].append(index)
    templates: dict[int, Array] = {}
    for indices in by_count.values():
        stacks = map(np.array, batches(people[index] for index in indices))  # small copies
        templates.update(zip(indices, chain.from_iterable(map(rule, stacks)), strict=True))
    return [templates[index] for index in range(len(people))]

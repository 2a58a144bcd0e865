"""A view is a matrix made from a face, with all that is known about it before any gallery."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from model.arrays import Array, unit
from model.crop import Cutout
from model.impostors import Tail
from model.projection import Population, Projection, Recipe
from model.twodcca import Sums


def each_photo(photos: Array) -> Array:
    return photos


def mean(photos: Array) -> Array:
    return np.asarray(photos.mean(0, np.float32, keepdims=True))


def mean_at_length(photos: Array) -> Array:
    """The mean of vectors, as long as they are on average, since their length tells quality."""
    lengths = np.sqrt(np.einsum("nij,nij->n", photos, photos))
    scaled: Array = unit(photos.sum(0, keepdims=True), axis=1) * (lengths.sum() / len(photos))
    return scaled


@dataclass(frozen=True)
class Kind:
    """How a view is made and learned."""

    name: str
    extract: Callable[[Cutout], Array]
    templates: Callable[[Array], Array]
    """From a person's (photos, h, l) to the matrices that a probe is compared with."""
    recipe: Recipe
    margins: tuple[float, float]
    """How many times stricter than the promised rate to aim: with evidence, and without.

    Strangers who share a camera, or an age and origin, are more alike than those of the prior.
    """


@dataclass(frozen=True)
class View(Kind):
    """A kind of view with its prior."""

    population: Population
    tail: Tail

    def sums(self, people: list[Array]) -> Sums:
        return Sums.of(people, self.population.mean.shape)

    def train(self, sums: Sums) -> Projection:
        return Projection(self.recipe, self.population, sums)

    @cached_property
    def untrained(self) -> Projection:
        """The projection of an empty gallery, which never changes."""
        return self.train(self.sums([]))

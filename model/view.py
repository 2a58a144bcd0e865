"""A view is a matrix made from a face, with all that is known about it before any gallery."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from model.arrays import Array
from model.crop import Cutout
from model.impostors import Tail
from model.projection import Population, Projection, Recipe
from model.twodcca import Sums


@dataclass(frozen=True)
class Kind:
    """How a view is made and learned."""

    name: str
    extract: Callable[[Cutout], Array]
    recipe: Recipe
    nearest_photo: bool
    """Compare with each of a person's photos, rather than with their mean."""

    def templates(self, photos: Array) -> Array:
        """What a probe is compared with, (templates, h, l), for one person's (photos, h, l)."""
        return photos if self.nearest_photo else photos.mean(0, np.float32, keepdims=True)


@dataclass(frozen=True)
class View(Kind):
    """A kind of view with its prior."""

    population: Population
    tail: Tail

    def sums(self, people: list[Array]) -> Sums:
        rows, columns = self.population.mean.shape
        return Sums.of(people, (rows, columns))

    def train(self, sums: Sums) -> Projection:
        return Projection(self.recipe, self.population, sums)

    @cached_property
    def untrained(self) -> Projection:
        """The projection of an empty gallery, which never changes."""
        return self.train(self.sums([]))

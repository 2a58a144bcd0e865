"""From a view's matrices to features whose dot product is their likeness."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from model.arrays import Array, unit
from model.twodcca import Directions, Scatter, Sums, canonical_directions


@dataclass(frozen=True)
class Recipe:
    """How 2DCCA is applied to one view."""

    rows: int
    """The most directions kept on the left."""
    columns: int | None
    """The most kept on the right, or None for no right projection."""
    ridge: float
    scatter_inertia: float
    """How many people the prior's covariances count for, beside the gallery's own."""
    mean_inertia: float
    """The same for its mean. Centred on itself alone, a lone person would be zero."""


@dataclass(frozen=True)
class Population:
    """What faces in general look like in one view: where a small gallery starts from."""

    mean: Array
    """(h, l)."""
    left: Scatter
    right: Scatter
    """The covariances that one more person, with one more photo, adds."""
    junk: Array
    """(kinds, h, l): where each kind of damage moves the mean."""


class Projection:
    """2DCCA trained on a gallery's sums, shrunk towards the population."""

    def __init__(self, recipe: Recipe, population: Population, sums: Sums) -> None:
        def solve(own: Scatter, general: Scatter, keep: int) -> Directions:
            shrunk = (a + recipe.scatter_inertia * b for a, b in zip(own, general, strict=True))
            return canonical_directions(Scatter(*shrunk), keep, recipe.ridge)

        own_left, own_right = sums.scatters()
        left, self.correlations = solve(own_left, population.left, recipe.rows)
        self.left = left.astype(np.float32)
        self.right = None
        if recipe.columns:
            right = solve(own_right, population.right, recipe.columns).vectors
            self.right = right.astype(np.float32)

        share = sums.counts[0] / (sums.counts[0] + recipe.mean_inertia)
        self.mean = (share * sums.mean + (1 - share) * population.mean).astype(np.float32)
        self._junk = self._project(population.junk)

    def features(self, matrices: Array) -> Array:
        """float32 (n, features) for (n, h, l).

        Damage moves all faces the same way, which makes strangers alike. So those directions are
        removed, and the rest is not scaled up again: a poor photo is short, and matches nothing.
        """
        directions = self.directions(matrices)
        cleaned: Array = directions - directions @ self._junk_basis @ self._junk_basis.T
        return cleaned

    def damage(self, matrices: Array) -> Array:
        """(n, kinds): the cosine of each face with each kind of damage."""
        cosines: Array = self.directions(matrices) @ unit(self._junk).T
        return cosines

    def directions(self, matrices: Array) -> Array:
        """Wᵀ (A − mean) V, flattened and of length one."""
        return unit(self._project(matrices - self.mean))

    def _project(self, matrices: Array) -> Array:
        projected = np.tensordot(matrices.astype(np.float32, copy=False), self.left, (1, 0))
        if self.right is not None:
            projected = np.tensordot(projected, self.right, (1, 0))
        return projected.reshape(len(matrices), np.prod(projected.shape[1:]))

    @cached_property
    def _junk_basis(self) -> Array:
        return np.linalg.qr(self._junk.T).Q

"""Projects a view's matrices to features with trained 2DCCA, and compares those features."""

import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from model.arrays import Array, unit
from model.cca.twodcca import Directions, Scatter, Sums, canonical_directions, whitening_of

# Damage is whatever spoils a photo, such as blur, darkness or a mask.
CHANCE_COSINE = 0.13  # the cosine with a kind of damage that good photos often have
CHANCE_DAMAGE = 0.025  # the shared damage that two good photos of one person often show
# These scale the signs of damage. They are roots because shared damage is a product of two signs.
DEGRADATION_WEIGHT, SHORTNESS_WEIGHT = 2**0.5, 3**0.5


@dataclass(frozen=True)
class CcaParams:
    """How 2DCCA is applied to one view."""

    rows: int
    """The most directions kept on the left."""
    columns: int | None
    """The most kept on the right, or None for no right projection."""
    ridge: float
    """What is added to the diagonal of Σ_XX, as a fraction of its mean eigenvalue."""
    prior_people: float
    """How many people the prior's covariances count for, beside the gallery's own."""
    prior_mean_people: float
    """The same for its mean. Centred on itself alone, a lone person would be zero."""
    erase_damage: bool = False
    """Drop the directions of damage from the features, for a view that has many to spare."""
    discount: Array | float = 0
    """A weight for each sign of damage: how much it lowers the cosine of faces that share it."""


@dataclass(frozen=True)
class Population:
    """What faces in general look like in one view: where a small gallery starts from."""

    mean: Array
    """(h, l)."""
    left: Scatter
    right: Scatter
    """The covariances that one more person, with one more photo, adds."""
    damage_shifts: Array
    """(kinds, h, l): where each kind of damage moves the mean."""
    length: float
    """The length of a good photo's matrix. Networks give an unclear face a short embedding."""


class Features(NamedTuple):
    identity: Array
    """float32 (n, size): Wᵀ (A − mean) V, flattened, of length one before any damage is erased."""
    damage: Array
    """(n, kinds + 1): the signs of damage, which are about zero for a good photo.

    There is one for each kind, and a last one for a matrix that is shorter than a good photo's.
    """

    def shared_damage(self, others: "Features", signs: Array | float) -> Array:
        """How much damage each pair has in common, (n, others), counting only those signs.

        Damage moves all faces the same way, and so makes strangers alike. Taking this off their
        cosine undoes that, and costs a poor photo nothing against a good one.
        """
        return np.asarray((signs * self.damage) @ others.damage.T)


class Projection:
    """2DCCA trained on a gallery's sums, shrunk towards the population."""

    def __init__(
        self, params: CcaParams, population: Population, sums: Sums, *, likeness_only: bool = False
    ) -> None:
        """`likeness_only` skips the eigenproblem of a side that keeps every direction.

        That would only rotate the features, which changes no cosine. There are no correlations.
        """

        def solve(own: Scatter, general: Scatter, keep: int) -> Directions:
            pairs = zip(own, general, strict=True)
            shrunk = Scatter(*(a + params.prior_people * b for a, b in pairs))
            if likeness_only and keep >= len(shrunk.within):
                return Directions(whitening_of(shrunk, params.ridge).T, np.empty(0))
            return canonical_directions(shrunk, keep, params.ridge)

        own_left, own_right = sums.scatters()
        left, self.correlations = solve(own_left, population.left, params.rows)
        self.left = left.astype(np.float32)
        self.right = None
        if params.columns:
            right = solve(own_right, population.right, params.columns).vectors
            self.right = right.astype(np.float32)

        self._prior_mean, self._prior_mean_people = population.mean, params.prior_mean_people
        self.mean = self._shrunk_mean(sums.mean, people=sums.counts[0])
        self._damage_directions = unit(self._project(population.damage_shifts))
        self._length = population.length
        self.discount = params.discount
        self._erased = np.linalg.qr(self._damage_directions.T).Q if params.erase_damage else None

    def centred_on(self, matrix: Array) -> "Projection":
        """What training an untrained projection on one photo gives, without solving anything.

        One photo has no scatter, so it moves the mean and leaves the directions as they are.
        """
        trained = copy.copy(self)
        trained.mean = self._shrunk_mean(matrix.astype(float), people=1)
        return trained

    def features(self, matrices: Array) -> Features:
        """Project a stack of matrices, (n, h, l)."""
        matrices = matrices.astype(np.float32, copy=False)
        identity = unit(self._project(matrices - self.mean))
        kinds = DEGRADATION_WEIGHT * (identity @ self._damage_directions.T - CHANCE_COSINE)
        shortness = SHORTNESS_WEIGHT * (1 - np.linalg.norm(matrices, axis=(1, 2)) / self._length)
        if self._erased is not None:
            identity -= identity @ self._erased @ self._erased.T
        return Features(identity, np.column_stack([kinds, shortness]).clip(min=0))

    def likeness(self, some: Features, others: Features) -> Array:
        """Cosines less shared damage, (some, others), from −1 to 1."""
        cosines = some.identity @ others.identity.T
        discounts = (some.shared_damage(others, self.discount) - CHANCE_DAMAGE).clip(min=0)
        # A discount takes no cosine below zero, which is where unrelated faces lie.
        likeness: Array = np.maximum(cosines - discounts, cosines.clip(max=0))
        return likeness

    def _shrunk_mean(self, own: Array, people: float) -> Array:
        share = people / (people + self._prior_mean_people)
        return (share * own + (1 - share) * self._prior_mean).astype(np.float32)

    def _project(self, matrices: Array) -> Array:
        """Wᵀ A V for each A of (n, h, l), flattened to (n, size)."""
        count, rows, columns = matrices.shape
        if self.right is not None:
            matrices = (matrices.reshape(-1, columns) @ self.right).reshape(count, rows, -1)
        return np.tensordot(matrices, self.left, (1, 0)).reshape(count, -1)

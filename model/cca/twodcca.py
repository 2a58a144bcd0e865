"""Two-dimensional CCA between matrices and their classes, trained from running sums.

Sun, Ji, Zou and Zhao, doi:10.1007/s00521-009-0291-x. For N matrices A (h×l) of C classes, the
left projection W solves

    Σ_XY Σ_YY^g Σ_YX w = ρ² Σ_XX w

and the right projection V solves the same for the transposed matrices. With T_i the sum of class
i and T the sum of all, neither side needs the class-membership matrix Y (see docs/method.md):

    Σ_XY Σ_YY^g Σ_YX = Σ T_i T_iᵀ / n_i − T Tᵀ / N          Σ_XX = Σ A Aᵀ − T Tᵀ / N
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
import scipy.linalg

from model.arrays import Array

SAMPLES_AT_ONCE = 128  # large enough for BLAS, small enough for the cache


class Scatter(NamedTuple):
    """One side's covariances: `between` is Σ_XY Σ_YY^g Σ_YX, and with `within` it makes Σ_XX."""

    between: Array
    within: Array


@dataclass(frozen=True)
class Sums:
    """All that training needs to know of some classes. Disjoint sets add and subtract exactly."""

    counts: Array
    """C and N."""
    total: Array
    """T, (h, l)."""
    left: Array
    """Σ A Aᵀ and Σ T_i T_iᵀ / n_i, (2, h, h)."""
    right: Array
    """The same for the transposes, (2, l, l)."""

    @classmethod
    def of(cls, classes: Iterable[Array], shape: tuple[int, ...]) -> "Sums":
        """The sums of classes that are each a stack of matrices, (n_i, h, l)."""
        rows, columns = shape
        counts, total = np.zeros(2), np.zeros(shape)
        left, right = np.zeros((2, rows, rows)), np.zeros((2, columns, columns))
        for batch in batches(classes):
            samples = np.concatenate(batch, dtype=float)
            totals = np.array([_scaled_total(each) for each in batch])
            counts += len(batch), len(samples)
            total += samples.sum(axis=0)
            for index, stack in enumerate((samples, totals)):
                beside = stack.transpose(1, 0, 2).reshape(rows, -1)
                below = stack.reshape(-1, columns)
                left[index] += beside @ beside.T
                right[index] += below.T @ below
        return cls(counts, total, left, right)

    @classmethod
    def of_growth(cls, grown: Array, earlier: int) -> "Sums":
        """What is added when a class, (n, h, l), has grown from its first `earlier` samples."""
        shape = grown.shape[1:]
        added = cls.of([grown[earlier:]], shape)
        after, before = (
            cls.of([_scaled_total(each)[None]], shape) for each in (grown, grown[:earlier])
        )
        # It is no new class, so only its term T_i T_iᵀ / n_i changes among the classes' sums.
        added.counts[0] = 0
        added.left[1] = after.left[1] - before.left[1]
        added.right[1] = after.right[1] - before.right[1]
        return added

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(*(a + b for a, b in zip(self.arrays(), other.arrays(), strict=True)))

    def __sub__(self, other: "Sums") -> "Sums":
        return Sums(*(a - b for a, b in zip(self.arrays(), other.arrays(), strict=True)))

    def arrays(self) -> list[Array]:
        return [getattr(self, field.name) for field in fields(self)]

    @property
    def mean(self) -> Array:
        mean: Array = self.total / max(self.counts[1], 1)
        return mean

    def scatters(self) -> tuple[Scatter, Scatter]:
        """The left side's covariances, and the right side's."""
        return (
            Scatter(self.left[1] - self.total @ self.mean.T, self.left[0] - self.left[1]),
            Scatter(self.right[1] - self.total.T @ self.mean, self.right[0] - self.right[1]),
        )


def _scaled_total(samples: Array) -> Array:
    """T_i / √n_i."""
    return np.asarray(samples.sum(axis=0, dtype=float) / len(samples) ** 0.5)


def batches(classes: Iterable[Array]) -> Iterator[list[Array]]:
    """Gather whole classes into lists that hold about `SAMPLES_AT_ONCE` samples."""
    batch, samples = [], 0
    for each in classes:
        batch.append(each)
        if (samples := samples + len(each)) >= SAMPLES_AT_ONCE:
            yield batch
            batch, samples = [], 0
    if batch:
        yield batch


class Directions(NamedTuple):
    vectors: Array
    """(size, kept), best first, scaled so that the scatter within classes is one along each."""
    correlations: Array
    """The canonical correlation ρ of each."""


def canonical_directions(scatter: Scatter, keep: int, ridge: float) -> Directions:
    """Solve one side. The ridge is a fraction of Σ_XX's mean eigenvalue, added to its diagonal."""
    whitening = whitening_of(scatter, ridge)
    # Against `within` the vectors are the same as against Σ_XX, and ρ² = λ / (1 + λ).
    # This is numpy's eigh because scipy's holds the GIL.
    values, vectors = np.linalg.eigh(whitening @ scatter.between @ whitening.T)
    values, vectors = values[::-1][:keep].clip(min=0), vectors[:, ::-1][:, :keep]
    return Directions(whitening.T @ vectors, np.sqrt(values / (1 + values)))


def whitening_of(scatter: Scatter, ridge: float) -> Array:
    """The matrix that turns `within`, with its ridge, into the identity.

    The canonical directions are a rotation of its rows.
    """
    size = len(scatter.within)
    level = np.trace(scatter.between + scatter.within) / size
    root = np.linalg.cholesky(scatter.within + ridge * level * np.eye(size))
    return np.asarray(scipy.linalg.lapack.dtrtri(root, lower=True)[0])  # the inverse of a triangle

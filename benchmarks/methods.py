"""Tests the paper's claim: 2DCCA on raw pixels beside vector CCA, 2DPCA and no learning at all.

    python -m benchmarks.methods DATA

Every method is followed by the nearest enrolled photo. The settings were fixed before any run.
"""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import typer
from PIL import Image
from threadpoolctl import threadpool_limits

from benchmarks.face_set import FaceSet
from benchmarks.harness import heading, row
from model.arrays import Array
from model.cca.twodcca import Scatter, Sums, canonical_directions

SHAPE = 112, 92
DIRECTIONS = 10
RIDGE = 0.1
SPLITS = 5

Features = Callable[[Array], Array]


def pixels(people: Array) -> Features:
    return lambda photos: photos


def two_d_pca(people: Array) -> Features:
    """Project the left side, like the others, on the leading eigenvectors of Σ_XX."""
    scatter = Sums.of(people, SHAPE).scatters()[0]
    left = np.linalg.eigh(scatter.between + scatter.within).eigenvectors[:, -DIRECTIONS:]
    return lambda photos: left.T @ photos


def two_d_cca(people: Array) -> Features:
    left = _cca(Sums.of(people, SHAPE).scatters()[0], DIRECTIONS, RIDGE)
    return lambda photos: left.T @ photos


def two_sided_cca(people: Array) -> Features:
    left, right = (_cca(side, DIRECTIONS, RIDGE) for side in Sums.of(people, SHAPE).scatters())
    return lambda photos: left.T @ photos @ right


def pca_cca(people: Array) -> Features:
    """Reduce by PCA until Σ_XX has full rank with room to spare, then run CCA with a tiny ridge."""
    count, each = people.shape[:2]
    return _vector_cca(people, max(count - 1, count * (each - 1) // 2), 1e-6)


def regularised_cca(people: Array) -> Features:
    """Use a ridge in place of PCA, and solve in the samples' span, where the solution lies."""
    return _vector_cca(people, people.shape[0] * people.shape[1] - 1, RIDGE)


def _vector_cca(people: Array, components: int, ridge: float) -> Features:
    samples = people.reshape(-1, np.prod(SHAPE))
    centred = samples - samples.mean(axis=0)
    values, vectors = np.linalg.eigh(centred @ centred.T)
    basis = centred.T @ (vectors[:, -components:] / np.sqrt(values[-components:]))
    reduced = (centred @ basis).reshape(*people.shape[:2], -1, 1)
    scatter = Sums.of(reduced, (components, 1)).scatters()[0]
    projection = basis @ _cca(scatter, len(people) - 1, ridge)
    return lambda photos: photos.reshape(len(photos), -1) @ projection


def _cca(scatter: Scatter, keep: int, ridge: float) -> Array:
    """Return directions with CCA's own scaling, wᵀ Σ_XX w = 1."""
    vectors, correlations = canonical_directions(scatter, keep, ridge)
    scaled: Array = vectors * np.sqrt(1 - correlations**2)
    return scaled


METHODS = {
    "Pixels": pixels,
    "2DPCA": two_d_pca,
    "PCA + CCA": pca_cca,
    "Regularised CCA": regularised_cca,
    "2DCCA": two_d_cca,
    "2DCCA, two-sided": two_sided_cca,
}


def error_and_time(
    method: Callable[[Array], Features], people: Array, k: int
) -> tuple[float, float]:
    """Return the error in per cent, and the milliseconds of training."""
    started = time.perf_counter()
    features = method(people[:, :k])
    taken = time.perf_counter() - started
    enrolled, probes = (
        features(np.concatenate(part)).reshape(part.shape[0] * part.shape[1], -1)
        for part in (people[:, :k], people[:, k:])
    )
    nearest = ((enrolled**2).sum(axis=1) - 2 * probes @ enrolled.T).argmin(axis=1) // k
    truth = np.repeat(range(len(people)), people.shape[1] - k)
    return 100 * float(np.mean(nearest != truth)), 1000 * taken


def main(data: Path) -> None:
    """DATA holds orl and yaleb."""
    threadpool_limits(1)
    heading("Set", "Photos", *METHODS)
    for name in ("orl", "yaleb"):
        known = FaceSet.read(data / name).known.values()
        people = np.array(
            [[Image.open(p).convert("L").resize(SHAPE[::-1]) for p in paths] for paths in known],
            float,
        )
        random = np.random.default_rng(0)
        splits = [np.array([random.permutation(each) for each in people]) for _ in range(SPLITS)]
        for k in range(1, 6):
            means = (
                np.mean([error_and_time(m, each, k) for each in splits], axis=0)
                for m in METHODS.values()
            )
            row(name, k, *(f"{error:.1f} ({taken:.0f} ms)" for error, taken in means))


if __name__ == "__main__":
    typer.run(main)

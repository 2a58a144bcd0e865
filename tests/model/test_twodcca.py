"""The fast training against the paper's own construction."""

import numpy as np
import pytest
import scipy.linalg
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from model.cca import reference
from model.cca.twodcca import Sums, canonical_directions

seeded = settings(derandomize=True, max_examples=25, deadline=None, database=None)
sizes = st.lists(st.integers(1, 4), min_size=2, max_size=5)
seeds = st.integers(0, 2**32 - 1)
shapes = pytest.mark.parametrize("shape", [(3, 5), (4, 4), (5, 3)], ids=["h<l", "h=l", "h>l"])


def classes_of(sizes, shape, seed):
    random = np.random.default_rng(seed)
    return [random.normal(size=shape) + random.normal(size=(size, *shape)) for size in sizes]


@shapes
@seeded
@given(sizes)
def test_the_analytic_inverse_is_reflexive(shape, sizes):
    q = reference.block(*shape)
    y = reference.membership(sizes, q)
    yy, inverse = reference.covariance(y, y, q), reference.generalized_inverse(sizes, q)
    assert_allclose(yy @ inverse @ yy, yy, atol=1e-10)
    assert_allclose(inverse @ yy @ inverse, inverse, atol=1e-10)


def test_the_analytic_inverse_is_not_the_moore_penrose_one():
    q, sizes = reference.block(3, 3), [2, 3, 1]
    y = reference.membership(sizes, q)
    pseudo = np.linalg.pinv(reference.covariance(y, y, q))
    assert not np.allclose(reference.generalized_inverse(sizes, q), pseudo)


@shapes
@seeded
@given(sizes)
def test_the_partition_holds_the_covariances_of_y_and_z(shape, sizes):
    q = reference.block(*shape)
    y, z = reference.membership(sizes, q), reference.reduced_membership(sizes, q)
    parts = reference.partitioned_covariance(sizes, q)
    assert_allclose(parts, reference.covariance(y, y, q), atol=1e-10)
    assert_allclose(parts[: len(z), : len(z)], reference.covariance(z, z, q), atol=1e-10)


@shapes
@seeded
@given(sizes, seeds)
def test_running_sums_give_the_papers_eigenproblem_on_both_sides(shape, sizes, seed):
    classes = classes_of(sizes, shape, seed)
    transposed = [each.transpose(0, 2, 1) for each in classes]
    for scatter, side in zip(
        Sums.of(classes, shape).scatters(), (classes, transposed), strict=True
    ):
        between, total = reference.eigenproblem(side)
        assert_allclose(scatter.between, between, atol=1e-9)
        assert_allclose(scatter.between + scatter.within, total, atol=1e-9)


@shapes
@seeded
@given(sizes, seeds)
def test_the_directions_solve_the_papers_eigenproblem(shape, sizes, seed):
    classes = classes_of([size + 2 for size in sizes], shape, seed)
    between, total = reference.eigenproblem(classes)
    vectors, rho = canonical_directions(Sums.of(classes, shape).scatters()[0], 2, ridge=0)
    assert_allclose(between @ vectors, total @ vectors * rho**2, atol=1e-8)
    assert_allclose(rho**2, scipy.linalg.eigvalsh(between, total)[::-1][:2], atol=1e-9)


@seeded
@given(sizes, seeds)
def test_one_column_gives_ordinary_cca(sizes, seed):
    sizes = [size + 4 for size in sizes]
    classes = classes_of(sizes, (4, 1), seed)
    x, y = np.concatenate(classes)[..., 0], np.repeat(np.eye(len(sizes)), sizes, axis=0)[:, 1:]
    angles = scipy.linalg.subspace_angles(x - x.mean(axis=0), y - y.mean(axis=0))
    scatter = Sums.of(classes, (4, 1)).scatters()[0]
    rho = canonical_directions(scatter, len(angles), ridge=0).correlations
    assert_allclose(rho, np.cos(angles)[::-1], atol=1e-7)


def test_one_sample_a_class_leaves_2dpca():
    classes = classes_of([1] * 6, (5, 4), seed=0)
    scatter = Sums.of(classes, (5, 4)).scatters()[0]
    vectors = canonical_directions(scatter, 2, ridge=0.1).vectors
    principal = np.linalg.eigh(scatter.between).eigenvectors[:, -2:]
    assert_allclose(scipy.linalg.subspace_angles(vectors, principal), 0, atol=1e-7)


def test_the_sums_of_a_class_that_grows_are_those_of_the_whole_class():
    grown = np.random.default_rng(0).integers(0, 256, (9, 4, 3), np.uint8)
    stepwise = Sums.of([grown[:6]], (4, 3)) + Sums.of_growth(grown, 6)
    for part, whole in zip(stepwise.arrays(), Sums.of([grown], (4, 3)).arrays(), strict=True):
        np.testing.assert_allclose(part, whole)

"""The paper's own construction, matrix by matrix: the yardstick for `twodcca`.

It builds the class-membership matrix that `twodcca` avoids, so it suits small inputs only.
Equation numbers are those of the paper's appendix.
"""

from collections.abc import Sequence

import numpy as np

from model.arrays import Array


def block(rows: int, columns: int) -> Array:
    """Q, which marks one h×l sample as a member of a class."""
    return np.eye(rows, columns)


def membership(sizes: Sequence[int], q: Array) -> Array:
    """Y: a row of blocks for each class, with Q under each of that class's samples."""
    return np.kron(np.repeat(np.eye(len(sizes)), sizes, axis=1), q)


def reduced_membership(sizes: Sequence[int], q: Array) -> Array:
    """Z: Y without the last class, whose rows follow from the others'."""
    return membership(sizes, q)[: -len(q)]


def centring(count: int, q: Array) -> Array:
    """The projector of (17), which takes the mean sample from each of `count` side by side."""
    r = np.tile(q, count).T
    projector: Array = np.eye(len(r)) - r @ r.T / count
    return projector


def covariance(a: Array, b: Array, q: Array) -> Array:
    """Σ_AB, as (15) and (16) define it for Y and Z."""
    product: Array = a @ centring(a.shape[1] // q.shape[1], q) @ b.T
    return product


def class_blocks(sizes: Sequence[int], q: Array) -> Array:
    """U of (19), with S_i = n_i Q Qᵀ on its diagonal. Without the last class it is M of (18)."""
    return np.kron(np.diag(sizes), q @ q.T)


def partitioned_covariance(sizes: Sequence[int], q: Array) -> Array:
    """Σ_YY from its parts, (16), (20) and (21), without building Y."""
    count, last = sum(sizes), sizes[-1]
    m, r = class_blocks(sizes[:-1], q), _stack(len(sizes) - 1, q)
    v = -last / count * m @ r
    corner = (count - last) / count * last * q @ q.T
    return np.block([[m - m @ r @ r.T @ m / count, v], [v.T, corner]])


def generalized_inverse(sizes: Sequence[int], q: Array) -> Array:
    """Σ_YY^g of (22): Σ_ZZ^g = M^G + R Rᵀ / n_C, padded with zeros."""
    diagonal = np.diag(class_blocks(sizes[:-1], q))
    m_inverse = np.diag(np.divide(1, diagonal, out=np.zeros(len(diagonal)), where=diagonal > 0))
    r = _stack(len(sizes) - 1, q)
    return np.pad(m_inverse + r @ r.T / sizes[-1], (0, len(q)))


def eigenproblem(classes: Sequence[Array]) -> tuple[Array, Array]:
    """Σ_XY Σ_YY^g Σ_YX and Σ_XX, for classes that are each a stack (n_i, h, l)."""
    sizes = [len(each) for each in classes]
    rows, columns = classes[0].shape[1:]
    # For l > h the paper's Q would ignore the last columns, so it gets l rows instead.
    q = block(max(rows, columns), columns)
    x, y = np.hstack(list(np.concatenate(classes))), membership(sizes, q)
    xy = covariance(x, y, q)
    return xy @ generalized_inverse(sizes, q) @ xy.T, covariance(x, x, q)


def _stack(count: int, q: Array) -> Array:
    """R of (21). Its blocks must be Q Qᵀ, which is the paper's Qᵀ only when h = l."""
    return np.tile(q @ q.T, (count, 1))

"""The network in 8-bit integers says what it says in floats."""

import numpy as np
import pytest

from tests.engines import analyse, embedder, face, float_embedder
from tests.faces import PORTRAITS, portrait


@pytest.fixture(scope="module")
def embeddings():
    """(2, faces, dimensions): in 8 bits, then in floats."""
    faces = [face("deep", number, each) for number in range(1, 41) for each in (1, 2)]
    faces += [analyse("deep", portrait(name))[0] for name in PORTRAITS]
    both = embedder(), float_embedder()
    return np.array([[embed(each.crop).ravel() for each in faces] for embed in both])


def directions(embeddings):
    return embeddings / np.linalg.norm(embeddings, axis=-1, keepdims=True)


def test_each_embedding_keeps_its_direction_and_its_length(embeddings):
    assert not np.allclose(*embeddings, atol=1e-3), "nothing was rounded, so nothing is compared"
    rounded, exact = directions(embeddings)
    assert (rounded * exact).sum(axis=1).min() > 0.98
    np.testing.assert_allclose(*np.linalg.norm(embeddings, axis=-1), rtol=0.08)


def test_the_likeness_of_two_faces_moves_little_and_in_no_one_direction(embeddings):
    rounded, exact = (each @ each.T for each in directions(embeddings))
    errors = (rounded - exact)[np.triu_indices(len(exact), 1)]
    assert abs(errors.mean()) < 0.005
    assert errors.std() < 0.025
    assert abs(errors).max() < 0.1

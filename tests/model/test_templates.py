"""A person's templates do not depend on whom they are worked out with."""

import numpy as np
import pytest

from model.views.templates import each_photo, mean, mean_keeping_length, templates_of_each


@pytest.mark.parametrize("rule", [each_photo, mean, mean_keeping_length])
def test_people_together_get_the_templates_that_each_gets_alone(rule):
    random = np.random.default_rng(0)
    people = [random.normal(size=(count, 128, 1)).astype("f") for count in [3, 1, 70] * 3]
    np.testing.assert_equal(templates_of_each(people, rule), [rule(each) for each in people])


def test_a_mean_of_embeddings_has_their_average_length():
    photos = np.array([[[3], [0]], [[0], [4]]], np.float32)
    np.testing.assert_allclose(mean_keeping_length(photos), [[[2.1], [2.8]]], rtol=1e-6)

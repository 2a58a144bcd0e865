"""The tail that is fitted to strangers' scores."""

import numpy as np
import pytest

from model.calibration.thresholds import Tail


@pytest.mark.parametrize("pairs", [9_900, 10_000, 10_100])  # those of 200, 201 and 202 people
def test_a_small_set_gives_the_slope_of_its_normal_scores(pairs):
    scores = np.tanh(np.random.default_rng(0).normal(0, 0.1, pairs))
    tail = Tail.fit(scores, scores, scores, scores, photos=np.array([2, 3]))
    assert tail.slope == pytest.approx(0.1, rel=0.3)

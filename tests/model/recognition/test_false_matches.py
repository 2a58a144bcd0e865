"""`false_match_rate` bounds the share of strangers who get a name, whatever the gallery's size.

ORL's 40 people take turns: some are enrolled, and all the others are strangers. That makes over ten
thousand trials, but of only 780 pairs of people from one camera, so a single pair of lookalikes
moves the share a long way. The tests therefore allow a multiple of the rate.
"""

import numpy as np
import pytest

from model.recognition.recogniser import Recogniser
from tests.engines import engine, face, subject

SIZES = 1, 5, 10, 20
GALLERIES_PER_SIZE = 30
ALLOWED_OVERALL, ALLOWED_AT_ONE_SIZE = 1.5, 3  # multiples of the rate


def trials(size, rate):
    """Whether each stranger got a name, and whether each enrolled person got their own."""
    random, strangers, known = np.random.default_rng(size), [], []
    for turn in range(GALLERIES_PER_SIZE):
        enrolled, others = np.split(random.permutation(40) + 1, [size])
        unseen, *photos = (random.permutation(10) + 1).tolist()
        people = [subject("deep", n, photos[: (1, 3, 5)[turn % 3]]) for n in enrolled.tolist()]
        model = Recogniser(engine("deep"), people)

        def name(number, photo, model=model):
            return model.identify([face("deep", number, photo)], rate=rate)[0].person

        strangers += [name(n, each) is not None for n in others.tolist() for each in photos[:3]]
        known += [name(n, unseen) == str(n) for n in enrolled.tolist()]
    return strangers, known


@pytest.mark.parametrize("rate", [None, 0.01], ids=["default", "1%"])
def test_strangers_are_named_at_about_the_rate_asked_for_and_known_people_are_named(rate):
    strangers, known = zip(*(trials(size, rate) for size in SIZES), strict=True)
    promised = rate or engine("deep").default_rate
    shares = dict(zip(SIZES, map(np.mean, strangers), strict=True))
    assert len(np.concatenate(strangers)) > 10_000
    assert np.concatenate(strangers).mean() <= ALLOWED_OVERALL * promised, shares
    assert max(shares.values()) <= ALLOWED_AT_ONE_SIZE * promised, shares
    assert np.concatenate(known).mean() > 0.9  # or naming no one would pass

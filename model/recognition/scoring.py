"""Scores faces against people, as a weighted mean of their likeness in each view."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from model.arrays import Array
from model.calibration.degradations import WORN_SIGNS
from model.calibration.prior import View
from model.cca.projection import Projection
from model.recognition.person import Person
from model.views.templates import Templates


class WeightedView(NamedTuple):
    """A view that counts towards the score, with its trained projection."""

    view: View
    weight: float
    projection: Projection


class Scorer:
    """Scores faces against some people."""

    def __init__(self, weighted_views: Sequence[WeightedView], people: Sequence[Person]) -> None:
        self.people = people
        self._weighted_views = weighted_views
        self._templates = [
            Templates(view, projection, [person.views[view.name] for person in people])
            for view, _, projection in weighted_views
        ]

    def scores(self, faces: Sequence[Mapping[str, Array]]) -> Array:
        """(faces, people), from 0 to 1, for each face's views."""
        likeness = np.zeros((len(faces), len(self.people)), np.float32)
        for (view, weight, projection), each in zip(
            self._weighted_views, self._templates, strict=True
        ):
            features = projection.features(np.array([views[view.name] for views in faces]))
            likeness += weight * each.likeness(features)
            if each is self._templates[0] and weight < 1:
                # The first view tells a mask in any framing, so it speaks for the others too.
                likeness -= (1 - weight) * each.shared_damage(features, WORN_SIGNS)
        return to_score(likeness)

    def features(self) -> tuple[list[str], Array]:
        """Whose each template is, and its features in all the views, weighted and side by side."""
        ids = np.repeat([person.id for person in self.people], self._templates[0].counts)
        parts = zip(self._weighted_views, self._templates, strict=True)
        return ids.tolist(), np.hstack(
            [v.weight**0.5 * each.features.identity for v, each in parts]
        )


def to_score(likeness: Array) -> Array:
    """Unrelated faces score about a half."""
    return np.asarray((1 + likeness) / 2).clip(0, 1)

"""The likeness of faces to some people: in one view, and in all that have weight."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from model.arrays import Array
from model.damage import WORN_SIGNS
from model.person import Person
from model.projection import Features, Projection
from model.view import Kind, View

GROUPS = 8
PEOPLE_AT_ONCE = 64  # bounds the memory of projecting a whole gallery


class Templates:
    """Some people's features under one projection."""

    def __init__(self, kind: Kind, projection: Projection, people: Sequence[Array]) -> None:
        """`people` holds each person's views, (faces, h, l)."""
        templates = [kind.templates(photos) for photos in people]
        self.counts = [len(each) for each in templates]
        blocks = [
            projection.features(np.concatenate(templates[start : start + PEOPLE_AT_ONCE]))
            for start in range(0, len(templates), PEOPLE_AT_ONCE)
        ]
        self.features = Features(*map(np.concatenate, zip(*blocks, strict=True)))
        self._projection = projection
        self._starts = np.cumsum([0, *self.counts[:-1]])

    def likeness(self, probes: Features) -> Array:
        """(probes, people)."""
        return self._highest(self._projection.likeness(probes, self.features))

    def shared_damage(self, probes: Features, signs: Array | float) -> Array:
        return self._highest(probes.shared_damage(self.features, signs))

    def _highest(self, by_template: Array) -> Array:
        return np.maximum.reduceat(by_template, self._starts, axis=1)


class Voice(NamedTuple):
    """A view that has a say in the score."""

    view: View
    weight: float
    projection: Projection


class Panel:
    """Some people, ready to be compared with faces."""

    def __init__(self, voices: Sequence[Voice], people: Sequence[Person]) -> None:
        self.people = people
        self._voices = voices
        self._templates = [
            Templates(view, projection, [person.views[view.name] for person in people])
            for view, _, projection in voices
        ]

    def scores(self, faces: Sequence[Mapping[str, Array]]) -> Array:
        """(faces, people), from 0 to 1, for each face's views."""
        likeness = np.zeros((len(faces), len(self.people)), np.float32)
        for (view, weight, projection), each in zip(self._voices, self._templates, strict=True):
            probes = projection.features(np.array([views[view.name] for views in faces]))
            likeness += weight * each.likeness(probes)
            if each is self._templates[0] and weight < 1:
                # The first view tells a mask in any framing, so it speaks for the others too.
                likeness -= (1 - weight) * each.shared_damage(probes, WORN_SIGNS)
        return to_score(likeness)

    def features(self) -> tuple[list[str], Array]:
        """Whose each template is, and its features in all the views, weighted and side by side."""
        ids = np.repeat([person.id for person in self.people], self._templates[0].counts)
        parts = zip(self._voices, self._templates, strict=True)
        return ids.tolist(), np.hstack(
            [v.weight**0.5 * each.features.identity for v, each in parts]
        )


def to_score(likeness: Array) -> Array:
    """Unrelated faces score about a half."""
    return np.asarray((1 + likeness) / 2).clip(0, 1)


def left_out_likeness(kind: Kind, projection: Projection, photos: Array) -> Array:
    """The likeness of each of a person's several photos to the rest of them.

    Many photos are left out in groups, which keeps the cost linear.
    """
    each = np.arange(len(photos))
    group = each % GROUPS
    rest = [photos[group != number] for number in range(min(len(photos), GROUPS))]
    likeness = Templates(kind, projection, rest).likeness(projection.features(photos))
    return np.asarray(likeness[each, group])

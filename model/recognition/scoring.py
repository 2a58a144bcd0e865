"""Scores faces against people, so that one threshold serves every pair."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from model.arrays import Array
from model.calibration.degradations import WORN_SIGNS
from model.calibration.likeness import Projected, Templates, left_out_likeness
from model.recognition.blend import Blend, WeightedView
from model.recognition.neighbours import Neighbourhood
from model.recognition.person import Person
from model.recognition.results import Ranked

# A smaller gallery is held to the threshold of one this large. Its strangers probably share a
# camera with its people, or an age and origin, and it has too few neighbours to show that.
MIN_PEOPLE = 10
# Nearly identical photos come from one camera, where strangers look still more alike. Such a person
# is held to the threshold of a larger gallery, fully so at the upper `Person.sameness` here.
MIN_PEOPLE_AT_ONE_CAMERA, ONE_CAMERA_SAMENESS = 100, (0.7, 0.8)
PEOPLE_PER_BLOCK = 256  # bounds the memory of comparing a whole gallery with itself

Views = Mapping[str, Array]
"""One face's matrix in each view."""
Probes = Mapping[str, Projected]
"""Some faces, projected in each view that has weight."""
Indices = Sequence[int] | Array


@dataclass(frozen=True)
class ScoringRule:
    """How one gallery turns likenesses into scores and thresholds."""

    blends: Sequence[Blend]
    """The first view alone, then perhaps a blend for photos that defeat it. The better counts."""
    people: int
    default_rate: float

    @property
    def views(self) -> Sequence[WeightedView]:
        return self.blends[-1].views

    def threshold(self, rate: float, people: int) -> float:
        """The score that at most `rate` of strangers reach with any of so many people."""
        return self.pair_threshold(self.pair_rate(rate, people))

    def pair_threshold(self, rate: float) -> float:
        """The score that a stranger reaches with one person at this rate."""
        return float(to_score(self.blends[0].threshold(rate)))

    def pair_rate(self, rate: float, people: int) -> float:
        """The rate for one comparison, since a stranger has a chance with each person and blend."""
        return rate / max(people, MIN_PEOPLE) / len(self.blends)

    def camera_penalties(self, people: Sequence[Person]) -> Array:
        """What to take off the likeness to each person, if their photos are from one camera."""
        usual, stricter = (
            self.blends[0].threshold(self.pair_rate(self.default_rate, count))
            for count in (self.people, max(self.people, MIN_PEOPLE_AT_ONE_CAMERA))
        )
        sameness = [person.sameness for person in people]
        return np.interp(sameness, ONE_CAMERA_SAMENESS, (0, stricter - usual)).astype(np.float32)

    def score(self, likenesses: Sequence[Array]) -> Array:
        """Take the best of each blend's likenesses, as a score from 0 to 1."""
        rate, first = self.pair_rate(self.default_rate, self.people), self.blends[0]
        pairs = zip(self.blends, likenesses, strict=True)
        return to_score(np.max([blend.on_scale_of(first, each, rate) for blend, each in pairs], 0))

    def left_out_scores(self, people: Sequence[Person]) -> dict[str, Array]:
        """For each person with several photos, each photo's score against the rest of them."""
        people = [person for person in people if len(person) > 1]
        by_view = {
            view.name: list(
                left_out_likeness(view, projection, (each.views[view.name] for each in people))
            )
            for view, _, projection in self.views
        }
        scores = {}
        for index, person in enumerate(people):
            likeness = {name: each[index] for name, each in by_view.items()}
            scores[person.id] = self.score([_mixed(blend, likeness) for blend in self.blends])
        return scores


class Scorer:
    """Scores faces against some of a gallery's people, or all of them."""

    def __init__(self, rule: ScoringRule, people: Sequence[Person]) -> None:
        self.people, self.rule = people, rule
        self._templates = {
            view.name: Templates(view, projection, [person.views[view.name] for person in people])
            for view, _, projection in rule.views
        }
        rate = rule.pair_rate(rule.default_rate, rule.people)
        self._neighbourhoods = [
            Neighbourhood(blend.spread, max(rule.people - 1, 0), blend.threshold(rate))
            for blend in rule.blends
        ]
        self._has_one_photo = np.array([len(person) == 1 for person in people], np.float32)
        self._camera_penalties = rule.camera_penalties(people)
        self._people_excess: Array | None = None

    def scores(self, faces: Sequence[Views], without: Indices = ()) -> Array:
        """Return (faces, people). `without` has, for each face, a person to leave out as 0."""
        # This is worked out at first use, so a change that no question follows does not pay for it.
        if self._people_excess is None:
            self._people_excess = self.excess_of(np.arange(len(self.people)))
        return self.penalised(self.likenesses(self.project(faces), without), self._people_excess)

    def best(self, scores: Array, top: int) -> list[Ranked]:
        """The people with the highest of one face's scores, best first."""
        indices = np.argsort(-scores)[:top].tolist()
        return [Ranked(self.people[index].id, float(scores[index])) for index in indices]

    @cached_property
    def own_scores(self) -> dict[str, Array]:
        """The rule's `left_out_scores` for these people."""
        return self.rule.left_out_scores(self.people)

    def project(self, faces: Sequence[Views]) -> Probes:
        return {
            name: templates.project(np.stack([views[name] for views in faces]))
            for name, templates in self._templates.items()
        }

    def typical_faces(self, people: Array) -> Probes:
        """The first templates of the people with these indices, to be scored as faces."""
        return {name: templates.first_of(people) for name, templates in self._templates.items()}

    def excess_of(self, people: Array) -> Array:
        """How much nearer than usual these people's neighbours are, (blends, rings, people)."""
        blocks = []
        for start in range(0, len(people), PEOPLE_PER_BLOCK):
            some = people[start : start + PEOPLE_PER_BLOCK]
            likenesses = self.likenesses(self.typical_faces(some), without=some)
            blocks.append(list(map(Neighbourhood.excess, self._neighbourhoods, likenesses)))
        return np.concatenate(blocks, axis=2)

    def penalised(self, likenesses: Sequence[Array], people_excess: Array) -> Array:
        """Turn likenesses into scores, lowered for near neighbours or for one camera."""
        parts = zip(likenesses, self._neighbourhoods, people_excess, strict=True)
        lowered = [
            likeness - np.maximum(neighbourhood.penalties(likeness, excess), self._camera_penalties)
            for likeness, neighbourhood, excess in parts
        ]
        return self.rule.score(lowered)

    def score_bound(self, probes: Probes, without: Array) -> Array:
        """For each face, a score that it exceeds with nobody but its person in `without`."""
        by_view = {
            name: templates.likeness_bound(probes[name], without)
            for name, templates in self._templates.items()
        }
        return self.rule.score([_mixed(blend, by_view) for blend in self.rule.blends])

    def likenesses(self, probes: Probes, without: Indices) -> list[Array]:
        """Each blend's likeness of the faces to the people, (faces, people)."""
        by_view = {
            view.name: self._templates[view.name].compare(probes[view.name])
            - view.single_photo_penalty * self._has_one_photo
            for view, _, _ in self.rule.views
        }
        likenesses = [_mixed(blend, by_view) for blend in self.rule.blends]
        first, weight, _ = self.rule.views[0]
        # The first view sees a mask in any framing, so its discount applies to the second too.
        if weight < 1:
            worn = self._templates[first.name].shared_damage(probes[first.name], WORN_SIGNS)
            likenesses[-1] -= (1 - weight) * worn
        for likeness in likenesses:
            likeness[range(len(without)), without] = -np.inf
        return likenesses


def to_score(likeness: Array | float) -> Array:
    """Map a likeness from −1..1 to 0..1. Unrelated faces score about a half."""
    return np.asarray((1 + likeness) / 2).clip(0, 1)


def to_likeness(score: Array | float) -> Array:
    """The inverse of `to_score`."""
    return np.asarray(2 * score - 1)


def _mixed(blend: Blend, by_view: Mapping[str, Array]) -> Array:
    return np.asarray(sum(weight * by_view[view.name] for view, weight, _ in blend.views))

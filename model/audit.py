"""Likely mistakes in a gallery: photos under the wrong label, and people enrolled twice."""

from dataclasses import dataclass

import numpy as np

from model.arrays import Array
from model.person import Person
from model.recogniser import Recogniser
from model.results import to_score
from model.scoring import left_out_likeness

# A photo is out of place if strangers would be as like its person's other photos this often.
OUT_OF_PLACE = 0.01


@dataclass(frozen=True)
class Mislabelled:
    person: str
    face: int
    """Its row in the person's views."""
    score: float
    """Against the person's other photos."""
    resembles: str | None
    resembles_score: float | None


@dataclass(frozen=True)
class Duplicate:
    person: str
    other: str
    score: float


@dataclass(frozen=True)
class Audit:
    mislabelled: list[Mislabelled]
    """Worst first."""
    duplicates: list[Duplicate]


def audit(recogniser: Recogniser) -> Audit:
    threshold = recogniser.threshold()
    mislabelled, pairs = [], {}
    for person in recogniser.people.values():
        means = {name: person.views[name].mean(0, np.float32) for name in recogniser.weights}
        for other, score in recogniser.rank(means, 4):
            if other != person.id and score >= threshold:
                pairs[min(person.id, other), max(person.id, other)] = score
        if len(person) > 1:
            mislabelled += _mislabelled(recogniser, person, threshold)
    duplicates = [Duplicate(*pair, score) for pair, score in pairs.items()]
    return Audit(
        sorted(mislabelled, key=lambda each: each.score),
        sorted(duplicates, key=lambda each: -each.score),
    )


def _mislabelled(recogniser: Recogniser, person: Person, threshold: float) -> list[Mislabelled]:
    cosines: Array = np.zeros(len(person))
    for view in recogniser.engine.views:
        if weight := recogniser.weights.get(view.name):
            photos = person.views[view.name]
            cosines += weight * left_out_likeness(view, recogniser.projection(view), photos)
    found = []
    for face, cosine in enumerate(cosines):
        if (own := to_score(cosine)) >= threshold:
            continue
        ranked = recogniser.rank({name: stack[face] for name, stack in person.views.items()}, 2)
        rival = next((each for each in ranked if each.person != person.id), None)
        if rival and rival.score >= threshold:
            found.append(Mislabelled(person.id, face, own, *rival))
        elif own < recogniser.pair_threshold(OUT_OF_PLACE):
            found.append(Mislabelled(person.id, face, own, None, None))
    return found

"""Likely mistakes in a gallery: photos under the wrong label, and people enrolled twice."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

import numpy as np

from model.arrays import Array
from model.recognition.person import Person
from model.recognition.recogniser import Recogniser
from model.recognition.scoring import Scorer, to_score
from model.views.templates import left_out_likeness

# A photo is out of place if strangers would be as like its person's other photos this often.
OUT_OF_PLACE_RATE = 0.01
MAX_PAIRS_PER_PERSON = 4  # keeps the list linear
FACES_AT_ONCE = 128

T = TypeVar("T")
Views = Mapping[str, Array]


@dataclass(frozen=True)
class SuspectFace:
    person: str
    face: int
    """Its row in the person's views."""
    score: float
    """The face's score against the person's other photos."""
    resembles: str | None
    resembles_score: float | None


@dataclass(frozen=True)
class SuspectPair:
    person: str
    other: str
    score: float


@dataclass(frozen=True)
class Suspects:
    mislabelled: list[SuspectFace]
    """Worst first."""
    duplicates: list[SuspectPair]


def audit(recogniser: Recogniser) -> Suspects:
    people = list(recogniser.people.values())
    if not people:
        return Suspects([], [])
    scorer, threshold = Scorer(recogniser.weighted_views, people), recogniser.threshold()
    unlike = recogniser.pair_threshold(OUT_OF_PLACE_RATE)
    columns = {person: index for index, person in enumerate(people)}

    mislabelled = []
    for (person, face, own), row in _rows(scorer, _doubtful_faces(recogniser, threshold)):
        row[columns[person]] = 0
        if (score := float(row.max())) >= threshold:
            mislabelled.append(SuspectFace(person.id, face, own, people[row.argmax()].id, score))
        elif own < unlike:
            mislabelled.append(SuspectFace(person.id, face, own, None, None))

    pairs = {}
    for person, row in _rows(scorer, _typical_faces(recogniser)):
        alike = np.flatnonzero(row >= threshold)
        for index in alike[np.argsort(-row[alike])[:MAX_PAIRS_PER_PERSON]]:
            if (other := people[index]) is not person:
                pairs[min(person.id, other.id), max(person.id, other.id)] = float(row[index])
    duplicates = [SuspectPair(*pair, score) for pair, score in pairs.items()]
    return Suspects(
        sorted(mislabelled, key=lambda each: each.score),
        sorted(duplicates, key=lambda each: -each.score),
    )


def _doubtful_faces(
    recogniser: Recogniser, threshold: float
) -> Iterator[tuple[tuple[Person, int, float], Views]]:
    """Yields the faces that their person's other photos would not recognise, with that score."""
    for person in recogniser.people.values():
        if len(person) > 1:
            likeness = [
                weight * left_out_likeness(view, projection, person.views[view.name])
                for view, weight, projection in recogniser.weighted_views
            ]
            for face, own in enumerate(to_score(np.sum(likeness, axis=0)).tolist()):
                if own < threshold:
                    yield (person, face, own), {name: v[face] for name, v in person.views.items()}


def _typical_faces(recogniser: Recogniser) -> Iterator[tuple[Person, Views]]:
    views = [each.view for each in recogniser.weighted_views]
    for person in recogniser.people.values():
        yield person, {view.name: view.templates(person.views[view.name])[0] for view in views}


def _rows(scorer: Scorer, faces: Iterator[tuple[T, Views]]) -> Iterator[tuple[T, Array]]:
    """Each face's tag with its scores against everyone."""
    while batch := list(islice(faces, FACES_AT_ONCE)):
        tags, views = zip(*batch, strict=True)
        yield from zip(tags, scorer.scores(views), strict=True)

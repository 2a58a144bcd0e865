"""Likely mistakes in a gallery: photos under the wrong label, and people enrolled twice."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

import numpy as np

from model.arrays import Array
from model.person import Person
from model.recogniser import Recogniser
from model.scoring import Panel, left_out_likeness, to_score

# A photo is out of place if strangers would be as like its person's other photos this often.
OUT_OF_PLACE = 0.01
MOST_TWINS = 4  # reported for one person, which keeps the list linear
FACES_AT_ONCE = 128

T = TypeVar("T")
Views = Mapping[str, Array]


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
    people = list(recogniser.people.values())
    if not people:
        return Audit([], [])
    panel, threshold = Panel(recogniser.voices, people), recogniser.threshold()
    unlike = recogniser.pair_threshold(OUT_OF_PLACE)
    columns = {person: index for index, person in enumerate(people)}

    mislabelled = []
    for (person, face, own), row in _rows(panel, _doubtful_faces(recogniser, threshold)):
        row[columns[person]] = 0
        if (score := float(row.max())) >= threshold:
            mislabelled.append(Mislabelled(person.id, face, own, people[row.argmax()].id, score))
        elif own < unlike:
            mislabelled.append(Mislabelled(person.id, face, own, None, None))

    pairs = {}
    for person, row in _rows(panel, _typical_faces(recogniser)):
        alike = np.flatnonzero(row >= threshold)
        for index in alike[np.argsort(-row[alike])[:MOST_TWINS]]:
            if (other := people[index]) is not person:
                pairs[min(person.id, other.id), max(person.id, other.id)] = float(row[index])
    duplicates = [Duplicate(*pair, score) for pair, score in pairs.items()]
    return Audit(
        sorted(mislabelled, key=lambda each: each.score),
        sorted(duplicates, key=lambda each: -each.score),
    )


def _doubtful_faces(
    recogniser: Recogniser, threshold: float
) -> Iterator[tuple[tuple[Person, int, float], Views]]:
    """Those that would not be recognised from their person's other photos, with that score."""
    for person in recogniser.people.values():
        if len(person) > 1:
            likeness = [
                weight * left_out_likeness(view, projection, person.views[view.name])
                for view, weight, projection in recogniser.voices
            ]
            for face, own in enumerate(to_score(np.sum(likeness, axis=0)).tolist()):
                if own < threshold:
                    yield (person, face, own), {name: v[face] for name, v in person.views.items()}


def _typical_faces(recogniser: Recogniser) -> Iterator[tuple[Person, Views]]:
    views = [voice.view for voice in recogniser.voices]
    for person in recogniser.people.values():
        yield person, {view.name: view.templates(person.views[view.name])[0] for view in views}


def _rows(panel: Panel, faces: Iterator[tuple[T, Views]]) -> Iterator[tuple[T, Array]]:
    """Each face's tag with its scores against everyone."""
    while batch := list(islice(faces, FACES_AT_ONCE)):
        tags, views = zip(*batch, strict=True)
        yield from zip(tags, panel.scores(views), strict=True)
